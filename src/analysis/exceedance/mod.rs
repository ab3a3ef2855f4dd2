//! Probabilities of exceeding a threshold or a standard, counted from any model's joint realisations.

mod events;
mod feasibility;
mod layout;
mod limits;
mod maps;
mod measure;
mod periods;
mod plan;
mod population;
mod report;
mod request;
mod summary;
mod tally;
mod zone_report;
mod zones;

pub use layout::{Areas, Layer, Layout};
pub use plan::Plan;
pub use report::{Outcome, Report, StepMap};
pub use request::ExceedanceRequest;
pub use zone_report::ZoneReport;

use super::Fitted;
use super::covariates::TargetCovariates;
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::models::scene::Scene;
use tally::Tally;

pub fn exceedance(
    fitted: &Fitted,
    plan: &Plan,
    progress: &Progress,
) -> Result<Outcome, ModelError> {
    let (places, steps) = (
        plan.layout.places(),
        Vec::from_iter(plan.layout.steps.clone()),
    );
    let covariates = TargetCovariates::new(fitted, &places, &|_, _| None, plan.covariates);
    let scene = Scene {
        places: &places,
        steps: &steps,
        wanted: None,
        covariates: &covariates,
        target: plan.target,
        continuous: true,
        realisations: plan.layout.realisations,
        seed: plan.seed,
        progress: &progress.stage(0.0, 0.95),
    };
    let tally = Tally::new(plan);
    fitted.predictor.simulate(&scene, &tally)?;
    let mut outcome = report::assemble(plan, tally, &progress.stage(0.95, 1.0))?;
    outcome.report.notes.extend(covariates.notes());
    outcome
        .report
        .notes
        .extend(fitted.climatology_note(&scene.cells(steps.len() - 1)));
    Ok(outcome)
}
