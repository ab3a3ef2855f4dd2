//! The covariance of an autoregression between any two steps, and with its own weighted sums.

use super::dynamics::{Dynamics, Segments, Transition};
use super::linalg::Matrix;
use super::vector::dispatch;

/// Smaller weights become 0, so that they are never slow denormals.
const NEGLIGIBLE: f64 = 1e-30;

pub struct Autocovariance {
    /// The map into each step.
    maps: Vec<[[f64; 2]; 2]>,
    /// The covariance of each step's pair of values with the first of them.
    states: Vec<[f64; 2]>,
    /// The weights of a pair in the value expected so many steps later.
    powers: Vec<[f64; 2]>,
    /// Where each step's segment begins.
    starts: Vec<usize>,
}

impl Autocovariance {
    pub fn new(dynamics: &Dynamics, segments: &Segments, steps: usize) -> Self {
        let (mut so_far, mut power, [first, second]) =
            (Transition::STAY, [1.0, 0.0], dynamics.lags());
        let row = |step| {
            let transition = dynamics.transition(step, segments);
            so_far = so_far.then(transition);
            let next = [power[0] * first + power[1], power[0] * second];
            let next = next.map(|weight| {
                if weight.abs() < NEGLIGIBLE {
                    0.0
                } else {
                    weight
                }
            });
            let start = segments.containing(step).1;
            (
                transition.map,
                so_far.noise[0],
                std::mem::replace(&mut power, next),
                start,
            )
        };
        let (maps, states, powers, starts) = (0..steps).map(row).collect();
        Self {
            maps,
            states,
            powers,
            starts,
        }
    }

    #[inline(always)]
    pub fn between(&self, one: usize, other: usize) -> f64 {
        let (early, late) = (one.min(other), one.max(other));
        let ([a, b], [now, before]) = (self.powers[late - early], self.states[early]);
        if self.starts[late] > early {
            0.0
        } else {
            a * now + b * before
        }
    }

    /// For each row of weights over the steps, the covariance of its weighted sum with every step. It takes linear time.
    pub fn smooth(&self, weights: &Matrix) -> Matrix {
        let mut smoothed = Matrix::zeros(weights.nrows(), weights.ncols());
        let zeros = || vec![0.0; weights.nrows()];
        dispatch(
            #[inline(always)]
            || {
                let (mut now, mut before) = (zeros(), zeros());
                for step in 0..weights.ncols() {
                    let ([[a, b], [c, d]], [p, q]) = (self.maps[step], self.states[step]);
                    let rows = smoothed
                        .col_as_slice_mut(step)
                        .iter_mut()
                        .zip(weights.col_as_slice(step));
                    for ((total, weight), (now, before)) in
                        rows.zip(now.iter_mut().zip(&mut before))
                    {
                        (*now, *before) = (
                            a * *now + b * *before + p * weight,
                            c * *now + d * *before + q * weight,
                        );
                        *total = *now;
                    }
                }
                let (mut now, mut before) = (zeros(), zeros());
                for step in (0..weights.ncols()).rev() {
                    let ([[a, b], [c, d]], [p, q]) = (self.maps[step], self.states[step]);
                    let rows = smoothed
                        .col_as_slice_mut(step)
                        .iter_mut()
                        .zip(weights.col_as_slice(step));
                    for ((total, weight), (now, before)) in
                        rows.zip(now.iter_mut().zip(&mut before))
                    {
                        *total += p * *now + q * *before;
                        let with = *now + weight;
                        (*now, *before) = (a * with + c * *before, b * with + d * *before);
                    }
                }
            },
        );
        smoothed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random::{normals, stream};

    #[test]
    fn it_follows_yule_walker_and_smooths_as_a_dense_product() {
        let segments = Segments::new(&[0, 7], 0);
        let two_lags = Autocovariance::new(&Dynamics::stationary(0.7, -0.3), &segments, 12);
        let lag_two = 0.7 * 1.3 * 0.7 - 0.3;
        for (one, other, expected) in [(3, 3, 1.0), (0, 1, 0.7), (9, 7, lag_two), (6, 7, 0.0)] {
            assert!((two_lags.between(one, other) - expected).abs() < 1e-12);
        }
        let walk = Autocovariance::new(&Dynamics::accumulating(1.0, [0.0]), &segments, 12);
        assert_eq!([walk.between(2, 6), walk.between(11, 8)], [3.0, 2.0]);
        let weights = normals(&mut stream(1, &[]), 3, 12);
        for series in [two_lags, walk] {
            let dense = &weights * Matrix::from_fn(12, 12, |one, other| series.between(one, other));
            assert!((series.smooth(&weights) - dense).norm_max() < 1e-12);
        }
    }
}
