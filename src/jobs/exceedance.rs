//! The job that counts exceedances in a fit's joint realisations, and the parts that it keeps.

use std::sync::Arc;

use serde_json::{Value, json};
use uuid::Uuid;

use super::threads::Threads;
use super::{JobError, compute, read_stored};
use crate::analysis::Fitted;
use crate::analysis::exceedance::{ExceedanceRequest, Layout, Plan, StepMap, exceedance};
use crate::analysis::region::Region;
use crate::formats::features::Geometry;
use crate::models::progress::Progress;
use crate::store::jobs::attempt::{Attempt, Output};
use crate::store::jobs::parts::{self, Part};
use crate::store::jobs::{self, Idempotency, JobKind, NewJob};
use crate::store::snapshot::DataRequest;
use crate::store::{Store, StoreError, fits};

const PLAN: &str = "plan";
const LAYOUT: &str = "layout";
const OUTLINES: &str = "outlines";
const ZONES: &str = "zones";

/// The plan freezes the zones, the population and the standard.
pub async fn submit(
    store: &Store,
    network: &str,
    request: &ExceedanceRequest,
    plan: Plan,
    zones: Vec<(String, Region)>,
    once: Option<Idempotency>,
) -> Result<Uuid, JobError> {
    let inputs = compute(move || {
        let outlines: Vec<_> = zones
            .iter()
            .map(|(_, region)| Geometry::from(region.polygons()))
            .collect();
        Ok(vec![
            Part::json(OUTLINES, &outlines),
            Part::binary(PLAN, &plan),
            Part::binary(LAYOUT, &plan.layout),
        ])
    })
    .await?;
    let job = NewJob {
        kind: JobKind::Exceedance,
        network,
        request: json!(request),
        inputs,
    };
    Ok(jobs::submit(store, job, once).await?)
}

pub(super) async fn run(
    store: &Store,
    attempt: &Attempt,
    threads: Threads,
    progress: Progress,
) -> Result<Output, JobError> {
    let ExceedanceRequest { fit, .. } = read_stored(&attempt.request, "the exceedance's request")?;
    let source = jobs::find(store, JobKind::Fit, fit).await?.ok_or_else(|| {
        StoreError::NotFound(format!("fit {fit} was removed before this job began"))
    })?;
    let DataRequest { completeness, .. } = read_stored(&source.request, "the fit's request")?;
    let converged = source.converged();
    let plan: Plan = parts::load_binary(store, attempt.job, PLAN).await?;
    let (state, data) = tokio::try_join!(fits::state(store, fit), fits::dataset(store, fit))?;
    threads.compute(move || {
        let mut outcome = exceedance(&Fitted::open(&state, Arc::new(data))?, &plan, &progress)?;
        if state.spec.model.is_indicator() {
            outcome.report.notes.push("This model keeps its nugget in figures over many cells, so they depend on the grid: joint probabilities fall as it gets finer.".into());
        }
        outcome.report.notes.extend(plan.completeness_note(completeness));
        let mut result = json!(outcome.report);
        result["fit"] = json!(fit);
        result["converged"] = json!(converged);
        let maps = plan.layout.steps.clone().zip(&outcome.maps);
        let mut parts: Vec<_> = maps.map(|(step, map)| Part::binary(&map_name(step), map)).collect();
        parts.push(Part::json(ZONES, &outcome.zones));
        Ok(Output { result, parts })
    })
    .await
}

fn map_name(step: i64) -> String {
    format!("map {step}")
}

pub async fn layout(store: &Store, job: Uuid) -> Result<Layout, StoreError> {
    parts::load_binary(store, job, LAYOUT).await
}

pub async fn map(store: &Store, job: Uuid, step: i64) -> Result<StepMap, StoreError> {
    parts::load_binary(store, job, &map_name(step)).await
}

/// The GeoJSON geometry of each zone, in order.
pub async fn outlines(store: &Store, job: Uuid) -> Result<Vec<Value>, StoreError> {
    parts::load_json(store, job, OUTLINES).await
}

pub async fn zones(store: &Store, job: Uuid) -> Result<Value, StoreError> {
    parts::load_json(store, job, ZONES).await
}
