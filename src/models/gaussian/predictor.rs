//! Predicts from a stored fit, as an equal mixture over its representative parameter draws.

use std::sync::Arc;

use rayon::prelude::*;

use super::conditional::{Block, Conditional, Question};
use super::fit::Learned;
use super::parameters::Values;
use super::problem::Problem;
use super::setup::Setup;
use crate::models::dataset::Dataset;
use crate::models::predictor::{Cell, Marginals, Predictor, Target, Targets};
use crate::models::scene::{Collector, Scene};
use crate::models::{ModelError, covariates};
use crate::stats::mixture::Mixtures;

pub struct GaussianPredictor {
    pub problem: Problem,
    representatives: Vec<Values>,
    pub conditionals: Vec<Conditional>,
}

impl GaussianPredictor {
    /// Conditions on a data set, which need not be the one that the parameters were learned from.
    pub fn new(learned: &Learned, data: Arc<Dataset>) -> Result<Self, ModelError> {
        Self::condition(&learned.setup, &learned.representatives, data, None)
    }

    fn condition(
        setup: &Setup,
        representatives: &[Values],
        data: Arc<Dataset>,
        earlier: Option<&Self>,
    ) -> Result<Self, ModelError> {
        let covariates = covariates::complete(&data)?.values.into();
        let problem = Problem::new(setup.clone(), data, covariates)?;
        let earlier = earlier.map(|earlier| {
            (
                &earlier.conditionals,
                problem.shared_steps(&earlier.problem),
            )
        });
        let conditional = |(draw, values): (usize, &Values)| {
            Conditional::new(
                &problem,
                values,
                earlier.map(|(conditionals, shared)| (&conditionals[draw], shared)),
            )
        };
        let conditionals = representatives
            .par_iter()
            .enumerate()
            .map(conditional)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            problem,
            representatives: representatives.to_vec(),
            conditionals,
        })
    }

    pub fn mixtures(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Mixtures, ModelError> {
        let rows = targets.cells.len();
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_by_key(|&row| targets.cells[row].step);
        let sorted: Vec<Cell> = order.iter().map(|&row| targets.cells[row]).collect();
        let by_step = sorted.chunk_by(|a, b| a.step == b.step);
        let steps = by_step
            .clone()
            .map(|cells| self.problem.offset(cells[0].step))
            .collect::<Result<Vec<_>, _>>()?;
        let blocks = by_step
            .map(|cells| Block::split(&self.problem, targets, cells))
            .collect::<Result<Vec<_>, _>>()?;

        let components = self.conditionals.len();
        let (mut means, mut sds) = (vec![0.0; components * rows], vec![0.0; components * rows]);
        let columns = means
            .par_chunks_mut(rows.max(1))
            .zip(sds.par_chunks_mut(rows.max(1)));
        columns
            .zip(&self.conditionals)
            .try_for_each(|((means, sds), conditional)| {
                let moments = conditional.moments(
                    &self.problem,
                    targets,
                    &steps,
                    &blocks,
                    Question { target, lead },
                )?;
                for (&row, moments) in order.iter().zip(moments.into_iter().flatten()) {
                    (means[row], sds[row]) = moments;
                }
                Ok::<_, ModelError>(())
            })?;
        Ok(Mixtures {
            rows,
            components,
            means,
            sds,
            transform: self.problem.setup.transform,
        })
    }
}

impl Predictor for GaussianPredictor {
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        self.mixtures(targets, target, lead)
            .map(Marginals::Mixtures)
    }

    fn updated(&self, data: Arc<Dataset>) -> Option<Result<Box<dyn Predictor>, ModelError>> {
        let own = &self.problem.data;
        // The checkpoints were spaced for the earlier length.
        (own.first == data.first && own.stations == data.stations && data.steps <= 2 * own.steps)
            .then(|| {
                let predictor =
                    Self::condition(&self.problem.setup, &self.representatives, data, Some(self))?;
                Ok(Box::new(predictor) as Box<dyn Predictor>)
            })
    }

    fn simulate(&self, scene: &Scene, collector: &dyn Collector) -> Result<(), ModelError> {
        super::joint::simulate(self, scene, collector)
    }

    fn memory_bytes(&self) -> usize {
        let panels = 8 * self.problem.data.values.len() * (1 + self.problem.covariates.len());
        self.conditionals
            .iter()
            .map(|conditional| conditional.memory_bytes() + panels)
            .sum()
    }
}
