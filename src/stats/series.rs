//! Kalman filters for many independent series at once, each an autoregression plus unit noise.
//!
//! A panel here has a padded column per step. Whitening turns it into independent standard
//! normal innovations; whitening and then its adjoint multiply by the precision matrix.

use super::dynamics::Transition;
use super::lanes::{LANES, Lanes, groups, groups_mut, keep_loop};
use super::linalg::Matrix;
use super::vector::{dispatch, ln};

/// Steps whitened between updates of the cross-products: what the registers hold.
const RUN: usize = 8;
/// Gains that move less than this between steps have settled and are reused.
const SETTLED: f64 = 1e-13;

#[derive(Clone, Copy, Default)]
struct Gain {
    /// One over the innovation's standard deviation.
    weight: Lanes,
    state: [Lanes; 2],
}

/// What is whitened: one series that all share, or a series each.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Shared(&'a [f64]),
    Panel(&'a Matrix),
}

pub struct Filters {
    groups: usize,
    maps: Vec<[[f64; 2]; 2]>,
    gains: Vec<Gain>,
    /// Where each step's gains begin.
    gain_at: Vec<usize>,
    /// Of all series' covariance matrices together.
    pub log_det: f64,
}

impl Filters {
    /// `strengths` scales the autoregression of each series against its noise.
    pub fn new(strengths: &[f64], transitions: &[Transition]) -> Self {
        let strengths: Vec<Lanes> = strengths
            .chunks(LANES)
            .map(|chunk| {
                Lanes(std::array::from_fn(|i| {
                    chunk.get(i).map_or(0.0, |s| s.max(0.0))
                }))
            })
            .collect();
        let mut filters = Self {
            groups: strengths.len(),
            maps: transitions
                .iter()
                .map(|transition| transition.map)
                .collect(),
            gains: Vec::with_capacity(strengths.len() * transitions.len().min(64)),
            gain_at: Vec::with_capacity(transitions.len()),
            log_det: 0.0,
        };
        dispatch(
            #[inline(always)]
            || filters.find_gains(&strengths, transitions),
        );
        filters
    }

    #[inline(always)]
    fn find_gains(&mut self, strengths: &[Lanes], transitions: &[Transition]) {
        let mut covariances = vec![[Lanes::ZERO; 3]; self.groups];
        let (mut settled, mut step_log_det) = (false, 0.0);
        for (step, transition) in transitions.iter().enumerate() {
            if !(settled && *transition == transitions[step - 1]) {
                let Transition {
                    map: [[a, b], [c, d]],
                    noise,
                } = *transition;
                let (mut change, mut logs) = (Lanes::ZERO, Lanes::ZERO);
                for (covariance, &strength) in covariances.iter_mut().zip(strengths) {
                    let [p, q, r] = *covariance;
                    let now =
                        p * (a * a) + q * (2.0 * a * b) + r * (b * b) + strength * noise[0][0];
                    let both =
                        p * (a * c) + q * (a * d + b * c) + r * (b * d) + strength * noise[0][1];
                    let before =
                        p * (c * c) + q * (2.0 * c * d) + r * (d * d) + strength * noise[1][1];
                    let total = now + Lanes::splat(1.0);
                    let weight = total.map(
                        #[inline(always)]
                        |total| total.sqrt().recip(),
                    );
                    let state = [now * weight, both * weight];
                    *covariance = [
                        state[0] * weight,
                        state[1] * weight,
                        before - state[1] * state[1],
                    ];
                    let moved = [
                        covariance[0] - p,
                        covariance[1] - q,
                        (covariance[2] - r) * weight * weight,
                    ];
                    change += moved[0] * moved[0] + moved[1] * moved[1] + moved[2] * moved[2];
                    logs += total.map(ln);
                    self.gains.push(Gain { weight, state });
                }
                (settled, step_log_det) = (change.sum() < SETTLED * SETTLED, logs.sum());
            }
            self.gain_at.push(self.gains.len() - self.groups);
            self.log_det += step_log_det;
        }
    }

    pub fn steps(&self) -> usize {
        self.maps.len()
    }

    #[inline(always)]
    fn gains(&self, step: usize) -> &[Gain] {
        &self.gains[self.gain_at[step]..][..self.groups]
    }

    pub fn whiten(&self, panel: &mut Matrix) {
        dispatch(
            #[inline(always)]
            || {
                let mut states = vec![[Lanes::ZERO; 2]; self.groups];
                for (step, &map) in self.maps.iter().enumerate() {
                    let column = groups_mut(panel, step).iter_mut();
                    for ((value, state), gain) in column.zip(&mut states).zip(self.gains(step)) {
                        *value = innovate(map, gain, state, Lanes(*value)).0;
                        keep_loop();
                    }
                }
            },
        );
    }

    pub fn whiten_adjoint(&self, panel: &mut Matrix) {
        dispatch(
            #[inline(always)]
            || {
                let mut states = vec![[Lanes::ZERO; 2]; self.groups];
                for (step, &[[a, b], [c, d]]) in self.maps.iter().enumerate().rev() {
                    let column = groups_mut(panel, step).iter_mut();
                    for ((value, state), gain) in column.zip(&mut states).zip(self.gains(step)) {
                        let pulled =
                            Lanes(*value) + gain.state[0] * state[0] + gain.state[1] * state[1];
                        let result = pulled * gain.weight;
                        let now = state[0] - result;
                        *state = [now * a + state[1] * c, now * b + state[1] * d];
                        *value = result.0;
                        keep_loop();
                    }
                }
            },
        );
    }

    /// Each series' precision at lags zero and one, roughly, in the middle of the panel.
    pub fn precisions(&self) -> Vec<[Lanes; 2]> {
        const LAGS: usize = 24;
        let step = self.steps() / 2;
        let of_group = |gain: &Gain| {
            let (mut state, mut sums, mut last) = ([Lanes::ZERO; 2], [Lanes::ZERO; 2], Lanes::ZERO);
            for lag in 0..LAGS {
                let response = innovate(
                    self.maps[step],
                    gain,
                    &mut state,
                    Lanes::splat(f64::from(lag == 0)),
                );
                (sums, last) = (
                    [sums[0] + response * response, sums[1] + response * last],
                    response,
                );
            }
            sums
        };
        self.gains(step).iter().map(of_group).collect()
    }

    /// For each series (row), the product of every pair of whitened inputs (column [`pair`]).
    pub fn cross_products(&self, inputs: &[Input]) -> Matrix {
        let pairs = pair(inputs.len(), 0);
        let mut products = Matrix::zeros(self.groups * LANES, pairs);
        dispatch(
            #[inline(always)]
            || {
                let mut whitened = vec![[Lanes::ZERO; RUN]; inputs.len()];
                for group in 0..self.groups {
                    let mut states = vec![[Lanes::ZERO; 2]; inputs.len()];
                    let mut totals = vec![Lanes::ZERO; pairs];
                    for start in (0..self.steps()).step_by(RUN) {
                        self.whiten_run(inputs, group, start, &mut states, &mut whitened);
                        add_cross_products(&whitened, &mut totals);
                    }
                    for (pair, total) in totals.iter().enumerate() {
                        groups_mut(&mut products, pair)[group] = total.0;
                    }
                }
            },
        );
        products
    }

    #[inline(always)]
    fn whiten_run(
        &self,
        inputs: &[Input],
        group: usize,
        start: usize,
        states: &mut [[Lanes; 2]],
        whitened: &mut [[Lanes; RUN]],
    ) {
        for offset in 0..RUN {
            let step = start + offset;
            let Some(&map) = self.maps.get(step) else {
                whitened
                    .iter_mut()
                    .for_each(|run| run[offset] = Lanes::ZERO);
                continue;
            };
            let gain = self.gains(step)[group];
            for ((input, state), run) in inputs.iter().zip(&mut *states).zip(&mut *whitened) {
                let value = match input {
                    Input::Shared(series) => Lanes::splat(series[step]),
                    Input::Panel(panel) => Lanes(groups(panel, step)[group]),
                };
                run[offset] = innovate(map, &gain, state, value);
            }
        }
    }
}

/// The place of an unordered pair in a packed triangle.
pub fn pair(first: usize, second: usize) -> usize {
    let (high, low) = (first.max(second), first.min(second));
    high * (high + 1) / 2 + low
}

#[inline(always)]
fn innovate(
    [[a, b], [c, d]]: [[f64; 2]; 2],
    gain: &Gain,
    state: &mut [Lanes; 2],
    value: Lanes,
) -> Lanes {
    let expected = [state[0] * a + state[1] * b, state[0] * c + state[1] * d];
    let innovation = (value - expected[0]) * gain.weight;
    *state = [
        expected[0] + gain.state[0] * innovation,
        expected[1] + gain.state[1] * innovation,
    ];
    innovation
}

/// Adds the product of every pair of runs to its place in a packed triangle.
#[inline(always)]
pub fn add_cross_products(whitened: &[[Lanes; RUN]], totals: &mut [Lanes]) {
    for (high, &x) in whitened.iter().enumerate() {
        for (y, total) in whitened[..=high].iter().zip(&mut totals[pair(high, 0)..]) {
            *total += ((x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3]))
                + ((x[4] * y[4] + x[5] * y[5]) + (x[6] * y[6] + x[7] * y[7]));
            keep_loop();
        }
    }
}
