//! The job that compares models on a frozen copy of a network's readings.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use super::threads::Threads;
use super::{JobError, compute};
use crate::analysis::validation::{Plan, Predictions};
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::jobs::parts::{self, Part};
use crate::store::jobs::{self, Idempotency, JobKind, NewJob};
use crate::store::snapshot::{self, DataRequest};
use crate::store::{Store, StoreError, fits};

const PREDICTIONS: &str = "predictions";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValidationRequest {
    #[serde(flatten)]
    pub data: DataRequest,
    #[serde(flatten)]
    pub plan: Plan,
    /// Its `model` is not used.
    #[serde(flatten)]
    pub options: ModelSpec,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    Station,
    Month,
    Lead,
}

impl Grouping {
    fn part(self) -> &'static str {
        match self {
            Self::Station => "scores by station",
            Self::Month => "scores by month",
            Self::Lead => "scores by lead",
        }
    }
}

/// Freezes the data and queues the validation, unless it can give no scores.
pub async fn submit(
    store: &Store,
    request: ValidationRequest,
    once: Option<Idempotency>,
) -> Result<Uuid, JobError> {
    let data = snapshot::load(store, &request.data).await?;
    let mut stored = serde_json::json!(request);
    if let Value::Object(fields) = &mut stored {
        fields.shift_remove("model");
    }
    let frozen = compute(move || {
        request.plan.check(&request.options, &data, request.seed)?;
        Ok(fits::freeze(&data))
    });
    let job = NewJob {
        kind: JobKind::Validation,
        network: &request.data.network,
        request: stored,
        inputs: vec![frozen.await?],
    };
    Ok(jobs::submit(store, job, once).await?)
}

pub(super) async fn run(
    store: &Store,
    attempt: &Attempt,
    threads: Threads,
    progress: Progress,
) -> Result<Output, JobError> {
    let ValidationRequest {
        plan,
        options,
        seed,
        ..
    } = ValidationRequest::deserialize(&attempt.request)
        .map_err(|error| StoreError::Corrupt(format!("the validation's request: {error}")))?;
    let data = fits::dataset(store, attempt.job).await?;
    threads
        .compute(move || {
            let done = plan.run(&options, &data, seed, &progress)?;
            Ok(Output {
                result: serde_json::json!(done.report),
                parts: vec![
                    Part::binary(PREDICTIONS, &done.predictions),
                    Part::json(Grouping::Station.part(), &done.breakdown.by_station),
                    Part::json(Grouping::Month.part(), &done.breakdown.by_month),
                    Part::json(Grouping::Lead.part(), &done.breakdown.by_lead),
                ],
            })
        })
        .await
}

pub async fn predictions(store: &Store, job: Uuid) -> Result<Predictions, StoreError> {
    parts::load_binary(store, job, PREDICTIONS).await
}

pub async fn scores(
    store: &Store,
    job: Uuid,
    by: Grouping,
) -> Result<Vec<Map<String, Value>>, StoreError> {
    parts::load_json(store, job, by.part()).await
}
