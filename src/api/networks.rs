//! `/v1/networks`: named sets of stations that share a clock.

use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query, check_name};
use super::table::Table;
use super::{AppState, Problem};
use crate::air::calendar::Zone;
use crate::store::networks::{self, Network, Variable};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(list_networks))
        .routes(routes!(put_network, get_network, delete_network))
}

/// The network, if the caller may use it on this route. A route with a body asks even after the gate,
/// since the name may pass to another network while the body arrives.
pub async fn readable(state: &AppState, caller: &Caller, name: &str) -> Result<Network, Problem> {
    let network = networks::find(state.store.pool(), name).await?;
    caller.admit(network, Network::owner, networks::unknown(name))
}

/// List networks
///
/// The public ones, and those that the key may read.
#[utoipa::path(get, path = "/v1/networks", tag = "data",
    responses((status = 200, description = "The networks, by name", body = Table<Network>)))]
async fn list_networks(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
) -> Result<Json<Table<Network>>, Problem> {
    let rows = networks::list(&state.store, caller.visible()).await?;
    Ok(Json(Table::whole(rows)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NetworkRequest {
    /// An offset or an IANA name. It cannot change once there are readings.
    #[schema(value_type = String, example = "Europe/Madrid")]
    time_zone: Zone,
    /// Whether its data and results can be read without a key.
    #[serde(default)]
    public: bool,
}

/// Create or change a network
#[utoipa::path(put, path = "/v1/networks/{network}", tag = "data",
    params(("network" = String, Path)), request_body = NetworkRequest,
    responses((status = 201, description = "Created", body = Network), (status = 200, description = "Changed", body = Network)))]
async fn put_network(
    State(state): State<AppState>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<NoParameters>,
    Json(request): Json<NetworkRequest>,
) -> Result<(StatusCode, Json<Network>), Problem> {
    check_name("network", &name)?;
    if caller.visible().networks.is_some() {
        readable(&state, &caller, &name).await?;
    }
    let (network, is_new) =
        networks::put(&state.store, &name, request.time_zone, request.public).await?;
    Ok((
        if is_new {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        },
        Json(network),
    ))
}

#[derive(Serialize, ToSchema)]
struct NetworkDetails {
    #[serde(flatten)]
    network: Network,
    variables: Vec<Variable>,
}

/// Show a network and its variables
#[utoipa::path(get, path = "/v1/networks/{network}", tag = "data", params(("network" = String, Path)),
    responses((status = 200, description = "The network", body = NetworkDetails)))]
async fn get_network(
    State(state): State<AppState>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<NoParameters>,
) -> Result<Json<NetworkDetails>, Problem> {
    let network = readable(&state, &caller, &name).await?;
    let variables = networks::variables(state.store.pool(), network.id).await?;
    Ok(Json(NetworkDetails { network, variables }))
}

/// Delete a network with everything in it
#[utoipa::path(delete, path = "/v1/networks/{network}", tag = "data", params(("network" = String, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_network(
    State(state): State<AppState>,
    Path(name): Path<String>,
    _: Query<NoParameters>,
) -> Result<StatusCode, Problem> {
    networks::delete(&state.store, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
