//! Decides how a posterior is sampled, from the modes that the search found.

use super::chain::Chain;
use super::cross_spectrum::{self, CrossSpectrum};
use super::mode;
use super::posterior::{Method, Posterior, can_filter};
use super::spectrum::Spectrum;
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::stats::approximation::Approximation;
use crate::stats::ascent::Ascent;
use crate::stats::chains::Walker;
use crate::stats::emulator::Sketch;
use crate::stats::proposal::Proposal;
use crate::stats::random::stream;
use crate::stats::sampler::{self, Plan, Sample};
use crate::stats::training::Guidance;

/// An emulator's terms grow with the square of this.
const MAX_EMULATED_PARAMETERS: usize = 30;
/// Without time dependence, fewer stations are evaluated almost as quickly as an emulator.
const MIN_EMULATED_STATIONS: usize = 40;
/// The gaps' mean is probed this many standard deviations from the mode, where its bends show.
const PROBE_SPREAD: f64 = 5.0;
/// Twice the iterations that a filtered chain takes per effective draw. Its training costs as much as so many of those.
const PATIENCE: f64 = 1.5;
const TRAINING_AS_ESS: f64 = 400.0;

/// Chains that impute start again on the filter if that looks the quicker way to finish.
pub fn sample(
    chain: &Chain,
    modes: Vec<Ascent>,
    target_ess: f64,
    seed: u64,
    progress: &Progress,
) -> Result<Sample, ModelError> {
    let (posterior, goal) = (chain.posterior, (target_ess, seed));
    if !(posterior.imputes() && can_filter(&posterior.problem)) {
        return attempt(chain, modes, goal, f64::INFINITY, progress);
    }
    let dearness =
        work(posterior, &Method::Filtered) as f64 / work(posterior, &Method::Rotated) as f64;
    let patience = dearness.max(2.0) * PATIENCE * (target_ess + TRAINING_AS_ESS);
    let sample = attempt(
        chain,
        modes.clone(),
        goal,
        patience,
        &progress.stage(0.0, 0.8),
    )?;
    if sample.converged {
        return Ok(sample);
    }
    let filtered = Posterior::with_gaps(
        posterior.problem.clone(),
        posterior.parameters.clone(),
        true,
    );
    let chain = Chain::on_sample(&filtered, chain.point(), chain.noise_ratios().to_vec(), 1)
        .ok_or_else(mode::stuck)?;
    attempt(
        &chain,
        modes,
        goal,
        f64::INFINITY,
        &progress.stage(0.8, 1.0),
    )
}

fn attempt(
    chain: &Chain,
    modes: Vec<Ascent>,
    (target_ess, seed): (f64, u64),
    patience: f64,
    progress: &Progress,
) -> Result<Sample, ModelError> {
    let (posterior, dimension) = (chain.posterior, chain.point().len());
    let cost_in_steps = cost_in_steps(posterior);
    let approximate = |mut mode: Ascent| {
        // An emulator finds the curvature itself. If this fails, the search's estimate stands and warm-up corrects it.
        if cost_in_steps.is_none() {
            mode.measure_curvature(&mode::density(chain, progress));
        }
        Approximation::gaussian(mode.point, mode.covariance)
    };
    let modes: Vec<_> = modes.into_iter().map(approximate).collect();

    let (mut chain, stream) = (chain.clone(), &mut stream(seed, &[u64::MAX, 1]));
    let probes =
        Proposal::new(&modes)
            .ok_or_else(mode::stuck)?
            .scatter(2 * dimension, PROBE_SPREAD, stream);
    chain.carry_gaps(&probes, stream).ok_or_else(mode::stuck)?;

    let basis = cost_in_steps.and_then(|_| basis(&chain));
    let guidance = basis.as_deref().zip(cost_in_steps);
    let plan = Plan {
        modes,
        guidance: guidance.map(|(basis, cost_in_steps)| Guidance {
            basis,
            cost_in_steps,
        }),
        imputes: posterior.imputes(),
        patience,
        target_ess,
        seed,
    };
    sampler::sample(&chain, &plan, &|done| progress.report(done))?.ok_or_else(mode::stuck)
}

type OwnedBasis<'a> = Box<dyn Fn(&[f64], &mut Vec<f64>) -> Sketch + Sync + 'a>;

fn basis<'a>(chain: &Chain<'a>) -> Option<OwnedBasis<'a>> {
    Some(
        if chain.posterior.problem.panel.nrows() <= cross_spectrum::MAX_STATIONS {
            let spectrum = CrossSpectrum::new(chain)?;
            Box::new(move |point, features| spectrum.features(point, features))
        } else {
            let spectrum = Spectrum::new(chain);
            Box::new(move |point, features| spectrum.features(point, features))
        },
    )
}

/// What one evaluation costs in steps on an emulator, if one pays at all.
fn cost_in_steps(posterior: &Posterior) -> Option<usize> {
    let is_cheap = matches!(posterior.method, Method::Independent(_))
        && posterior.problem.panel.nrows() < MIN_EMULATED_STATIONS;
    let fits = (1..=MAX_EMULATED_PARAMETERS).contains(&posterior.parameters.free.len());
    (fits && !is_cheap).then(|| work(posterior, &posterior.method))
}

/// It is reckoned from the panel's size, since timing it would make draws differ between runs.
fn work(posterior: &Posterior, method: &Method) -> usize {
    let (stations, steps) = posterior.problem.panel.shape();
    let work = match method {
        Method::Nearest(_) => posterior.problem.data.readings().count() / 25,
        Method::Filtered => steps * (4 + stations.pow(3) / 5000) / 10,
        _ => stations * steps / 250 + stations.pow(3) / 5000,
    };
    work.max(25)
}
