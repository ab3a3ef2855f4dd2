//! Correlation as a function of distance.

use std::sync::Arc;

use super::matern::MaternTable;
use super::vector::{Real, dispatch};

/// The smoothness for which [`Kernel::matern`] is accurate to 1e-7.
pub const SMOOTHNESS: std::ops::RangeInclusive<f64> = 0.1..=10.0;

/// Smaller correlations become 0, so that products of two are never slow denormals.
pub(super) const NEGLIGIBLE: f64 = 1e-18;

/// A correlation R(u), with u = distance / range.
#[derive(Clone, Debug)]
pub enum Kernel {
    /// exp(−u)
    Exponential,
    /// exp(−u²)
    Gaussian,
    /// 1 − 1.5u + 0.5u³ below 1, then 0
    Spherical,
    /// (1 + x) exp(−x), with x = √3 u
    MaternThreeHalves,
    /// (1 + x + x²/3) exp(−x), with x = √5 u
    MaternFiveHalves,
    /// 2^(1−κ) / Γ(κ) · x^κ · K_κ(x), with x = √(2κ) u
    Matern(Arc<MaternTable>),
}

impl Kernel {
    /// The Matérn kernel. A smoothness outside [`SMOOTHNESS`] is moved to its nearer end.
    pub fn matern(smoothness: f64) -> Self {
        match smoothness.clamp(*SMOOTHNESS.start(), *SMOOTHNESS.end()) {
            0.5 => Self::Exponential,
            1.5 => Self::MaternThreeHalves,
            2.5 => Self::MaternFiveHalves,
            other => Self::Matern(Arc::new(MaternTable::new(other))),
        }
    }

    /// Writes the correlation at each distance.
    pub fn correlate<T: Real>(&self, distances: &[T], range: T, out: &mut [T]) {
        assert_eq!(distances.len(), out.len());
        let (one, number) = (T::ONE, T::from_f64);
        let rate = one / range;
        match self {
            Self::Exponential => apply(
                distances,
                rate,
                out,
                #[inline(always)]
                |u| (-u).exp(),
            ),
            Self::Gaussian => apply(
                distances,
                rate,
                out,
                #[inline(always)]
                |u| (-u * u).exp(),
            ),
            Self::Spherical => apply(
                distances,
                rate,
                out,
                #[inline(always)]
                |u| {
                    let rest = (one - u).max(T::ZERO);
                    rest * rest * u.mul_add(number(0.5), one)
                },
            ),
            Self::MaternThreeHalves => apply(
                distances,
                rate * number(3f64.sqrt()),
                out,
                #[inline(always)]
                |x| (one + x) * (-x).exp(),
            ),
            Self::MaternFiveHalves => apply(
                distances,
                rate * number(5f64.sqrt()),
                out,
                #[inline(always)]
                |x| x.mul_add(x.mul_add(number(1.0 / 3.0), one), one) * (-x).exp(),
            ),
            Self::Matern(table) => table.correlate(distances, range.to_f64(), out),
        }
    }
}

fn apply<T: Real>(distances: &[T], rate: T, out: &mut [T], shape: impl Fn(T) -> T) {
    dispatch(
        #[inline(always)]
        move || {
            for (out, &distance) in out.iter_mut().zip(distances) {
                let value = shape(distance * rate);
                *out = if value > T::from_f64(NEGLIGIBLE) {
                    value
                } else {
                    T::ZERO
                };
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_shape(kernel: &Kernel, exact: impl Fn(f64) -> f64) {
        let tiny = (7..60).map(|power| 0.1f64.powi(power));
        let usual = (-1500..700).map(|step| (f64::from(step) * 0.0093).exp());
        let distances: Vec<f64> = [0.0].into_iter().chain(tiny).chain(usual).collect();
        let mut out = vec![0.0; distances.len()];
        kernel.correlate(&distances, 2.0, &mut out);
        assert_eq!(out[0], 1.0);
        for (distance, value) in distances.iter().zip(&out).skip(1) {
            let error = (value - exact(distance / 2.0)).abs();
            assert!(error < 1e-7, "error {error:e} at {distance}");
        }
        let distances: Vec<f32> = distances.iter().map(|&distance| distance as f32).collect();
        let mut single = vec![0.0; distances.len()];
        kernel.correlate(&distances, 2.0, &mut single);
        assert_eq!(single[0], 1.0);
        for (single, double) in single.iter().zip(out) {
            assert!(!single.is_subnormal() && (f64::from(*single) - double).abs() < 1e-6);
        }
    }

    #[test]
    fn closed_forms_match_their_definitions() {
        assert_shape(&Kernel::Exponential, |u| (-u).exp());
        assert_shape(&Kernel::Gaussian, |u| (-u * u).exp());
        assert_shape(&Kernel::Spherical, |u| {
            if u < 1.0 {
                1.0 - 1.5 * u + 0.5 * u.powi(3)
            } else {
                0.0
            }
        });
    }

    #[test]
    fn matern_matches_the_bessel_function() {
        for smoothness in [
            0.1, 0.23, 0.5, 0.77, 0.999, 1.0, 1.5, 2.0, 2.5, 3.3, 7.0, 10.0,
        ] {
            assert_shape(&Kernel::matern(smoothness), |u| {
                // The Bessel function overflows where a smooth kernel is 1 to every digit.
                let x = ((2.0 * smoothness).sqrt() * u).max(0.1f64.powf(200.0 / smoothness));
                let bessel =
                    complex_bessel::besselk(smoothness, x.into()).map_or(0.0, |value| value.re);
                (1.0 - smoothness).exp2() / libm::tgamma(smoothness) * x.powf(smoothness) * bessel
            });
        }
    }
}
