//! Warms the chains up, and runs them until their diagnostics say that they agree.

use std::ops::Range;

use super::approximation::Approximation;
use super::chains::{CHAINS, Run, Walker, Watcher};
use super::diagnostics::Diagnosis;
use super::training::{Guidance, Trainer};

pub const MAX_RHAT: f64 = 1.01;
/// Draws that mix this much too slowly become warm-up instead, at most `MAX_RETUNINGS` times.
const RETUNE_SHORTFALL: f64 = 4.0;
const MAX_RETUNINGS: usize = 8;
/// The first few retrain the guide. If that does not help, it may lack the posterior's shape:
/// this share of iterations then does without it, on proposals that are tuned to the chains' own draws.
const MAX_RETRAININGS: usize = 3;
const DOUBTED_SHARE: f64 = 0.7;
/// The iterations that guided chains discard, and the more that they need to recentre the guide when they impute.
const SETTLING: [usize; 2] = [8, 40];
/// The share of the progress that warm-up takes.
const WARM_SHARE: f64 = 0.2;

pub struct Plan<'a> {
    /// The posterior around each of its modes, best first.
    pub modes: Vec<Approximation>,
    pub guidance: Option<Guidance<'a>>,
    pub imputes: bool,
    /// Once retuned, chains give up if they would need more iterations each than this. The caller then has a better way.
    pub patience: f64,
    pub target_ess: f64,
    pub seed: u64,
}

impl Plan<'_> {
    /// The cap on each chain's length.
    pub fn max_draws(&self) -> usize {
        (5.0 * self.target_ess).max(20_000.0) as usize
    }
}

pub struct Sample {
    pub per_chain: usize,
    pub warm_up: usize,
    /// Chain by chain and draw by draw, the coordinates and the reported quantities.
    pub points: Vec<f64>,
    pub reports: Vec<f64>,
    pub diagnoses: Vec<Diagnosis>,
    pub converged: bool,
    /// Proposals rejected because the density could not be computed there.
    pub failed_proposals: usize,
}

/// Gives `None` if the plan's covariance is not positive definite.
pub fn sample<W: Walker, E: Send>(
    walker: &W,
    plan: &Plan,
    watch: Watcher<E>,
) -> Result<Option<Sample>, E> {
    let stage =
        |share: Range<f64>| move |done: f64| watch(share.start + done * (share.end - share.start));
    let mut trainer = plan
        .guidance
        .and_then(|guidance| Trainer::new(guidance, walker, &plan.modes, plan.seed));
    let trained = match &mut trainer {
        Some(trainer) => trainer.train(trainer.dispersed.clone(), &stage(0.0..WARM_SHARE))?,
        None => None,
    };
    let mut trainer = trainer.filter(|_| trained.is_some());
    let Some(mut run) = Run::new(walker, plan.modes.clone(), plan.seed) else {
        return Ok(None);
    };
    match &trainer {
        Some(trainer) => run.adopt(trained, &trainer.dispersed),
        None => run.warm_up(60 + 7 * walker.point().len(), &stage(0.0..WARM_SHARE))?,
    }
    settle(&mut run, plan, &stage(WARM_SHARE..WARM_SHARE))?;

    let first_batch = (plan.target_ess as usize / CHAINS).max(100);
    let (mut batch, mut retunings, mut done) = (first_batch, 0, WARM_SHARE);
    loop {
        let reach = done + (1.0 - done) * 0.5;
        run.extend(batch, &stage(done..reach))?;
        done = reach;
        let diagnoses = run.diagnose(|chain| &chain.reports);
        // Both a lack of ESS and the excess of R-hat shrink in proportion to the chains' length.
        let lack = |d: &Diagnosis| (plan.target_ess / d.ess).max((d.rhat - 1.0) / (MAX_RHAT - 1.0));
        let shortfall = diagnoses.iter().map(lack).fold(0.0, f64::max);

        let converged = diagnoses
            .iter()
            .all(|d| d.ess >= plan.target_ess && d.rhat <= MAX_RHAT);
        let expected = shortfall * run.length as f64;
        let gives_up = retunings > 0 && run.discarded as f64 + expected > plan.patience;
        if converged || gives_up || run.length >= plan.max_draws() {
            return Ok(Some(finish(&run, diagnoses, converged)));
        }
        let tolerated =
            RETUNE_SHORTFALL * plan.target_ess.max(400.0) * (1 + retunings.min(4)) as f64;
        if retunings < MAX_RETUNINGS && expected > tolerated {
            retunings += 1;
            batch = first_batch.max(150 << retunings.min(4));
            if let Some(trainer) = trainer.as_mut().filter(|_| retunings <= MAX_RETRAININGS) {
                let count = 4 * walker.point().len();
                let mut trials = run.trials();
                trials.sort_by(|a, b| a.1.total_cmp(&b.1));
                let misleading = trials.into_iter().take(count).map(|trial| trial.0);
                let points = misleading.chain(run.some_points(count)).collect();
                let trained = trainer.train(points, &stage(done..done))?;
                run.adopt(trained, &trainer.dispersed);
                settle(&mut run, plan, &stage(done..done))?;
            } else {
                if let Some(guide) = &mut run.guide {
                    guide.unguided_share = guide.unguided_share.max(DOUBTED_SHARE);
                }
                run.split();
            }
        } else {
            let growth = (1.03 * shortfall - 1.0).clamp(0.08, 1.0);
            batch = ((growth * run.length as f64) as usize).min(plan.max_draws() - run.length);
        }
    }
}

/// The guide learned under one imputation, so its first proposals show how it leans under the others.
fn settle<W: Walker, E: Send>(run: &mut Run<W>, plan: &Plan, watch: Watcher<E>) -> Result<(), E> {
    if run.guide.is_some() {
        run.extend(SETTLING[usize::from(plan.imputes)], watch)?;
        let trials = run.trials();
        if let Some(guide) = run.guide.as_mut().filter(|_| plan.imputes) {
            guide.emulator.tilt(&trials);
        }
        run.discard();
    }
    Ok(())
}

fn finish<W>(run: &Run<W>, diagnoses: Vec<Diagnosis>, converged: bool) -> Sample {
    let chains = || run.chains.iter();
    Sample {
        per_chain: run.length,
        warm_up: run.discarded,
        points: chains().flat_map(|chain| &chain.points).copied().collect(),
        reports: chains().flat_map(|chain| &chain.reports).copied().collect(),
        diagnoses,
        converged,
        failed_proposals: chains().map(|chain| chain.failed_proposals).sum(),
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::stats::chains::unwatched;
    use crate::stats::emulator::{Basis, Sketch};
    use crate::stats::moments::mean_and_sd;
    use crate::stats::random::Stream;

    /// x is standard normal, and y is normal around x² / 2 with standard deviation 0.3.
    #[derive(Clone)]
    struct Banana(Vec<f64>);

    fn off_ridge(point: &[f64]) -> f64 {
        ((point[1] - 0.5 * point[0] * point[0]) / 0.3).powi(2)
    }

    impl Walker for Banana {
        type Candidate = Self;

        fn point(&self) -> &[f64] {
            &self.0
        }

        fn log_density(&self) -> f64 {
            -0.5 * (self.0[0].powi(2) + off_ridge(&self.0))
        }

        fn evaluate(&self, point: &[f64]) -> Option<(f64, Self)> {
            let candidate = Self(point.to_vec());
            Some((candidate.log_density(), candidate))
        }

        fn accept(&mut self, candidate: Self) {
            *self = candidate;
        }

        fn refresh(&mut self, _: &mut Stream, report: &mut Vec<f64>) {
            report.extend(&self.0);
        }
    }

    #[test]
    fn draws_have_the_right_quantiles_with_a_poor_emulator_and_are_nearly_independent_with_a_good_one()
     {
        let prior = |point: &[f64]| Sketch {
            log_prior: -0.05 * (point[0].powi(2) + point[1].powi(2)),
            fall: 0.0,
        };
        let blind = |point: &[f64], _: &mut Vec<f64>| prior(point);
        let knowing = |point: &[f64], features: &mut Vec<f64>| {
            features.push(off_ridge(point));
            prior(point)
        };
        let bases: [Basis; 2] = [&blind, &knowing];
        let lengths = bases.map(|basis| {
            let covariance = DMatrix::from_diagonal(&DVector::from_vec(vec![1.0, 0.09]));
            let plan = Plan {
                modes: vec![Approximation::gaussian(DVector::zeros(2), covariance)],
                guidance: Some(Guidance {
                    basis,
                    cost_in_steps: 200,
                }),
                imputes: false,
                patience: f64::INFINITY,
                target_ess: 4000.0,
                seed: 1,
            };
            let Ok(sample) = sample(&Banana(vec![0.0; 2]), &plan, &unwatched);
            let sample = sample.unwrap();
            // Both x and the distance from the ridge are standard normal.
            for squared in [|point: &[f64]| point[0].powi(2), off_ridge] {
                for (bound, share) in [(0.455, 0.5), (2.706, 0.9)] {
                    let is_within = sample
                        .points
                        .chunks(2)
                        .map(|point| f64::from(squared(point) < bound));
                    let got = mean_and_sd(is_within).0;
                    assert!((got - share).abs() < 0.025, "{got} against {share}");
                }
            }
            sample.per_chain
        });
        assert!(lengths[1] < 2000 && lengths[1] < lengths[0], "{lengths:?}");
    }
}
