//! The mean and standard deviation of back-transformed Gaussian mixtures.

use super::{Component, LANES, Lanes};
use crate::stats::transform::{Transform, raise, square};
use crate::stats::vector::{dispatch, exp_f32, normal_pdf_f32, polynomial};

/// Gauss-Hermite nodes and weights for the standard normal.
const HERMITE: [(f32, f32); 8] = [
    (-4.144547, 0.000112614536),
    (-2.802486, 0.00963522),
    (-1.6365191, 0.11723991),
    (-0.5390798, 0.37301224),
    (0.5390798, 0.37301224),
    (1.6365191, 0.11723991),
    (2.802486, 0.00963522),
    (4.144547, 0.000112614536),
];
/// Standard deviations beyond which a Gaussian's mass does not count.
const REACH: f32 = 5.5;
const FLOOR_NODES: usize = 22;
/// Keeps sums of squares finite however vague a prediction is.
const CEILING: f32 = 1e18;

pub(super) fn of_mixture(block: &[Component], transform: Transform) -> (Lanes, Lanes) {
    let exponent = transform.power.recip() as f32;
    dispatch(
        #[inline(always)]
        move || {
            let (mut mean, mut spread) = ([0.0f32; LANES], [0.0f32; LANES]);
            for (index, component) in block.iter().enumerate() {
                let (own_mean, own_variance) = match transform.power {
                    1.0 => (component.mean, component.sd.map(square)),
                    0.0 => log_normal(component),
                    0.5 => powered(
                        component,
                        exponent,
                        #[inline(always)]
                        |y| square(y.max(0.0)),
                    ),
                    _ => powered(
                        component,
                        exponent,
                        #[inline(always)]
                        |y| raise(y, exponent).min(CEILING),
                    ),
                };
                // Welford's update, which keeps a small spread around a large mean.
                let weight = 1.0 / (index + 1) as f32;
                for lane in 0..LANES {
                    let change = own_mean[lane] - mean[lane];
                    mean[lane] += weight * change;
                    spread[lane] += own_variance[lane] + (1.0 - weight) * change * change;
                }
            }
            for lane in 0..LANES {
                mean[lane] -= transform.shift as f32;
                spread[lane] = (spread[lane] / block.len() as f32).sqrt().min(CEILING);
            }
            (mean, spread)
        },
    )
}

#[inline(always)]
fn log_normal(component: &Component) -> (Lanes, Lanes) {
    let (mut mean, mut variance) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..LANES {
        let spread = square(component.sd[lane]);
        let series = spread * polynomial(spread, &[1.0, 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0]);
        let exp_m1 = if spread < 0.1 {
            series
        } else {
            exp_f32(spread).min(CEILING) - 1.0
        };
        mean[lane] = exp_f32(component.mean[lane] + 0.5 * spread).min(CEILING);
        variance[lane] = square(mean[lane]) * exp_m1;
    }
    (mean, variance)
}

/// The mean and variance of `power(Y)`, which is max(Y, 0)^exponent.
#[inline(always)]
fn powered(component: &Component, exponent: f32, power: impl Fn(f32) -> f32) -> (Lanes, Lanes) {
    let Component { mean: centre, sd } = component;
    // Gauss-Hermite needs the kink at 0 to be far out, and the skew to be mild.
    let clearance = exponent.max(4.5);
    let (mut base, mut mean, mut variance) = ([0.0f32; LANES], [0.0f32; LANES], [0.0f32; LANES]);
    let mut near_floor = 0u32;
    for lane in 0..LANES {
        base[lane] = power(centre[lane]);
        near_floor += u32::from(centre[lane] < clearance * sd[lane]);
    }
    for (node, weight) in HERMITE {
        for lane in 0..LANES {
            let change = power(sd[lane].mul_add(node, centre[lane])) - base[lane];
            mean[lane] += weight * change;
            variance[lane] += weight * change * change;
        }
    }
    for lane in 0..LANES {
        variance[lane] = (variance[lane] - square(mean[lane])).max(0.0);
        mean[lane] += base[lane];
    }
    if near_floor > 0 {
        let (first, second) = moments_from_floor(component, exponent, clearance, power);
        for lane in 0..LANES {
            if centre[lane] < clearance * sd[lane] {
                mean[lane] = first[lane];
                variance[lane] = (second[lane] - square(first[lane])).max(0.0);
            }
        }
    }
    (mean, variance)
}

/// Two raw moments by the trapezoid rule, on nodes that crowd quadratically toward the kink.
#[inline(always)]
fn moments_from_floor(
    component: &Component,
    exponent: f32,
    clearance: f32,
    power: impl Fn(f32) -> f32,
) -> (Lanes, Lanes) {
    let Component { mean: centre, sd } = component;
    let (mut start, mut width) = ([0.0f32; LANES], [0.0f32; LANES]);
    for lane in 0..LANES {
        let height = (centre[lane] / sd[lane].max(f32::MIN_POSITIVE)).clamp(-REACH, clearance);
        let second_moment_peak = 0.5 * ((height * height + 8.0 * exponent).sqrt() - height);
        start[lane] = (-height).max(-REACH);
        width[lane] = second_moment_peak + REACH - start[lane];
    }
    let (mut first, mut second) = ([0.0f32; LANES], [0.0f32; LANES]);
    for node in 1..=FLOOR_NODES {
        let t = node as f32 / FLOOR_NODES as f32;
        for lane in 0..LANES {
            let z = width[lane].mul_add(t * t, start[lane]);
            let value = power(sd[lane].mul_add(z, centre[lane]));
            let term = value * normal_pdf_f32(z) * width[lane] * (2.0 * t / FLOOR_NODES as f32);
            first[lane] += term;
            second[lane] += term * value;
        }
    }
    (first, second)
}
