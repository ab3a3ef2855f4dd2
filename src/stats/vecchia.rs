//! Simulates a Gaussian field one point at a time, each from its nearest earlier points (Vecchia).
//!
//! The cost is linear in points for any kernel, and the finest scales, which decide joint
//! probabilities, come out right.

use std::ops::Range;

use faer::Mat;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::batch::{self, BATCH, Batch};
use super::linalg::{self, Matrix};
use super::random::stream;
use super::vector::dispatch;

const NEIGHBOURS: usize = 24;
/// Up to this many points, each is conditioned on all before it, which is exact.
const EXACT_POINTS: usize = 64;
/// Neighbours are sought in this many of the points' leading coordinates.
const SEARCH_AXES: usize = 5;

/// The order of simulation, and for each point its neighbours and then itself.
pub struct Neighbourhoods(Vec<Vec<u32>>);

impl Neighbourhoods {
    /// Points are rows. The `leading` ones come first in the order, so they can be simulated without the others.
    pub fn new(points: &Mat<f32>, leading: usize) -> Self {
        let mut ordered: Vec<u32> = (0..points.nrows() as u32).collect();
        // A random order begins with points far apart, which carry the long-range dependence.
        ordered[..leading].shuffle(&mut stream(0, &[]));
        ordered[leading..].shuffle(&mut stream(0, &[]));
        let at = |point: u32| -> [f32; SEARCH_AXES] {
            std::array::from_fn(|axis| {
                if axis < points.ncols() {
                    points[(point as usize, axis)]
                } else {
                    0.0
                }
            })
        };
        let mut sets: Vec<Vec<u32>> = (1..=ordered.len().min(EXACT_POINTS))
            .map(|count| ordered[..count].to_vec())
            .collect();
        while sets.len() < ordered.len() {
            // One tree serves a whole wave of points, most of whose members come earlier.
            let wave = sets.len()..ordered.len().min(sets.len() * 3 / 2);
            let tree = RTree::bulk_load(
                (0..wave.end)
                    .map(|rank| GeomWithData::new(at(ordered[rank]), rank))
                    .collect(),
            );
            sets.par_extend(wave.into_par_iter().map(|rank| {
                let earlier = tree
                    .nearest_neighbor_iter(at(ordered[rank]))
                    .map(|found| found.data)
                    .filter(|&other| other < rank);
                earlier
                    .take(NEIGHBOURS)
                    .chain([rank])
                    .map(|rank| ordered[rank])
                    .collect()
            }));
        }
        Self(sets)
    }
}

pub struct Vecchia<'a> {
    neighbourhoods: &'a Neighbourhoods,
    /// For each point, its neighbours' weights and then its own standard deviation.
    weights: Vec<Vec<f32>>,
}

impl<'a> Vecchia<'a> {
    /// `covariance` gives the matrix among a set of points, with errors of about `precision`.
    pub fn new(
        neighbourhoods: &'a Neighbourhoods,
        precision: f64,
        covariance: impl Fn(&[u32]) -> Matrix + Sync,
    ) -> Option<Self> {
        let weights = neighbourhoods.0.par_iter().map(|set| {
            let (covariance, own) = (covariance(set), set.len() - 1);
            let (factor, ridge) = [1.0, 30.0, 1000.0].into_iter().find_map(|multiple| {
                let mut ridged = covariance.clone();
                linalg::add_to_diagonal(&mut ridged, |_| multiple * precision);
                Some((linalg::cholesky(ridged)?, multiple * precision))
            })?;
            let mut weights = factor.get(own, ..own).transpose().to_owned();
            linalg::solve_lower_transposed(factor.get(..own, ..own), weights.as_mat_mut());
            let sd = (factor[(own, own)].powi(2) - ridge).max(0.0).sqrt();
            Some(
                weights
                    .iter()
                    .chain([&sd])
                    .map(|&weight| weight as f32)
                    .collect(),
            )
        });
        Some(Self {
            neighbourhoods,
            weights: weights.collect::<Option<_>>()?,
        })
    }

    /// Turns independent standard normals, a batch per point, into the field, at these ranks in the order.
    /// Earlier points must hold the field already.
    pub fn colour(&self, values: &mut [Batch], ranks: Range<usize>) {
        dispatch(
            #[inline(always)]
            || {
                for (set, weights) in self.neighbourhoods.0[ranks.clone()]
                    .iter()
                    .zip(&self.weights[ranks])
                {
                    let mut total = [0.0; BATCH];
                    for (&point, &weight) in set.iter().zip(weights) {
                        total = batch::add_scaled(total, weight, &values[point as usize]);
                    }
                    values[set[set.len() - 1] as usize] = total;
                }
            },
        );
    }
}
