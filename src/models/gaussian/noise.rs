//! Estimates each station's noise variance, as a ratio to the nugget, which is their mean.

use std::sync::Arc;

use super::chain::Chain;
use super::posterior::Posterior;
use crate::stats::chains::Walker;
use crate::stats::kalman::StateSpace;
use crate::stats::linalg::{add_scaled, product};
use crate::stats::moments::mean_and_sd;
use crate::stats::random::Stream;
use crate::stats::smoother::Smoother;

/// The prior standard deviation of a station's log noise ratio, about the stations' mean log.
const NOISE_RATIO_SD: f64 = 1.2;

/// The geometric mean, which an erratic monitor hardly raises.
pub fn typical(ratios: &[f64]) -> f64 {
    mean_and_sd(ratios.iter().map(|ratio| ratio.ln())).0.exp()
}

pub fn log_prior(ratios: &[f64]) -> f64 {
    let spread = mean_and_sd(ratios.iter().map(|ratio| ratio.ln())).1;
    -0.5 * ratios.len() as f64 * (spread / NOISE_RATIO_SD).powi(2)
}

/// What a station's readings say of its noise.
pub struct NoiseEvidence {
    pub count: f64,
    /// Of the precision's product with the residuals, at its readings.
    pub squares: f64,
    /// The precision's diagonal there, which is what each square should be.
    pub expected: f64,
}

fn noise_evidence(
    chain: &Chain,
    coefficients: &[f64],
    stream: &mut Stream,
) -> Option<Vec<NoiseEvidence>> {
    let Posterior {
        problem,
        parameters,
        readings,
        ..
    } = chain.posterior;
    if let Some(likelihood) = chain.posterior.nearest() {
        let placed = problem.place(&parameters.values(chain.point()));
        let residuals = chain
            .posterior
            .regressors(&placed)
            .residuals(&problem.panel, coefficients);
        return Some(
            likelihood
                .examine(problem, (&placed, chain.noise_ratios()), residuals)
                .0,
        );
    }
    let Some(at) = chain.rotated() else {
        let placed = problem.place(&parameters.values(chain.point()));
        return smoothed_evidence(problem.state_space(&placed, chain.noise_ratios()).ok()?);
    };
    let (precision, residuals) = (at.precision(), at.residuals(coefficients));
    let expected = precision.typical(stream).within_step;
    let mut rotated = precision.rotation.rotate(&residuals);
    precision.apply(&mut rotated, None);
    let pulls = product(precision.rotation.forward.transpose(), rotated.as_ref());
    let of_station = |station| {
        let observed = (0..readings.ncols()).filter(|&step| !readings[(station, step)].is_nan());
        NoiseEvidence {
            count: observed.clone().count() as f64,
            squares: observed.map(|step| pulls[(station, step)].powi(2)).sum(),
            expected: expected[(station, station)],
        }
    };
    Some((0..readings.nrows()).map(of_station).collect())
}

fn smoothed_evidence(space: StateSpace) -> Option<Vec<NoiseEvidence>> {
    let mut sums = vec![[0.0; 3]; space.panel.nrows()];
    let add = |station: usize, pull: f64, precision| {
        add_scaled(&mut sums[station], 1.0, &[1.0, pull * pull, precision])
    };
    Smoother::new(Arc::new(space)).ok()?.visit_pulls(add).ok()?;
    let of_station = |[count, squares, precisions]: [f64; 3]| NoiseEvidence {
        count,
        squares,
        expected: precisions / count.max(1.0),
    };
    Some(sums.into_iter().map(of_station).collect())
}

/// One damped step of Fisher scoring for every station's log ratio.
pub fn update_ratios(
    chain: &mut Chain,
    coefficients: &[f64],
    gain: f64,
    stream: &mut Stream,
) -> Option<()> {
    let nugget = chain.posterior.parameters.values(chain.point())["nugget"];
    let evidence = noise_evidence(chain, coefficients, stream)?;
    let typical = typical(chain.noise_ratios());
    let step = |(
        &ratio,
        NoiseEvidence {
            count,
            squares,
            expected,
        },
    ): (&f64, NoiseEvidence)| {
        let (noise, prior) = (nugget * ratio, NOISE_RATIO_SD.powi(-2));
        let score = 0.5 * noise * (squares - count * expected) - prior * (ratio / typical).ln();
        let information = 0.5 * count * (noise * expected).powi(2) + prior;
        ratio * (gain * score / information).clamp(-0.8, 0.8).exp()
    };
    let ratios: Vec<f64> = chain
        .noise_ratios()
        .iter()
        .zip(evidence)
        .map(step)
        .collect();
    // The mean is the nugget's to carry. Unlike the geometric mean, it hardly changes when the ratios are shrunk together.
    let mean = mean_and_sd(ratios.iter().copied()).0;
    chain.set_noise_ratios(ratios.iter().map(|ratio| ratio / mean).collect())
}
