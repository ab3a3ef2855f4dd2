//! Solves for a quantile of Gaussian mixtures by Newton's method inside a bracket.

use super::{Component, LANES, Lanes, standardise};
use crate::stats::vector::{dispatch, normal_cdf_f32, normal_pdf_f32};

/// Rows that Newton's method has not settled by then, such as point masses, are bisected.
const NEWTON_STEPS: usize = 8;
const MAX_STEPS: usize = 64;
/// Relative to the tail's probability.
const TOLERANCE: f32 = 1e-5;

/// The point with probability `tail`, whose normal score is `score`, below it (`side` 1) or above it (−1).
pub(super) fn solve(block: &[Component], side: f32, tail: f32, score: f32) -> Lanes {
    dispatch(
        #[inline(always)]
        move || {
            let count = block.len() as f32;
            // The components' own quantiles bracket the mixture's, and their mean is close to it.
            let (mut low, mut high, mut x) =
                ([f32::MAX; LANES], [f32::MIN; LANES], [0.0f32; LANES]);
            for Component { mean, sd } in block {
                for lane in 0..LANES {
                    let own = sd[lane].mul_add(score, side * mean[lane]);
                    low[lane] = low[lane].min(own);
                    high[lane] = high[lane].max(own);
                    x[lane] += own / count;
                }
            }
            for lane in 0..LANES {
                x[lane] = x[lane].max(low[lane]).min(high[lane]);
            }
            let wanted = tail * count;
            for step in 0..MAX_STEPS {
                let (mut excess, mut density) = ([-wanted; LANES], [0.0f32; LANES]);
                for Component { mean, sd } in block {
                    for lane in 0..LANES {
                        let z = standardise(x[lane] - side * mean[lane], sd[lane]);
                        excess[lane] += normal_cdf_f32(z);
                        density[lane] += normal_pdf_f32(z) / sd[lane].max(f32::MIN_POSITIVE);
                    }
                }
                let mut moved = 0u32;
                for lane in 0..LANES {
                    let (at, excess) = (x[lane], excess[lane]);
                    let (from, to) = if excess < 0.0 {
                        (at, high[lane])
                    } else {
                        (low[lane], at)
                    };
                    let (newton, middle) = (at - excess / density[lane], 0.5 * (from + to));
                    let bisection = if middle > from { middle } else { to };
                    let trusted = (step < NEWTON_STEPS) & (newton > from) & (newton < to);
                    let next = if trusted { newton } else { bisection };
                    let next = if excess.abs() <= TOLERANCE * wanted {
                        at
                    } else {
                        next
                    };
                    moved += u32::from(next != at);
                    (low[lane], high[lane], x[lane]) = (from, to, next);
                }
                if moved == 0 {
                    break;
                }
            }
            x.map(|x| side * x)
        },
    )
}
