//! The power transforms under which readings are close to Gaussian.

use serde::{Deserialize, Serialize};

use super::diagnostics::quantile;
use super::vector::{dispatch, exp_f32, ln_f32};

/// The least shift, as a fraction of the median positive reading.
pub const SHIFT_FRACTION: f64 = 0.1;
/// At most this share of the readings lies below the floor, so that a few cannot set the shift.
const FLOORED_SHARE: f64 = 0.005;

/// y = (z + shift)^power for a power between 0 and 1, ln(z + shift) at 0, and z + shift at 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    pub power: f64,
    pub shift: f64,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        power: 1.0,
        shift: 0.0,
    };

    /// Shifts only if a reading is negative, or is zero under a power below ½, where it would be a far outlier.
    ///
    /// The shift is [`SHIFT_FRACTION`] of the median positive reading, or more if that keeps 99.5% of
    /// the readings above the [floor](Self::floor). To compare powers by likelihood, give them all the shift of power 0.
    pub fn for_readings(power: f64, readings: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = readings.filter(|reading| reading.is_finite()).collect();
        let needs_shift = |&reading: &f64| reading < 0.0 || (reading == 0.0 && power < 0.5);
        if power == 1.0 || !sorted.iter().any(needs_shift) {
            return Self { power, shift: 0.0 };
        }
        sorted.sort_unstable_by(f64::total_cmp);
        let positive = &sorted[sorted.partition_point(|&reading| reading <= 0.0)..];
        let scale = if positive.is_empty() {
            1.0
        } else {
            quantile(positive, 0.5)
        };
        let low = sorted[(FLOORED_SHARE * sorted.len() as f64).ceil() as usize % sorted.len()];
        Self {
            power,
            shift: (SHIFT_FRACTION * scale).max(-2.0 * low),
        }
    }

    /// Readings below this are modelled as if they equalled it.
    pub fn floor(&self) -> f64 {
        if self.power == 1.0 {
            f64::NEG_INFINITY
        } else {
            -0.5 * self.shift
        }
    }

    /// Transforms a reading. A gap (NaN) stays a gap.
    pub fn forward(&self, z: f64) -> f64 {
        self.threshold(z.clamp(self.floor(), f64::INFINITY))
    }

    /// The y for which `inverse(Y) > z` exactly when `Y > y`. Unlike a reading, a threshold has no floor.
    pub fn threshold(&self, z: f64) -> f64 {
        let shifted = z + self.shift;
        match self.power {
            1.0 => shifted,
            _ if shifted < 0.0 => f64::NEG_INFINITY,
            0.0 => shifted.ln(),
            0.5 => shifted.sqrt(),
            power => shifted.powf(power),
        }
    }

    /// A value below the transform's range maps to its lower end.
    pub fn inverse(&self, y: f64) -> f64 {
        let shifted = match self.power {
            1.0 => y,
            0.0 => y.exp(),
            0.5 => y.max(0.0).powi(2),
            power => y.max(0.0).powf(power.recip()),
        };
        shifted - self.shift
    }

    /// ln(dy/dz). An unshifted zero has a mass instead of a density, and so adds nothing.
    pub fn log_slope(&self, z: f64) -> f64 {
        let shifted = z.max(self.floor()) + self.shift;
        match self.power {
            power if power == 1.0 || shifted == 0.0 => 0.0,
            0.0 => -shifted.ln(),
            power => power.ln() + (power - 1.0) * shifted.ln(),
        }
    }

    /// Replaces each y with the mean of `inverse(y + noise)`, for Gaussian noise of a modest `sd`.
    pub fn expected_slice(&self, values: &mut [f32], sd: f32) {
        const CHUNK: usize = 512;
        // Three-point Gauss–Hermite quadrature: exact for the square root, and close for the rest.
        let offset = 3.0_f32.sqrt() * sd;
        for centre in values.chunks_mut(CHUNK) {
            let [mut low, mut high] = [[0.0; CHUNK]; 2];
            for ((low, high), value) in low.iter_mut().zip(&mut high).zip(&*centre) {
                (*low, *high) = (value - offset, value + offset);
            }
            [&mut low[..], &mut high[..], centre]
                .into_iter()
                .for_each(|nodes| self.inverse_slice(nodes));
            for ((low, high), value) in low.iter().zip(&high).zip(centre) {
                *value = (4.0 * *value + low + high) * (1.0 / 6.0);
            }
        }
    }

    /// [`Self::inverse`] in place. Results are always finite.
    pub fn inverse_slice(&self, values: &mut [f32]) {
        let (shift, exponent) = (self.shift as f32, self.power.recip() as f32);
        match self.power {
            1.0 => unshift(
                values,
                shift,
                #[inline(always)]
                |y| y,
            ),
            0.0 => unshift(
                values,
                shift,
                #[inline(always)]
                |y| exp_f32(y.min(87.0)),
            ),
            0.5 => unshift(
                values,
                shift,
                #[inline(always)]
                |y| square(y.max(0.0)),
            ),
            _ => unshift(
                values,
                shift,
                #[inline(always)]
                |y| raise(y, exponent),
            ),
        }
    }
}

#[inline(always)]
pub(super) fn square(y: f32) -> f32 {
    y * y
}

/// max(y, 0)^exponent
#[inline(always)]
pub(super) fn raise(y: f32, exponent: f32) -> f32 {
    exp_f32(exponent * ln_f32(y))
}

fn unshift(values: &mut [f32], shift: f32, inverse: impl Fn(f32) -> f32) {
    dispatch(
        #[inline(always)]
        move || {
            for value in values {
                *value = (inverse(*value) - shift).min(f32::MAX);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shift(power: f64, extra: &[f64]) -> f64 {
        Transform::for_readings(
            power,
            (1..=399)
                .map(|z| f64::from(z) / 10.0)
                .chain(extra.iter().copied()),
        )
        .shift
    }

    #[test]
    fn shifts_only_when_the_readings_need_it() {
        assert_eq!(
            [shift(0.0, &[]), shift(0.5, &[0.0]), shift(1.0, &[-5.0])],
            [0.0; 3]
        );
        assert_eq!(
            [shift(0.0, &[0.0]), shift(0.3, &[0.0]), shift(0.5, &[-0.1])],
            [2.0; 3]
        );
        assert_eq!(shift(0.0, &[-3.0; 40]), 6.0);
    }

    #[test]
    fn one_wild_negative_neither_sets_the_shift_nor_stands_far_out() {
        let log = Transform {
            power: 0.0,
            shift: shift(0.0, &[-999.0]),
        };
        assert_eq!(log.shift, 2.0);
        assert!(log.forward(0.0) - log.forward(-999.0) < 0.7);
        assert!(log.forward(f64::NAN).is_nan());
    }

    #[test]
    fn inverse_and_slope_agree_with_forward() {
        for power in [0.0, 0.1, 0.3, 0.5, 0.9, 1.0] {
            let transform = Transform { power, shift: 2.0 };
            for z in [-0.5, 0.0, 3.0, 800.0] {
                let y = transform.forward(z);
                assert!((transform.inverse(y) - z).abs() < 1e-9);
                let mut single = [y as f32];
                transform.inverse_slice(&mut single);
                assert!((f64::from(single[0]) - z).abs() < 1e-5 * (z + 2.0));
                let slope = (transform.forward(z + 1e-4) - transform.forward(z - 1e-4)) / 2e-4;
                assert!((transform.log_slope(z) - slope.ln()).abs() < 1e-6);
            }
            let mut below = [-200.0];
            transform.inverse_slice(&mut below);
            assert_eq!(below[0], if power == 1.0 { -202.0 } else { -2.0 });
        }
    }
}
