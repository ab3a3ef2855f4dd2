//! The job that fits a model to a frozen copy of a network's readings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::threads::Threads;
use super::{JobError, compute, read_stored};
use crate::models;
use crate::models::fit::FitReport;
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::jobs::{self, Idempotency, JobKind, NewJob};
use crate::store::snapshot::{self, DataRequest};
use crate::store::{Store, fits};

/// A fit's request as it is stored, with nothing left to a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FitRequest {
    #[serde(flatten)]
    pub data: DataRequest,
    #[serde(flatten)]
    pub spec: ModelSpec,
    pub seed: u64,
}

/// What a fit that succeeded adds to its job.
#[derive(Serialize, ToSchema)]
pub struct FitResult {
    /// Sending this with the same request, on the same data, gives the same numbers.
    seed: u64,
    unit: String,
    /// The first step of the data.
    from: String,
    /// The last step of the data.
    to: String,
    /// How many stations the data have.
    stations: usize,
    /// How many values the data have, at the fit's step.
    readings: usize,
    #[serde(flatten)]
    report: FitReport,
}

/// Freezes the data and queues the fit, unless the model refuses them.
pub async fn submit(
    store: &Store,
    request: FitRequest,
    once: Option<Idempotency>,
) -> Result<Uuid, JobError> {
    Ok(jobs::submit(store, prepare(store, &request).await?, once).await?)
}

pub(super) async fn prepare<'a>(
    store: &Store,
    request: &'a FitRequest,
) -> Result<NewJob<'a>, JobError> {
    let (data, units) = snapshot::load_with_units(store, &request.data).await?;
    let spec = request.spec.clone();
    let frozen = compute(move || {
        models::check(&spec, &data)?;
        Ok(fits::freeze(&data))
    });
    Ok(NewJob {
        kind: JobKind::Fit,
        network: &request.data.network,
        request: serde_json::json!(request),
        inputs: [frozen.await?]
            .into_iter()
            .chain(fits::freeze_units(&units))
            .collect(),
    })
}

pub(super) async fn run(
    store: &Store,
    attempt: &Attempt,
    threads: Threads,
    progress: Progress,
) -> Result<Output, JobError> {
    let FitRequest { spec, seed, .. } = read_stored(&attempt.request, "the fit's request")?;
    let data = fits::dataset(store, attempt.job).await?;
    threads
        .compute(move || {
            let fit = models::fit(&spec, &data, seed, &progress)?;
            let parts = fits::outputs(&fit);
            let result = FitResult {
                seed,
                from: data.calendar.label(data.first),
                to: data.calendar.label(data.last()),
                stations: data.stations.len(),
                readings: data.readings().count(),
                unit: data.unit,
                report: fit.report,
            };
            Ok(Output {
                result: serde_json::json!(result),
                parts,
            })
        })
        .await
}
