//! Metropolis proposals that leave a Student-t mixture approximation of the posterior unchanged.
//!
//! The longest stride is an independent draw from that approximation, which is ideal when it is
//! good. Shorter strides (preconditioned Crank–Nicolson) act like a random walk and keep skewed
//! posteriors safe. Warm-up learns which strides pay.

use std::ops::Range;

use nalgebra::DVector;
use rand::RngExt;
use rand_distr::ChiSquared;

use super::approximation::Approximation;
use super::random::{Stream, normal};
use super::student::Student;

const STRIDES: [f64; 5] = [1.0, 0.8, 0.55, 0.3, 0.1];
/// Every stride keeps this share of the most useful one's weight.
const LEAST_WEIGHT: f64 = 0.015;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub coordinates: Range<usize>,
    components: Vec<Student>,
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

/// An index with probability in proportion to its weight.
fn pick(weights: &[f64], stream: &mut Stream) -> usize {
    let mut ticket = stream.random::<f64>() * weights.iter().sum::<f64>();
    let drawn = |weight: &f64| {
        ticket -= weight;
        ticket < 0.0
    };
    weights.iter().position(drawn).unwrap_or(0)
}

impl Proposal {
    /// A proposal for some of the coordinates.
    pub fn new(coordinates: Range<usize>, mixture: &[Approximation]) -> Option<Self> {
        let component = |part| Student::new(part, coordinates.clone());
        Some(Self {
            components: mixture.iter().map(component).collect::<Option<_>>()?,
            coordinates,
            weights: [1.0, 0.5, 0.5, 0.4, 0.2],
        })
    }

    /// Moves a point to a draw that is more dispersed than the approximation, to start a chain.
    pub fn scatter(&self, chain: usize, point: &mut [f64], stream: &mut Stream) {
        let part = &self.components[chain % self.components.len()];
        part.place(
            &part.centre.map(|_| 1.5 * normal(stream)),
            &mut point[self.coordinates.clone()],
        );
    }

    fn standardise(&self, point: &[f64]) -> (Vec<DVector<f64>>, Vec<f64>) {
        self.components
            .iter()
            .map(|component| component.standardise(&point[self.coordinates.clone()]))
            .unzip()
    }

    pub fn propose(&self, current: &[f64], stream: &mut Stream) -> Move {
        let (standards, densities) = self.standardise(current);
        let stride = pick(&self.weights, stream);
        // A short stride stays within a component that could have given the current point.
        let index = if stride == 0 {
            pick(
                &self
                    .components
                    .iter()
                    .map(|part| part.weight)
                    .collect::<Vec<_>>(),
                stream,
            )
        } else {
            pick(&densities, stream)
        };
        let (component, from) = (&self.components[index], &standards[index]);
        let (freedom, count, length) = (component.freedom(), from.len() as f64, STRIDES[stride]);
        let mut chi_squared =
            |freedom| stream.sample(ChiSquared::new(freedom).expect("positive freedom"));
        let variance = match stride {
            0 => freedom / chi_squared(freedom),
            _ => (freedom + from.norm_squared()) / chi_squared(freedom + count),
        };
        let (keep, spread) = ((1.0 - length * length).sqrt(), length * variance.sqrt());
        let mut point = current.to_vec();
        component.place(
            &from.map(|value| keep * value + spread * normal(stream)),
            &mut point[self.coordinates.clone()],
        );
        let (reached, new_densities) = self.standardise(&point);
        Move {
            point,
            log_correction: (densities.iter().sum::<f64>() / new_densities.iter().sum::<f64>())
                .ln(),
            stride,
            squared_jump: (&reached[index] - from).norm_squared().min(4.0 * count),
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
