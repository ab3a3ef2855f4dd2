//! `gam`: y = intercept + f(place) + f(time) + f(hour of day) + Σ f(covariate) + offset(site) + ε.
//!
//! Mahdi §3.2. Each f is a penalised spline whose smoothness is chosen by REML, and ε is
//! independent with variance `nugget`. Nothing is sampled.
//!
//! The offsets, independent with variance `offset_variance`, are not in the paper. Without them
//! every reading counts as fresh evidence on its station's level, so the splines of place and of
//! static covariates bend through the stations' means and are wild in between.

mod joint;
mod predictor;
mod sums;
mod terms;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::dataset::Dataset;
use super::fit::{Draws, Fit, FitReport, FitState, ParameterSummary};
use super::predictor::Predictor;
use super::progress::Progress;
use super::spec::{CovarianceKind, ModelSpec};
use super::{Model, ModelError, covariates, sanity, scale};
use crate::stats::penalised::Solution;
use crate::stats::transform::Transform;
use predictor::GamPredictor;
use sums::Sums;
use terms::Terms;

pub struct Gam;

/// The coefficients are not stored: they follow from these and whichever data are opened.
#[derive(Serialize, Deserialize)]
struct Learned {
    transform: Transform,
    /// One for each term, by name.
    penalties: std::collections::BTreeMap<String, f64>,
    offset_penalty: f64,
    faint_penalty: f64,
    noise: f64,
}

impl Model for Gam {
    fn check(&self, spec: &ModelSpec, _: &Dataset) -> Result<(), ModelError> {
        sanity::check_no_bayesian_options(spec)
    }

    /// Its splines are solved for from all the readings that it is opened on.
    fn can_roll_forward(&self) -> bool {
        false
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        _seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        let completed = covariates::complete(data)?;
        let terms = Terms::new(data, &completed.values)?;
        let transforms = scale::candidates(spec.transform, data);
        let sums = Sums::new(
            &terms,
            data,
            &completed.values,
            &transforms,
            &progress.stage(0.0, 0.8),
        )?;
        let count = data.readings().count() as f64;
        let candidates = transforms
            .par_iter()
            .enumerate()
            .map(|(index, &transform)| {
                progress.check()?;
                let regression = sums.regression(index);
                let (solution, settled) = regression.optimise().ok_or_else(failed)?;
                let log_slope =
                    data.readings().map(|z| transform.log_slope(z)).sum::<f64>() / count;
                let score = solution.score + regression.contrasts() * log_slope;
                Ok((score, index, solution, settled))
            });
        let candidates = candidates.collect::<Result<Vec<_>, ModelError>>()?;
        let (_, index, solution, converged) = (candidates.into_iter())
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .ok_or_else(failed)?;
        let transform = transforms[index];
        let (offsets_edf, _) = sums
            .regression(index)
            .offsets_freedom_and_squares(&solution);

        let mut report = FitReport {
            converged,
            notes: completed.notes,
            ..FitReport::default()
        };
        scale::describe(transform, data, &mut report);
        describe(spec, &terms, &solution, &mut report);
        report.detail("offsets_edf", offsets_edf);
        let names = terms.list.into_iter().map(|term| term.name);
        let learned = Learned {
            transform,
            penalties: names.zip(solution.penalties.groups).collect(),
            offset_penalty: solution.penalties.offsets,
            faint_penalty: solution.penalties.faint,
            noise: solution.noise,
        };
        Ok(Fit {
            report,
            draws: Draws::default(),
            state: FitState::new(spec, &learned),
        })
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        Ok(Box::new(GamPredictor::new(&state.learned()?, &data)?))
    }
}

fn describe(spec: &ModelSpec, terms: &Terms, solution: &Solution, report: &mut FitReport) {
    for (name, variance) in [
        ("nugget", solution.noise),
        (
            "offset_variance",
            solution.noise / solution.penalties.offsets,
        ),
    ] {
        (report.parameters).insert(name.into(), ParameterSummary::exactly(variance));
    }
    let smooths = terms.list.iter().zip(&solution.penalties.groups).map(|(term, penalty)| {
        let edf: f64 = solution.freedom[term.columns.clone()].iter().sum();
        let penalty = (!term.penalised.is_empty()).then_some(penalty);
        json!({"term": term.name, "edf": edf, "basis_size": term.columns.len(), "smoothing_parameter": penalty})
    });
    report.detail("smooths", smooths.collect::<Vec<_>>());
    report.detail("edf", solution.freedom.iter().sum::<f64>());
    report.notes.push(
        "gam takes its residuals as independent, so its intervals for true values and for means over places or times are too narrow.".into(),
    );
    if spec.covariance != CovarianceKind::default() {
        report.notes.push("covariance has no effect on gam.".into());
    }
    if !report.converged {
        report
            .notes
            .push("The search for the smoothing parameters did not settle.".into());
    }
}

fn failed() -> ModelError {
    ModelError::Numerical("the splines of gam could not be solved for".into())
}
