//! Ordinary kriging in moving space-time neighbourhoods, eight targets at a time.

use rayon::prelude::*;

use super::lanes::{LANES, Lanes, keep_loop, products};
use super::neighbours::{Index, Node, Query};
use super::series::pair;
use super::variogram::Model;
use super::vector::dispatch;

/// Different sites at one position are this far apart, so that they do not share a nugget.
const APART_KM: f64 = 1e-9;
/// Added to the diagonal, as a share of the sill, for models without a nugget.
const JITTER: f64 = 1e-10;
const QUERIES_PER_TASK: usize = 16 * LANES;

/// Each query's neighbours, and their weights under each model.
pub struct Weights {
    count: usize,
    models: usize,
    neighbours: Vec<u32>,
    weights: Vec<f32>,
    variances: Vec<f32>,
}

impl Weights {
    pub fn find(index: &Index, queries: &[Query], models: &[Model], count: usize) -> Self {
        let (rows, kinds) = (queries.len(), models.len());
        let (mut neighbours, mut weights, mut variances) = (
            vec![0; rows * count],
            vec![0.0; rows * kinds * count],
            vec![0.0; rows * kinds],
        );
        let tasks = (
            queries.par_chunks(QUERIES_PER_TASK),
            neighbours.par_chunks_mut(QUERIES_PER_TASK * count),
            weights.par_chunks_mut(QUERIES_PER_TASK * kinds * count),
            variances.par_chunks_mut(QUERIES_PER_TASK * kinds),
        );
        tasks
            .into_par_iter()
            .for_each(|(queries, neighbours, weights, variances)| {
                let (mut systems, mut scratch) = (Systems::new(count), Vec::new());
                for (group, queries) in queries.chunks(LANES).enumerate() {
                    for (lane, query) in queries.iter().enumerate() {
                        let found = index.nearest(query, count, &mut scratch);
                        neighbours[(group * LANES + lane) * count..]
                            .iter_mut()
                            .zip(found.clone())
                            .for_each(|(slot, id)| *slot = id);
                        systems.set(
                            lane,
                            index,
                            query.node,
                            found.map(|id| index.nodes[id as usize]),
                        );
                    }
                    dispatch(
                        #[inline(always)]
                        || systems.measure(),
                    );
                    for (kind, model) in models.iter().enumerate() {
                        let variance = systems.solve(model);
                        for lane in 0..queries.len() {
                            let row = (group * LANES + lane) * kinds + kind;
                            variances[row] = variance.0[lane].max(0.0) as f32;
                            weights[row * count..]
                                .iter_mut()
                                .zip(&systems.weights)
                                .for_each(|(slot, weight)| *slot = weight.0[lane] as f32);
                        }
                    }
                }
            });
        Self {
            count,
            models: kinds,
            neighbours,
            weights,
            variances,
        }
    }

    /// Indices of nodes. Places that could not be filled hold node 0, with no weight.
    #[inline(always)]
    pub fn neighbours(&self, query: usize) -> &[u32] {
        &self.neighbours[query * self.count..][..self.count]
    }

    /// They sum to one, or to zero if the query has no neighbours.
    #[inline(always)]
    pub fn weights(&self, query: usize, model: usize) -> &[f32] {
        &self.weights[(query * self.models + model) * self.count..][..self.count]
    }

    pub fn variance(&self, query: usize, model: usize) -> f32 {
        self.variances[query * self.models + model]
    }

    /// The estimate from nodes' values, or `prior` if the query has no neighbours.
    pub fn estimate(
        &self,
        query: usize,
        model: usize,
        prior: f64,
        value: impl Fn(usize) -> f64,
    ) -> f64 {
        let terms = self
            .neighbours(query)
            .iter()
            .zip(self.weights(query, model))
            .filter(|(_, weight)| **weight != 0.0);
        prior
            + terms
                .map(|(&node, &weight)| f64::from(weight) * (value(node as usize) - prior))
                .sum::<f64>()
    }
}

/// A kriging system in each lane. Members are the neighbours and then the target.
struct Systems {
    /// East, north, up, step and site of each member.
    members: Vec<[Lanes; 5]>,
    /// One where a neighbour is present.
    present: Vec<Lanes>,
    /// Packed triangles over the members.
    km: Vec<[f64; LANES]>,
    lags: Vec<[f64; LANES]>,
    factor: Vec<[f64; LANES]>,
    ones: Vec<[f64; LANES]>,
    weights: Vec<Lanes>,
}

impl Systems {
    fn new(count: usize) -> Self {
        let triangle = || vec![[0.0; LANES]; pair(count + 1, 0)];
        Self {
            members: vec![[Lanes::ZERO; 5]; count + 1],
            present: vec![Lanes::ZERO; count],
            km: triangle(),
            lags: triangle(),
            factor: triangle(),
            ones: vec![[0.0; LANES]; count],
            weights: vec![Lanes::ZERO; count],
        }
    }

    fn set(
        &mut self,
        lane: usize,
        index: &Index,
        target: Node,
        mut neighbours: impl Iterator<Item = Node>,
    ) {
        for (slot, member) in self.members.iter_mut().enumerate() {
            let neighbour = neighbours.next();
            if let Some(present) = self.present.get_mut(slot) {
                present.0[lane] = f64::from(neighbour.is_some());
            }
            let Node { site, step } = neighbour.unwrap_or(target);
            let [east, north, up] = index.sites[site as usize];
            member
                .iter_mut()
                .zip([east, north, up, step.into(), site.into()])
                .for_each(|(lanes, value)| lanes.0[lane] = value);
        }
    }

    #[inline(always)]
    fn measure(&mut self) {
        for (i, a) in self.members.iter().enumerate() {
            for ((b, km), lag) in self.members[..=i]
                .iter()
                .zip(&mut self.km[pair(i, 0)..])
                .zip(&mut self.lags[pair(i, 0)..])
            {
                let (east, north, up, apart) = (
                    a[0] - b[0],
                    a[1] - b[1],
                    a[2] - b[2],
                    (a[4] - b[4]) * APART_KM,
                );
                *km = (east * east + north * north + up * up + apart * apart)
                    .map(f64::sqrt)
                    .0;
                *lag = (a[3] - b[3]).map(f64::abs).0;
                keep_loop();
            }
        }
    }

    /// Fills the weights and returns the kriging variances.
    fn solve(&mut self, model: &Model) -> Lanes {
        model.covariances(
            self.km.as_flattened(),
            self.lags.as_flattened(),
            self.factor.as_flattened_mut(),
        );
        let (count, sill) = (self.present.len(), model.sill());
        dispatch(
            #[inline(always)]
            || {
                // Cholesky column by column, with the target and the constraint as two further rows.
                for j in 0..count {
                    let (done, rest) = self.factor.split_at_mut(pair(j + 1, 0));
                    let (pivot_row, diagonal) = done[pair(j, 0)..].split_at_mut(j);
                    let pivot = Lanes(diagonal[0]) + Lanes::splat(JITTER * sill)
                        - products(pivot_row, pivot_row);
                    let scale = pivot.map(
                        #[inline(always)]
                        |pivot| pivot.max(JITTER * sill).sqrt().recip(),
                    ) * self.present[j];
                    diagonal[0] = scale.0;
                    for i in j + 1..=count {
                        let row = &mut rest[pair(i, 0) - pair(j + 1, 0)..][..=j];
                        row[j] = ((Lanes(row[j]) - products(pivot_row, row)) * scale).0;
                    }
                    self.ones[j] =
                        ((Lanes::splat(1.0) - products(pivot_row, &self.ones)) * scale).0;
                }
                let target = &self.factor[pair(count, 0)..][..count];
                let size = products(&self.ones, &self.ones);
                let multiplier = (Lanes::splat(1.0) - products(target, &self.ones))
                    * size.map(
                        #[inline(always)]
                        |size| if size > 0.0 { size.recip() } else { 0.0 },
                    );
                for ((weight, target), one) in self.weights.iter_mut().zip(target).zip(&self.ones) {
                    *weight = Lanes(*target) + multiplier * Lanes(*one);
                    keep_loop();
                }
                for i in (0..count).rev() {
                    let row = &self.factor[pair(i, 0)..][..=i];
                    let weight = self.weights[i] * Lanes(row[i]);
                    self.weights[i] = weight;
                    for (earlier, entry) in self.weights[..i].iter_mut().zip(row) {
                        *earlier = *earlier - weight * Lanes(*entry);
                        keep_loop();
                    }
                }
                Lanes::splat(sill) - products(target, target) + multiplier * multiplier * size
            },
        )
    }
}
