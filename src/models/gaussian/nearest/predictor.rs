//! Predicts from a stored nearest-neighbour fit, as an equal mixture over its representative parameter draws.

use std::sync::Arc;

use rayon::prelude::*;

use super::Likelihood;
use super::local::{Surroundings, averages, reach};
use super::patches::{Patches, Share};
use crate::models::dataset::Dataset;
use crate::models::gaussian::Style;
use crate::models::gaussian::conditional::Block;
use crate::models::gaussian::fit::Learned;
use crate::models::gaussian::parameters::Values;
use crate::models::gaussian::problem::Problem;
use crate::models::gaussian::process::Placed;
use crate::models::gaussian::spread::Spread;
use crate::models::predictor::{Cell, Marginals, Predictor, Target, Targets};
use crate::models::scene::{Collector, Scene};
use crate::models::{ModelError, covariates};
use crate::stats::linalg::{Matrix, row_dots};
use crate::stats::mixture::Mixtures;
use crate::stats::regression::Regressors;
use crate::stats::smoother::Singular;

/// A rolling forecast's means are renewed about this often while the readings double.
const RENEWALS: usize = 8;

/// One draw of the parameters, with the coefficients' posterior under it.
pub struct Draw {
    pub placed: Placed,
    pub noise_ratios: Vec<f64>,
    pub regressors: Regressors,
    pub coefficients: Vec<f64>,
    /// A root of their covariance.
    pub spread: Matrix,
    pub scales: Spread,
}

pub struct NearestPredictor {
    pub problem: Problem,
    pub(super) patches: Patches,
    representatives: Vec<Values>,
    pub draws: Vec<Draw>,
}

impl NearestPredictor {
    /// Conditions on a data set, which need not be the one that the parameters were learned from.
    pub fn new(learned: &Learned, data: Arc<Dataset>) -> Result<Self, ModelError> {
        let covariates = covariates::complete(&data)?.values.into();
        let problem = Problem::new(learned.setup.clone(), data, covariates)?;
        Ok(Self {
            patches: Patches::new(&problem),
            draws: draws(&problem, &learned.representatives)?,
            representatives: learned.representatives.clone(),
            problem,
        })
    }

    /// With coefficients that know nothing of the readings from `step` on.
    fn draws_before(&self, step: usize) -> Result<Vec<Draw>, ModelError> {
        let Problem {
            setup,
            data,
            covariates,
            ..
        } = &self.problem;
        let mut earlier = Dataset::clone(data);
        earlier.values[step * data.stations.len()..].fill(f64::NAN);
        draws(
            &Problem::new(setup.clone(), Arc::new(earlier), Arc::clone(covariates))?,
            &self.representatives,
        )
    }

    /// `lead` hides the readings of that many steps up to each cell's, and all later ones.
    pub fn mixtures(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Mixtures, ModelError> {
        let (problem, cells, total) = (&self.problem, targets.cells, self.problem.data.steps);
        let steps = cells
            .iter()
            .map(|cell| problem.offset(cell.step))
            .collect::<Result<Vec<_>, _>>()?;
        let known = |step: usize| {
            lead.map_or(total, |lead| {
                (step + 1).saturating_sub(lead.max(1)).min(total)
            })
        };
        let averaged = |row: usize| match known(steps[row]) {
            known if known == total => known,
            known => known - known % (known / RENEWALS).next_power_of_two(),
        };
        let first_hidden = steps
            .iter()
            .map(|&step| known(step))
            .fold(total, usize::min);
        let earlier = (first_hidden < total)
            .then(|| self.draws_before(first_hidden))
            .transpose()?;
        let draws = earlier.as_ref().unwrap_or(&self.draws);
        let length = reach(&[steps.iter().copied().fold(total, usize::max)], total).end;
        let in_time = |draw: &Draw| draw.placed.in_time(&problem.segments, length);
        let in_time: Vec<_> = draws.iter().map(in_time).collect();

        let places: Vec<_> = cells
            .iter()
            .map(|cell| targets.places[cell.place as usize])
            .collect();
        let mut sorted = self.patches.sort(&places);
        sorted
            .values_mut()
            .for_each(|shares| shares.sort_by_key(|share| steps[share.index]));
        let tasks = sorted.iter().flat_map(|(&patch, shares)| {
            shares
                .chunk_by(|a, b| averaged(a.index) == averaged(b.index))
                .map(move |shares| (patch, shares))
        });
        let tasks: Vec<_> = tasks.collect();
        let of_task = |&(patch, shares): &(_, &[Share])| {
            let rows: Vec<usize> = shares.iter().map(|share| share.index).collect();
            let by_step = || rows.chunk_by(|&a, &b| steps[a] == steps[b]);
            let blocks = |rows: &[usize]| {
                let cells: Vec<Cell> = rows.iter().map(|&row| cells[row]).collect();
                Block::split(problem, targets, &cells)
            };
            let blocks = by_step().map(blocks).collect::<Result<Vec<_>, _>>()?;
            let (stations, ends) = (
                self.patches.stations(patch),
                [steps[rows[0]], steps[rows[rows.len() - 1]]],
            );
            let reach = reach(&ends, known(ends[0]));
            let averages = averages(problem, &draws[0], &stations, averaged(rows[0]), &reach);
            let of_draw = |(draw, in_time): (&Draw, _)| {
                let around = Surroundings::new(
                    (problem, draw, in_time),
                    &stations,
                    &averages,
                    reach.clone(),
                );
                let mut moments = Vec::with_capacity(rows.len());
                for (step, blocks) in by_step().map(|rows| steps[rows[0]]).zip(&blocks) {
                    let local = around.at(step, known(step))?;
                    let scale = if step < known(step) {
                        draw.scales.step_scale(step)
                    } else {
                        1.0
                    };
                    for block in blocks {
                        let kriged = local.krige(block, targets.covariates)?;
                        let [explained, added] = [&kriged.features, &kriged.leverage]
                            .map(|part| row_dots(part.as_ref(), part.as_ref()));
                        moments.extend(block.places.iter().enumerate().map(|(row, place)| {
                            let variance =
                                (local.prior_variance() - explained[row]).max(0.0) + added[row];
                            let noise = draw.scales.noise_in(target, place.station);
                            (
                                kriged.means[row] as f32,
                                (scale * (variance + noise)).sqrt() as f32,
                            )
                        }));
                    }
                }
                Ok(moments)
            };
            draws
                .par_iter()
                .zip(&in_time)
                .map(of_draw)
                .collect::<Result<Vec<_>, ModelError>>()
        };
        let answers = tasks
            .par_iter()
            .map(of_task)
            .collect::<Result<Vec<_>, _>>()?;

        let (rows, components) = (cells.len(), draws.len());
        let (mut means, mut sds) = (vec![0.0; components * rows], vec![0.0; components * rows]);
        for ((_, own), by_draw) in tasks.iter().zip(answers) {
            for (draw, moments) in by_draw.into_iter().enumerate() {
                // Overlapping patches make nearly the same errors, and this sd is that of errors that are the same.
                for (share, (mean, sd)) in own.iter().zip(moments) {
                    means[draw * rows + share.index] += share.weight * mean;
                    sds[draw * rows + share.index] += share.weight * sd;
                }
            }
        }
        Ok(Mixtures {
            rows,
            components,
            means,
            sds,
            transform: problem.setup.transform,
        })
    }
}

fn draws(problem: &Problem, representatives: &[Values]) -> Result<Vec<Draw>, ModelError> {
    let likelihood = Likelihood::new(
        problem,
        problem.place(&representatives[0]).process.slow.is_some(),
    );
    let steps: Vec<usize> = (0..problem.data.steps).collect();
    let draw = |values: &Values| {
        let (placed, noise_ratios, panel) = (
            problem.place(values),
            problem.noise_ratios(),
            &*problem.panel,
        );
        let (regressors, prior) = (
            problem.regressors(placed.process.carry, &steps),
            &problem.setup.prior,
        );
        let evidence =
            likelihood.evidence(problem, (&placed, &noise_ratios), (&regressors, panel), 1)?;
        let (coefficients, spread) = prior.moments(&prior.integrate(&evidence)?);
        let mut surprises = Vec::new();
        if problem.setup.hierarchy().style == Style::Adaptive {
            let residuals = regressors.residuals(panel, &coefficients);
            surprises = likelihood
                .examine(problem, (&placed, &noise_ratios), residuals)
                .1;
        }
        let scales = Spread::new(problem, &placed.process, &surprises);
        Some(Draw {
            placed,
            noise_ratios,
            regressors,
            coefficients,
            spread,
            scales,
        })
    };
    Ok(representatives
        .par_iter()
        .map(draw)
        .collect::<Option<_>>()
        .ok_or(Singular)?)
}

impl Predictor for NearestPredictor {
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        self.mixtures(targets, target, lead)
            .map(Marginals::Mixtures)
    }

    fn simulate(&self, scene: &Scene, collector: &dyn Collector) -> Result<(), ModelError> {
        super::joint::simulate(self, scene, collector)
    }

    fn memory_bytes(&self) -> usize {
        let Problem {
            data,
            covariates,
            setup,
            ..
        } = &self.problem;
        let per_draw = data.values.len() * covariates.len()
            + (data.steps + data.stations.len()) * (setup.terms.len() + 8);
        8 * (data.values.len() + self.draws.len() * per_draw)
    }
}
