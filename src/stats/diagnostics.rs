//! Rank-normalised effective sample size and split R-hat (Vehtari et al. 2021, Bayesian Analysis 16).

use std::cell::RefCell;

use super::vector::{dispatch, dot, normal_quantile};

/// Stands for an infinite R-hat, which JSON cannot hold.
const WORST_RHAT: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnosis {
    /// Bulk effective sample size.
    pub ess: f64,
    /// The greater of the bulk and the folded R-hat.
    pub rhat: f64,
}

/// Diagnoses one parameter from its chains, cut to the length of the shortest.
///
/// Both figures are always finite. Draws that never move count as one, so a stuck sampler cannot pass.
pub fn diagnose(chains: &[&[f64]]) -> Diagnosis {
    let length = chains.iter().map(|chain| chain.len()).min().unwrap_or(0);
    let half = length / 2;
    let halves = chains
        .iter()
        .flat_map(|chain| [&chain[..half], &chain[length - half..length]]);
    let mut sorted: Vec<(f64, usize)> = halves.flatten().copied().zip(0..).collect();
    if half < 2 || sorted.iter().any(|(value, _)| !value.is_finite()) {
        return Diagnosis {
            ess: 0.0,
            rhat: WORST_RHAT,
        };
    }
    sorted.sort_unstable_by_key(|(value, _)| {
        let bits = value.to_bits() as i64;
        if bits < 0 { bits ^ i64::MAX } else { bits }
    });
    if sorted[0].0 == sorted[sorted.len() - 1].0 {
        return Diagnosis {
            ess: 1.0,
            rhat: 1.0,
        };
    }
    let bulk = Scores::new(&sorted, half);
    let folded = Scores::new(&fold(&sorted), half);
    Diagnosis {
        ess: bulk.ess(),
        rhat: bulk.rhat().max(folded.rhat()).min(WORST_RHAT),
    }
}

/// The quantile of sorted values, at least one, by linear interpolation (R's type 7).
pub fn quantile(sorted: &[f64], p: f64) -> f64 {
    let position = p.clamp(0.0, 1.0) * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + position.fract() * (above - below)
}

/// The same quantile of values in any order, without sorting them all.
pub fn select_quantile(values: &mut [f64], p: f64) -> f64 {
    let position = p.clamp(0.0, 1.0) * (values.len() - 1) as f64;
    let (_, &mut below, higher) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = higher.iter().copied().min_by(f64::total_cmp);
    quantile(&[below, above.unwrap_or(below)], position.fract())
}

/// Distances from the median, in order.
fn fold(sorted: &[(f64, usize)]) -> Vec<(f64, usize)> {
    let (low, high) = sorted.split_at(sorted.len() / 2);
    let median = (low[low.len() - 1].0 + high[0].0) / 2.0;
    let runs = low.iter().rev().chain(high);
    let mut folded: Vec<_> = runs
        .map(|&(value, index)| ((value - median).abs(), index))
        .collect();
    // The stable sort only has to merge two runs.
    folded.sort_by_key(|(distance, _)| distance.to_bits());
    folded
}

thread_local! {
    /// Normal scores by half rank for the latest number of draws, which a fit's parameters share.
    static NORMAL_SCORES: RefCell<Vec<Option<f64>>> = const { RefCell::new(Vec::new()) };
}

/// The draws' normal scores, chain by chain, each chain centred on its mean.
struct Scores {
    centred: Vec<f64>,
    length: usize,
    /// The mean variance within a chain.
    within: f64,
    /// The estimate of the posterior variance that includes differences between chains.
    pooled: f64,
}

impl Scores {
    fn new(sorted: &[(f64, usize)], length: usize) -> Self {
        let count = sorted.len();
        let mut centred = vec![0.0; count];
        NORMAL_SCORES.with_borrow_mut(|cache| {
            if cache.len() != 2 * count {
                *cache = vec![None; 2 * count];
            }
            let mut below = 0;
            for ties in sorted.chunk_by(|a, b| a.0 == b.0) {
                let half_ranks = 2 * below + ties.len() - 1;
                let p = (half_ranks as f64 / 2.0 + 0.625) / (count as f64 + 0.25);
                let score = *cache[half_ranks].get_or_insert_with(|| normal_quantile(p));
                ties.iter().for_each(|&(_, index)| centred[index] = score);
                below += ties.len();
            }
        });
        let centre = |values: &mut [f64]| {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let mut means: Vec<f64> = centred.chunks_mut(length).map(centre).collect();
        centre(&mut means);
        let squares = lagged_products(&centred, length, 0);
        let between = lagged_products(&means, means.len(), 0) / (means.len() - 1) as f64;
        Self {
            centred,
            length,
            within: squares / (count - means.len()) as f64,
            pooled: squares / count as f64 + between,
        }
    }

    fn rhat(&self) -> f64 {
        (self.pooled / self.within).sqrt()
    }

    /// Sums pairs of autocorrelations while they stay positive, never letting them rise (Geyer 1992).
    fn ess(&self) -> f64 {
        let count = self.centred.len() as f64;
        let correlation = |lag| {
            1.0 - (self.within - lagged_products(&self.centred, self.length, lag) / count)
                / self.pooled
        };
        let (mut even, mut odd, mut lag) = (1.0, correlation(1), 1);
        let (mut sum, mut ceiling) = (0.0, f64::INFINITY);
        while lag + 3 < self.length && even + odd > 0.0 {
            ceiling = ceiling.min(even + odd);
            sum += ceiling;
            (even, odd) = (correlation(lag + 1), correlation(lag + 2));
            lag += 2;
        }
        let last = if even + odd >= 0.0 {
            even
        } else {
            even.max(0.0)
        };
        count / (2.0 * sum - 1.0 + last).max(count.log10().recip())
    }
}

fn lagged_products(chains: &[f64], length: usize, lag: usize) -> f64 {
    dispatch(
        #[inline(always)]
        || {
            let mut sum = 0.0;
            for chain in chains.chunks(length) {
                sum += dot(&chain[lag..], chain);
            }
            sum
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four AR(1) chains from the MINSTD generator, which repeat a draw with probability `hold`.
    fn chains([rho, offset, spread, hold]: [f64; 4], length: usize) -> [Vec<f64>; 4] {
        let mut state = 1u64;
        let mut uniform = || {
            state = state * 48271 % 2_147_483_647;
            state as f64 / 2_147_483_647.0 - 0.5
        };
        [0.0, 1.0, 2.0, 3.0].map(|chain| {
            let mut x = 0.0;
            let draw = |_| {
                let step = uniform();
                if uniform() + 0.5 >= hold {
                    x = rho * x + step;
                }
                x * (1.0 + spread * chain) + offset * chain
            };
            (0..length).map(draw).collect()
        })
    }

    #[test]
    fn equals_arviz() {
        // From `ess` and `rhat` of ArviZ 0.23.4 on the same series.
        let cases = [
            ([0.0, 0.0, 0.0, 0.0], 1000, 3981.856493, 1.000442),
            ([0.9, 0.0, 0.0, 0.0], 501, 154.878444, 1.031596),
            ([-0.6, 0.0, 0.0, 0.0], 400, 5126.591972, 1.001976),
            ([0.5, 0.3, 0.0, 0.0], 300, 8.089740, 1.471908),
            ([0.2, 0.0, 1.0, 0.0], 300, 963.591058, 1.201950),
            ([0.3, 0.0, 0.0, 0.7], 1000, 427.059091, 1.010572),
            ([0.5, 0.0, 0.0, 0.0], 9, 48.164799, 1.223958),
        ];
        for (shape, length, ess, rhat) in cases {
            let found = diagnose(&chains(shape, length).each_ref().map(Vec::as_slice));
            assert!(
                (found.ess - ess).abs() < 1e-5 && (found.rhat - rhat).abs() < 1e-6,
                "{shape:?}: {found:?}"
            );
        }
    }

    #[test]
    fn stuck_or_broken_chains_get_finite_failing_figures() {
        let (ones, twos, broken) = ([1.0; 100], [2.0; 100], [f64::NAN; 100]);
        for chains in [
            [&ones[..], &ones],
            [&ones, &twos],
            [&ones, &broken],
            [&ones, &[]],
        ] {
            let found = diagnose(&chains);
            assert!(found.ess < 10.0 && found.rhat.is_finite(), "{found:?}");
        }
        assert!(diagnose(&[&ones, &twos]).rhat > 2.0);
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(
            [0.0, 0.25, 1.0].map(|p| quantile(&[1.0, 2.0, 6.0], p)),
            [1.0, 1.5, 6.0]
        );
    }
}
