//! The likelihood as a product over groups of stations, each given its earlier neighbours.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::levels::GroupSums;
use super::means::Averages;
use super::whitening::{Scratch, Whitener};
use crate::models::gaussian::noise::NoiseEvidence;
use crate::models::gaussian::problem::Problem;
use crate::models::gaussian::process::Placed;
use crate::stats::grouping::groups;
use crate::stats::linalg::Matrix;
use crate::stats::moments::mean_and_sd;
use crate::stats::pace::give_way;
use crate::stats::regression::{Evidence, Regressors};
use crate::stats::smoother::Surprise;
use crate::stats::stencil::{Stencil, stencils};

/// A rough search for the mode makes do with about this many readings, in no fewer groups than this.
const ROUGH_READINGS: usize = 6_000;
const ROUGH_GROUPS: usize = 12;

struct Factor {
    /// The neighbours, and then the group's own.
    stations: Vec<usize>,
    neighbours: usize,
    stencils: Vec<Stencil>,
}

/// Which readings are conditioned on which. It does not depend on the parameters.
pub struct Likelihood {
    factors: Vec<Factor>,
    /// A rough search takes one group in so many.
    pub rough_stride: usize,
}

impl Likelihood {
    pub fn new(problem: &Problem, has_memory: bool) -> Self {
        let counts = problem.reading_counts();
        let factors: Vec<_> = groups(&problem.data.sites(), &counts)
            .into_par_iter()
            .map(|group| Factor {
                stencils: stencils(&group, &problem.panel, has_memory),
                neighbours: group.neighbours.len(),
                stations: [group.neighbours, group.own].concat(),
            })
            .collect();
        let stride =
            (counts.iter().sum::<usize>() / ROUGH_READINGS).min(factors.len() / ROUGH_GROUPS);
        Self {
            factors,
            rough_stride: stride.max(1),
        }
    }

    /// Passes over one group in `stride`. `panel` has the gaps of the problem's.
    pub fn evidence(
        &self,
        problem: &Problem,
        (placed, noise_ratios): (&Placed, &[f64]),
        (regressors, panel): (&Regressors, &Matrix),
        stride: usize,
    ) -> Option<Evidence> {
        let steps = panel.ncols();

        let in_time = placed.in_time(&problem.segments, steps);
        let has_levels = placed.process.lasting.is_some();
        let reduce = |scratch: &mut Scratch, factor: &Factor| {
            give_way();
            let (stations, among) = (&factor.stations, placed.among(&factor.stations));
            let [slow, white] = &among.varying(stations, noise_ratios);
            let whitener = Whitener {
                stations,
                slow,
                white,
                in_time: &in_time,
            };
            let levels = if has_levels { stations.len() } else { 0 };
            let (gram, log_det) =
                whitener.sums(&factor.stencils, levels, regressors, panel, scratch);
            let Some(lasting) = among.lasting() else {
                return Some((gram, log_det));
            };
            let averages = Averages::new(panel, &stations[..factor.neighbours], steps, steps);
            let (means, errors) = (
                averages.columns(regressors),
                averages.covariance(&in_time, [slow, white], 0..0).0,
            );
            GroupSums {
                gram,
                log_det,
                means,
                errors,
            }
            .without_levels(&lasting)
        };
        let factors = self.factors.par_iter().step_by(stride);
        // Summed in order, so that the result does not depend on the threads.
        let parts: Vec<_> = factors
            .map_init(Scratch::default, reduce)
            .collect::<Option<_>>()?;
        let (gram, log_det) = parts
            .into_iter()
            .reduce(|total, part| (total.0 + part.0, total.1 + part.1))?;
        Some(Evidence {
            gram: DMatrix::from_fn(gram.nrows(), gram.ncols(), |i, j| gram[(i, j)]),
            log_det,
        })
    }

    /// What the residuals from the linear terms say of each station's noise, and of each step's spread.
    pub fn examine(
        &self,
        problem: &Problem,
        (placed, noise_ratios): (&Placed, &[f64]),
        mut residuals: Matrix,
    ) -> (Vec<NoiseEvidence>, Vec<Surprise>) {
        let (count, steps) = residuals.shape();
        // A station's mean stands in for its level, and takes one of its readings' freedom.
        let levels = f64::from(placed.process.lasting.is_some());
        for row in residuals.row_iter_mut() {
            let mean = mean_and_sd(row.as_ref().iter().copied().filter(|value| !value.is_nan())).0;
            row.iter_mut().for_each(|value| *value -= levels * mean);
        }
        let in_time = &placed.in_time(&problem.segments, steps);
        let (mut pulls, mut precisions) = (&residuals * faer::Scale(0.0), vec![0.0; count]);
        let mut surprises = vec![
            Surprise {
                readings: 0,
                chi_squared: 0.0
            };
            steps
        ];
        for Factor {
            stations, stencils, ..
        } in &self.factors
        {
            let [slow, white] = &placed.among(stations).varying(stations, noise_ratios);
            let whitener = Whitener {
                stations,
                slow,
                white,
                in_time,
            };
            whitener.visit(stencils, &residuals, |cell, [pull, precision], standard| {
                pulls[cell] += pull;
                precisions[cell.0] += precision;
                surprises[cell.1].readings += usize::from(standard.is_some());
                surprises[cell.1].chi_squared += standard.unwrap_or(0.0).powi(2);
            });
        }
        // The stand-in levels shift all residuals a little, so only the steps' differences count.
        let total = |part: fn(&Surprise) -> f64| surprises.iter().map(part).sum::<f64>();
        let scale = total(|step| step.readings as f64) / total(|step| step.chi_squared).max(1e-9);
        surprises
            .iter_mut()
            .for_each(|step| step.chi_squared *= scale);
        let of_station = |(row, precision): (faer::RowRef<f64>, f64)| {
            let pulls = || row.iter().copied().filter(|pull| !pull.is_nan());
            let (readings, (mean, sd)) = (pulls().count().max(1) as f64, mean_and_sd(pulls()));
            NoiseEvidence {
                count: readings - levels,
                squares: readings * (sd * sd + (1.0 - levels) * mean * mean),
                expected: precision / readings,
            }
        };
        (
            pulls.row_iter().zip(precisions).map(of_station).collect(),
            surprises,
        )
    }
}
