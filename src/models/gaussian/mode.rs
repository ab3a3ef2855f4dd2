//! Finds the posterior mode, and with it the stations' noise ratios, which are then held.

use super::Style;
use super::chain::{Chain, Posterior};
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::stats::ascent::Ascent;
use crate::stats::kalman::Ensemble;
use crate::stats::linalg::product;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::Stream;
use crate::stats::sampler::Walker;
use crate::stats::smoother::filter;

/// The prior standard deviation of a station's log noise ratio.
const NOISE_RATIO_SD: f64 = 1.2;

/// A second mode is proposed if its log mass is within this of the best one's.
const RIVAL_MARGIN: f64 = 10.0;

/// The modes that matter, best first, and a chain that stands at the best.
pub fn find<'a>(
    posterior: &'a Posterior,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<(Chain<'a>, Vec<Ascent>), ModelError> {
    let ((chain, first), second) = starts(posterior, progress)?;
    let (chain, first) = search(chain, first, stream, &progress.stage(0.0, 0.5))?;
    let second = second
        .and_then(|(chain, second)| search(chain, second, stream, &progress.stage(0.5, 1.0)).ok());
    progress.check()?;
    let Some((other_chain, second)) = second.filter(|(_, second)| first.is_far_from(&second.point))
    else {
        return Ok((chain, vec![first]));
    };
    let lead = log_mass(&chain, &first)? - log_mass(&other_chain, &second)?;
    let (chain, mut modes) = if lead >= 0.0 {
        (chain, vec![first, second])
    } else {
        (other_chain, vec![second, first])
    };
    modes.truncate(if lead.abs() < RIVAL_MARGIN { 2 } else { 1 });
    Ok((chain, modes))
}

/// Laplace's estimate from the observed readings alone, since imputed gaps favour the mode that drew them.
fn log_mass(chain: &Chain, mode: &Ascent) -> Result<f64, ModelError> {
    let Posterior {
        problem,
        parameters,
        ..
    } = chain.posterior;
    let mut mass = 0.5 * mode.covariance.determinant().ln();
    mass -= 0.5
        * chain
            .noise_ratios()
            .iter()
            .map(|ratio| (ratio.ln() / NOISE_RATIO_SD).powi(2))
            .sum::<f64>();
    if !chain.posterior.imputes() {
        return Ok(mass + chain.log_density());
    }
    mass += parameters.log_prior(chain.point());
    let space = problem.state_space(
        &problem.place(&parameters.values(chain.point())),
        chain.noise_ratios(),
    )?;
    let mut belief = space.initial(Ensemble::Mean);
    for step in 0..space.steps() {
        mass += filter(&space, &mut belief, step, Ensemble::Mean)?.log_likelihood();
    }
    Ok(mass)
}

/// A chain near the mode, for choosing the transform. A large network's needs no fine search.
pub fn near<'a>(
    posterior: &'a Posterior,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<Chain<'a>, ModelError> {
    Ok(match posterior.rough_stride() {
        1 => find(posterior, stream, progress)?.0,
        _ => starts(posterior, progress)?.0.0,
    })
}

type Start<'a> = (Chain<'a>, Ascent);

/// Where the fine searches begin. After rough ones, the better comes first, and the other only if it may be a rival.
fn starts<'a>(
    posterior: &'a Posterior,
    progress: &Progress,
) -> Result<(Start<'a>, Option<Start<'a>>), ModelError> {
    let (parameters, stride) = (&posterior.parameters, posterior.rough_stride());
    let first = approach(posterior, parameters.start(), progress)?;
    let second = parameters
        .second_start()
        .and_then(|start| approach(posterior, start, progress).ok());
    Ok(match second {
        Some(second) if stride > 1 => {
            let lead = first.0.log_density() - second.0.log_density();
            let is_rival =
                lead.abs() < RIVAL_MARGIN * stride as f64 && first.1.is_far_from(&second.1.point);
            let (best, other) = if lead >= 0.0 {
                (first, second)
            } else {
                (second, first)
            };
            (best, is_rival.then_some(other))
        }
        second => (first, second),
    })
}

/// Starts a search. In a large network, it first climbs on a sample of the stations.
fn approach<'a>(
    posterior: &'a Posterior,
    start: Vec<f64>,
    progress: &Progress,
) -> Result<(Chain<'a>, Ascent), ModelError> {
    let stride = posterior.rough_stride();
    let reached = (|| {
        let chain = Chain::on_sample(posterior, &start, stride)?;
        let mut ascent = Ascent::new(start, &density(&chain, progress))?;
        if stride == 1 {
            return Some((chain, ascent));
        }
        ascent.climb(&density(&chain, progress), 100)?;
        Some((Chain::new(posterior, ascent.point.as_slice())?, ascent))
    })();
    progress.check()?;
    reached.ok_or_else(stuck)
}

/// Alternates between climbing and redrawing the gaps (stochastic EM).
fn search<'a>(
    mut chain: Chain<'a>,
    mut ascent: Ascent,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<(Chain<'a>, Ascent), ModelError> {
    let posterior = chain.posterior;
    ascent.covariance /= posterior.rough_stride() as f64;
    // With many readings each round moves the mode by many standard deviations, and following it closely is wasted.
    let steps_per_round = if posterior.rough_stride() > 1 { 2 } else { 12 };
    let adaptive = posterior.problem.setup.hierarchy().style == Style::Adaptive;
    // EM slows as the share of gaps grows.
    let observed = 1.0 - posterior.gap_share;
    let rounds = if posterior.imputes() || adaptive {
        (8.0 / (observed * observed)).min(60.0) as usize
    } else {
        0
    };
    for round in 0..=rounds {
        progress.report(round as f64 / (rounds + 1) as f64)?;
        // Later rounds take shorter steps, which averages out the imputed gaps.
        let gain = 0.8 * (0.4 * rounds as f64 / round as f64).min(1.0);
        let reached = (|| {
            if rounds > 0 {
                chain.guide_gaps(stream)?;
                let coefficients = chain.draw_coefficients(stream);
                chain.redraw_gaps(&coefficients, stream);
                if adaptive && round > 0 {
                    update_noise_ratios(&mut chain, &coefficients, gain, stream)?;
                }
            }
            ascent.climb(
                &density(&chain, progress),
                if round == rounds { 60 } else { steps_per_round },
            )?;
            chain.move_to(ascent.point.as_slice())
        })();
        progress.check()?;
        reached.ok_or_else(stuck)?;
    }
    chain.guide_gaps(stream).ok_or_else(stuck)?;
    Ok((chain, ascent))
}

/// It has no value once the job is cancelled, which ends any search quickly.
pub fn density<'a>(
    chain: &'a Chain,
    progress: &'a Progress,
) -> impl Fn(&[f64]) -> Option<f64> + Sync + 'a {
    |point| {
        Some(
            progress
                .check()
                .ok()
                .and_then(|()| chain.evaluate(point))?
                .0,
        )
    }
}

pub fn stuck() -> ModelError {
    ModelError::Invalid("the likelihood cannot be computed for these readings: check any fixed values and priors against the data's scale".into())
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
    let (precision, residuals) = chain.residuals(coefficients)?;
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
fn update_noise_ratios(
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
