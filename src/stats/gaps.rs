//! Draws all of a panel's gaps at once from their conditional distribution.
//!
//! The draw solves a perturbed linear system by conjugate gradients. An accept-or-reject step
//! makes a truncated solve exact (Gilavert, Moussaoui and Idier's reversible-jump
//! perturbation-optimisation), so the tolerance trades only speed against acceptance.

use std::ops::Range;

use super::lanes::{self, Lanes, groups, groups_mut, keep_loop};
use super::linalg::{self, Matrix, add_scaled, dot};
use super::precision::{Precision, Typical};
use super::random::{Stream, log_uniform};
use super::vector::dispatch;

/// The squared error left in the solve, in conditional standard deviations summed over all gaps.
const TOLERANCE: f64 = 0.04;
const MAX_ITERATIONS: usize = 1000;

pub struct Gaps {
    /// The station of each gap, step by step.
    pub stations: Vec<usize>,
    /// Each step that has gaps, and which they are.
    steps: Vec<(usize, Range<usize>)>,
}

/// What makes the solve quick. It is fixed while a chain runs, which the exactness needs.
pub struct GapGuide {
    /// Plausible values, from which the solve starts.
    reference: Vec<f64>,
    /// Per step, the covariance of its gaps given everything else.
    blocks: Vec<f64>,
    /// Each gap that follows another at its station, that other, and how strongly it pulls.
    pub runs: Vec<(usize, usize, f64)>,
}

/// The coefficient of the moving average that has a precision's entries at lags zero and one.
pub fn pull(own: f64, next: f64) -> f64 {
    let correlation = (-next / own).clamp(-0.49, 0.49);
    2.0 * correlation / (1.0 + (1.0 - 4.0 * correlation * correlation).sqrt())
}

impl Gaps {
    /// NaN marks a gap.
    pub fn find(panel: &Matrix) -> Self {
        let (mut stations, mut steps) = (Vec::new(), Vec::new());
        for step in 0..panel.ncols() {
            let before = stations.len();
            stations.extend((0..panel.nrows()).filter(|&station| panel[(station, step)].is_nan()));
            if stations.len() > before {
                steps.push((step, before..stations.len()));
            }
        }
        Self { stations, steps }
    }

    pub fn len(&self) -> usize {
        self.stations.len()
    }

    pub fn is_empty(&self) -> bool {
        self.stations.is_empty()
    }

    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.steps.iter().flat_map(|(step, gaps)| {
            self.stations[gaps.clone()]
                .iter()
                .map(|&station| (station, *step))
        })
    }

    pub fn guide(&self, panel: &Matrix, typical: &Typical) -> Option<GapGuide> {
        let mut blocks = Vec::new();
        for (_, gaps) in &self.steps {
            let factor = linalg::cholesky(linalg::select(
                &typical.within_step,
                &self.stations[gaps.clone()],
            ))?;
            let block = linalg::inverse(&factor);
            (0..gaps.len()).for_each(|column| blocks.extend(block.col_as_slice(column)));
        }
        let mut latest = vec![None; panel.nrows()];
        let follow = |(gap, (station, step)): (usize, (usize, usize))| {
            let (earlier, _) = latest[station]
                .replace((gap, step))
                .filter(|&(_, then)| then + 1 == step)?;
            let at = (station, station);
            Some((
                gap,
                earlier,
                pull(typical.within_step[at], typical.next_step[at]),
            ))
        };
        Some(GapGuide {
            runs: self.cells().enumerate().filter_map(follow).collect(),
            reference: self.cells().map(|cell| panel[cell]).collect(),
            blocks,
        })
    }

    /// Redraws the gaps of `panel`, given its residuals from the linear terms. Returns whether they moved.
    pub fn redraw(
        &self,
        panel: &mut Matrix,
        mut residuals: Matrix,
        precision: &Precision,
        guide: &GapGuide,
        stream: &mut Stream,
    ) -> bool {
        let old: Vec<f64> = self
            .cells()
            .zip(&guide.reference)
            .map(|(cell, start)| panel[cell] - start)
            .collect();
        self.cells()
            .zip(&old)
            .for_each(|(cell, old)| residuals[cell] -= 2.0 * old);
        let (mut remainder, mut work) = self.slopes(&residuals, precision, Some(stream));

        // The solution is the sum of the old and the new departures from the reference.
        let sum = self.solve(&mut remainder, &mut work, precision, guide);
        let log_ratio = dot(&remainder, &sum) - 2.0 * dot(&remainder, &old);
        let accepted = log_uniform(stream) < log_ratio;
        if accepted {
            for (gap, cell) in self.cells().enumerate() {
                panel[cell] = guide.reference[gap] + sum[gap] - old[gap];
            }
        }
        accepted
    }

    /// The log density's slope in each gap, perturbed if there is a stream, and a rotated panel to work in.
    pub fn slopes(
        &self,
        residuals: &Matrix,
        precision: &Precision,
        noise: Option<&mut Stream>,
    ) -> (Vec<f64>, Matrix) {
        let mut work = precision.rotation.rotate(residuals);
        precision.apply(&mut work, noise);
        let mut slopes = vec![0.0; self.len()];
        self.gather(&work, &precision.rotation.forward, &mut slopes);
        slopes.iter_mut().for_each(|value| *value = -*value);
        (slopes, work)
    }

    /// Preconditioned conjugate gradients, leaving the unsolved part in `remainder`.
    pub fn solve(
        &self,
        remainder: &mut [f64],
        work: &mut Matrix,
        precision: &Precision,
        guide: &GapGuide,
    ) -> Vec<f64> {
        let zeros = || vec![0.0; remainder.len()];
        let (mut solution, mut direction, mut scratch) = (zeros(), zeros(), zeros());
        let mut last_error = f64::INFINITY;
        for _ in 0..MAX_ITERATIONS {
            super::pace::give_way();
            self.precondition(guide, remainder, &mut scratch);
            let error = dot(remainder, &scratch);
            if error.is_nan() || error < TOLERANCE {
                break;
            }
            add_scaled(&mut scratch, error / last_error, &direction);
            std::mem::swap(&mut direction, &mut scratch);
            self.scatter(&direction, &precision.rotation.forward, work);
            precision.apply(work, None);
            self.gather(work, &precision.rotation.forward, &mut scratch);
            let length = error / dot(&direction, &scratch);
            add_scaled(&mut solution, length, &direction);
            add_scaled(remainder, -length, &scratch);
            last_error = error;
        }
        solution
    }

    fn precondition(&self, guide: &GapGuide, values: &[f64], result: &mut [f64]) {
        let mut values = values.to_vec();
        guide
            .runs
            .iter()
            .for_each(|&(gap, earlier, pull)| values[gap] += pull * values[earlier]);
        let mut blocks = &guide.blocks[..];
        for (_, gaps) in &self.steps {
            let values = &values[gaps.clone()];
            for entry in &mut result[gaps.clone()] {
                let (row, rest) = blocks.split_at(values.len());
                (*entry, blocks) = (dot(row, values), rest);
            }
        }
        guide
            .runs
            .iter()
            .rev()
            .for_each(|&(gap, earlier, pull)| result[earlier] += pull * result[gap]);
    }

    /// Rotates a panel that is zero outside the gaps.
    fn scatter(&self, values: &[f64], forward: &Matrix, rotated: &mut Matrix) {
        dispatch(
            #[inline(always)]
            || {
                (0..rotated.ncols()).for_each(|step| rotated.col_as_slice_mut(step).fill(0.0));
                for (step, gaps) in &self.steps {
                    let target = groups_mut(rotated, *step);
                    // Two gaps at a time halve the traffic through the target.
                    for (stations, values) in self.stations[gaps.clone()]
                        .chunks(2)
                        .zip(values[gaps.clone()].chunks(2))
                    {
                        let (first, second) = (values[0], values.get(1).copied().unwrap_or(0.0));
                        let loadings = groups(forward, stations[0])
                            .iter()
                            .zip(groups(forward, stations[stations.len() - 1]));
                        for (total, (one, other)) in target.iter_mut().zip(loadings) {
                            *total =
                                (Lanes(*total) + (Lanes(*one) * first + Lanes(*other) * second)).0;
                            keep_loop();
                        }
                    }
                }
            },
        );
    }

    /// The adjoint of [`Self::scatter`].
    fn gather(&self, rotated: &Matrix, forward: &Matrix, values: &mut [f64]) {
        dispatch(
            #[inline(always)]
            || {
                for (step, gaps) in &self.steps {
                    let source = groups(rotated, *step);
                    for gap in gaps.clone() {
                        values[gap] = lanes::dot(source, groups(forward, self.stations[gap]));
                    }
                }
            },
        );
    }
}
