//! In which realisations each cell is above a bound, and what follows for many cells at once.

use std::cmp::Reverse;
use std::ops::Range;

use serde::Serialize;
use utoipa::ToSchema;

use super::Layout;
use super::summary::standard_error;
use crate::stats::batch::{BATCH, Batch};
use crate::stats::lanes::keep_loop;
use crate::stats::vector::dispatch;

/// The bits of the even realisations.
const EVEN: u32 = 0x5555_5555;

pub struct Events {
    /// For each cell, the realisations in which the target is above the bound.
    pub counts: Vec<u16>,
    /// The same for the continuous field, a bit each: all cells' first words, then their second, and so on.
    bits: Vec<u32>,
}

/// Figures over many cells, from the continuous field.
#[derive(Serialize, ToSchema)]
pub struct Joint {
    /// The cells at or above the critical probability.
    cells_flagged: usize,
    /// That all of them exceed at once. Null when none is flagged.
    p_joint: Option<f64>,
    /// The Monte Carlo error of `p_joint`.
    se: Option<f64>,
    region: JointRegion,
}

/// The most cells, taken in order of probability, that all exceed at once with the critical probability.
#[derive(Serialize, ToSchema)]
struct JointRegion {
    cells: usize,
    area_km2: f64,
    p_joint: Option<f64>,
    se: Option<f64>,
}

impl Events {
    pub fn new(cells: usize, realisations: usize) -> Self {
        Self {
            counts: vec![0; cells],
            bits: vec![0; cells * realisations.div_ceil(BATCH)],
        }
    }

    pub fn add(
        &mut self,
        batch: &Range<usize>,
        bound: f32,
        values: &[Batch],
        continuous: &[Batch],
    ) {
        let (lanes, shift) = (((1u64 << batch.len()) - 1) as u32, batch.start % BATCH);
        let (counts, cells) = (&mut self.counts[..], values.len());
        let (low, high) = self.bits[batch.start / BATCH * cells..].split_at_mut(cells);
        dispatch(
            #[inline(always)]
            || {
                for cell in 0..cells {
                    keep_loop();
                    counts[cell] += (above(&values[cell], bound) & lanes).count_ones() as u16;
                    let bits = u64::from(above(&continuous[cell], bound) & lanes) << shift;
                    low[cell] |= bits as u32;
                    if let Some(next) = high.get_mut(cell) {
                        *next |= (bits >> BATCH) as u32;
                    }
                }
            },
        );
    }

    /// One word for each cell, for each 32 realisations.
    pub fn planes(&self) -> impl Iterator<Item = &[u32]> {
        self.bits.chunks(self.counts.len())
    }

    /// Each cell's count among the realisations of a mask.
    fn count(&self, mask: u32) -> Vec<u32> {
        let mut counts = vec![0; self.counts.len()];
        for plane in self.planes() {
            for (count, word) in counts.iter_mut().zip(plane) {
                *count += (word & mask).count_ones();
            }
        }
        counts
    }

    /// Clears the realisations in which a cell is not above, and counts those left.
    fn intersect(&self, alive: &mut [u32], cell: usize) -> usize {
        let left = alive.iter_mut().zip(self.planes()).map(|(alive, plane)| {
            *alive &= plane[cell];
            alive.count_ones() as usize
        });
        left.sum()
    }

    /// Also says which cells are flagged, and which are in the region.
    pub fn joint(&self, layout: &Layout, critical: f64) -> (Joint, Vec<bool>, Vec<bool>) {
        let (cells, all) = (self.counts.len(), layout.realisations);
        let enough = |count: usize, of: usize| count as f64 / of as f64 >= critical;
        let flagged: Vec<_> = self
            .count(u32::MAX)
            .iter()
            .map(|&count| enough(count as usize, all))
            .collect();
        let mut alive = vec![u32::MAX; all.div_ceil(BATCH)];
        let mut p_joint = None;
        for cell in (0..cells).filter(|&cell| flagged[cell]) {
            p_joint = Some(self.intersect(&mut alive, cell) as f64 / all as f64);
        }

        // Even realisations order the cells and odd ones judge them: using the same for both would flatter the region.
        let merit = self.count(EVEN);
        let mut order: Vec<_> = (0..cells).filter(|&cell| flagged[cell]).collect();
        order.sort_by_key(|&cell| Reverse(merit[cell]));
        alive.fill(!EVEN);
        let mut in_region = vec![false; cells];
        let mut region = JointRegion {
            cells: 0,
            area_km2: 0.0,
            p_joint: None,
            se: None,
        };
        for &cell in &order {
            let left = self.intersect(&mut alive, cell);
            if !enough(left, all / 2) {
                break;
            }
            in_region[cell] = true;
            region.cells += 1;
            region.area_km2 += layout.grid.area_km2(layout.inside[cell]);
            region.p_joint = Some(left as f64 / (all / 2) as f64);
        }
        region.se = region.p_joint.map(|p| standard_error(p, all / 2));
        let se = p_joint.map(|p| standard_error(p, all));
        (
            Joint {
                cells_flagged: order.len(),
                p_joint,
                se,
                region,
            },
            flagged,
            in_region,
        )
    }
}

#[inline(always)]
fn above(values: &Batch, bound: f32) -> u32 {
    let mut bits = 0;
    for (lane, &value) in values.iter().enumerate() {
        bits |= u32::from(value > bound) << lane;
    }
    bits
}
