//! Fits: submitting, following and deleting them, and their posterior draws.

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{IntoParams, OpenApi, PartialSchema, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query};
use super::fields::{Fields, joined, object};
use super::jobs::{self, Accepted, ListQuery};
use super::origin::{FitTable, Origin};
use super::submission::{IdempotencyKey, Submission};
use super::table::{Cell, Format, Table, TableWriter};
use super::{AppState, Problem, compute};
use crate::jobs::fit::{self, FitRequest, FitResult};
use crate::jobs::fresh_seed;
use crate::models::spec::ModelSpec;
use crate::store::fits;
use crate::store::jobs::{Job, JobKind};
use crate::store::snapshot::DataRequest;

/// Types that the hand-built schemas below refer to.
#[derive(OpenApi)]
#[openapi(components(schemas(DataRequest, ModelSpec, FinishedFit)))]
struct Referenced;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::with_openapi(Referenced::openapi())
        .routes(routes!(create_fit, list_fits))
        .routes(routes!(get_fit, delete_fit))
        .routes(routes!(get_draws))
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Seed {
    /// The same data, request and seed give the same numbers. Without one, a seed is drawn and reported.
    pub seed: Option<u64>,
}

impl PartialSchema for FitRequest {
    fn schema() -> RefOr<Schema> {
        joined([
            object::<DataRequest>(),
            object::<ModelSpec>(),
            object::<Seed>(),
        ])
    }
}

impl ToSchema for FitRequest {}

pub(super) fn parse_request(body: Map<String, Value>) -> Result<FitRequest, Problem> {
    let mut fields = Fields::of::<FitRequest>(body)?;
    Ok(FitRequest {
        data: fields.take()?,
        spec: fields.take()?,
        seed: fields.take::<Seed>()?.seed.unwrap_or_else(fresh_seed),
    })
}

/// Fit a model
///
/// The readings, stations and covariates are copied now, so later uploads never change the fit.
#[utoipa::path(post, path = "/v1/fits", tag = "fits", params(IdempotencyKey), request_body = FitRequest,
    responses((status = 202, description = "The fit is queued", body = Accepted)))]
async fn create_fit(
    State(state): State<AppState>,
    _: Query<NoParameters>,
    Submission(body, once): Submission<Map<String, Value>>,
) -> Result<Response, Problem> {
    let request = parse_request(body)?;
    jobs::check_queue_has_room(&state).await?;
    Ok(jobs::accepted(
        "/v1/fits",
        fit::submit(&state.store, request, once).await?,
    ))
}

#[derive(Serialize, ToSchema)]
struct ListedFit {
    #[serde(flatten)]
    job: Job,
    /// Present once the fit has succeeded.
    #[schema(nullable = false)]
    converged: Option<bool>,
}

/// List fits, newest first
#[utoipa::path(get, path = "/v1/fits", tag = "fits", params(ListQuery),
    responses((status = 200, description = "The fits that the caller may read, with only `converged` of their results",
        content((Table<ListedFit> = "application/json"), (String = "text/csv")))))]
async fn list_fits(
    State(state): State<AppState>,
    caller: Caller,
    uri: Uri,
    Query(query): Query<ListQuery>,
) -> Result<Response, Problem> {
    jobs::list(&state, &caller, JobKind::Fit, query, &uri).await
}

#[derive(Serialize, ToSchema)]
struct FinishedFit {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    result: FitResult,
}

struct Fit;

impl PartialSchema for Fit {
    fn schema() -> RefOr<Schema> {
        jobs::finished_or_not::<FinishedFit>()
    }
}

impl ToSchema for Fit {}

/// Get a fit's status, and its result once it has succeeded
#[utoipa::path(get, path = "/v1/fits/{id}", tag = "fits", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The fit", body = Fit)))]
async fn get_fit(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Json<Job>, Problem> {
    jobs::readable(&state, &caller, JobKind::Fit, id)
        .await
        .map(Json)
}

/// Cancel a fit, or remove one that has ended
#[utoipa::path(delete, path = "/v1/fits/{id}", tag = "fits", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The fit is cancelled", body = Job), (status = 204, description = "The fit is removed")))]
async fn delete_fit(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Response, Problem> {
    jobs::delete(&state, &caller, JobKind::Fit, id).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DrawsQuery {
    format: Option<Format>,
}

#[derive(Serialize, ToSchema)]
struct Draw {
    /// Counted from 1, as is `draw`.
    chain: u32,
    draw: u32,
    #[serde(flatten)]
    parameters: std::collections::BTreeMap<String, f64>,
}

/// Get the posterior draws of a fit's free parameters
///
/// Warm-up is left out. The table is never paged.
#[utoipa::path(get, path = "/v1/fits/{id}/draws", tag = "fits", params(("id" = Uuid, Path), DrawsQuery),
    responses((status = 200, description = "A row per draw", content((FitTable<Draw> = "application/json"), (String = "text/csv")))))]
async fn get_draws(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<DrawsQuery>,
) -> Result<Response, Problem> {
    let origin = Origin::of(&jobs::succeeded(&state, &caller, JobKind::Fit, id).await?);
    let draws = fits::draws(&state.store, id).await?;
    compute(move || {
        let names = draws.names.iter().map(String::as_str);
        let mut table = TableWriter::new(
            query.format.unwrap_or_default(),
            ["chain", "draw"].into_iter().chain(names),
        );
        for (row, values) in draws.values.chunks(draws.names.len().max(1)).enumerate() {
            let place = [row / draws.per_chain, row % draws.per_chain]
                .map(|index| Cell::Integer(index as i64 + 1));
            table.row(
                place
                    .into_iter()
                    .chain(values.iter().copied().map(Cell::Number)),
            );
        }
        Ok(origin.table(table, None, &[]))
    })
    .await
}
