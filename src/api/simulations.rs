//! Simulations: submitting, following and deleting them, and their stations and readings.

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query};
use super::jobs::{self, Accepted, ListQuery};
use super::submission::{IdempotencyKey, Submission};
use super::table::{Cell, Format, Table, TableWriter};
use super::{AppState, Problem, compute};
use crate::analysis::simulation::{SimulatedStation, SimulationRequest};
use crate::jobs::simulation::{self, SimulationResult};
use crate::store::fits;
use crate::store::jobs::{Job, JobKind};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(create_simulation, list_simulations))
        .routes(routes!(get_simulation, delete_simulation))
        .routes(routes!(get_simulated_stations))
        .routes(routes!(get_simulated_readings))
}

/// Draw a synthetic network from given parameters
#[utoipa::path(post, path = "/v1/simulations", tag = "simulations", params(IdempotencyKey), request_body = SimulationRequest,
    responses((status = 202, description = "The simulation is queued", body = Accepted)))]
async fn create_simulation(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
    Submission(request, once): Submission<SimulationRequest>,
) -> Result<Response, Problem> {
    jobs::check_queue_has_room(&state).await?;
    let id = simulation::submit(&state.store, request, caller.key_id(), once).await?;
    Ok(jobs::accepted("/v1/simulations", id))
}

/// List simulations, newest first
#[utoipa::path(get, path = "/v1/simulations", tag = "simulations", params(ListQuery),
    responses((status = 200, description = "The simulations, without their results",
        content((Table<Job> = "application/json"), (String = "text/csv")))))]
async fn list_simulations(
    State(state): State<AppState>,
    caller: Caller,
    uri: Uri,
    Query(query): Query<ListQuery>,
) -> Result<Response, Problem> {
    jobs::list(&state, &caller, JobKind::Simulation, query, &uri).await
}

#[derive(Serialize, ToSchema)]
struct Simulation {
    #[serde(flatten)]
    job: Job,
    #[serde(flatten)]
    result: Option<SimulationResult>,
}

/// Get a simulation's status, and its result once it has succeeded
#[utoipa::path(get, path = "/v1/simulations/{id}", tag = "simulations", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The simulation", body = Simulation)))]
async fn get_simulation(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Json<Job>, Problem> {
    jobs::readable(&state, &caller, JobKind::Simulation, id)
        .await
        .map(Json)
}

/// Cancel a simulation, or remove one that has ended
#[utoipa::path(delete, path = "/v1/simulations/{id}", tag = "simulations", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The simulation is cancelled", body = Job), (status = 204, description = "The simulation is removed")))]
async fn delete_simulation(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<Response, Problem> {
    jobs::delete(&state, &caller, JobKind::Simulation, id).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct TableQuery {
    format: Option<Format>,
}

/// Get a simulation's stations
///
/// The table is never paged, and its CSV or its JSON `rows` upload to a network as they are.
#[utoipa::path(get, path = "/v1/simulations/{id}/stations", tag = "simulations", params(("id" = Uuid, Path), TableQuery),
    responses((status = 200, description = "A row per station", content((Table<SimulatedStation> = "application/json"), (String = "text/csv")))))]
async fn get_simulated_stations(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<TableQuery>,
) -> Result<Response, Problem> {
    jobs::succeeded(&state, &caller, JobKind::Simulation, id).await?;
    let data = fits::dataset(&state.store, id).await?;
    let mut table = TableWriter::new(query.format.unwrap_or_default(), ["station", "lon", "lat"]);
    for station in &data.stations {
        let [lon, lat] = [station.position.lon, station.position.lat].map(Cell::Number);
        table.row([Cell::Text(&station.id), lon, lat]);
    }
    Ok(table.finish(None, None))
}

#[derive(Serialize, ToSchema)]
struct SimulatedReading {
    station: String,
    time: String,
    /// One field, named for the pollutant.
    #[serde(flatten)]
    value: std::collections::BTreeMap<String, f64>,
}

/// Get a simulation's readings
///
/// Gaps have no row. The table is never paged, and its CSV or its JSON `rows` upload to a network as they are.
#[utoipa::path(get, path = "/v1/simulations/{id}/readings", tag = "simulations", params(("id" = Uuid, Path), TableQuery),
    responses((status = 200, description = "A row per reading", content((Table<SimulatedReading> = "application/json"), (String = "text/csv")))))]
async fn get_simulated_readings(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<TableQuery>,
) -> Result<Response, Problem> {
    jobs::succeeded(&state, &caller, JobKind::Simulation, id).await?;
    let data = fits::dataset(&state.store, id).await?;
    compute(move || {
        let columns = ["station", "time", &data.pollutant];
        let mut table = TableWriter::new(query.format.unwrap_or_default(), columns);
        for step in 0..data.steps {
            let time = data.calendar.label(data.first + step as i64);
            let row = data.stations.iter().zip(data.row(step));
            for (station, &value) in row.filter(|(_, value)| !value.is_nan()) {
                table.row([
                    Cell::Text(&station.id),
                    Cell::Text(&time),
                    Cell::Number(value),
                ]);
            }
        }
        Ok(table.finish(Some(&data.unit), None))
    })
    .await
}
