//! Trains a guide: evaluates the posterior where its emulator says that it matters, until the emulator predicts it well.

use rayon::prelude::*;

use super::approximation::Approximation;
use super::ascent::Ascent;
use super::chains::{CHAINS, Run, Walker, Watcher, unwatched};
use super::emulator::{Basis, Emulator, Valued};
use super::guide::{Guide, Rehearsal, Trained};
use super::moments::mean_and_sd;
use super::proposal::Proposal;
use super::random::stream;

/// Training ends when the error at fresh points has this standard deviation, or after so many rounds.
const GOOD_ERROR: f64 = 0.6;
const MAX_ROUNDS: usize = 14;
/// A mode whose log mass is this far below the best is forgotten.
const NEGLIGIBLE_MASS: f64 = 20.0;
/// Each later round evaluates between so many points per coordinate: more where they are cheap.
const POINTS_PER_COORDINATE: [usize; 2] = [6, 16];
/// Those come from a wider density than the emulator's, so that they show where it is too low.
/// The last rehearsal is a little wider too, so that its proposals cover the tails.
const HEATS: [f64; 2] = [1.4, 1.1];
/// The mixture gains parts, at most so many times, while an independent draw takes more steps than this.
const BEARABLE_WAIT: f64 = 20.0;
const MAX_SPLITS: usize = 3;
const MAX_REHEARSAL: usize = 6000;

/// What a model gives to have its posterior emulated.
#[derive(Clone, Copy)]
pub struct Guidance<'a> {
    pub basis: Basis<'a>,
    /// One evaluation of the posterior costs about as much as so many steps on the emulator.
    pub cost_in_steps: usize,
}

pub struct Trainer<'a, W> {
    guidance: Guidance<'a>,
    /// It never moves, so that all values are under the same imputations.
    walker: &'a W,
    modes: Vec<Approximation>,
    seed: u64,
    values: Vec<Valued>,
    /// Its latest draws, which are spread a little wider than the posterior.
    pub dispersed: Vec<Vec<f64>>,
}

impl<'a, W: Walker> Trainer<'a, W> {
    pub fn new(
        guidance: Guidance<'a>,
        walker: &'a W,
        modes: &'a [Approximation],
        seed: u64,
    ) -> Option<Self> {
        let dimension = walker.point().len();
        // A quadratic has half as many terms.
        let count = dimension * (dimension + 3);
        let dispersed =
            Proposal::new(modes)?.scatter(count, 1.0, &mut stream(seed, &[u64::MAX - 1]));
        let values = vec![(walker.point().to_vec(), walker.log_density())];
        Some(Self {
            guidance,
            walker,
            modes: modes.to_vec(),
            seed,
            values,
            dispersed,
        })
    }

    /// Learns from these points, and then from its own. `None` if no emulator can be fitted.
    pub fn train<E: Send>(
        &mut self,
        mut points: Vec<Vec<f64>>,
        watch: Watcher<E>,
    ) -> Result<Option<Trained<'a>>, E> {
        let mut latest: Option<Emulator> = None;
        for round in 1..=MAX_ROUNDS {
            let evaluate = |point: Vec<f64>| {
                watch(1.0 - 0.7_f64.powi(round as i32 - 1))?;
                super::pace::give_way();
                Ok(self
                    .walker
                    .evaluate(&point)
                    .map(|(density, _)| (point, density)))
            };
            let fresh: Vec<_> = points
                .into_par_iter()
                .map(evaluate)
                .filter_map(Result::transpose)
                .collect::<Result<_, E>>()?;
            let error = latest.map_or(f64::INFINITY, |emulator| {
                let errors = fresh
                    .iter()
                    .filter_map(|(point, density)| Some(density - emulator.log_density(point)?));
                mean_and_sd(errors).1
            });
            self.values.extend(fresh);

            let is_last = error < GOOD_ERROR || round == MAX_ROUNDS;
            let Some(emulator) = Emulator::fit(self.guidance.basis, &self.modes[0], &self.values)
            else {
                break;
            };
            self.revise_modes(&emulator);
            let Some((trained, draws)) = self.rehearse(&emulator, error, is_last) else {
                break;
            };
            self.dispersed.clone_from(&draws);
            if round == MAX_ROUNDS || is_last && !strays(&emulator, &draws) {
                return Ok(Some(trained));
            }
            (points, latest) = (draws, Some(emulator));
        }
        Ok(None)
    }

    /// Finds the emulator's modes from the known ones and from the best value, which may lie on one that the search missed.
    fn revise_modes(&mut self, emulator: &Emulator) -> Option<()> {
        let density = |point: &[f64]| emulator.log_density(point);
        let best = self.values.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let newcomer =
            Approximation::gaussian(best.0.clone().into(), self.modes[0].covariance.clone());
        let climb = |start: &Approximation| {
            let start = Ascent {
                point: start.mean.clone(),
                covariance: start.covariance.clone(),
            };
            let mut mode = start.clone();
            mode.climb(&density, 40, 0.1)?;
            if emulator.overshoots(mode.point.as_slice()) {
                mode = start;
            }
            mode.measure_curvature(&density);
            Some((mode.log_mass(density(mode.point.as_slice())?), mode))
        };
        let mut found: Vec<_> = self
            .modes
            .iter()
            .chain([&newcomer])
            .filter_map(climb)
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = found.first()?.0 - NEGLIGIBLE_MASS;
        let mut kept: Vec<Ascent> = Vec::new();
        for (mass, mode) in found {
            if kept.is_empty() || mass > least && kept.len() < CHAINS && mode.is_apart_from(&kept) {
                kept.push(mode);
            }
        }
        self.modes = kept
            .into_iter()
            .map(|mode| Approximation::gaussian(mode.point, mode.covariance))
            .collect();
        Some(())
    }

    /// Tunes proposals on the emulator, afresh from the modes, and draws from it.
    fn rehearse(
        &self,
        emulator: &Emulator<'a>,
        error: f64,
        is_last: bool,
    ) -> Option<(Trained<'a>, Vec<Vec<f64>>)> {
        let (dimension, cost) = (self.walker.point().len(), self.guidance.cost_in_steps);
        let start = Rehearsal::new(emulator, HEATS[usize::from(is_last)], self.walker.point())?;
        let seed = self.seed.wrapping_add(self.values.len() as u64);
        let mut run = Run::new(&start, self.modes.clone(), seed)?;
        let mut length = (2 * cost).min(MAX_REHEARSAL).max(50 * dimension);
        let Ok(()) = run.warm_up(length, &unwatched);
        let count = (2 * length * CHAINS / cost).clamp(
            POINTS_PER_COORDINATE[0] * dimension,
            POINTS_PER_COORDINATE[1] * dimension,
        );
        let measure = |run: &mut Run<Rehearsal>, length| {
            let Ok(()) = run.extend(length, &unwatched);
            let sizes = run
                .diagnose_points()
                .into_iter()
                .map(|diagnosis| diagnosis.ess);
            (
                (CHAINS * length) as f64 / sizes.fold(f64::MAX, f64::min),
                run.some_points(count),
            )
        };
        let (mut wait, mut draws) = measure(&mut run, length);
        // Only the last rehearsal's proposals are kept, so the others need mix just well enough.
        let bearable = if is_last {
            BEARABLE_WAIT
        } else {
            length as f64 / 5.0
        };
        for _ in 0..MAX_SPLITS {
            if wait < bearable || strays(emulator, &draws) {
                break;
            }
            run.split();
            length = (2 * length).min(MAX_REHEARSAL);
            let Ok(()) = run.extend(length, &unwatched);
            run.retune(0);
            (wait, draws) = measure(&mut run, length);
        }
        run.retune(0);
        // More steps make each evaluation count for more, until the draws are independent.
        let steps = (2.0 * wait).min((wait * cost as f64).sqrt()).ceil() as usize;
        let guide = Guide {
            emulator: emulator.clone(),
            proposal: run.proposal,
            steps,
            unguided_share: (0.25 * error * error).clamp(0.06, 0.9),
        };
        Some(((guide, run.mixture), draws))
    }
}

/// Whether its draws have found a false peak.
fn strays(emulator: &Emulator, draws: &[Vec<f64>]) -> bool {
    20 * draws
        .iter()
        .filter(|point| emulator.overshoots(point))
        .count()
        > draws.len()
}
