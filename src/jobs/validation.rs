//! The job that compares models on a frozen copy of a network's readings.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;
use uuid::Uuid;

use super::threads::Threads;
use super::{JobError, compute, read_stored};
use crate::analysis::validation::rows::Prediction;
use crate::analysis::validation::{Labels, Plan};
use crate::models::progress::Progress;
use crate::models::spec::{ModelKind, ModelSpec};
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::jobs::parts::{self, Part};
use crate::store::jobs::{self, Idempotency, JobKind, NewJob};
use crate::store::snapshot::{self, DataRequest};
use crate::store::{Store, StoreError, fits};

const LABELS: &str = "labels of the predictions";
/// Predictions are stored in blocks, so that a page reads little more than its own.
const BLOCK_ROWS: usize = 4096;

fn block_name(block: usize) -> String {
    format!("block {block} of the predictions")
}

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
    } = read_stored(&attempt.request, "the validation's request")?;
    let data = fits::dataset(store, attempt.job).await?;
    threads
        .compute(move || {
            let done = plan.run(&options, &data, seed, &progress)?;
            let blocks = (done.predictions.chunks(BLOCK_ROWS).enumerate())
                .map(|(block, rows)| Part::binary(&block_name(block), &rows));
            Ok(Output {
                result: serde_json::json!(done.report),
                parts: [
                    Part::binary(LABELS, &done.labels),
                    Part::json(Grouping::Station.part(), &done.breakdown.by_station),
                    Part::json(Grouping::Month.part(), &done.breakdown.by_month),
                    Part::json(Grouping::Lead.part(), &done.breakdown.by_lead),
                ]
                .into_iter()
                .chain(blocks)
                .collect(),
            })
        })
        .await
}

pub async fn labels(store: &Store, job: Uuid) -> Result<Labels, StoreError> {
    parts::load_binary(store, job, LABELS).await
}

/// `rows` must end at or before [`Labels::rows`].
pub async fn predictions(
    store: &Store,
    job: Uuid,
    rows: Range<usize>,
) -> Result<Vec<(ModelKind, Prediction)>, StoreError> {
    let mut found = Vec::with_capacity(rows.len());
    for block in rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS) {
        let stored: Vec<(ModelKind, Prediction)> =
            parts::load_binary(store, job, &block_name(block)).await?;
        let before = block * BLOCK_ROWS;
        let wanted = stored.into_iter().take(rows.end - before);
        found.extend(wanted.skip(rows.start.saturating_sub(before)));
    }
    Ok(found)
}

pub async fn scores(
    store: &Store,
    job: Uuid,
    by: Grouping,
) -> Result<Vec<Map<String, Value>>, StoreError> {
    parts::load_json(store, job, by.part()).await
}
