//! Background work. A kind of job is one file, with a `submit` that freezes its inputs and a `run`.

pub mod exceedance;
pub mod fit;
mod lifecycle;
pub mod refit;
pub mod simulation;
mod slots;
mod threads;
pub mod validation;
pub mod worker;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::store::jobs::JobKind;
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::{Store, StoreError};
use threads::Threads;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("the computation stopped on a fault in hazefield: {0}")]
    Panic(#[from] tokio::task::JoinError),
    #[error("cannot start the job's threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

async fn run(
    store: &Store,
    attempt: &Attempt,
    threads: Threads,
    progress: Progress,
) -> Result<Output, JobError> {
    match attempt.kind {
        JobKind::Exceedance => exceedance::run(store, attempt, threads, progress).await,
        JobKind::Fit => fit::run(store, attempt, threads, progress).await,
        JobKind::Validation => validation::run(store, attempt, threads, progress).await,
        JobKind::Simulation => simulation::run(attempt, threads, progress).await,
    }
}

/// Runs a computation away from the async runtime.
async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, JobError> + Send + 'static,
) -> Result<T, JobError> {
    tokio::task::spawn_blocking(work).await?
}

/// Short enough for JavaScript and R, whose numbers are doubles, to send back unchanged.
pub fn fresh_seed() -> u64 {
    rand::random::<u32>().into()
}

/// Reads back a request that was stored as JSON.
fn read_stored<T: DeserializeOwned>(stored: &Value, name: &str) -> Result<T, StoreError> {
    T::deserialize(stored).map_err(|error| StoreError::Corrupt(format!("{name}: {error}")))
}
