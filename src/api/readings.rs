//! `/v1/networks/{network}/readings`: readings in, and out again as stored or as means.

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::slots::Share;
use super::access::{Caller, anonymous};
use super::extract::{Json, Path, Query};
use super::listing::{self, Group, Listing, Written};
use super::networks::readable;
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::upload::Upload;
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step};
use crate::air::completeness::Completeness;
use crate::air::series::{DAY, Series};
use crate::formats::readings::{UploadOptions, duration_label, read};
use crate::store::Store;
use crate::store::readings::{self, Period, StoredSeries};
use crate::store::uploads::{UploadReport, Writer};

const COLUMNS: [&str; 8] = [
    "station",
    "time",
    "variable",
    "value",
    "unit",
    "instrument",
    "duration",
    "status",
];
/// Means have only the first of the columns.
const MEAN_COLUMNS: usize = 5;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(upload_readings, list_readings))
}

/// Upload readings
///
/// Rows have `station`, `time` and a column per variable, or `variable`, `value` and `unit`.
/// The body is xlsx, Parquet, or CSV or JSON that may be gzipped. It is stored whole or not at all.
#[utoipa::path(post, path = "/v1/networks/{network}/readings", tag = "data",
    params(("network" = String, Path), UploadOptions),
    request_body(content((String = "text/csv"), (Vec<Object> = "application/json"))),
    responses((status = 200, description = "What the upload did", body = UploadReport)))]
async fn upload_readings(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(options): Query<UploadOptions>,
    upload: Upload,
) -> Result<Json<UploadReport>, Problem> {
    readable(&state, &caller, &network).await?;
    let (Upload { source, turn }, dry_run) = (upload, options.dry_run);
    let (writer, known) = Writer::begin(&state.store, &network).await?;
    // The turn goes along, since reading runs to its end even if the caller hangs up.
    let (upload, _turn) = compute(move || Ok((read(source, &options, &known)?, turn))).await?;
    Ok(Json(writer.write(upload, dry_run).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReadingQuery {
    /// Any variable. The default is all of them.
    pollutant: Option<String>,
    station: Option<String>,
    /// The first date or time.
    from: Option<String>,
    /// The last date or time, inclusive.
    to: Option<String>,
    /// Gives the means or maxima of complete steps. The default is the readings as stored.
    #[param(inline)]
    step: Option<Step>,
    /// Whose rules say when a step is complete. The default is `eu`.
    #[param(inline)]
    completeness: Option<Completeness>,
    #[serde(default)]
    format: Format,
    /// Rows per page of JSON.
    limit: Option<usize>,
    /// Set by the `next` link.
    after: Option<String>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes rows that are written cell by cell")]
struct ReadingRow {
    station: String,
    /// The start of the interval.
    time: String,
    variable: String,
    value: f64,
    unit: Option<String>,
    /// Only without `step`, as are the next two.
    instrument: Option<String>,
    /// ISO 8601.
    duration: Option<String>,
    /// `provisional`, `verified` or `invalid`.
    status: Option<String>,
}

/// List readings, or their means or daily maxima
#[utoipa::path(get, path = "/v1/networks/{network}/readings", tag = "data",
    params(("network" = String, Path), ReadingQuery),
    responses((status = 200, description = "By station, variable and time", content((Table<ReadingRow> = "application/json"), (String = "text/csv")))))]
async fn list_readings(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<ReadingQuery>,
    uri: Uri,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let limit = page_rows(query.limit)?;
    if query.completeness.is_some() && query.step.is_none() {
        return Err(Problem::invalid(
            "completeness applies to means: give step too",
        ));
    }
    let calendar = Calendar {
        zone: network.time_zone,
        step: query.step.unwrap_or(Step::Hour),
    };
    let period = Period::parse(calendar, query.from.as_deref(), query.to.as_deref())?
        .under(query.completeness.unwrap_or_default());
    let (pollutant, station) = (query.pollutant.as_deref(), query.station.as_deref());
    let (variable, series) = readings::select(&state.store, network.id, pollutant, station).await?;
    let listing = Readings {
        store: state.store.clone(),
        period,
        is_averaged: query.step.is_some(),
    };
    let together = |a: &StoredSeries, b: &StoredSeries| {
        listing.is_averaged && (&a.station, &a.variable) == (&b.station, &b.variable)
    };
    let groups = series.chunk_by(together).map(<[_]>::to_vec).collect();
    match query.format {
        Format::Csv => {
            anonymous::check_export(&state.store, &caller, &series, listing.period.seconds())
                .await?;
            Ok(listing::csv(listing, groups, Share::current()?))
        }
        Format::Json => {
            let (table, after) =
                listing::page(listing, groups, query.after.as_deref(), limit).await?;
            let unit = variable.as_ref().and_then(|one| one.unit.as_deref());
            Ok(table.finish(unit, after.map(|after| next_page(&uri, &after))))
        }
    }
}

#[derive(Clone)]
struct Readings {
    store: Store,
    period: Period,
    is_averaged: bool,
}

impl Listing for Readings {
    /// The second at which a row starts.
    type Cursor = i64;
    const BEGINNING: i64 = i64::MIN;

    fn parse_cursor(text: &str) -> Option<i64> {
        text.parse().ok()
    }

    fn cursor_text(second: i64) -> String {
        second.to_string()
    }

    fn columns(&self) -> &'static [&'static str] {
        match self.is_averaged {
            true => &COLUMNS[..MEAN_COLUMNS],
            false => &COLUMNS,
        }
    }

    async fn write(
        self,
        mut table: TableWriter,
        group: Group,
        since: i64,
        room: usize,
    ) -> Result<Written<i64>, Problem> {
        let (starts, lead) = if self.is_averaged {
            (self.period.starts(), DAY)
        } else {
            (self.period.seconds(), 0)
        };
        let first = since
            .saturating_sub(lead.into())
            .clamp(*starts.start(), *starts.end());
        let series = readings::load(self.store.pool(), &group, first..=*starts.end()).await?;
        compute(move || {
            let unit = group[0].unit.as_deref().map_or(Cell::Missing, Cell::Text);
            let (count, left_off) = match self.is_averaged {
                true => self.write_means(&mut table, &series, unit, since, room),
                false => self.write_stored(&mut table, &series[0], unit, room),
            };
            Ok((table, room.saturating_sub(count), left_off))
        })
        .await
    }
}

impl Readings {
    fn write_means(
        &self,
        table: &mut TableWriter,
        series: &[Series],
        unit: Cell,
        since: i64,
        room: usize,
    ) -> (usize, Option<i64>) {
        let calendar = &self.period.calendar;
        let start = |step| calendar.start(step).as_second();
        let means = self.period.means(series);
        let means = &means[means.partition_point(|&(step, _)| start(step) < since)..];
        for &(step, mean) in means.iter().take(room) {
            let time = calendar.label(step);
            table.row([
                Cell::Text(&series[0].station),
                Cell::Text(&time),
                Cell::Text(&series[0].variable),
                Cell::Number(mean),
                unit,
            ]);
        }
        (means.len(), means.get(room).map(|&(step, _)| start(step)))
    }

    fn write_stored(
        &self,
        table: &mut TableWriter,
        series: &Series,
        unit: Cell,
        room: usize,
    ) -> (usize, Option<i64>) {
        let (zone, duration) = (&self.period.calendar.zone, duration_label(series.duration));
        for reading in series.readings.iter().take(room) {
            let time = match series.duration == DAY && zone.starts_day(reading.start) {
                true => zone.at(reading.start).date().to_string(),
                false => zone.label(reading.start),
            };
            table.row([
                Cell::Text(&series.station),
                Cell::Text(&time),
                Cell::Text(&series.variable),
                Cell::Number(reading.value),
                unit,
                if series.instrument.is_empty() {
                    Cell::Missing
                } else {
                    Cell::Text(&series.instrument)
                },
                Cell::Text(&duration),
                Cell::Text(reading.status.name()),
            ]);
        }
        (
            series.readings.len(),
            series.readings.get(room).map(|reading| reading.start),
        )
    }
}
