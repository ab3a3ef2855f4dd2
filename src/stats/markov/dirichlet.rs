//! Independent Dirichlet distributions on the rows of a transition matrix.

use libm::lgamma;
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::Gamma;

use super::chain::leaving;
use crate::stats::ascent::Ascent;
use crate::stats::random::Stream;

/// The hyperprior's standard deviation for each ln α.
const LOG_ALPHA_SD: f64 = 3.0;
/// [`Ascent`] stops within a sampler's tolerance of the mode; a sharper peak is found more exactly.
const SHARPNESS: f64 = 1e6;
/// Draws with a tiny shape underflow, and a zero would cut the chain in two.
const LEAST_DRAW: f64 = 1e-100;

/// The α that maximises the Dirichlet-multinomial marginal likelihood of one row's counts at
/// several stations, times a hyperprior: each ln α is normal about ln (1 / states).
///
/// One station cannot show how stations differ, and would be counted twice.
/// So fewer than two give the hyperprior's mode, 1 / states.
pub fn fit_prior(stations: &[&[u64]], states: usize) -> Option<Vec<f64>> {
    if stations.len() < 2 {
        return Some(vec![1.0 / states as f64; states]);
    }
    let pooled = |to: usize| 1.0 + stations.iter().map(|row| row[to] as f64).sum::<f64>();
    let total: f64 = (0..states).map(pooled).sum();
    let start = (0..states).map(|to| (10.0 * pooled(to) / total).ln());
    let density = |log_alpha: &[f64]| {
        Some(SHARPNESS * log_evidence(stations, log_alpha)).filter(|height| height.is_finite())
    };
    let mut ascent = Ascent::new(start.collect(), &density)?;
    ascent.climb(&density, 500, 0.02)?;
    Some(ascent.point.iter().map(|log| log.exp()).collect())
}

/// Up to a constant, as a density of ln α.
fn log_evidence(stations: &[&[u64]], log_alpha: &[f64]) -> f64 {
    let weight: f64 = log_alpha.iter().map(|log| log.exp()).sum();
    let totals = stations.iter().map(|row| row.iter().sum());
    let centre = -(log_alpha.len() as f64).ln();
    let cell = |(to, log): (usize, &f64)| {
        let hyperprior = -0.5 * ((log - centre) / LOG_ALPHA_SD).powi(2);
        log_rising(log.exp(), stations.iter().map(|row| row[to])) + hyperprior
    };
    log_alpha.iter().enumerate().map(cell).sum::<f64>() - log_rising(weight, totals)
}

/// Σ ln Γ(base + count) / Γ(base).
fn log_rising(base: f64, counts: impl Iterator<Item = u64>) -> f64 {
    let (start, counts) = (lgamma(base), counts.filter(|&count| count > 0));
    counts
        .map(|count| lgamma(base + count as f64) - start)
        .sum()
}

/// The distribution of a transition matrix.
pub struct DirichletRows {
    weights: DMatrix<f64>,
    gammas: DMatrix<Gamma<f64>>,
}

impl DirichletRows {
    /// `None` unless every weight is positive.
    pub fn new(weights: DMatrix<f64>) -> Option<Self> {
        let gammas = weights.iter().map(|&shape| Gamma::new(shape, 1.0).ok());
        let states = weights.nrows();
        let gammas = DMatrix::from_vec(states, states, gammas.collect::<Option<_>>()?);
        Some(Self { weights, gammas })
    }

    pub fn mean(&self) -> DMatrix<f64> {
        normalised(self.weights.clone())
    }

    pub fn draw(&self, stream: &mut Stream) -> DMatrix<f64> {
        normalised(
            self.gammas
                .map(|gamma| stream.sample(gamma).max(LEAST_DRAW)),
        )
    }

    /// The mean of 1 / (1 − p), where it is finite.
    pub fn mean_residence(&self, state: usize) -> Option<f64> {
        let (stay, leave) = (self.weights[(state, state)], leaving(&self.weights, state));
        (leave > 1.0).then(|| 1.0 + stay / (leave - 1.0))
    }

    /// The mean of p^(h − 1) (1 − p) for h = 1, 2, …: the beta-geometric distribution.
    pub fn residence_distribution(&self, state: usize) -> impl Iterator<Item = f64> {
        let (stay, leave) = (self.weights[(state, state)], leaving(&self.weights, state));
        (0_u32..).map(f64::from).scan(1.0, move |lasted, steps| {
            let share = *lasted / (stay + leave + steps);
            *lasted = share * (stay + steps);
            Some(share * leave)
        })
    }

    /// The mean times to reach a target have finite moments only below this order.
    ///
    /// A set of other states is left with a probability under ε in a share ε^w of the draws,
    /// where w is the weight on the ways out of it. The set with the least weight sets the tail.
    pub fn passage_tail_index(&self, target: usize) -> f64 {
        let states = self.weights.nrows();
        let ways_out = |set: u32| {
            let inside = move |state: &usize| set >> state & 1 == 1;
            let from_one = |from| {
                let outside = (0..states).filter(move |to| !inside(to));
                outside.map(move |to| self.weights[(from, to)])
            };
            (0..states).filter(inside).flat_map(from_one).sum::<f64>()
        };
        let sets = (1..1_u32 << states).filter(|set| set >> target & 1 == 0);
        sets.map(ways_out).fold(f64::INFINITY, f64::min)
    }
}

fn normalised(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    for mut row in matrix.row_iter_mut() {
        row /= row.sum();
    }
    matrix
}
