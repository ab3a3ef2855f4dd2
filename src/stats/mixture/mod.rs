//! Predictive distributions that are equal mixtures of Gaussians on a transformed scale.
//!
//! Summaries are in the pollutant's unit, and a row's never depend on the rows beside it.

mod moments;
mod quantiles;
#[cfg(test)]
mod tests;

use super::transform::Transform;
use super::vector::{dispatch, normal_cdf_f32, normal_quantile};

/// Rows are summarised this many at a time, one in each lane.
const LANES: usize = 64;
type Lanes = [f32; LANES];

/// One mixture for each row. Component k of a row is at `k * rows + row`, and its sd may be 0.
#[derive(Clone, Debug)]
pub struct Mixtures {
    pub rows: usize,
    pub components: usize,
    pub means: Vec<f32>,
    pub sds: Vec<f32>,
    pub transform: Transform,
}

/// One component of a block of rows.
#[derive(Clone)]
struct Component {
    mean: Lanes,
    sd: Lanes,
}

impl Mixtures {
    /// Each row's mean and standard deviation.
    pub fn mean_and_sd(&self) -> (Vec<f32>, Vec<f32>) {
        let (mut means, mut sds) = (Vec::with_capacity(self.rows), Vec::with_capacity(self.rows));
        self.for_each_block(|rows, block| {
            let (mean, sd) = moments::of_mixture(block, self.transform);
            means.extend(&mean[..rows.len()]);
            sds.extend(&sd[..rows.len()]);
        });
        (means, sds)
    }

    /// Each row's quantile at a probability strictly between 0 and 1.
    pub fn quantile(&self, p: f64) -> Vec<f32> {
        // Mirroring puts the quantile in the lower tail, where probabilities keep their digits.
        let (side, tail) = if p > 0.5 { (-1.0, 1.0 - p) } else { (1.0, p) };
        let tail = tail.max(1e-30);
        let score = normal_quantile(tail) as f32;
        let mut out = Vec::with_capacity(self.rows);
        self.for_each_block(|rows, block| {
            out.extend(&quantiles::solve(block, side, tail as f32, score)[..rows.len()])
        });
        self.transform.inverse_slice(&mut out);
        out
    }

    /// P(Z > threshold) for each row.
    pub fn p_exceed(&self, threshold: f64) -> Vec<f32> {
        let limit = self.transform.threshold(threshold);
        self.probabilities(true, |_| limit)
    }

    /// P(Z ≤ value), with a value for each row.
    pub fn cdf(&self, values: &[f64]) -> Vec<f32> {
        self.probabilities(false, |row| self.transform.threshold(values[row]))
    }

    fn probabilities(&self, above: bool, limit: impl Fn(usize) -> f64) -> Vec<f32> {
        let side = if above { -1.0 } else { 1.0 };
        let mut out = Vec::with_capacity(self.rows);
        self.for_each_block(|rows, block| {
            let (mut limits, mut sums) = ([0.0; LANES], [0.0f32; LANES]);
            limits
                .iter_mut()
                .zip(rows.clone())
                .for_each(|(lane, row)| *lane = limit(row) as f32);
            dispatch(
                #[inline(always)]
                || {
                    for Component { mean, sd } in block {
                        for lane in 0..LANES {
                            sums[lane] += normal_cdf_f32(
                                side * standardise(limits[lane] - mean[lane], sd[lane]),
                            );
                        }
                    }
                },
            );
            out.extend(
                sums[..rows.len()]
                    .iter()
                    .map(|sum| sum / block.len() as f32),
            );
        });
        out
    }

    fn for_each_block(&self, mut visit: impl FnMut(std::ops::Range<usize>, &[Component])) {
        let mut block = vec![
            Component {
                mean: [1.0; LANES],
                sd: [0.0; LANES]
            };
            self.components
        ];
        for start in (0..self.rows).step_by(LANES) {
            let width = LANES.min(self.rows - start);
            for (index, component) in block.iter_mut().enumerate() {
                let from = index * self.rows + start;
                component.mean[..width].copy_from_slice(&self.means[from..][..width]);
                component.sd[..width].copy_from_slice(&self.sds[from..][..width]);
            }
            visit(start..start + width, &block);
        }
    }
}

/// A normal score. A point mass counts as lying below its own value.
#[inline(always)]
fn standardise(offset: f32, sd: f32) -> f32 {
    let score = offset / sd;
    if offset == 0.0 && sd == 0.0 {
        f32::INFINITY
    } else {
        score
    }
}
