//! A fit's predictions at a user's own places and times.

use std::collections::HashMap;

use axum::extract::State;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::{Caller, anonymous};
use super::extract::{Query, TableBody};
use super::indices::categories;
use super::opened::{Opened, under_fits_and_live};
use super::origin::FitTable;
use super::table::{Cell, Format, TableWriter};
use super::{AppState, Problem, compute};
use crate::analysis::predict::{self, Row, predict};
use crate::analysis::{CovariatePolicy, Fitted, Options, Statistics};
use crate::formats::source::Source;
use crate::formats::stamps::DateOrder;
use crate::formats::table::{DecimalMark, Dialect, Table};
use crate::formats::targets;
use crate::models::predictor::Target;
use crate::store::fits;

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(predict_rows))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PredictQuery {
    /// Adds `p_exceed`, the probability of a value above this.
    threshold: Option<f64>,
    /// Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
    index: Option<String>,
    /// The probability between `lower` and `upper`. The default is 0.95.
    level: Option<f64>,
    #[param(inline)]
    target: Option<Target>,
    #[param(inline)]
    covariates: Option<CovariatePolicy>,
    /// Adds this many joint realisations to each row. Realisation k is coherent across all rows.
    draws: Option<usize>,
    /// Seeds the draws. The default is 0.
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

/// A station or a position, and a time. The fit's covariates are further fields.
#[derive(Serialize, ToSchema)]
struct PredictionTarget {
    station: Option<String>,
    lon: Option<f64>,
    lat: Option<f64>,
    time: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Prediction {
    /// Present when any row of the request names one.
    station: Option<String>,
    lon: f64,
    lat: f64,
    time: String,
    mean: f32,
    sd: f32,
    median: f32,
    lower: f32,
    upper: f32,
    /// Present when a threshold is given.
    p_exceed: Option<f32>,
    /// Present when asked for. In CSV they are the columns `draw_1`, `draw_2` and so on.
    draws: Option<Vec<f32>>,
}

/// Predict at given places and times
///
/// A station's own terms are used only where a row names the station. A bare position is always a new site.
#[utoipa::path(post, path = "/v1/fits/{id}/predict", tag = "fits", params(("id" = Uuid, Path), PredictQuery),
    request_body(content((Vec<PredictionTarget> = "application/json"), (String = "text/csv"))),
    responses((status = 200, description = "A row for each row of the request, in the same order",
        content((FitTable<Prediction> = "application/json"), (String = "text/csv")))))]
async fn predict_rows(
    State(state): State<AppState>,
    caller: Caller,
    Query(query): Query<PredictQuery>,
    Opened { fitted, origin, .. }: Opened,
    TableBody(body): TableBody,
) -> Result<Response, Problem> {
    let PredictQuery {
        threshold,
        index,
        level,
        target,
        covariates,
        draws,
        seed,
        format,
        date_order,
        decimal,
        encoding,
        sheet,
        columns,
    } = query;
    let options = Options {
        categories: categories(&state, index.as_deref(), fitted.data())?,
        ..Options::given(level, threshold, target, covariates)
    };
    let units = fits::units(&state.store, origin.fit).await?;
    compute(move || {
        let dialect = Dialect {
            date_order,
            decimal,
            encoding,
            sheet,
            columns,
        };
        let rows = targets::read(
            Table::open(Source::Memory(body), dialect)?,
            fitted.data(),
            &units,
        )?;
        check_size(&caller, &rows, draws.unwrap_or(0))?;
        let drawn = draws
            .map(|count| predict::draws(&fitted, &rows, &options, count, seed.unwrap_or(0)))
            .transpose()?;
        let statistics = predict(&fitted, &rows, &options)?;
        let table = as_rows(
            &fitted,
            &rows,
            &statistics,
            draws.zip(drawn),
            format.unwrap_or_default(),
        )?;
        Ok(origin.table(table, Some(&fitted.data().unit), &statistics.notes))
    })
    .await
}

fn check_size(caller: &Caller, rows: &[Row], draws: usize) -> Result<(), Problem> {
    let steps = || rows.iter().map(|row| row.step);
    let span = steps().max().unwrap_or(0) - steps().min().unwrap_or(0) + 1;
    let values = rows.len().saturating_mul(draws);
    anonymous::PREDICTED_ROWS.check(caller, rows.len())?;
    anonymous::DRAWN_VALUES.check(caller, values)?;
    anonymous::DRAWN_NODES.check(caller, values.saturating_mul(span as usize))
}

pub(super) fn as_rows(
    fitted: &Fitted,
    rows: &[Row],
    statistics: &Statistics,
    draws: Option<(usize, Vec<f32>)>,
    format: Format,
) -> Result<TableWriter, Problem> {
    let (names, columns): (Vec<_>, Vec<_>) = statistics.columns().unzip();
    let skipped = usize::from(rows.iter().all(|row| row.station.is_none()));
    let draw_names = draw_names(draws.as_ref().map(|(count, _)| *count), format);
    let mut table = TableWriter::new(
        format,
        ["station", "lon", "lat", "time"]
            .into_iter()
            .skip(skipped)
            .chain(names)
            .chain(draw_names.iter().map(String::as_str)),
    );
    let mut labels = HashMap::new();
    for (index, row) in rows.iter().enumerate() {
        let station = row.station.as_deref();
        let position = fitted.place(station, row.position)?.position;
        let place = [
            station.map_or(Cell::Missing, Cell::Text),
            Cell::Number(position.lon),
            Cell::Number(position.lat),
            Cell::Text(
                labels
                    .entry(row.step)
                    .or_insert_with(|| fitted.data().calendar.label(row.step)),
            ),
        ];
        table.row(
            place
                .into_iter()
                .skip(skipped)
                .chain(columns.iter().map(|column| Cell::Single(column[index])))
                .chain(
                    draws
                        .iter()
                        .map(|(count, values)| Cell::Singles(&values[index * count..][..*count])),
                ),
        );
    }
    Ok(table)
}

/// The columns that joint draws take.
pub(super) fn draw_names(count: Option<usize>, format: Format) -> Vec<String> {
    match (count, format) {
        (None, _) => Vec::new(),
        (Some(_), Format::Json) => vec!["draws".to_owned()],
        (Some(count), Format::Csv) => (1..=count).map(|draw| format!("draw_{draw}")).collect(),
    }
}
