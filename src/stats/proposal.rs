//! Metropolis proposals that leave a Student-t approximation of the posterior unchanged.
//!
//! The longest stride is an independent draw from that approximation, which is ideal when it is
//! good. Shorter strides (preconditioned Crank–Nicolson) act like a random walk and keep skewed
//! posteriors safe. Warm-up learns which strides pay.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::ChiSquared;

use super::approximation::{Approximation, Skew};
use super::random::{Stream, normal};

const STRIDES: [f64; 5] = [1.0, 0.8, 0.55, 0.3, 0.1];
/// Every stride keeps this share of the most useful one's weight.
const LEAST_WEIGHT: f64 = 0.015;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub coordinates: Range<usize>,
    skews: Vec<Skew>,
    centre: DVector<f64>,
    root: DMatrix<f64>,
    weights: [f64; STRIDES.len()],
}

pub struct Move {
    pub point: Vec<f64>,
    /// Added to the log ratio of densities.
    pub log_correction: f64,
    stride: usize,
    squared_jump: f64,
}

/// How far each stride has carried a chain.
#[derive(Clone, Debug, Default)]
pub struct Mileage {
    tries: [f64; STRIDES.len()],
    squared_jumps: [f64; STRIDES.len()],
}

impl Mileage {
    pub fn record(&mut self, step: &Move, log_ratio: f64) {
        self.tries[step.stride] += 1.0;
        self.squared_jumps[step.stride] += step.squared_jump * log_ratio.min(0.0).exp();
    }
}

impl Proposal {
    /// A proposal for some of the coordinates.
    pub fn new(coordinates: Range<usize>, approximation: &Approximation) -> Option<Self> {
        let Approximation {
            skews,
            mean,
            covariance,
        } = approximation;
        let (start, count) = (coordinates.start, coordinates.len());
        Some(Self {
            skews: skews[coordinates.clone()].to_vec(),
            coordinates,
            centre: mean.rows(start, count).into(),
            root: covariance
                .view((start, start), (count, count))
                .into_owned()
                .cholesky()?
                .unpack(),
            weights: [1.0, 0.5, 0.5, 0.4, 0.2],
        })
    }

    fn freedom(&self) -> f64 {
        8.0 + self.centre.len() as f64
    }

    /// Moves a point to a draw that is more dispersed than the approximation, to start a chain.
    pub fn scatter(&self, point: &mut [f64], stream: &mut Stream) {
        self.place(&self.centre.map(|_| 1.5 * normal(stream)), point);
    }

    /// Writes the point that a standardised vector stands for, and returns the log slope there.
    fn place(&self, standard: &DVector<f64>, point: &mut [f64]) -> f64 {
        let straight = &self.centre + &self.root * standard;
        for ((target, skew), &value) in point[self.coordinates.clone()]
            .iter_mut()
            .zip(&self.skews)
            .zip(&straight)
        {
            *target = skew.bend(value);
        }
        self.log_slope(&straight)
    }

    fn log_slope(&self, straight: &DVector<f64>) -> f64 {
        self.skews
            .iter()
            .zip(straight)
            .map(|(skew, &value)| skew.slope(value))
            .product::<f64>()
            .ln()
    }

    pub fn propose(&self, current: &[f64], stream: &mut Stream) -> Move {
        let bent = &current[self.coordinates.clone()];
        let straight = DVector::from_fn(bent.len(), |axis, _| {
            self.skews[axis].straighten(bent[axis])
        });
        let mut from = &straight - &self.centre;
        self.root.solve_lower_triangular_unchecked_mut(&mut from);
        let mut ticket = stream.random::<f64>() * self.weights.iter().sum::<f64>();
        let drawn = |weight: &f64| {
            ticket -= weight;
            ticket < 0.0
        };
        let stride = self.weights.iter().position(drawn).unwrap_or(0);
        let (freedom, count, length) = (self.freedom(), from.len() as f64, STRIDES[stride]);
        let mut chi_squared =
            |freedom| stream.sample(ChiSquared::new(freedom).expect("positive freedom"));
        let variance = match stride {
            0 => freedom / chi_squared(freedom),
            _ => (freedom + from.norm_squared()) / chi_squared(freedom + count),
        };
        let (keep, spread) = ((1.0 - length * length).sqrt(), length * variance.sqrt());
        let to = from.map(|value| keep * value + spread * normal(stream));
        let mut point = current.to_vec();
        let log_slopes = self.place(&to, &mut point) - self.log_slope(&straight);
        let tails = (freedom + to.norm_squared()) / (freedom + from.norm_squared());
        Move {
            point,
            log_correction: 0.5 * (freedom + count) * tails.ln() + log_slopes,
            stride,
            squared_jump: (to - from).norm_squared(),
        }
    }

    /// Favours the strides that carried the chains furthest.
    pub fn learn_strides(&mut self, mileages: &[&Mileage]) {
        let pace: [f64; STRIDES.len()] = std::array::from_fn(|stride| {
            let jumps: f64 = mileages
                .iter()
                .map(|mileage| mileage.squared_jumps[stride])
                .sum();
            jumps
                / (1.0
                    + mileages
                        .iter()
                        .map(|mileage| mileage.tries[stride])
                        .sum::<f64>())
        });
        let best = pace.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        self.weights = pace.map(|pace| (pace / best).powi(4).max(LEAST_WEIGHT));
    }
}
