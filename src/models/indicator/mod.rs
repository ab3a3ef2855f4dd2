//! `stsis` and `sis`: indicator kriging and sequential indicator simulation (Yang et al. 2016).
//!
//! Readings are coded as 1[z ≤ cutoff] at each cutoff, and each code has its own variogram. `stsis`
//! draws on neighbours in space and time, `sis` on one step only. Both keep their nugget.

mod simulation;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::dataset::Dataset;
use super::fit::{Draws, Fit, FitReport, FitState};
use super::geostatistics::{Neighbourhood, krige};
use super::predictor::{Marginals, Predictor, Target, Targets};
use super::progress::Progress;
use super::scene::{Collector, Scene};
use super::spec::{ModelSpec, VariogramChoice};
use super::{Model, ModelError, sanity, variograms};
use crate::stats::classes::{ClassDistributions, Classes, correct_order};
use crate::stats::diagnostics::quantile;
use crate::stats::variogram::{self, Bins};

const PERCENTILES: [f64; 4] = [0.2, 0.4, 0.6, 0.8];
const MAX_CUTOFFS: usize = 20;
const NEIGHBOURS: usize = 24;
const REALISATIONS_PER_PATH: usize = 256;

pub struct Indicator {
    pub in_time: bool,
}

#[derive(Serialize, Deserialize)]
struct Learned {
    cutoffs: Vec<f64>,
    variograms: Vec<variogram::Model>,
    neighbourhood: Neighbourhood,
    realisations_per_path: usize,
    /// The last step that was fitted. Later readings do not shape the classes, so forecasts cannot peek.
    last: i64,
}

/// Ascending, each with readings on both sides.
fn cutoffs(spec: &ModelSpec, data: &Dataset) -> Result<Vec<f64>, ModelError> {
    let mut sorted: Vec<f64> = data.readings().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let splits = sorted[0]..sorted[sorted.len() - 1];
    let defaults = || {
        PERCENTILES
            .iter()
            .map(|&p| quantile(&sorted, p))
            .map(|cutoff| {
                if splits.contains(&cutoff) {
                    cutoff
                } else {
                    splits.start
                }
            })
            .collect()
    };
    let mut cutoffs: Vec<f64> = spec.cutoffs.clone().unwrap_or_else(defaults);
    cutoffs.extend(&spec.extra_cutoffs);
    if let Some(cutoff) = cutoffs.iter().find(|cutoff| !splits.contains(cutoff)) {
        return Err(ModelError::Invalid(format!(
            "cutoff {cutoff} does not split the readings, which run from {} to {}",
            splits.start, splits.end
        )));
    }
    cutoffs.sort_by(f64::total_cmp);
    cutoffs.dedup();
    sanity::within(
        "the number of cutoffs",
        Some(cutoffs.len()),
        1..=MAX_CUTOFFS,
    )?;
    Ok(cutoffs)
}

impl Model for Indicator {
    fn check(&self, spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError> {
        sanity::check_no_bayesian_options(spec)?;
        sanity::within(
            "realisations_per_path",
            spec.realisations_per_path,
            1..=10_000,
        )?;
        variograms::check_size(
            data,
            variograms::DEFAULT_MAX_LAG,
            cutoffs(spec, data)?.len(),
            variograms::JOB_WORK,
        )
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        let (cutoffs, positions) = (cutoffs(spec, data)?, data.positions());
        let bins = Bins::suited_to(
            &positions,
            if self.in_time {
                variograms::DEFAULT_MAX_LAG.min(data.steps - 1)
            } else {
                0
            },
        );
        let describe = |&cutoff: &f64| {
            progress.check()?;
            let empirical = variograms::measure(data, &bins, |value| f64::from(value <= cutoff));
            let (model, rmse) = match &spec.variogram {
                Some(VariogramChoice::Model(model)) => (model.clone(), None),
                choice => {
                    let family = if let Some(VariogramChoice::Family(family)) = choice {
                        Some(*family)
                    } else {
                        None
                    };
                    let fit = variogram::fit(&empirical, family, seed).ok_or_else(|| ModelError::Invalid(format!("too few pairs of readings differ at cutoff {cutoff} to fit its variogram")))?;
                    (fit.model, Some(fit.rmse))
                }
            };
            Ok((
                json!({"cutoff": cutoff, "model": model, "rmse": rmse, "bins": empirical.bins}),
                model,
            ))
        };
        let (details, variograms): (Vec<_>, Vec<variogram::Model>) = cutoffs
            .par_iter()
            .map(describe)
            .collect::<Result<_, ModelError>>()?;
        let mut paces: Vec<f64> = variograms
            .iter()
            .map(variogram::Model::km_per_step)
            .collect();
        paces.sort_by(f64::total_cmp);
        let learned = Learned {
            neighbourhood: Neighbourhood {
                count: spec.neighbours.unwrap_or(NEIGHBOURS),
                km_per_step: self
                    .in_time
                    .then(|| spec.km_per_step.unwrap_or(quantile(&paces, 0.5))),
            },
            realisations_per_path: spec.realisations_per_path.unwrap_or(REALISATIONS_PER_PATH),
            last: data.last(),
            cutoffs,
            variograms,
        };
        let mut report = FitReport {
            converged: true,
            ..FitReport::default()
        };
        report.detail("cutoffs", &learned.cutoffs);
        report.detail("neighbourhood", learned.neighbourhood);
        report.detail("variograms", details);
        report.notes.push("Indicator models keep their nugget, so target=true equals target=reading, and no value passes the readings' range.".into());
        if !data.covariates.is_empty() {
            report
                .notes
                .push("Indicator models do not use covariates.".into());
        }
        Ok(Fit {
            report,
            draws: Draws::default(),
            state: FitState::new(spec, &learned),
        })
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        let learned: Learned = state.learned()?;
        let fitted = data
            .values
            .iter()
            .take((learned.last + 1 - data.first).max(0) as usize * data.stations.len());
        let classes = Arc::new(Classes::new(
            fitted.copied().filter(|value| !value.is_nan()),
            &learned.cutoffs,
        ));
        Ok(Box::new(IndicatorPredictor {
            learned,
            classes,
            data,
        }))
    }
}

struct IndicatorPredictor {
    learned: Learned,
    classes: Arc<Classes>,
    data: Arc<Dataset>,
}

impl Predictor for IndicatorPredictor {
    /// Each cell's distribution from the readings alone: what a simulation would draw it from if it came first.
    fn predict(
        &self,
        targets: &Targets,
        _: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let Learned {
            cutoffs,
            variograms,
            neighbourhood,
            ..
        } = &self.learned;
        let (layout, weights) = krige(&self.data, targets, variograms, *neighbourhood, lead);
        let mut below = vec![[0.0]; targets.cells.len() * cutoffs.len()];
        below
            .par_chunks_mut(cutoffs.len())
            .enumerate()
            .for_each(|(row, below)| {
                for (index, (below, &cutoff)) in below.iter_mut().zip(cutoffs).enumerate() {
                    *below =
                        [
                            weights.estimate(row, index, self.classes.share_below(index), |node| {
                                f64::from(layout.values[node] <= cutoff)
                            }) as f32,
                        ];
                }
                correct_order(below, &mut [[0.0]; MAX_CUTOFFS][..cutoffs.len()]);
            });
        let known = targets.cells.iter().map(|&cell| {
            layout
                .reading(cell)
                .filter(|_| lead.is_none())
                .map(|reading| reading as f32)
        });
        Ok(Marginals::Classes(ClassDistributions {
            classes: Arc::clone(&self.classes),
            below: below.into_flattened(),
            known: known.collect(),
        }))
    }

    fn simulate(&self, scene: &Scene, collector: &dyn Collector) -> Result<(), ModelError> {
        simulation::simulate(self, scene, collector)
    }

    fn max_nodes(&self) -> usize {
        simulation::MAX_NODES
    }

    fn memory_bytes(&self) -> usize {
        4 * self.data.values.len()
    }
}
