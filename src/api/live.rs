//! `/v1/live`: models at a stable URL, which follow the readings and refit on a schedule.

use axum::extract::State;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query, check_name};
use super::table::Table;
use super::{AppState, Problem, fits, jobs, open_fits};
use crate::jobs::fit::FitRequest;
use crate::jobs::refit::{self, Definition};
use crate::store::jobs::JobStatus;
use crate::store::live::{self, LiveModel};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(list_live))
        .routes(routes!(put_live, get_live, delete_live))
}

/// The live model, if the caller may use it on this route.
pub async fn readable(state: &AppState, caller: &Caller, name: &str) -> Result<LiveModel, Problem> {
    let live = live::find(&state.store, name).await?;
    caller.admit(live, |live| live.owner, live::unknown(name))
}

/// Why the latest attempt to fit did not enter service. Nothing while it runs.
pub fn refit_error(live: &LiveModel) -> Option<String> {
    if let Some(refusal) = &live.refusal {
        return Some(format!("the last scheduled refit did not start: {refusal}"));
    }
    let fit = live.latest_fit.filter(|&fit| Some(fit) != live.fit)?;
    match live.latest_status? {
        JobStatus::Queued | JobStatus::Running => None,
        JobStatus::Succeeded => Some(format!("fit {fit} did not converge")),
        JobStatus::Cancelled => Some(format!("fit {fit} was cancelled")),
        JobStatus::Failed => Some(format!(
            "fit {fit} failed: {}",
            live.latest_error.as_deref().unwrap_or_default()
        )),
    }
}

#[derive(Serialize, ToSchema)]
struct LiveSummary {
    name: String,
    network: String,
    /// The request, with its defaults and seed filled in.
    #[schema(value_type = Object)]
    request: Value,
    /// The fit in service. Null until the first has succeeded.
    fit: Option<Uuid>,
    /// The fit that it replaced.
    previous_fit: Option<Uuid>,
    /// The latest attempt, which may still be running.
    latest_fit: Option<Uuid>,
    latest_status: Option<JobStatus>,
    /// Why the latest attempt is not in service.
    refit_error: Option<String>,
    next_refit: Option<DateTime<Utc>>,
}

impl From<LiveModel> for LiveSummary {
    fn from(live: LiveModel) -> Self {
        Self {
            refit_error: refit_error(&live),
            name: live.name,
            network: live.network,
            request: live.definition,
            fit: live.fit,
            previous_fit: live.previous_fit,
            latest_fit: live.latest_fit,
            latest_status: live.latest_status,
            next_refit: live.next_refit,
        }
    }
}

#[derive(Serialize, ToSchema)]
struct LiveDetails {
    #[serde(flatten)]
    summary: LiveSummary,
    /// Whether the fit in service converged.
    converged: Option<bool>,
    /// The newest step with a reading that maps and forecasts rest on.
    data_through: Option<String>,
    /// Since the end of that step.
    data_age_seconds: Option<i64>,
    /// Why the fit in service cannot be conditioned on the network's present data.
    data_error: Option<String>,
}

async fn details(state: &AppState, live: LiveModel) -> Result<LiveDetails, Problem> {
    let (origin, data_error) = match open_fits::open_live(state, &live).await {
        Ok((_, origin)) => (Some(origin), None),
        Err(problem) if problem.is_server_error() => return Err(problem),
        Err(problem) => (None, live.fit.map(|_| problem.to_string())),
    };
    let converged = origin.as_ref().map(|origin| origin.converged);
    let freshness = origin.and_then(|origin| origin.freshness);
    let (data_through, data_age_seconds) = freshness
        .map(|data| (data.data_through, data.end.age_seconds()))
        .unzip();
    Ok(LiveDetails {
        summary: live.into(),
        converged,
        data_through,
        data_age_seconds,
        data_error,
    })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct LiveRequest {
    /// As for a fit, without `from` and `to`.
    #[schema(value_type = FitRequest)]
    fit: Map<String, Value>,
    /// Each fit takes this many days, up to the newest reading. The default is 365.
    window_days: Option<u32>,
    /// A cron expression of five fields, on the network's clock. Without one, there are no scheduled refits.
    #[schema(example = "0 3 * * *")]
    refit: Option<String>,
}

/// Create or redefine a live model
///
/// A fit is queued at once. The one in service, if any, stays there until it is replaced.
#[utoipa::path(put, path = "/v1/live/{name}", tag = "live", params(("name" = String, Path)), request_body = LiveRequest,
    responses((status = 201, description = "Created", body = LiveDetails), (status = 200, description = "Redefined", body = LiveDetails)))]
async fn put_live(
    State(state): State<AppState>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<NoParameters>,
    Json(request): Json<LiveRequest>,
) -> Result<(StatusCode, Json<LiveDetails>), Problem> {
    check_name("live model", &name)?;
    let definition = Definition {
        fit: fits::parse_request(request.fit)
            .map_err(|problem| Problem::invalid(format!("fit: {problem}")))?,
        window_days: request.window_days.unwrap_or(365),
        refit: request.refit,
    };
    jobs::check_queue_has_room(&state).await?;
    let status = match refit::define(&state.store, &name, definition).await? {
        true => StatusCode::CREATED,
        false => StatusCode::OK,
    };
    let live = readable(&state, &caller, &name).await?;
    Ok((status, Json(details(&state, live).await?)))
}

/// Show a live model's fit, its refits and the age of its data
#[utoipa::path(get, path = "/v1/live/{name}", tag = "live", params(("name" = String, Path)),
    responses((status = 200, description = "The live model", body = LiveDetails)))]
async fn get_live(
    State(state): State<AppState>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<NoParameters>,
) -> Result<Json<LiveDetails>, Problem> {
    details(&state, readable(&state, &caller, &name).await?)
        .await
        .map(Json)
}

/// List live models
#[utoipa::path(get, path = "/v1/live", tag = "live",
    responses((status = 200, description = "Those that the caller may read, by name", body = Table<LiveSummary>)))]
async fn list_live(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
) -> Result<Json<Table<LiveSummary>>, Problem> {
    let models = live::list(&state.store, caller.visible()).await?;
    Ok(Json(Table::whole(models.into_iter().map(Into::into))))
}

/// Delete a live model with its fits
#[utoipa::path(delete, path = "/v1/live/{name}", tag = "live", params(("name" = String, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_live(
    State(state): State<AppState>,
    Path(name): Path<String>,
    _: Query<NoParameters>,
) -> Result<StatusCode, Problem> {
    live::delete(&state.store, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
