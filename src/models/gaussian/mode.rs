//! Finds the posterior mode, and with it the stations' noise ratios, which are then held.

use nalgebra::DVector;

use super::chain::Chain;
use super::posterior::Posterior;
use super::{Style, noise};
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::stats::ascent::Ascent;
use crate::stats::chains::Walker;
use crate::stats::random::Stream;

/// A second mode is proposed if its log mass is within this of the best one's.
const RIVAL_MARGIN: f64 = 10.0;

/// Between updates of the gaps and noise ratios, a climb stops when it expects to gain less than the first; at the end, the second.
const NEGLIGIBLE_GAINS: [f64; 2] = [0.5, 0.02];

/// The share of its rounds that a search takes when it only serves to choose the transform, and when it follows such a one.
const SCOUTING_EFFORT: f64 = 0.6;
const FOLLOWING_EFFORT: f64 = 0.7;

/// A search in progress, with a chain that stands at its point.
struct Search<'a> {
    chain: Chain<'a>,
    ascent: Ascent,
}

/// Where a search ended, from which one under another transform can begin.
pub struct Lead {
    /// Its point is relative to the default start, which follows the transform's scale.
    ascent: Ascent,
    noise_ratios: Vec<f64>,
}

/// The modes that matter, best first, and a chain that stands at the best.
pub fn find<'a>(
    posterior: &'a Posterior,
    leads: Vec<Lead>,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<(Chain<'a>, Vec<Ascent>), ModelError> {
    // Leads of a large network have had no rounds yet.
    let effort = if leads.is_empty() || posterior.rough_stride() > 1 {
        1.0
    } else {
        FOLLOWING_EFFORT
    };
    let found = refine(
        starts(posterior, leads, progress)?,
        effort,
        stream,
        progress,
    )?;
    let chain = found[0].1.chain.clone();
    let least = found[0].0 - RIVAL_MARGIN;
    let rivals = found.into_iter().filter(|(mass, _)| *mass >= least);
    Ok((chain, rivals.map(|(_, rival)| rival.ascent).collect()))
}

/// A chain near the best mode, for choosing the transform, and leads to all. A large network's needs no fine search.
pub fn near<'a>(
    posterior: &'a Posterior,
    leads: Vec<Lead>,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<(Chain<'a>, Vec<Lead>), ModelError> {
    let mut found = starts(posterior, leads, progress)?;
    if posterior.rough_stride() == 1 {
        found = refine(found, SCOUTING_EFFORT, stream, progress)?
            .into_iter()
            .map(|(_, search)| search)
            .collect();
    }
    let (best, start) = (
        found[0].chain.clone(),
        DVector::from_vec(posterior.parameters.start()),
    );
    let lead = |Search { chain, mut ascent }| {
        ascent.point -= &start;
        Lead {
            ascent,
            noise_ratios: chain.noise_ratios().to_vec(),
        }
    };
    Ok((best, found.into_iter().map(lead).collect()))
}

/// The distinct modes that the searches reach, best first, with their log masses if there are several.
fn refine<'a>(
    starts: Vec<Search<'a>>,
    effort: f64,
    stream: &mut Stream,
    progress: &Progress,
) -> Result<Vec<(f64, Search<'a>)>, ModelError> {
    let (count, mut found) = (starts.len() as f64, Vec::<(f64, Search)>::new());
    for (index, mut start) in starts.into_iter().enumerate() {
        let stage = progress.stage(index as f64 / count, (index + 1) as f64 / count);
        let is_new =
            |ascent: &Ascent| ascent.is_apart_from(found.iter().map(|(_, known)| &known.ascent));
        if search(&mut start, effort, &is_new, stream, &stage).is_some() {
            found.push((0.0, start));
        }
        progress.check()?;
    }
    if found.len() > 1 {
        for (mass, search) in &mut found {
            *mass = log_mass(search)?;
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    Some(found)
        .filter(|found| !found.is_empty())
        .ok_or_else(stuck)
}

/// Laplace's estimate from the observed readings alone, since imputed gaps favour the mode that drew them.
fn log_mass(Search { chain, ascent }: &Search) -> Result<f64, ModelError> {
    let Posterior {
        problem,
        parameters,
        ..
    } = chain.posterior;
    let height = if chain.posterior.imputes() {
        let placed = problem.place(&parameters.values(chain.point()));
        let steps: Vec<usize> = (0..problem.data.steps).collect();
        let regressors = problem.regressors(placed.process.carry, &steps);
        let evidence = problem
            .field_space(&placed, chain.noise_ratios())?
            .evidence(&regressors);
        let coefficients = evidence.and_then(|evidence| problem.setup.prior.integrate(&evidence));
        coefficients.ok_or_else(stuck)?.log_likelihood + parameters.log_prior(chain.point())
    } else {
        chain.log_density()
    };
    Ok(ascent.log_mass(height + noise::log_prior(chain.noise_ratios())))
}

/// Where the fine searches begin: at least one. After rough ones, the best comes first, and others only if they may be rivals.
fn starts<'a>(
    posterior: &'a Posterior,
    leads: Vec<Lead>,
    progress: &Progress,
) -> Result<Vec<Search<'a>>, ModelError> {
    let (parameters, stride) = (&posterior.parameters, posterior.rough_stride());
    let resume = |Lead {
                      mut ascent,
                      noise_ratios,
                  }| {
        ascent.point += DVector::from_vec(parameters.start());
        let chain = Chain::on_sample(posterior, ascent.point.as_slice(), noise_ratios, stride)?;
        Some(Search { chain, ascent })
    };
    let begin = |start: Vec<f64>| {
        let chain = Chain::on_sample(posterior, &start, posterior.problem.noise_ratios(), stride)?;
        let ascent = Ascent::new(start, &density(&chain, progress))?;
        Some(Search { chain, ascent })
    };
    let mut starts: Vec<Search> = leads.into_iter().filter_map(resume).collect();
    if starts.is_empty() {
        starts.extend(
            [parameters.start()]
                .into_iter()
                .chain(parameters.second_start())
                .filter_map(begin),
        );
    }
    if stride > 1 {
        let approach = |Search {
                            chain: sample,
                            mut ascent,
                        }| {
            ascent.climb(&density(&sample, progress), 100, NEGLIGIBLE_GAINS[1])?;
            Some(Search {
                chain: Chain::new(posterior, ascent.point.as_slice())?,
                ascent,
            })
        };
        starts = starts.into_iter().filter_map(approach).collect();
        starts.sort_by(|a, b| b.chain.log_density().total_cmp(&a.chain.log_density()));
        starts.dedup_by(|other, best| {
            best.chain.log_density() - other.chain.log_density() > RIVAL_MARGIN * stride as f64
                || !other.ascent.is_apart_from([&best.ascent])
        });
    }
    progress.check()?;
    Some(starts)
        .filter(|starts| !starts.is_empty())
        .ok_or_else(stuck)
}

/// Alternates between climbing and redrawing the gaps (stochastic EM). `None` if it fails, or leads to nothing new.
fn search(
    Search { chain, ascent }: &mut Search,
    effort: f64,
    is_new: &dyn Fn(&Ascent) -> bool,
    stream: &mut Stream,
    progress: &Progress,
) -> Option<()> {
    let posterior = chain.posterior;
    ascent.covariance /= posterior.rough_stride() as f64;
    // With many readings each round moves the mode by many standard deviations, and following it closely is wasted.
    let steps_per_round = if posterior.rough_stride() > 1 { 2 } else { 12 };
    let adaptive = posterior.problem.setup.hierarchy().style == Style::Adaptive;
    // EM slows as the share of gaps grows.
    let observed = 1.0 - posterior.gap_share;
    let rounds = if posterior.imputes() || adaptive {
        (effort * (8.0 / (observed * observed)).min(60.0)) as usize
    } else {
        0
    };
    for round in 0..=rounds {
        progress.report(round as f64 / (rounds + 1) as f64).ok()?;
        if rounds > 0 {
            chain.guide_gaps(stream)?;
            let coefficients = chain.draw_coefficients(stream);
            chain.redraw_gaps(&coefficients, stream);
            if adaptive && round > 0 {
                // Later rounds take shorter steps, which averages out the imputed gaps.
                let gain = 0.8 * (0.4 * rounds as f64 / round as f64).min(1.0);
                noise::update_ratios(chain, &coefficients, gain, stream)?;
            }
        }
        let (steps, negligible) = if round == rounds {
            (60, NEGLIGIBLE_GAINS[1])
        } else {
            (steps_per_round, NEGLIGIBLE_GAINS[0])
        };
        ascent.climb(&density(chain, progress), steps, negligible)?;
        chain.move_to(ascent.point.as_slice())?;
        is_new(ascent).then_some(())?;
    }
    chain.guide_gaps(stream)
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
