//! Runs four Markov chains, tuning them during warm-up, until their diagnostics say that they agree.

use std::ops::Range;

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::approximation::{self, Approximation};
use super::diagnostics::{Diagnosis, diagnose};
use super::proposal::{Mileage, Proposal};
use super::random::{Stream, log_uniform, stream};

pub const CHAINS: usize = 4;
pub const MAX_RHAT: f64 = 1.01;
/// Draws that mix this much too slowly become warm-up instead, at most `MAX_RETUNINGS` times.
const RETUNE_SHORTFALL: f64 = 4.0;
const MAX_RETUNINGS: usize = 8;

/// A posterior as one chain sees it, with whatever that chain has imputed.
pub trait Walker: Clone + Send + Sync {
    type Candidate;

    /// The coordinates that Metropolis steps move.
    fn point(&self) -> &[f64];
    fn log_density(&self) -> f64;
    /// `None` where the density cannot be computed.
    fn evaluate(&self, point: &[f64]) -> Option<(f64, Self::Candidate)>;
    fn accept(&mut self, candidate: Self::Candidate);
    /// Draws everything else from its conditional, and appends the quantities to report.
    fn refresh(&mut self, stream: &mut Stream, report: &mut Vec<f64>);
}

/// Coordinates that move together, and how often in an iteration.
#[derive(Clone, Debug)]
pub struct Block {
    pub coordinates: Range<usize>,
    pub moves: usize,
}

pub struct Plan {
    pub blocks: Vec<Block>,
    /// The posterior around each of its modes. Chains start from them in turn.
    pub modes: Vec<Approximation>,
    pub target_ess: f64,
    pub seed: u64,
}

impl Plan {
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

/// Takes the share of the work that is done, and fails if the run should stop.
pub type Watcher<'a, E> = &'a (dyn Fn(f64) -> Result<(), E> + Sync);

struct Chain<W> {
    walker: W,
    stream: Stream,
    points: Vec<f64>,
    reports: Vec<f64>,
    mileages: Vec<Mileage>,
    failed_proposals: usize,
}

impl<W: Walker> Chain<W> {
    fn start(mut walker: W, proposals: &[Proposal], index: usize, mut stream: Stream) -> Self {
        let mut point = walker.point().to_vec();
        proposals
            .iter()
            .for_each(|proposal| proposal.scatter(index, &mut point, &mut stream));
        if let Some((_, candidate)) = walker.evaluate(&point) {
            walker.accept(candidate);
        }
        let mileages = vec![Mileage::default(); proposals.len()];
        Self {
            walker,
            stream,
            points: Vec::new(),
            reports: Vec::new(),
            mileages,
            failed_proposals: 0,
        }
    }

    fn iterate(&mut self, blocks: &[Block], proposals: &[Proposal]) {
        for ((block, proposal), mileage) in blocks.iter().zip(proposals).zip(&mut self.mileages) {
            for _ in 0..block.moves {
                super::pace::give_way();
                let step = proposal.propose(self.walker.point(), &mut self.stream);
                let Some((density, candidate)) = self.walker.evaluate(&step.point) else {
                    self.failed_proposals += 1;
                    mileage.record(&step, f64::NEG_INFINITY);
                    continue;
                };
                let log_ratio = density - self.walker.log_density() + step.log_correction;
                mileage.record(&step, log_ratio);
                if log_uniform(&mut self.stream) < log_ratio {
                    self.walker.accept(candidate);
                }
            }
        }
        self.points.extend(self.walker.point());
        self.walker.refresh(&mut self.stream, &mut self.reports);
    }
}

struct Run<'a, W> {
    plan: &'a Plan,
    chains: Vec<Chain<W>>,
    proposals: Vec<Proposal>,
    mixture: Vec<Approximation>,
    length: usize,
    warm_up: usize,
}

/// Gives `None` if the plan's covariance is not positive definite.
pub fn sample<W: Walker, E: Send>(
    walker: &W,
    plan: &Plan,
    watch: Watcher<E>,
) -> Result<Option<Sample>, E> {
    let Some(proposals) = proposals(plan, &plan.modes) else {
        return Ok(None);
    };
    let start = |chain| {
        Chain::start(
            walker.clone(),
            &proposals,
            chain,
            stream(plan.seed, &[chain as u64]),
        )
    };
    let chains = (0..CHAINS).map(start).collect();
    let mut run = Run {
        plan,
        chains,
        proposals,
        mixture: plan.modes.clone(),
        length: 0,
        warm_up: 0,
    };
    let dimension = plan.modes[0].mean.len();
    run.extend(20 + dimension, 0.0..0.05, watch)?;
    run.retune(run.length / 2);
    run.extend(40 + 6 * dimension, 0.05..0.15, watch)?;
    run.retune(run.length / 8);

    let first_batch = (plan.target_ess as usize / CHAINS).max(100);
    let (mut batch, mut retunings, mut done) = (first_batch, 0, 0.15);
    loop {
        let reach = done + (1.0 - done) * 0.5;
        run.extend(batch, done..reach, watch)?;
        done = reach;
        let diagnoses = run.diagnose(|chain| &chain.reports);
        // Both a lack of ESS and the excess of R-hat shrink in proportion to the chains' length.
        let lack = |d: &Diagnosis| (plan.target_ess / d.ess).max((d.rhat - 1.0) / (MAX_RHAT - 1.0));
        let shortfall = diagnoses.iter().map(lack).fold(0.0, f64::max);
        let converged = diagnoses
            .iter()
            .all(|d| d.ess >= plan.target_ess && d.rhat <= MAX_RHAT);
        if converged || run.length >= plan.max_draws() {
            return Ok(Some(run.finish(diagnoses, converged)));
        }
        let expected = shortfall * run.length as f64;
        if retunings < MAX_RETUNINGS
            && expected
                > RETUNE_SHORTFALL * plan.target_ess.max(400.0) * (1 + retunings.min(4)) as f64
        {
            retunings += 1;
            batch = first_batch.max(150 << retunings.min(4));
            run.retune(0);
        } else {
            let growth = (1.03 * shortfall - 1.0).clamp(0.08, 1.0);
            batch = ((growth * run.length as f64) as usize).min(plan.max_draws() - run.length);
        }
    }
}

fn proposals(plan: &Plan, mixture: &[Approximation]) -> Option<Vec<Proposal>> {
    plan.blocks
        .iter()
        .map(|block| Proposal::new(block.coordinates.clone(), mixture))
        .collect()
}

impl<W: Walker> Run<'_, W> {
    fn extend<E: Send>(
        &mut self,
        iterations: usize,
        share: Range<f64>,
        watch: Watcher<E>,
    ) -> Result<(), E> {
        use std::sync::atomic::{AtomicUsize, Ordering};
        let done = AtomicUsize::new(0);
        self.length += iterations;
        self.chains.par_iter_mut().try_for_each(|chain| {
            (0..iterations).try_for_each(|_| {
                chain.iterate(&self.plan.blocks, &self.proposals);
                let fraction =
                    done.fetch_add(1, Ordering::Relaxed) as f64 / (CHAINS * iterations) as f64;
                watch(share.start + fraction * (share.end - share.start))
            })
        })
    }

    /// Refits the proposals to the draws after the first `skip`, and discards all as warm-up.
    fn retune(&mut self, skip: usize) {
        let dimension = self.mixture[0].mean.len();
        let kept = self
            .chains
            .iter()
            .flat_map(|chain| &chain.points[skip * dimension..]);
        let count = CHAINS * (self.length - skip);
        let points = DMatrix::from_iterator(dimension, count, kept.copied());
        // Only draws that mixed badly are retuned whole, and then the mixture needs more parts.
        if skip == 0 {
            let diagnoses = self.diagnose(|chain| &chain.points);
            if let Some(slowest) =
                (0..dimension).min_by(|&a, &b| diagnoses[a].ess.total_cmp(&diagnoses[b].ess))
            {
                approximation::split(&mut self.mixture, &points, slowest);
                approximation::refit(&mut self.mixture, &points, true);
            }
        }
        approximation::refit(&mut self.mixture, &points, self.warm_up > 0);
        if let Some(fresh) = proposals(self.plan, &self.mixture) {
            self.proposals = fresh;
        }
        if self.warm_up > 0 {
            for (block, proposal) in self.proposals.iter_mut().enumerate() {
                proposal.learn_strides(
                    &self
                        .chains
                        .iter()
                        .map(|chain| &chain.mileages[block])
                        .collect::<Vec<_>>(),
                );
            }
        }
        self.warm_up += std::mem::take(&mut self.length);
        for chain in &mut self.chains {
            chain.points.clear();
            chain.reports.clear();
            chain.mileages.fill(Mileage::default());
        }
    }

    fn diagnose(&self, record: fn(&Chain<W>) -> &Vec<f64>) -> Vec<Diagnosis> {
        let width = record(&self.chains[0]).len() / self.length;
        let of_quantity = |quantity: usize| {
            let series = |chain: &Chain<W>| {
                record(chain)[quantity..]
                    .iter()
                    .step_by(width)
                    .copied()
                    .collect()
            };
            let chains: Vec<Vec<f64>> = self.chains.iter().map(series).collect();
            diagnose(&chains.iter().map(Vec::as_slice).collect::<Vec<_>>())
        };
        (0..width).into_par_iter().map(of_quantity).collect()
    }

    fn finish(self, diagnoses: Vec<Diagnosis>, converged: bool) -> Sample {
        Sample {
            per_chain: self.length,
            warm_up: self.warm_up,
            points: self
                .chains
                .iter()
                .flat_map(|chain| &chain.points)
                .copied()
                .collect(),
            reports: self
                .chains
                .iter()
                .flat_map(|chain| &chain.reports)
                .copied()
                .collect(),
            diagnoses,
            converged,
            failed_proposals: self.chains.iter().map(|chain| chain.failed_proposals).sum(),
        }
    }
}
