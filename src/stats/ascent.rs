//! Climbs a log density to its mode and measures its curvature there, by finite differences.
//!
//! The search keeps its metric between calls, because the density shifts a little each time the
//! gaps are redrawn.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

/// No coordinate moves further in one step: all are logarithms or log odds.
const MAX_STEP: f64 = 1.5;
/// Flat or convex directions are given this standard deviation.
const MAX_SD: f64 = 2.5;

/// Gives `None` where the density cannot be computed.
pub type LogDensity<'a> = &'a (dyn Fn(&[f64]) -> Option<f64> + Sync);

#[derive(Clone, Debug)]
pub struct Ascent {
    pub point: DVector<f64>,
    /// The running estimate of the inverse curvature.
    pub covariance: DMatrix<f64>,
}

impl Ascent {
    pub fn new(start: Vec<f64>, density: LogDensity) -> Option<Self> {
        const STEP: f64 = 0.05;
        let count = start.len();
        let mut ascent = Self {
            point: start.into(),
            covariance: DMatrix::identity(count, count),
        };
        let height = density(ascent.point.as_slice())?;
        for axis in 0..count {
            let [up, down] = [STEP, -STEP]
                .map(|step| ascent.height_at(density, &[(axis, step)]).unwrap_or(height));
            let bend = (2.0 * height - up - down).abs() / (STEP * STEP);
            ascent.covariance[(axis, axis)] = 1.0 / bend.max(1.0);
        }
        Some(ascent)
    }

    /// Whether it stands well outside each of some modes.
    pub fn is_apart_from<'a>(&self, modes: impl IntoIterator<Item = &'a Self>) -> bool {
        modes.into_iter().all(|mode| {
            let offset = &self.point - &mode.point;
            (0..offset.len())
                .any(|axis| offset[axis].powi(2) > 9.0 * mode.covariance[(axis, axis)] + 0.25)
        })
    }

    /// Laplace's estimate for a mode of this log density, up to a constant.
    pub fn log_mass(&self, height: f64) -> f64 {
        height + 0.5 * self.covariance.determinant().ln()
    }

    /// Takes up to `steps` quasi-Newton (BFGS) steps, and stops when the mode is expected to be only `negligible` higher.
    pub fn climb(&mut self, density: LogDensity, steps: usize, negligible: f64) -> Option<()> {
        let mut height = density(self.point.as_slice())?;
        let mut slope = self.slope(density, height);
        for _ in 0..steps {
            let direction = &self.covariance * &slope;
            if direction.dot(&slope) < 2.0 * negligible {
                break;
            }
            let full = &direction * (MAX_STEP / direction.amax()).min(1.0);
            let improved = (0..12).find_map(|cuts| {
                let step = &full * 0.4_f64.powi(cuts);
                let reached = density((&self.point + &step).as_slice())?;
                (reached > height + 0.05 * step.dot(&slope)).then_some((step, reached))
            });
            let Some((step, reached)) = improved else {
                break;
            };
            self.point += &step;
            height = reached;
            let new_slope = self.slope(density, height);
            let fall = std::mem::replace(&mut slope, new_slope) - &slope;
            let bend = step.dot(&fall);
            if bend > 1e-6 {
                let keep =
                    DMatrix::identity(step.len(), step.len()) - &step * fall.transpose() / bend;
                self.covariance =
                    &keep * &self.covariance * keep.transpose() + &step * step.transpose() / bend;
            }
        }
        Some(())
    }

    /// Replaces the running estimate with the curvature measured over about a standard deviation.
    pub fn measure_curvature(&mut self, density: LogDensity) -> Option<()> {
        let count = self.point.len();
        if count == 0 {
            return Some(());
        }
        let height = density(self.point.as_slice())?;
        let axes = scaled_axes(self.covariance.clone(), |variance| {
            0.7 * variance.clamp(1e-12, 1.0).sqrt()
        });
        let bend_along = |step: DVector<f64>| {
            let [up, down] =
                [&self.point + &step, &self.point - &step].map(|point| density(point.as_slice()));
            Some(2.0 * height - up? - down?)
        };
        let pairs: Vec<(usize, usize)> = (0..count)
            .flat_map(|i| (0..=i).map(move |j| (i, j)))
            .collect();
        let bends: Vec<Option<f64>> = pairs
            .par_iter()
            .map(|&(i, j)| {
                bend_along(if i == j {
                    axes.column(i).into()
                } else {
                    axes.column(i) + axes.column(j)
                })
            })
            .collect();
        let bends: Vec<f64> = bends.into_iter().collect::<Option<_>>()?;
        let bend = |i, j| bends[super::series::pair(i, j)];
        let local = DMatrix::from_fn(count, count, |i, j| {
            if i == j {
                bend(i, i)
            } else {
                0.5 * (bend(i, j) - bend(i, i) - bend(j, j))
            }
        });
        let root = &axes * scaled_axes(local, |bend| bend.abs().max(1e-3).sqrt().recip());
        let root = scaled_axes(&root * root.transpose(), |variance| {
            variance.max(0.0).sqrt().min(MAX_SD)
        });
        self.covariance = &root * root.transpose();
        Some(())
    }

    fn slope(&self, density: LogDensity, height: f64) -> DVector<f64> {
        const STEP: f64 = 1e-5;
        let along = |axis| {
            self.height_at(density, &[(axis, STEP)])
                .map_or(0.0, |up| (up - height) / STEP)
        };
        (0..self.point.len())
            .into_par_iter()
            .map(along)
            .collect::<Vec<_>>()
            .into()
    }

    fn height_at(&self, density: LogDensity, moves: &[(usize, f64)]) -> Option<f64> {
        let mut point = self.point.clone();
        moves.iter().for_each(|&(axis, step)| point[axis] += step);
        density(point.as_slice())
    }
}

/// A symmetric matrix's eigenvectors, each with a length that depends on its eigenvalue.
fn scaled_axes(symmetric: DMatrix<f64>, length: impl Fn(f64) -> f64) -> DMatrix<f64> {
    let eigen = symmetric.symmetric_eigen();
    eigen.eigenvectors * DMatrix::from_diagonal(&eigen.eigenvalues.map(length))
}
