//! Exceedance jobs: submitting, following and deleting them.

use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query};
use super::jobs::{self, Accepted, ListQuery};
use super::origin::Origin;
use super::submission::{IdempotencyKey, Submission};
use super::table::Table;
use super::{AppState, Problem, compute, open_fits};
use crate::analysis::exceedance::{Areas, ExceedanceRequest, Plan, Report, ZoneReport};
use crate::formats::boundary;
use crate::formats::columns::variable_name;
use crate::jobs::{exceedance, fresh_seed};
use crate::models::surface::Surface;
use crate::store::jobs::{Job, JobKind};
use crate::store::{networks, surfaces};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(create_exceedance, list_exceedances))
        .routes(routes!(get_exceedance, delete_exceedance))
}

/// Find the probabilities of exceeding a threshold or a standard, by joint simulation
#[utoipa::path(post, path = "/v1/exceedances", tag = "exceedances", params(IdempotencyKey), request_body = ExceedanceRequest,
    responses((status = 202, description = "The job is queued", body = Accepted)))]
async fn create_exceedance(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
    Submission(mut request, once): Submission<ExceedanceRequest>,
) -> Result<Response, Problem> {
    jobs::check_queue_has_room(&state).await?;
    let fit = jobs::succeeded(&state, &caller, JobKind::Fit, request.fit).await?;
    let network = fit.network.unwrap_or_default();
    let (fitted, _) = open_fits::open(&state, &caller, request.fit).await?;
    let population = match &request.population {
        Some(name) => Some(population(&state, &network, name).await?),
        None => None,
    };
    request.seed.get_or_insert_with(fresh_seed);
    let settings = state.settings.clone();
    let (request, plan, zones) = compute(move || {
        let areas = Areas {
            boundary: request.boundary.take().map(boundary::read).transpose()?,
            zones: request
                .zones
                .take()
                .map(boundary::read_zones)
                .transpose()?
                .unwrap_or_default(),
            population,
        };
        let plan = Plan::new(&fitted, &request, &areas, &settings.standards)?;
        (request.threshold, request.min_steps) = (Some(plan.threshold), Some(plan.min_steps));
        Ok((request, plan, areas.zones))
    })
    .await?;
    let id = exceedance::submit(&state.store, &network, &request, plan, zones, once).await?;
    Ok(jobs::accepted("/v1/exceedances", id))
}

async fn population(state: &AppState, network: &str, name: &str) -> Result<Surface, Problem> {
    let db = state.store.pool();
    let network = networks::get(db, network).await?;
    let surface = surfaces::load(db, network.id, &variable_name(name)).await?;
    surface.ok_or_else(|| Problem::invalid(format!("population: {}", surfaces::unknown(name))))
}

/// List exceedance jobs, newest first
#[utoipa::path(get, path = "/v1/exceedances", tag = "exceedances", params(ListQuery),
    responses((status = 200, description = "The jobs, without their results",
        content((Table<Job> = "application/json"), (String = "text/csv")))))]
async fn list_exceedances(
    State(state): State<AppState>,
    caller: Caller,
    uri: Uri,
    Query(query): Query<ListQuery>,
) -> Result<Response, Problem> {
    jobs::list(&state, &caller, JobKind::Exceedance, query, &uri).await
}

#[derive(Serialize, ToSchema)]
struct Exceedance {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    origin: Option<Origin>,
    #[serde(flatten)]
    result: Option<Report>,
    /// Only for a caller with a key for the network, even if it is public.
    zones: Option<Vec<ZoneReport>>,
}

/// Get an exceedance job's status, and its result once it has succeeded
#[utoipa::path(get, path = "/v1/exceedances/{id}", tag = "exceedances", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The job", body = Exceedance)))]
async fn get_exceedance(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Response, Problem> {
    let mut job = jobs::readable(&state, &caller, JobKind::Exceedance, id).await?;
    if caller.is_entitled(job.owner)
        && let Some(result) = &mut job.result
    {
        result["zones"] = exceedance::zones(&state.store, id).await?;
    }
    compute(move || Ok(Json(job).into_response())).await
}

/// Cancel an exceedance job, or remove one that has ended
#[utoipa::path(delete, path = "/v1/exceedances/{id}", tag = "exceedances", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The job is cancelled", body = Job), (status = 204, description = "The job is removed")))]
async fn delete_exceedance(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Response, Problem> {
    jobs::delete(&state, &caller, JobKind::Exceedance, id).await
}
