//! Probes for load balancers and process managers.

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::Json;
use super::{AppState, Problem};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(get_health))
        .routes(routes!(get_readiness))
}

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
    version: &'static str,
}

const HEALTHY: Health = Health {
    status: "ok",
    version: env!("CARGO_PKG_VERSION"),
};

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "service",
    responses((status = 200, description = "The process answers", body = Health)))]
async fn get_health() -> Json<Health> {
    Json(HEALTHY)
}

/// Check that the service can store data
#[utoipa::path(get, path = "/readyz", tag = "service",
    responses((status = 200, description = "The database takes writes, and the disks have room", body = Health)))]
async fn get_readiness(State(state): State<AppState>) -> Result<Json<Health>, Problem> {
    state.probes.check_ready().await?;
    Ok(Json(HEALTHY))
}
