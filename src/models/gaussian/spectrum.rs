//! The features from which a posterior is emulated: the model's variances at a few scales of space and time.
//!
//! A Gaussian likelihood is a sum of −(log f + c / f) / 2 over independent contrasts of variance f (Whittle). Here the
//! contrasts are between blocks of 1, 2, 4… neighbouring stations, at a few frequencies and in the stations' means.

use std::f64::consts::PI;

use super::chain::Chain;
use super::noise;
use super::parameters::{Values, relative_starts};
use super::posterior::Posterior;
use super::problem::Problem;
use super::process::Field;
use crate::stats::chains::Walker;
use crate::stats::emulator::Sketch;
use crate::stats::geometry::distances;
use crate::stats::kernel::Kernel;
use crate::stats::lanes::{LANES, Lanes, each_lane, keep_loop};
use crate::stats::linalg::{self, Matrix};
use crate::stats::vector::{dispatch, ln};

/// Stations stand for the dense and for the sparse parts of the network, a few for each.
const DENSITIES: usize = 2;
/// They are chosen among this many.
const CANDIDATES: usize = 128;
/// How many sizes of block count as near neighbours.
const LOCAL_BLOCKS: usize = 2;
/// In radians per step.
const LEAST_FREQUENCY: f64 = 0.01;
/// How far a contrast's weight, and its variance, may be from what the model has at the mode.
pub const BEND_SCALE: f64 = 0.3;
pub const SLOPE_SCALE: f64 = 0.1;

/// The cosine of each band's frequency, and about how many readings it holds. The first stands for the stations' means.
pub fn bands(problem: &Problem) -> (Lanes, Lanes) {
    let (stations, steps) = problem.panel.shape();
    let least = (PI / steps as f64).max(LEAST_FREQUENCY);
    let frequencies = Lanes(each_lane(|lane| {
        least * (PI / least).powf(lane as f64 / (LANES as f64 - 0.8))
    }));
    let mut counts = frequencies * (problem.data.readings().count() as f64 / frequencies.sum());
    counts.0[0] = stations as f64;
    (frequencies.map(f64::cos), counts)
}

pub struct Spectrum<'a> {
    posterior: &'a Posterior,
    /// As at the mode, since a smoothness's table is slow to build.
    kernel: Kernel,
    noise_ratio: f64,
    /// From stations to neighbours of rank 1, 2, 4…: by density, then by rank, then by station.
    offsets: Matrix,
    ranks: Vec<usize>,
    /// How many segments start with a variance of their own.
    starts: usize,
    cosines: Lanes,
    /// For each density and size of block, one over the variances at the mode, and about how many contrasts have them.
    /// Then the same for each of those segments' first steps, with a size of block in each lane.
    cells: Vec<[Lanes; 2]>,
}

impl<'a> Spectrum<'a> {
    /// The chain stands at the mode.
    pub fn new(chain: &Chain<'a>) -> Self {
        let (posterior, mode) = (chain.posterior, chain.point());
        let (problem, values) = (&posterior.problem, posterior.parameters.values(mode));
        let (placed, stations) = (problem.place(&values), problem.panel.nrows());
        let ranks: Vec<usize> = (0..)
            .map(|power| 1 << power)
            .take_while(|&rank| rank < stations)
            .collect();
        let ladder = |candidate: usize| {
            let station = candidate * stations / CANDIDATES;
            let reach = distances(
                &placed.stations,
                linalg::rows(&placed.stations, &[station]).as_ref(),
            );
            let mut order: Vec<usize> = (0..stations).collect();
            order.sort_by(|&a, &b| reach[a].total_cmp(&reach[b]));
            let rungs: Vec<usize> = ranks.iter().map(|&rank| order[rank]).collect();
            (
                rungs.first().map_or(0.0, |&nearest| reach[nearest]),
                station,
                rungs,
            )
        };
        let mut ladders: Vec<_> = (0..CANDIDATES).map(ladder).collect();
        ladders.sort_by(|a, b| a.0.total_cmp(&b.0));
        let points = &problem.points;
        let offsets = Matrix::from_fn(
            DENSITIES * ranks.len() * LANES,
            points.ncols(),
            |row, axis| {
                let (density, rung) = (row / LANES / ranks.len(), row / LANES % ranks.len());
                let (_, station, rungs) = &ladders
                    [(density * LANES + ((row % LANES) | 1)) * CANDIDATES / (DENSITIES * LANES)];
                let offset = |axis| points[(rungs[rung], axis)] - points[(*station, axis)];
                // Every other one is its partner turned by a right angle, so that so few favour no direction.
                match (row % 2, axis) {
                    (1, 0) => -offset(1),
                    (1, 1) => offset(0),
                    _ => offset(axis),
                }
            },
        );
        let (cosines, counts) = bands(problem);
        let mut spectrum = Self {
            posterior,
            kernel: placed.kernel,
            noise_ratio: noise::typical(chain.noise_ratios()),
            offsets,
            ranks,
            starts: relative_starts(&values).count(),
            cosines,
            cells: Vec::new(),
        };

        let (blocks, share) = (spectrum.ranks.len() + 1, |block: usize| {
            0.5_f64.powi(block as i32 + 1)
        });
        let cell = |(index, variances): (usize, &Lanes)| {
            let counts = match index < DENSITIES * blocks {
                true => counts * (share(index % blocks) / DENSITIES as f64),
                false => Lanes(each_lane(share)) * stations as f64,
            };
            [
                variances.map(f64::recip),
                counts.map(|count| count.max(0.5)),
            ]
        };
        spectrum.cells = spectrum
            .variances(&values)
            .iter()
            .enumerate()
            .map(cell)
            .collect();
        spectrum
    }

    /// Serves as an emulator's basis.
    pub fn features(&self, point: &[f64], features: &mut Vec<f64>) -> Sketch {
        let parameters = &self.posterior.parameters;
        let variances = self.variances(&parameters.values(point));
        let fall = dispatch(
            #[inline(always)]
            || {
                let mut total = Lanes::ZERO;
                for (&variances, &[scales, counts]) in variances.iter().zip(&self.cells) {
                    let ratios = variances * scales;
                    let logs = ratios.map(ln);
                    let bends = (logs + ratios.map(f64::recip) - Lanes::splat(1.0)) * counts;
                    total += bends;
                    features.extend((bends * BEND_SCALE).0);
                    features.extend((logs * counts * SLOPE_SCALE).0);
                    keep_loop();
                }
                0.5 * total.sum()
            },
        );
        Sketch {
            log_prior: parameters.log_prior(point),
            fall,
        }
    }

    /// The variances between near neighbours, on which the width of a prediction depends most.
    pub fn local_variances(&self, point: &[f64]) -> Vec<f64> {
        let variances = self.variances(&self.posterior.parameters.values(point));
        let by_density = variances.chunks(self.ranks.len() + 1).take(DENSITIES);
        by_density
            .flat_map(|blocks| &blocks[..self.ranks.len().min(LOCAL_BLOCKS)])
            .flat_map(|lanes| lanes.0)
            .collect()
    }

    fn variances(&self, values: &Values) -> Vec<Lanes> {
        let problem = &self.posterior.problem;
        let (process, stretch) = problem.setup.process(values);
        let offsets = stretch.apply(&self.offsets);
        let lengths = distances(&offsets, Matrix::zeros(1, offsets.ncols()).as_ref());
        let [lasting, slow, fast] = process
            .fields()
            .map(|field| self.contrasts(&field, &lengths));
        let (dynamics, steps) = (process.dynamics(), problem.data.steps as f64);
        let in_time = self.cosines.map(|cosine| dynamics.spectral_density(cosine));
        let white = |cell: usize| fast[cell] + self.noise_ratio * process.nugget;
        let by_frequency = (0..slow.len()).map(|cell| {
            let mut lanes = in_time * slow[cell] + Lanes::splat(white(cell));
            lanes.0[0] += steps * lasting[cell];
            lanes
        });
        let by_block = dynamics.start_variances()[..self.starts]
            .iter()
            .map(|start| {
                let cells: [usize; LANES] = each_lane(|lane| lane.min(self.ranks.len()));
                Lanes(cells.map(|cell| start * slow[cell] + white(cell)))
            });
        by_frequency.chain(by_block).collect()
    }

    /// The eigenvalues that a field would have if its correlation depended only on the smallest block that holds two stations.
    fn contrasts(&self, field: &Field, lengths: &[f64]) -> Vec<f64> {
        let mut correlations = vec![0.0; lengths.len()];
        self.kernel
            .correlate(lengths, field.range_km, &mut correlations);
        let mut rungs = correlations
            .as_chunks()
            .0
            .iter()
            .map(|&lanes| Lanes(lanes).sum() / LANES as f64);
        let mut contrasts = Vec::with_capacity(DENSITIES * (self.ranks.len() + 1));
        for _ in 0..DENSITIES {
            let (mut total, mut nearer) = (field.site_variance, 1.0_f64);
            for (&size, correlation) in self.ranks.iter().zip(&mut rungs) {
                let correlation = correlation.min(nearer);
                total += field.variance
                    * size as f64
                    * (std::mem::replace(&mut nearer, correlation) - correlation);
                contrasts.push(total);
            }
            contrasts.push(
                total + field.variance * nearer * self.posterior.problem.panel.nrows() as f64,
            );
        }
        contrasts
    }
}
