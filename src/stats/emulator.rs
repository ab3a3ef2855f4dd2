//! A quick stand-in for a log density, regressed on some of its values.
//!
//! It is a quadratic plus features that the model supplies, which carry the shapes that a quadratic lacks.

use nalgebra::DVector;

use super::approximation::Approximation;
use super::linalg::{self, Matrix, product};
use super::moments::mean_and_sd;
use super::student::Student;
use super::vector::{dispatch, dot};

/// The prior standard deviations of the constant, linear and quadratic terms, in standardised coordinates.
const POLYNOMIAL_SDS: [f64; 3] = [100.0, 3.0, 0.5];
/// And that of the sketched fall.
const FALL_SD: f64 = 6.0;
/// The error allowed in values near the highest. It grows quickly for lower ones, which matter less.
const TOLERANCE: f64 = 0.1;
/// The likelihood is never taken to be more than this above the highest seen, so that the prior holds the tails down.
const HEADROOM: f64 = 2.0;
/// That bound sinks where the sketched fall passes this multiple of the greatest at any likely point.
const REACH: f64 = 4.0;
const LEAST_REACH: f64 = 100.0;

/// What a model knows of a point without evaluating its likelihood.
pub struct Sketch {
    pub log_prior: f64,
    /// About how far the log likelihood has fallen from the mode's, to within a few times.
    pub fall: f64,
}

/// Appends a point's features, scaled so that their coefficients are of order one.
pub type Basis<'a> = &'a (dyn Fn(&[f64], &mut Vec<f64>) -> Sketch + Sync);

/// A point and a number that belongs to it.
pub type Valued = (Vec<f64>, f64);

#[derive(Clone)]
pub struct Emulator<'a> {
    basis: Basis<'a>,
    frame: Student,
    weights: Vec<f64>,
    ceiling: f64,
    reach: f64,
    tilt: Option<(Student, DVector<f64>)>,
}

impl<'a> Emulator<'a> {
    /// `values` are points with their log densities. `around` tells where, and on what scale, it should be good.
    pub fn fit(basis: Basis<'a>, around: &Approximation, values: &[Valued]) -> Option<Self> {
        let dimension = around.mean.len();
        let mut emulator = Self {
            basis,
            frame: Student::new(around)?,
            weights: Vec::new(),
            ceiling: f64::NEG_INFINITY,
            reach: LEAST_REACH,
            tilt: None,
        };
        let highest = values.iter().map(|value| value.1).reduce(f64::max)?;
        let (mut rows, mut targets) = (Vec::new(), Vec::new());
        for (point, density) in values {
            let (mut features, sketch) = emulator.features(point);
            let (likelihood, fall) = (density - sketch.log_prior - highest, highest - density);
            let weight =
                1.0 / (TOLERANCE * (1.0 + (fall / dimension as f64).powi(2).min(0.3 * fall)));
            if fall < 3.0 * dimension as f64 {
                emulator.reach = emulator.reach.max(REACH * sketch.fall);
            }
            features.iter_mut().for_each(|feature| *feature *= weight);
            if features.iter().all(|feature| feature.is_finite()) {
                emulator.ceiling = emulator.ceiling.max(likelihood + HEADROOM);
                rows.extend(features);
                targets.push(likelihood * weight);
            }
        }
        emulator.weights = regress(&rows, &targets)?;
        Some(emulator)
    }

    /// Adds the plane that best fits how much higher the density was at some points, up to a constant and much noise.
    pub fn tilt(&mut self, excesses: &[Valued]) -> Option<()> {
        let frame = Student::new(&Approximation::of_points(
            excesses.iter().map(|excess| &excess.0[..]),
        )?)?;
        let noise = mean_and_sd(excesses.iter().map(|excess| excess.1))
            .1
            .max(TOLERANCE);
        // Beforehand, the plane is taken to explain about half of the spread.
        let share = (2.0 * frame.centre.len() as f64).sqrt().recip();
        let row =
            |(point, _): &Valued| (frame.standardise(point).0 * share).push(POLYNOMIAL_SDS[0]);
        let rows: Vec<f64> = excesses
            .iter()
            .map(row)
            .flat_map(|row| Vec::from(row.data))
            .collect();
        let targets: Vec<f64> = excesses.iter().map(|excess| excess.1 / noise).collect();
        let slopes = DVector::from_column_slice(regress(&rows, &targets)?.split_last()?.1);
        self.tilt = Some((frame, slopes * (noise * share)));
        Some(())
    }

    /// Up to a constant.
    pub fn log_density(&self, point: &[f64]) -> Option<f64> {
        let (
            likelihood,
            Sketch {
                log_prior: prior,
                fall,
            },
        ) = self.likelihood(point);
        let ceiling = self.ceiling - (fall - self.reach).max(0.0) / REACH;
        let tilt = self.tilt.as_ref().map_or(0.0, |(frame, slopes)| {
            frame.standardise(point).0.dot(slopes)
        });
        (likelihood + prior)
            .is_finite()
            .then(|| likelihood.min(ceiling) + prior + tilt)
    }

    /// Whether it promises more at a point than anything seen warrants.
    pub fn overshoots(&self, point: &[f64]) -> bool {
        self.likelihood(point).0 > self.ceiling + HEADROOM
    }

    fn likelihood(&self, point: &[f64]) -> (f64, Sketch) {
        let (features, sketch) = self.features(point);
        let likelihood = dispatch(
            #[inline(always)]
            || dot(&features, &self.weights),
        );
        (likelihood, sketch)
    }

    fn features(&self, point: &[f64]) -> (Vec<f64>, Sketch) {
        let standard: DVector<f64> = self.frame.standardise(point).0;
        let (standard, [constant, linear, quadratic]) = (standard.as_slice(), POLYNOMIAL_SDS);
        let mut features = Vec::with_capacity(self.weights.len());
        features.push(constant);
        features.extend(standard.iter().map(|value| linear * value));
        for (axis, one) in standard.iter().enumerate() {
            features.extend(
                standard[..=axis]
                    .iter()
                    .map(|other| quadratic * one * other),
            );
        }
        let sketch = (self.basis)(point, &mut features);
        features.push(FALL_SD * sketch.fall);
        (features, sketch)
    }
}

/// The posterior mean of standard normal coefficients, given targets with unit noise and their features, row by row.
fn regress(rows: &[f64], targets: &[f64]) -> Option<Vec<f64>> {
    let count = rows.len().checked_div(targets.len())?;
    let design = faer::MatRef::from_column_major_slice(rows, count, targets.len());
    let mut gram: Matrix = product(design, design.transpose());
    // The features are nearly collinear, and rounding must not outweigh the prior.
    let sizes: Vec<f64> = (0..count).map(|term| gram[(term, term)]).collect();
    linalg::add_to_diagonal(&mut gram, |term| 1.0 + 1e-13 * sizes[term]);
    let factor = linalg::cholesky(gram)?;
    let mut weights = product(design, linalg::column(targets));
    linalg::solve_lower(&factor, weights.as_mut());
    linalg::solve_lower_transposed(factor.as_ref(), weights.as_mut());
    Some(weights.col_as_slice(0).to_vec())
}
