//! `stok`: space-time ordinary kriging of log values in a moving neighbourhood. Yang et al.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::dataset::Dataset;
use super::fit::{Draws, Fit, FitReport, FitState};
use super::geostatistics::{Neighbourhood, krige};
use super::predictor::{Marginals, Predictor, Target, Targets};
use super::progress::Progress;
use super::spec::{ModelSpec, TransformKind, VariogramChoice};
use super::{Model, ModelError, sanity, scale, variograms};
use crate::stats::mixture::Mixtures;
use crate::stats::transform::Transform;
use crate::stats::variogram::{self, Bins};

const DEFAULT_NEIGHBOURS: usize = 48;

pub struct Stok;

#[derive(Serialize, Deserialize)]
struct Learned {
    transform: Transform,
    variogram: variogram::Model,
    neighbourhood: Neighbourhood,
    /// Stands in where no reading is within reach.
    mean: f64,
}

impl Model for Stok {
    fn check(&self, spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError> {
        sanity::check_no_bayesian_options(spec)?;
        match spec.variogram {
            Some(VariogramChoice::Model(_)) => Ok(()),
            _ => variograms::check_size(data, variograms::DEFAULT_MAX_LAG, 1, variograms::JOB_WORK),
        }
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        let kind = match spec.transform {
            TransformKind::Auto => TransformKind::Log,
            kind => kind,
        };
        let transform = scale::candidates(kind, data)[0];
        let mut report = FitReport {
            converged: true,
            ..FitReport::default()
        };
        scale::describe(transform, data, &mut report);
        let mut estimate = |family| {
            let bins = Bins::suited_to(&data.positions(), variograms::DEFAULT_MAX_LAG);
            let empirical = variograms::measure(data, &bins, |z| transform.forward(z));
            progress.report(0.9)?;
            let fit = variogram::fit(&empirical, family, seed).ok_or_else(|| {
                ModelError::Invalid(
                    "no nearby readings differ, so no variogram can be fitted: give one in variogram".into(),
                )
            })?;
            report.detail("variogram_rmse", fit.rmse);
            Ok::<_, ModelError>(fit.model)
        };
        let variogram = match &spec.variogram {
            Some(VariogramChoice::Model(model)) => model.clone(),
            Some(VariogramChoice::Family(family)) => estimate(Some(*family))?,
            None => estimate(None)?,
        };
        let neighbourhood = Neighbourhood {
            count: spec.neighbours.unwrap_or(DEFAULT_NEIGHBOURS),
            km_per_step: Some(spec.km_per_step.unwrap_or(variogram.km_per_step())),
        };
        report.detail("variogram", &variogram);
        report.detail("neighbours", neighbourhood.count);
        report.detail("km_per_step", neighbourhood.km_per_step);
        report.notes.push(
            "stok takes its variogram as known, so its intervals leave out that uncertainty."
                .into(),
        );
        if !data.covariates.is_empty() {
            report
                .notes
                .push("Covariates have no effect on stok.".into());
        }
        let total: f64 = data.readings().map(|z| transform.forward(z)).sum();
        let learned = Learned {
            transform,
            variogram,
            neighbourhood,
            mean: total / data.readings().count() as f64,
        };
        Ok(Fit {
            report,
            draws: Draws::default(),
            state: FitState::new(spec, &learned),
        })
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        let learned = state.learned()?;
        Ok(Box::new(Kriger { learned, data }))
    }
}

struct Kriger {
    learned: Learned,
    data: Arc<Dataset>,
}

impl Predictor for Kriger {
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let Learned {
            transform,
            ref variogram,
            neighbourhood,
            mean,
        } = self.learned;
        let models = std::slice::from_ref(variogram);
        let (layout, weights) = krige(&self.data, targets, models, neighbourhood, lead);
        let values: Vec<f64> = layout
            .values
            .iter()
            .map(|&z| transform.forward(z))
            .collect();
        let moments = targets.cells.iter().enumerate().map(|(row, &cell)| {
            let estimate = weights.estimate(row, 0, mean, |node| values[node]);
            let variance = f64::from(weights.variance(row, 0));
            let own = layout.reading(cell).filter(|_| lead.unwrap_or(0) == 0);
            // Kriging returns a known reading, which differs from the truth by the nugget.
            let variance = match (target, own) {
                (Target::Reading, _) => variance,
                (Target::True, Some(_)) => variogram.nugget,
                (Target::True, None) => (variance - variogram.nugget).max(0.0),
            };
            (estimate as f32, variance.sqrt() as f32)
        });
        let (means, sds) = moments.unzip();
        Ok(Marginals::Mixtures(Mixtures {
            rows: targets.cells.len(),
            components: 1,
            means,
            sds,
            transform,
        }))
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>()
    }
}
