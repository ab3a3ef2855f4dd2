//! The heavy-tailed distribution from which proposals are drawn.

use nalgebra::{DMatrix, DVector};

use super::approximation::{Approximation, Skew};

/// A skewed Student-t distribution, as one part of a mixture.
#[derive(Clone, Debug)]
pub struct Student {
    pub weight: f64,
    skews: Vec<Skew>,
    pub centre: DVector<f64>,
    root: DMatrix<f64>,
}

impl Student {
    /// `None` if the covariance is not positive definite.
    pub fn new(part: &Approximation) -> Option<Self> {
        Some(Self {
            weight: part.weight,
            skews: part.skews.clone(),
            centre: part.mean.clone(),
            root: part.covariance.clone().cholesky()?.unpack(),
        })
    }

    pub fn freedom(&self) -> f64 {
        8.0 + self.centre.len() as f64
    }

    /// The coordinates that a standardised vector stands for.
    pub fn place(&self, standard: &DVector<f64>) -> Vec<f64> {
        let straight = &self.centre + &self.root * standard;
        self.skews
            .iter()
            .zip(&straight)
            .map(|(skew, &value)| skew.bend(value))
            .collect()
    }

    /// The standardised vector, and the weighted density up to a factor that depends only on the dimension.
    pub fn standardise(&self, coordinates: &[f64]) -> (DVector<f64>, f64) {
        let count = coordinates.len();
        let straight = DVector::from_fn(count, |axis, _| {
            self.skews[axis].straighten(coordinates[axis])
        });
        let volume: f64 = (0..count)
            .map(|axis| self.skews[axis].slope(straight[axis]) * self.root[(axis, axis)])
            .product();
        let mut standard = straight - &self.centre;
        self.root
            .solve_lower_triangular_unchecked_mut(&mut standard);
        let tail = (1.0 + standard.norm_squared() / self.freedom())
            .powf(-0.5 * (self.freedom() + count as f64));
        (standard, self.weight * tail / volume)
    }
}
