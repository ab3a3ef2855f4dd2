//! Four Metropolis chains that advance together and share the tuning of their proposals.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use nalgebra::DMatrix;
use rand::RngExt;
use rayon::prelude::*;

use super::approximation::{self, Approximation};
use super::diagnostics::{Diagnosis, diagnose};
use super::emulator::Valued;
use super::guide::{Guide, Trained};
use super::proposal::{Mileage, Move, Proposal};
use super::random::{Stream, stream};

pub const CHAINS: usize = 4;
/// Chains start this much more dispersed than the approximation.
const DISPERSION: f64 = 1.5;

const MAX_TRIALS: usize = 500;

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

/// Takes the share of the work that is done, and fails if the run should stop.
pub type Watcher<'a, E> = &'a (dyn Fn(f64) -> Result<(), E> + Sync);

pub fn unwatched(_: f64) -> Result<(), Infallible> {
    Ok(())
}

pub struct Chain<W> {
    walker: W,
    stream: Stream,
    pub points: Vec<f64>,
    pub reports: Vec<f64>,
    mileage: Mileage,
    pub failed_proposals: usize,
    /// The first of the guide's proposals, each followed by its log ratio.
    /// Small blocks that outlived an iteration would keep the allocator from reusing its panels' memory.
    trials: Vec<f64>,
}

impl<W: Walker> Chain<W> {
    fn iterate(&mut self, proposal: &Proposal, guide: Option<&Guide>) {
        super::pace::give_way();
        match guide.filter(|guide| !self.stream.random_bool(guide.unguided_share)) {
            Some(guide) => self.follow(guide),
            None => {
                let (step, stride) = proposal.propose(self.walker.point(), &mut self.stream);
                let log_ratio = self.attempt(&step);
                self.mileage.record(stride, log_ratio);
            }
        }
        self.points.extend(self.walker.point());
        self.walker.refresh(&mut self.stream, &mut self.reports);
    }

    fn follow(&mut self, guide: &Guide) {
        if let Some(step) = guide.propose(self.walker.point(), &mut self.stream)
            && step.point != self.walker.point()
            && let Some(log_ratio) = self.attempt(&step)
            && self.trials.len() < MAX_TRIALS * (step.point.len() + 1)
        {
            self.trials.extend(step.point.iter().chain([&log_ratio]));
        }
    }

    fn attempt(&mut self, step: &Move) -> Option<f64> {
        let log_ratio = step.attempt(&mut self.walker, &mut self.stream);
        self.failed_proposals += usize::from(log_ratio.is_none());
        log_ratio
    }

    /// It stays where it is if the density cannot be computed at the point.
    fn jump(&mut self, point: &[f64]) {
        if let Some((_, candidate)) = self.walker.evaluate(point) {
            self.walker.accept(candidate);
        }
    }
}

pub struct Run<'a, W> {
    pub chains: Vec<Chain<W>>,
    pub proposal: Proposal,
    pub mixture: Vec<Approximation>,
    pub guide: Option<Guide<'a>>,
    /// Each chain's draws that are kept, and those that were discarded.
    pub length: usize,
    pub discarded: usize,
}

impl<'a, W: Walker> Run<'a, W> {
    /// Chains start from the mixture's parts in turn. `None` if a covariance is not positive definite.
    pub fn new(walker: &W, mixture: Vec<Approximation>, seed: u64) -> Option<Self> {
        let proposal = Proposal::new(&mixture)?;
        let starts = proposal.scatter(CHAINS, DISPERSION, &mut stream(seed, &[CHAINS as u64]));
        let chain = |index| Chain {
            walker: walker.clone(),
            stream: stream(seed, &[index as u64]),
            points: Vec::new(),
            reports: Vec::new(),
            mileage: Mileage::default(),
            failed_proposals: 0,
            trials: Vec::new(),
        };
        let mut run = Self {
            chains: (0..CHAINS).map(chain).collect(),
            proposal,
            mixture,
            guide: None,
            length: 0,
            discarded: 0,
        };
        run.restart(&starts);
        Some(run)
    }

    /// Discards all draws, and goes on with a newly trained guide from some of its own.
    pub fn adopt(&mut self, trained: Option<Trained<'a>>, starts: &[Vec<f64>]) {
        self.discard();
        if let Some((guide, mixture)) = trained {
            (self.proposal, self.mixture) = (guide.proposal.clone(), mixture);
            self.guide = Some(guide);
            self.restart(starts);
        }
    }

    /// Moves the chains to points that are far apart in a list.
    fn restart(&mut self, points: &[Vec<f64>]) {
        for (chain, points) in self
            .chains
            .iter_mut()
            .zip(points.chunks(points.len().div_ceil(CHAINS)))
        {
            chain.jump(&points[0]);
        }
    }

    /// Tunes the proposals twice in so many iterations.
    pub fn warm_up<E: Send>(&mut self, iterations: usize, watch: Watcher<E>) -> Result<(), E> {
        self.extend(iterations / 4, &|done| watch(0.25 * done))?;
        self.retune(self.length / 2);
        self.extend(iterations - iterations / 4, &|done| {
            watch(0.25 + 0.75 * done)
        })?;
        self.retune(self.length / 8);
        Ok(())
    }

    pub fn extend<E: Send>(&mut self, iterations: usize, watch: Watcher<E>) -> Result<(), E> {
        let done = AtomicUsize::new(0);
        self.length += iterations;
        self.chains.par_iter_mut().try_for_each(|chain| {
            (0..iterations).try_for_each(|_| {
                chain.iterate(&self.proposal, self.guide.as_ref());
                watch(done.fetch_add(1, Ordering::Relaxed) as f64 / (CHAINS * iterations) as f64)
            })
        })
    }

    /// A column for each draw after each chain's first `skip`.
    fn points(&self, skip: usize) -> DMatrix<f64> {
        let dimension = self.mixture[0].mean.len();
        let kept = self
            .chains
            .iter()
            .flat_map(|chain| &chain.points[skip * dimension..]);
        DMatrix::from_iterator(dimension, CHAINS * (self.length - skip), kept.copied())
    }

    pub fn trials(&self) -> Vec<Valued> {
        let dimension = self.mixture[0].mean.len();
        let trials = self
            .chains
            .iter()
            .flat_map(|chain| chain.trials.chunks(dimension + 1));
        trials
            .map(|trial| (trial[..dimension].to_vec(), trial[dimension]))
            .collect()
    }

    /// About so many draws, evenly spaced.
    pub fn some_points(&self, count: usize) -> Vec<Vec<f64>> {
        let points = self.points(0);
        let spaced = points.column_iter().step_by(points.ncols().div_ceil(count));
        spaced
            .map(|point| point.iter().copied().collect())
            .collect()
    }

    /// Gives the mixture more parts along the coordinate that mixes worst, and retunes.
    pub fn split(&mut self) {
        let (points, diagnoses) = (self.points(0), self.diagnose_points());
        let slowest =
            (0..diagnoses.len()).min_by(|&a, &b| diagnoses[a].ess.total_cmp(&diagnoses[b].ess));
        if let Some(slowest) = slowest {
            approximation::split(&mut self.mixture, &points, slowest);
            approximation::refit(&mut self.mixture, &points, true);
        }
        self.retune(0);
    }

    /// Refits the proposals to the draws after the first `skip`, and discards all.
    pub fn retune(&mut self, skip: usize) {
        let (points, is_settled) = (self.points(skip), self.discarded > 0);
        approximation::refit(&mut self.mixture, &points, is_settled);
        if let Some(fresh) = Proposal::new(&self.mixture) {
            self.proposal = fresh;
        }
        if is_settled {
            let mileages: Vec<_> = self.chains.iter().map(|chain| &chain.mileage).collect();
            self.proposal.learn_strides(&mileages);
        }
        self.discard();
    }

    pub fn discard(&mut self) {
        self.discarded += std::mem::take(&mut self.length);
        for chain in &mut self.chains {
            chain.points.clear();
            chain.reports.clear();
            chain.trials.clear();
            chain.mileage = Mileage::default();
        }
    }

    pub fn diagnose_points(&self) -> Vec<Diagnosis> {
        self.diagnose(|chain| &chain.points)
    }

    pub fn diagnose(&self, record: fn(&Chain<W>) -> &Vec<f64>) -> Vec<Diagnosis> {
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
}
