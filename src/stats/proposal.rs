//! Metropolis proposals that leave a Student-t mixture approximation of the posterior unchanged.
//!
//! The longest stride is an independent draw from that approximation, which is ideal when it is
//! good. Shorter strides (preconditioned Crank–Nicolson) act like a random walk and keep skewed
//! posteriors safe. Warm-up learns which strides pay.

use nalgebra::DVector;
use rand::RngExt;
use rand_distr::ChiSquared;

use super::approximation::Approximation;
use super::chains::Walker;
use super::random::{Stream, log_uniform, normal};
use super::student::Student;

/// How much of the current departure from the centre each stride keeps.
const STRIDES: [f64; 5] = [0.0, 0.6, 0.83, 0.95, 0.995];
/// Every stride keeps this share of the most useful one's weight.
const LEAST_WEIGHT: f64 = 0.015;

#[derive(Clone, Debug)]
pub struct Proposal {
    components: Vec<Student>,
    weights: [f64; STRIDES.len()],
}

pub struct Move {
    pub point: Vec<f64>,
    /// Added to the log ratio of densities.
    pub log_correction: f64,
}

impl Move {
    /// Accepts or rejects it, and gives the log ratio: `None` if the density cannot be computed.
    pub fn attempt<W: Walker>(&self, walker: &mut W, stream: &mut Stream) -> Option<f64> {
        let (density, candidate) = walker.evaluate(&self.point)?;
        let log_ratio = density - walker.log_density() + self.log_correction;
        if log_uniform(stream) < log_ratio {
            walker.accept(candidate);
        }
        Some(log_ratio)
    }
}

/// Which stride a move took, and how far that would carry the chain.
#[derive(Clone, Copy)]
pub struct Stride {
    index: usize,
    squared_jump: f64,
}

/// How far each stride has carried a chain.
#[derive(Clone, Debug, Default)]
pub struct Mileage {
    tries: [f64; STRIDES.len()],
    squared_jumps: [f64; STRIDES.len()],
}

impl Mileage {
    pub fn record(&mut self, stride: Stride, log_ratio: Option<f64>) {
        self.tries[stride.index] += 1.0;
        self.squared_jumps[stride.index] +=
            log_ratio.map_or(0.0, |ratio| stride.squared_jump * ratio.min(0.0).exp());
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
    pub fn new(mixture: &[Approximation]) -> Option<Self> {
        Some(Self {
            components: mixture.iter().map(Student::new).collect::<Option<_>>()?,
            weights: [1.0, 0.5, 0.5, 0.4, 0.2],
        })
    }

    /// Draws from the parts in turn, with their spread multiplied.
    pub fn scatter(&self, count: usize, spread: f64, stream: &mut Stream) -> Vec<Vec<f64>> {
        let parts = self.components.iter().cycle().take(count);
        parts
            .map(|part| part.place(&part.centre.map(|_| spread * normal(stream))))
            .collect()
    }

    fn standardise(&self, point: &[f64]) -> (Vec<DVector<f64>>, Vec<f64>) {
        self.components
            .iter()
            .map(|component| component.standardise(point))
            .unzip()
    }

    pub fn propose(&self, current: &[f64], stream: &mut Stream) -> (Move, Stride) {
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
        let (freedom, count, keep) = (component.freedom(), from.len() as f64, STRIDES[stride]);
        let mut chi_squared =
            |freedom| stream.sample(ChiSquared::new(freedom).expect("positive freedom"));
        let variance = match stride {
            0 => freedom / chi_squared(freedom),
            _ => (freedom + from.norm_squared()) / chi_squared(freedom + count),
        };
        let spread = ((1.0 - keep * keep) * variance).sqrt();
        let point = component.place(&from.map(|value| keep * value + spread * normal(stream)));
        let (reached, new_densities) = self.standardise(&point);
        let step = Move {
            point,
            log_correction: (densities.iter().sum::<f64>() / new_densities.iter().sum::<f64>())
                .ln(),
        };
        (
            step,
            Stride {
                index: stride,
                squared_jump: (&reached[index] - from).norm_squared().min(4.0 * count),
            },
        )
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
