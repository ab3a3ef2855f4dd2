//! Finds the posterior mode, and with it what is estimated there and then held: stations' noise
//! ratios and the transform's power.

use super::Style;
use super::chain::{Chain, Posterior};
use super::parameters::Values;
use super::problem::Problem;
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::models::scale;
use crate::models::spec::TransformKind;
use crate::stats::ascent::Ascent;
use crate::stats::kalman::Ensemble;
use crate::stats::linalg::{add_scaled, product};
use crate::stats::moments::mean_and_sd;
use crate::stats::random::Stream;
use crate::stats::sampler::Walker;
use crate::stats::smoother::filter;
use crate::stats::transform::Transform;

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
    let parameters = &posterior.parameters;
    let (chain, first) = search(
        posterior,
        parameters.start(),
        stream,
        &progress.stage(0.0, 0.5),
    )?;
    let second = parameters
        .second_start()
        .and_then(|start| search(posterior, start, stream, &progress.stage(0.5, 1.0)).ok());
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
    let space = problem.state_space(
        &problem.place(&parameters.values(chain.point())),
        chain.noise_ratios(),
    )?;
    let mut mass = parameters.log_prior(chain.point()) + 0.5 * mode.covariance.determinant().ln();
    mass -= 0.5
        * chain
            .noise_ratios()
            .iter()
            .map(|ratio| (ratio.ln() / NOISE_RATIO_SD).powi(2))
            .sum::<f64>();
    let mut belief = space.initial(Ensemble::Mean);
    for step in 0..space.steps() {
        mass += filter(&space, &mut belief, step, Ensemble::Mean)?.log_likelihood();
    }
    Ok(mass)
}

/// Alternates between climbing and redrawing the gaps (stochastic EM).
fn search<'a>(
    posterior: &'a Posterior,
    start: Vec<f64>,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<(Chain<'a>, Ascent), ModelError> {
    let mut chain = Chain::new(posterior, &start).ok_or_else(stuck)?;
    let ascent = Ascent::new(start, &density(&chain, progress));
    progress.check()?;
    let mut ascent = ascent.ok_or_else(stuck)?;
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
                if round == rounds { 60 } else { 12 },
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

/// One damped step of Fisher scoring for every station's log ratio.
fn update_noise_ratios(
    chain: &mut Chain,
    coefficients: &[f64],
    gain: f64,
    stream: &mut Stream,
) -> Option<()> {
    let Posterior {
        parameters,
        readings,
        ..
    } = chain.posterior;
    let nugget = parameters.values(chain.point())["nugget"];
    let (precision, residuals) = chain.residuals(coefficients)?;
    let expected = precision.typical(stream).within_step;
    let mut rotated = precision.rotation.rotate(&residuals);
    precision.apply(&mut rotated, None);
    let pulls = product(precision.rotation.forward.transpose(), rotated.as_ref());
    let step = |(station, &ratio): (usize, &f64)| {
        let observed = (0..readings.ncols()).filter(|&step| !readings[(station, step)].is_nan());
        let (count, squares) = observed.fold((0.0, 0.0), |(count, squares), step| {
            (count + 1.0, squares + pulls[(station, step)].powi(2))
        });
        let (noise, expected, prior) = (
            nugget * ratio,
            expected[(station, station)],
            NOISE_RATIO_SD.powi(-2),
        );
        let score = 0.5 * noise * (squares - count * expected) - prior * ratio.ln();
        let information = 0.5 * count * (noise * expected).powi(2) + prior;
        ratio.ln() + (gain * score / information).clamp(-0.8, 0.8)
    };
    let logs: Vec<f64> = chain.noise_ratios().iter().enumerate().map(step).collect();
    // Their common factor belongs to the nugget.
    let centre = mean_and_sd(logs.iter().copied()).0;
    chain.set_noise_ratios(logs.iter().map(|log| (log - centre).exp()).collect())
}

/// The power with the highest likelihood, Jacobian included, for this shape of covariance at its best scale.
pub fn best_power(
    problem: &Problem,
    values: &Values,
    progress: &Progress,
) -> Result<Transform, ModelError> {
    let (current, data) = (problem.setup.transform, &problem.data);
    let candidates = scale::candidates(TransformKind::Auto, data);
    // Every candidate is rescaled to the current one's mean and spread, for which the priors were made.
    let moments = |transform: &Transform| {
        mean_and_sd(data.readings().map(|reading| transform.forward(reading)))
    };
    let ((level, spread), own): (_, Vec<_>) =
        (moments(&current), candidates.iter().map(moments).collect());
    let recode = |member: usize, value| {
        level
            + spread * (candidates[member].forward(current.inverse(value)) - own[member].0)
                / own[member].1
    };
    let ensemble = Ensemble::Recoded {
        count: candidates.len(),
        recode: &recode,
    };

    let space = problem.state_space(&problem.place(values), &problem.noise_ratios())?;
    let (mut belief, mut squares) = (space.initial(ensemble), vec![0.0; candidates.len()]);
    for step in 0..space.steps() {
        progress.check()?;
        let innovations = filter(&space, &mut belief, step, ensemble)?.innovations;
        add_scaled(
            &mut squares,
            1.0,
            &innovations
                .row_iter()
                .map(|row| row.squared_norm_l2())
                .collect::<Vec<_>>(),
        );
    }
    let count = data.readings().count() as f64;
    let likelihood = |member: usize| {
        let slopes: f64 = data
            .readings()
            .map(|reading| candidates[member].log_slope(reading))
            .sum();
        (
            member,
            slopes - count * (0.5 * squares[member].ln() + own[member].1.ln()),
        )
    };
    let best = (0..candidates.len())
        .map(likelihood)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.map_or(current, |(member, _)| candidates[member]))
}
