//! The job that draws a synthetic network.

use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::threads::Threads;
use super::{JobError, fresh_seed, read_stored};
use crate::analysis::simulation::{SimulationRequest, simulate};
use crate::models::progress::Progress;
use crate::models::spec::TransformKind;
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::jobs::{self, Idempotency, JobKind};
use crate::store::{Store, fits};

/// What a simulation that succeeded adds to its job.
#[derive(Serialize, ToSchema)]
pub struct SimulationResult {
    seed: u64,
    unit: String,
    /// The first step.
    from: String,
    /// The last step.
    to: String,
    stations: usize,
    readings: usize,
    notes: Vec<String>,
}

pub async fn submit(
    store: &Store,
    mut request: SimulationRequest,
    creator: Option<Uuid>,
    once: Option<Idempotency>,
) -> Result<Uuid, JobError> {
    request.check()?;
    request.seed.get_or_insert_with(fresh_seed);
    let request = serde_json::json!(request);
    Ok(jobs::submit_without_network(store, JobKind::Simulation, &request, creator, once).await?)
}

pub(super) async fn run(
    attempt: &Attempt,
    threads: Threads,
    progress: Progress,
) -> Result<Output, JobError> {
    let request = read_stored::<SimulationRequest>(&attempt.request, "the simulation's request")?;
    threads.compute(move || {
        let seed = request.seed.unwrap_or_default();
        let data = simulate(&request, seed, &progress)?;
        let zeros = data.readings().filter(|&reading| reading == 0.0).count();
        let clipped = (request.transform == TransformKind::Sqrt && zeros > 0).then(|| {
            format!("{zeros} values were negative on the square-root scale and became 0, which will bias a fit.")
        });
        let result = SimulationResult {
            seed,
            unit: data.unit.clone(),
            from: data.calendar.label(data.first),
            to: data.calendar.label(data.last()),
            stations: data.stations.len(),
            readings: data.readings().count(),
            notes: clipped.into_iter().collect(),
        };
        Ok(Output {
            result: serde_json::json!(result),
            parts: vec![fits::freeze(&data)],
        })
    })
    .await
}
