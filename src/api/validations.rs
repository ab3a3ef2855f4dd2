//! Validations: submitting and following them, their scores by group and their held-out predictions.

use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, OpenApi, PartialSchema, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::{Caller, anonymous};
use super::extract::{Json, NoParameters, Path, Query};
use super::fields::{Fields, joined, object};
use super::fits::Seed;
use super::jobs::{self, Accepted, ListQuery};
use super::submission::{IdempotencyKey, Submission};
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::{AppState, Problem, compute};
use crate::analysis::validation::Plan;
use crate::analysis::validation::report::{GroupScores, Report};
use crate::jobs::fresh_seed;
use crate::jobs::validation::{self, Grouping, ValidationRequest};
use crate::models::spec::{ModelKind, ModelSpec};
use crate::store::jobs::{Job, JobKind};
use crate::store::snapshot::DataRequest;

const KIND: JobKind = JobKind::Validation;

/// Types that the hand-built schemas below refer to.
#[derive(OpenApi)]
#[openapi(components(schemas(Plan, Grouping, FinishedValidation)))]
struct Referenced;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::with_openapi(Referenced::openapi())
        .routes(routes!(create_validation, list_validations))
        .routes(routes!(get_validation, delete_validation))
        .routes(routes!(get_validation_scores))
        .routes(routes!(get_validation_predictions))
}

impl PartialSchema for ValidationRequest {
    fn schema() -> RefOr<Schema> {
        let mut options = object::<ModelSpec>();
        options.properties.retain(|name, _| name != "model");
        joined([
            object::<DataRequest>(),
            object::<Plan>(),
            options,
            object::<Seed>(),
        ])
    }
}

impl ToSchema for ValidationRequest {}

/// Compare models on held-out readings
///
/// The readings, stations and covariates are copied now, so later uploads never change the report.
#[utoipa::path(post, path = "/v1/validations", tag = "validations", params(IdempotencyKey), request_body = ValidationRequest,
    responses((status = 202, description = "The validation is queued", body = Accepted)))]
async fn create_validation(
    State(state): State<AppState>,
    _: Query<NoParameters>,
    Submission(body, once): Submission<Map<String, Value>>,
) -> Result<Response, Problem> {
    let mut fields = Fields::of::<ValidationRequest>(body)?;
    let request = ValidationRequest {
        data: fields.take()?,
        plan: fields.take()?,
        options: fields.take()?,
        seed: fields.take::<Seed>()?.seed.unwrap_or_else(fresh_seed),
    };
    jobs::check_queue_has_room(&state).await?;
    let id = validation::submit(&state.store, request, once).await?;
    Ok(jobs::accepted("/v1/validations", id))
}

/// List validations, newest first
#[utoipa::path(get, path = "/v1/validations", tag = "validations", params(ListQuery),
    responses((status = 200, description = "The validations that the caller may read, without their reports",
        content((Table<Job> = "application/json"), (String = "text/csv")))))]
async fn list_validations(
    State(state): State<AppState>,
    caller: Caller,
    uri: Uri,
    Query(query): Query<ListQuery>,
) -> Result<Response, Problem> {
    jobs::list(&state, &caller, KIND, query, &uri).await
}

#[derive(Serialize, ToSchema)]
struct FinishedValidation {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    report: Report,
}

struct Validation;

impl PartialSchema for Validation {
    fn schema() -> RefOr<Schema> {
        jobs::finished_or_not::<FinishedValidation>()
    }
}

impl ToSchema for Validation {}

/// Get a validation's status, and its report once it has succeeded
#[utoipa::path(get, path = "/v1/validations/{id}", tag = "validations", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The validation", body = Validation)))]
async fn get_validation(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Json<Job>, Problem> {
    jobs::readable(&state, &caller, KIND, id).await.map(Json)
}

/// Cancel a validation, or remove one that has ended
#[utoipa::path(delete, path = "/v1/validations/{id}", tag = "validations", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The validation is cancelled", body = Job), (status = 204, description = "The validation is removed")))]
async fn delete_validation(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Response, Problem> {
    jobs::delete(&state, &caller, KIND, id).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ScoresQuery {
    by: Grouping,
    format: Option<Format>,
}

/// Get the scores by station, month or lead
///
/// The table is never paged. CSV leaves out the histogram and the plots.
#[utoipa::path(get, path = "/v1/validations/{id}/scores", tag = "validations", params(("id" = Uuid, Path), ScoresQuery),
    responses((status = 200, description = "A row per model and group", content((Table<GroupScores> = "application/json"), (String = "text/csv")))))]
async fn get_validation_scores(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<ScoresQuery>,
) -> Result<Response, Problem> {
    let job = jobs::succeeded(&state, &caller, KIND, id).await?;
    let rows = validation::scores(&state.store, id, query.by).await?;
    compute(move || {
        if query.format != Some(Format::Csv) {
            let unit = serde_json::json!(job)["unit"].as_str().map(String::from);
            return Ok(Json(Table {
                unit,
                rows,
                next: None,
            })
            .into_response());
        }
        let columns = rows
            .iter()
            .take(1)
            .flatten()
            .filter(|(_, value)| !value.is_array());
        let mut table = TableWriter::new(Format::Csv, columns.map(|(name, _)| name));
        for row in &rows {
            table.row(
                row.values()
                    .filter(|value| !value.is_array())
                    .map(Cell::from),
            );
        }
        Ok(table.finish(None, None))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PredictionsQuery {
    /// Rows per page.
    limit: Option<usize>,
    /// Where the page starts. `next` fills it in.
    after: Option<usize>,
    format: Option<Format>,
}

#[derive(Serialize, ToSchema)]
struct HeldOutPrediction {
    model: ModelKind,
    station: String,
    time: String,
    /// How many steps ahead it was forecast, or 0 where the station was held out.
    lead: u32,
    observed: f64,
    mean: f32,
    sd: f32,
    median: f32,
    /// With `upper`, the central 95% interval.
    lower: f32,
    upper: f32,
    p_exceed: f32,
    /// The predictive probability of a value at or below the reading.
    pit: f32,
    crps: f32,
}

const COLUMNS: [&str; 13] = [
    "model", "station", "time", "lead", "observed", "mean", "sd", "median", "lower", "upper",
    "p_exceed", "pit", "crps",
];

/// Get the held-out predictions
#[utoipa::path(get, path = "/v1/validations/{id}/predictions", tag = "validations", params(("id" = Uuid, Path), PredictionsQuery),
    responses((status = 200, description = "Best model first, then by station, time and lead",
        content((Table<HeldOutPrediction> = "application/json"), (String = "text/csv")))))]
async fn get_validation_predictions(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    uri: Uri,
    Query(query): Query<PredictionsQuery>,
) -> Result<Response, Problem> {
    let (format, page) = (query.format.unwrap_or_default(), page_rows(query.limit)?);
    jobs::succeeded(&state, &caller, KIND, id).await?;
    let all = validation::labels(&state.store, id).await?;
    let span = match format {
        Format::Json => {
            let start = query.after.unwrap_or(0).min(all.rows);
            start..all.rows.min(start + page)
        }
        Format::Csv => {
            anonymous::EXPORTED_ROWS.check(&caller, all.rows)?;
            0..all.rows
        }
    };
    let next = (span.end < all.rows).then(|| next_page(&uri, &span.end.to_string()));
    let rows = validation::predictions(&state.store, id, span).await?;
    compute(move || {
        let mut table = TableWriter::new(format, COLUMNS);
        let by_model = rows.chunk_by(|one, next| one.0 == next.0);
        let names: Vec<_> = by_model.clone().map(|rows| rows[0].0.name()).collect();
        let labelled = (by_model.zip(&names))
            .flat_map(|(rows, name)| rows.iter().map(move |(_, row)| (name, row)));
        for (model, it) in labelled {
            let time = all.calendar.label(it.reading.step);
            let labels =
                [model, &all.stations[it.reading.station], &time].map(|text| Cell::Text(text));
            let reading = [
                Cell::Integer(it.reading.lead as i64),
                Cell::Number(it.reading.observed),
            ];
            let numbers = [
                it.mean,
                it.sd,
                it.median,
                it.lower,
                it.upper,
                it.p_exceed,
                it.pit,
                it.crps,
            ];
            table.row(
                labels
                    .into_iter()
                    .chain(reading)
                    .chain(numbers.map(Cell::Single)),
            );
        }
        Ok(table.finish(Some(&all.unit), next))
    })
    .await
}
