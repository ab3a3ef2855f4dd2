//! The exact likelihood of a panel with gaps whose steps are independent of each other.
//!
//! The full precision matrix is inverted once and then corrected for each pattern of gaps, so
//! complete steps cost nothing and nothing is imputed.

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::lanes::{self, groups, pad, padded};
use super::linalg::{self, Matrix, dot};
use super::regression::{Evidence, Regressors};
use super::series::pair;
use super::vector::dispatch;

pub struct IndependentSteps {
    steps: usize,
    /// The regressors and then the readings, zero in gaps.
    columns: Vec<Matrix>,
    /// Per [`pair`] of columns, their outer products summed over steps.
    outer_products: Vec<Matrix>,
    /// Each set of missing stations, with the steps at which it occurs.
    patterns: Vec<(Vec<usize>, Vec<usize>)>,
}

impl IndependentSteps {
    /// NaN marks a gap in the panel.
    pub fn new(panel: &Matrix, regressors: &Regressors) -> Self {
        let (stations, steps) = panel.shape();
        let masked = |value: &dyn Fn(usize, usize) -> f64| {
            Matrix::from_fn(padded(stations), steps, |station, step| {
                let seen = station < stations && !panel[(station, step)].is_nan();
                if seen { value(station, step) } else { 0.0 }
            })
        };
        let mut columns: Vec<Matrix> = (0..regressors.columns.len())
            .map(|column| masked(&|station, step| regressors.value(column, station, step)))
            .collect();
        columns.push(masked(&|station, step| panel[(station, step)]));
        let outer_products = (0..columns.len())
            .flat_map(|high| (0..=high).map(move |low| (high, low)))
            .map(|(high, low)| {
                linalg::product(
                    columns[high].as_ref(),
                    columns[low].subrows(0, stations).transpose(),
                )
            })
            .collect();
        let mut patterns = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for step in 0..steps {
            let missing = (0..stations).filter(|&station| panel[(station, step)].is_nan());
            patterns.entry(missing.collect()).or_default().push(step);
        }
        patterns.remove(&Vec::new());
        Self {
            steps,
            columns,
            outer_products,
            patterns: patterns.into_iter().collect(),
        }
    }

    /// `None` if the covariance among stations is not positive definite.
    pub fn evidence(&self, covariance: Matrix) -> Option<Evidence> {
        let factor = linalg::cholesky(covariance)?;
        let precision = pad(linalg::inverse(&factor).as_ref());
        let mut products = vec![0.0; self.outer_products.len()];
        let gaps_log_det = dispatch(
            #[inline(always)]
            || {
                for (product, outer) in products.iter_mut().zip(&self.outer_products) {
                    for station in 0..precision.ncols() {
                        *product += lanes::dot(groups(&precision, station), groups(outer, station));
                    }
                }
                self.remove_gaps(&precision, &mut products)
            },
        )?;
        let count = self.columns.len();
        Some(Evidence {
            gram: DMatrix::from_fn(count, count, |i, j| products[pair(i, j)]),
            log_det: self.steps as f64 * linalg::log_det(&factor) + gaps_log_det,
        })
    }

    /// Takes the Schur complement of each step's gaps. Returns the change in log determinant.
    #[inline(always)]
    fn remove_gaps(&self, precision: &Matrix, products: &mut [f64]) -> Option<f64> {
        let (mut log_det, mut block, mut pulls) = (0.0, Vec::new(), Vec::new());
        for (missing, steps) in &self.patterns {
            let size = missing.len();
            block.resize(size * size, 0.0);
            for (i, &station) in missing.iter().enumerate() {
                let source = precision.col_as_slice(station);
                for (entry, &other) in block[i * size..].iter_mut().zip(&missing[..=i]) {
                    *entry = source[other];
                }
            }
            log_det += steps.len() as f64 * cholesky_small(&mut block, size)?;
            pulls.resize(size * self.columns.len(), 0.0);
            for &step in steps {
                for (column, pull) in self.columns.iter().zip(pulls.chunks_exact_mut(size)) {
                    let values = groups(column, step);
                    for (entry, &station) in pull.iter_mut().zip(missing) {
                        *entry = lanes::dot(groups(precision, station), values);
                    }
                    solve_small(&block, size, pull);
                }
                for (high, pull) in pulls.chunks_exact(size).enumerate() {
                    for (low, other) in pulls.chunks_exact(size).take(high + 1).enumerate() {
                        products[pair(high, low)] -= dot(pull, other);
                    }
                }
            }
        }
        Some(log_det)
    }
}

/// Factors a row-major matrix of a few rows in place, where a library call would cost more than
/// the arithmetic. The diagonal receives reciprocals. Returns the log determinant.
#[inline(always)]
fn cholesky_small(matrix: &mut [f64], size: usize) -> Option<f64> {
    let (mut log_det, mut pending) = (0.0, 1.0_f64);
    for i in 0..size {
        let (done, rest) = matrix.split_at_mut(i * size);
        let row = &mut rest[..=i];
        solve_small(done, size, &mut row[..i]);
        let pivot = row[i] - dot(&row[..i], &row[..i]);
        if pivot.is_nan() || pivot <= 0.0 {
            return None;
        }
        row[i] = pivot.sqrt().recip();
        pending *= pivot;
        if !(1e-100..1e100).contains(&pending) {
            log_det += std::mem::replace(&mut pending, 1.0).ln();
        }
    }
    Some(log_det + pending.ln())
}

/// Forward substitution with the leading rows of a factor from [`cholesky_small`].
#[inline(always)]
fn solve_small(factor: &[f64], size: usize, vector: &mut [f64]) {
    for i in 0..vector.len() {
        let row = &factor[i * size..][..=i];
        vector[i] = (vector[i] - dot(&row[..i], &vector[..i])) * row[i];
    }
}
