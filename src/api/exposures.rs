//! Exposures at people's addresses. Nothing of a request's body is stored or logged.

use axum::extract::State;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Query, TableBody};
use super::long_work::compute_while_awaited;
use super::opened::{Opened, under_fits_and_live};
use super::origin::FitTable;
use super::predict::draw_names;
use super::table::{Cell, Format, TableWriter};
use super::{AppState, Problem};
use crate::air::calendar::Calendar;
use crate::analysis::exposure::{
    DEFAULT_REALISATIONS, Exposure, Exposures, Request, Stay, exposures,
};
use crate::analysis::{CovariatePolicy, Options};
use crate::formats::source::Source;
use crate::formats::stamps::DateOrder;
use crate::formats::stays;
use crate::formats::table::{DecimalMark, Dialect, Table};
use crate::models::predictor::Target;
use crate::store::fits;

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(estimate_exposures))
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum By {
    #[default]
    Row,
    Id,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExposureQuery {
    /// `id` gives a row for each id's whole history, instead of one for each row of the request.
    #[param(inline)]
    by: Option<By>,
    /// The probability between `lower` and `upper`. The default is 0.95.
    level: Option<f64>,
    /// The default is `true`.
    #[param(inline)]
    target: Option<Target>,
    #[param(inline)]
    covariates: Option<CovariatePolicy>,
    /// How many realisations the statistics rest on. The default is 256, and it is never less than `draws`.
    realisations: Option<usize>,
    /// Adds this many joint draws to each row. Draw k is coherent across all rows.
    draws: Option<usize>,
    /// The default is 0.
    seed: Option<u64>,
    format: Option<Format>,
    /// How to read the body's dates, as for an upload. So too `decimal`, `encoding` and `columns`.
    #[param(inline)]
    date_order: Option<DateOrder>,
    #[param(inline)]
    decimal: Option<DecimalMark>,
    encoding: Option<String>,
    /// The sheet to read, for a workbook in which several hold data.
    sheet: Option<String>,
    columns: Option<String>,
}

/// One person at one address, with both ends included. The fit's static covariates are further fields.
#[derive(Serialize, ToSchema)]
struct Address {
    id: String,
    lon: f64,
    lat: f64,
    from: String,
    to: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Exposure)]
struct ExposureRow {
    id: String,
    from: String,
    to: String,
    /// The days or hours averaged.
    steps: i64,
    mean: f32,
    sd: f32,
    median: f32,
    lower: f32,
    upper: f32,
    /// The Monte Carlo standard error of `mean`.
    se: f32,
    realisations: usize,
    /// The time-weighted mean over all rows with this id. Absent with `by=id`, as is `history_sd`.
    history_mean: Option<f32>,
    history_sd: Option<f32>,
    /// Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
    draws: Option<Vec<f32>>,
}

/// Estimate mean exposures at addresses over date ranges
///
/// Rows that share an id are a residential history. A key is needed even on a public network.
#[utoipa::path(post, path = "/v1/fits/{id}/exposures", tag = "fits", params(("id" = Uuid, Path), ExposureQuery),
    request_body(content((Vec<Address> = "application/json"), (String = "text/csv"))),
    responses((status = 200, description = "A row for each row or id of the request, in the same order",
        content((FitTable<ExposureRow> = "application/json"), (String = "text/csv")))))]
async fn estimate_exposures(
    State(state): State<AppState>,
    Query(query): Query<ExposureQuery>,
    Opened { fitted, origin, .. }: Opened,
    TableBody(body): TableBody,
) -> Result<Response, Problem> {
    let target = query.target.or(Some(Target::True));
    let request = Request {
        options: Options::given(query.level, None, target, query.covariates),
        realisations: query.realisations.unwrap_or(DEFAULT_REALISATIONS),
        draws: query.draws,
        seed: query.seed.unwrap_or(0),
    };
    let dialect = Dialect {
        date_order: query.date_order,
        decimal: query.decimal,
        encoding: query.encoding,
        sheet: query.sheet,
        columns: query.columns,
    };
    let (by, format) = (
        query.by.unwrap_or_default(),
        query.format.unwrap_or_default(),
    );
    let units = fits::units(&state.store, origin.fit).await?;
    let mut reply = compute_while_awaited(move |progress| {
        let data = fitted.data();
        let stays = stays::read(Table::open(Source::Memory(body), dialect)?, data, &units)?;
        let found = exposures(&fitted, &stays, &request, progress)?;
        let table = as_rows(&data.calendar, &stays, &found, by, request.draws, format);
        Ok(origin.table(table, Some(&data.unit), &found.notes))
    })
    .await?;
    reply
        .headers_mut()
        .insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(reply)
}

fn as_rows(
    calendar: &Calendar,
    stays: &[Stay],
    found: &Exposures,
    by: By,
    draws: Option<usize>,
    format: Format,
) -> TableWriter {
    let mut names: Vec<String> = "id from to steps mean sd median lower upper se realisations"
        .split(' ')
        .map(String::from)
        .collect();
    if matches!(by, By::Row) {
        names.extend(["history_mean", "history_sd"].map(String::from));
    }
    names.extend(draw_names(draws, format));
    let mut table = TableWriter::new(format, names);
    let mut write = |rows: &[usize], own: &Exposure, history: Option<&Exposure>| {
        let members = || rows.iter().map(|&row| &stays[row]);
        let from = members().fold(i64::MAX, |from, stay| from.min(*stay.steps.start()));
        let to = members().fold(i64::MIN, |to, stay| to.max(*stay.steps.end()));
        let [from, to] = [from, to].map(|step| calendar.label(step));
        let history = history.into_iter().flat_map(|whole| [whole.mean, whole.sd]);
        table.row(
            [&stays[rows[0]].id, &from, &to]
                .map(|text| Cell::Text(text))
                .into_iter()
                .chain([Cell::Integer(members().map(Stay::length).sum())])
                .chain(
                    [own.mean, own.sd, own.median, own.lower, own.upper, own.se].map(Cell::Single),
                )
                .chain([Cell::Integer(found.realisations as i64)])
                .chain(history.map(Cell::Single))
                .chain(draws.map(|_| Cell::Singles(&own.draws))),
        );
    };
    let mut of_row = vec![None; stays.len()];
    for history in &found.histories {
        match by {
            By::Id => write(&history.stays, &history.exposure, None),
            By::Row => history
                .stays
                .iter()
                .for_each(|&row| of_row[row] = Some(&history.exposure)),
        }
    }
    if matches!(by, By::Row) {
        for (row, own) in found.stays.iter().enumerate() {
            write(&[row], own, of_row[row]);
        }
    }
    table
}
