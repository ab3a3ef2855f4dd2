//! Air-quality indices: their tables, and their values for a network's readings.

use std::sync::Arc;

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::slots::Share;
use super::access::{Caller, anonymous};
use super::extract::{Json, NoParameters, Path, Query};
use super::listing::{self, Group, Listing, Written};
use super::networks::readable;
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step};
use crate::air::indices::{Categories, Index, Rated, Rater};
use crate::air::series::DAY;
use crate::models::dataset::Dataset;
use crate::store::readings::{self, Period};
use crate::store::{Store, networks, stations};

const COLUMNS: [&str; 10] = [
    "station",
    "time",
    "value",
    "category",
    "colour",
    "pollutant",
    "averaging",
    "concentration",
    "unit",
    "pollutants",
];

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(list_indices))
        .routes(routes!(rate_readings))
}

/// The categories that a prediction's `index` asks for.
pub(super) fn categories(
    state: &AppState,
    name: Option<&str>,
    data: &Dataset,
) -> Result<Option<Categories>, Problem> {
    let find = |name| {
        let index = state.settings.indices.find(name)?;
        index.categories_of(&data.pollutant, &data.unit, data.calendar.step)
    };
    name.map(find).transpose().map_err(Problem::invalid)
}

#[derive(Serialize, ToSchema)]
struct NamedIndex {
    name: String,
    #[serde(flatten)]
    index: Index,
}

/// List the indices, with their bands, categories and colours
#[utoipa::path(get, path = "/v1/indices", tag = "data",
    responses((status = 200, description = "By name", body = Table<NamedIndex>)))]
async fn list_indices(
    State(state): State<AppState>,
    _: Query<NoParameters>,
) -> Json<Table<NamedIndex>> {
    let indices = state.settings.indices.0.clone().into_iter();
    Json(Table::whole(
        indices.map(|(name, index)| NamedIndex { name, index }),
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct IndexQuery {
    /// A name from `/v1/indices`, such as `us-aqi`.
    index: String,
    /// `day` or `hour`. The default is `day`, unless the index is only hourly.
    #[param(inline)]
    step: Option<Step>,
    /// Gives one row per station and time: that of the leading pollutant.
    #[serde(default)]
    overall: bool,
    /// The default is every pollutant that the index rates.
    pollutant: Option<String>,
    station: Option<String>,
    /// The first date or time.
    from: Option<String>,
    /// The last date or time, inclusive.
    to: Option<String>,
    #[serde(default)]
    format: Format,
    /// Rows per page of JSON.
    limit: Option<usize>,
    /// Set by the `next` link.
    after: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct IndexRow {
    station: String,
    /// The start of the day or hour.
    time: String,
    value: i64,
    category: String,
    colour: String,
    pollutant: String,
    /// The average that was rated.
    averaging: String,
    /// That average in the index's unit, after any truncation.
    concentration: f64,
    unit: String,
    /// Only with `overall`: how many pollutants had a value.
    pollutants: Option<usize>,
}

/// Rate readings by an air-quality index
#[utoipa::path(get, path = "/v1/networks/{network}/indices", tag = "data",
    params(("network" = String, Path), IndexQuery),
    responses((status = 200, description = "By station, time and pollutant", content((Table<IndexRow> = "application/json"), (String = "text/csv")))))]
async fn rate_readings(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<IndexQuery>,
    uri: Uri,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let (db, limit) = (state.store.pool(), page_rows(query.limit)?);
    let index = state
        .settings
        .indices
        .find(&query.index)
        .map_err(Problem::invalid)?;
    let variables = networks::variables(db, network.id).await?;
    let wanted = match &query.pollutant {
        Some(name) => std::slice::from_ref(networks::pick(&variables, name)?),
        None => &variables,
    };
    let units = wanted
        .iter()
        .map(|one| (one.name.as_str(), one.unit.as_deref().unwrap_or("no unit")));
    let rater =
        Rater::new(index, query.step, &units.collect::<Vec<_>>()).map_err(Problem::invalid)?;
    stations::check_filter(db, network.id, query.station.as_deref()).await?;
    let mut series = readings::list_series(db, network.id, None, query.station.as_deref()).await?;
    series.retain(|one| rater.rates(&one.variable));
    let by_station = series.chunk_by(|a, b| a.station == b.station);
    let groups = by_station.map(<[_]>::to_vec).collect();
    let calendar = Calendar {
        zone: network.time_zone,
        step: rater.step,
    };
    let listing = Ratings {
        store: state.store.clone(),
        period: Period::parse(calendar, query.from.as_deref(), query.to.as_deref())?,
        rater: Arc::new(rater),
        overall: query.overall,
    };
    match query.format {
        Format::Csv => {
            anonymous::check_export(&state.store, &caller, &series, listing.period.seconds())
                .await?;
            Ok(listing::csv(listing, groups, Share::current()?))
        }
        Format::Json => {
            let (table, after) =
                listing::page(listing, groups, query.after.as_deref(), limit).await?;
            Ok(table.finish(None, after.map(|after| next_page(&uri, &after))))
        }
    }
}

#[derive(Clone)]
struct Ratings {
    store: Store,
    period: Period,
    rater: Arc<Rater>,
    overall: bool,
}

/// Where a page begins: a second, and how many rows of the step that starts then were already sent.
type Cursor = (i64, usize);

impl Listing for Ratings {
    type Cursor = Cursor;
    const BEGINNING: Cursor = (i64::MIN, 0);

    fn parse_cursor(text: &str) -> Option<Cursor> {
        let mut parts = text.split('_');
        Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
    }

    fn cursor_text((second, sent): Cursor) -> String {
        format!("{second}_{sent}")
    }

    fn columns(&self) -> &'static [&'static str] {
        &COLUMNS[..COLUMNS.len() - usize::from(!self.overall)]
    }

    async fn write(
        self,
        mut table: TableWriter,
        station: Group,
        (since, sent): Cursor,
        room: usize,
    ) -> Result<Written<Cursor>, Problem> {
        let (first, last) = self.period.seconds().into_inner();
        let seconds = since.clamp(first, last)..=last;
        // Running averages reach beyond their own step, in both directions.
        let margin = i64::from(DAY);
        let starts = seconds.start() - margin..=last + margin;
        let series = readings::load(self.store.pool(), &station, starts).await?;
        compute(move || {
            let calendar = &self.period.calendar;
            let rated = self.rater.rate(&series, calendar);
            let steps = rated.chunk_by(|a, b| a.step == b.step);
            let mut rows = steps
                .map(|all| (calendar.start(all[0].step).as_second(), all))
                .filter(|(second, _)| seconds.contains(second))
                .flat_map(|(second, all)| {
                    let shown = self.shown(all).iter().enumerate();
                    shown.map(move |(at, one)| ((second, at), one, all.len()))
                })
                .skip_while(|&(cursor, ..)| cursor < (since, sent));
            let mut left = room;
            for (_, one, pollutants) in rows.by_ref().take(room) {
                self.row(&mut table, &station[0].station, one, pollutants);
                left -= 1;
            }
            let next = rows.next().map(|(cursor, ..)| cursor);
            Ok((table, left, next))
        })
        .await
    }
}

impl Ratings {
    /// Of one step's pollutants, all or the leading one.
    fn shown<'a>(&self, all: &'a [Rated<'a>]) -> &'a [Rated<'a>] {
        match all.iter().max_by(|a, b| a.rating.severity(&b.rating)) {
            Some(leading) if self.overall => std::slice::from_ref(leading),
            _ => all,
        }
    }

    fn row(&self, table: &mut TableWriter, station: &str, one: &Rated, pollutants: usize) {
        let category = &self.rater.index.categories[one.rating.category];
        let (time, averaging) = (self.period.calendar.label(one.step), one.basis.to_string());
        let cells = [
            Cell::Text(station),
            Cell::Text(&time),
            Cell::Integer(one.rating.value),
            Cell::Text(&category.name),
            Cell::Text(&category.colour),
            Cell::Text(&one.scale.pollutant),
            Cell::Text(&averaging),
            Cell::Number(one.rating.concentration),
            Cell::Text(&one.scale.unit),
            Cell::Integer(pollutants as i64),
        ];
        table.row(cells.into_iter().take(self.columns().len()));
    }
}
