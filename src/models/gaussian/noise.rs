//! Estimates each station's noise variance, as a ratio to the nugget.

use super::chain::Chain;
use super::posterior::Posterior;
use crate::stats::chains::Walker;
use crate::stats::linalg::product;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::Stream;

/// The prior standard deviation of a station's log noise ratio.
const NOISE_RATIO_SD: f64 = 1.2;

pub fn log_prior(ratios: &[f64]) -> f64 {
    ratios
        .iter()
        .map(|ratio| -0.5 * (ratio.ln() / NOISE_RATIO_SD).powi(2))
        .sum()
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
    let at = chain.rotated()?;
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

/// One damped step of Fisher scoring for every station's log ratio.
pub fn update_ratios(
    chain: &mut Chain,
    coefficients: &[f64],
    gain: f64,
    stream: &mut Stream,
) -> Option<()> {
    let nugget = chain.posterior.parameters.values(chain.point())["nugget"];
    let evidence = noise_evidence(chain, coefficients, stream)?;
    let step = |(
        &ratio,
        NoiseEvidence {
            count,
            squares,
            expected,
        },
    ): (&f64, NoiseEvidence)| {
        let (noise, prior) = (nugget * ratio, NOISE_RATIO_SD.powi(-2));
        let score = 0.5 * noise * (squares - count * expected) - prior * ratio.ln();
        let information = 0.5 * count * (noise * expected).powi(2) + prior;
        ratio.ln() + (gain * score / information).clamp(-0.8, 0.8)
    };
    let logs: Vec<f64> = chain
        .noise_ratios()
        .iter()
        .zip(evidence)
        .map(step)
        .collect();
    // Their common factor belongs to the nugget.
    let centre = mean_and_sd(logs.iter().copied()).0;
    chain.set_noise_ratios(logs.iter().map(|log| (log - centre).exp()).collect())
}
