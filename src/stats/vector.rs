//! Branch-free elementary functions for loops that the compiler turns into vector instructions.
//!
//! They are fast only inside [`dispatch`], and give the same bits on every processor.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

/// Runs `f` compiled for the widest vector instructions that this processor has.
///
/// Only inlined code benefits: mark the closure and all that it calls `#[inline(always)]`.
#[inline(always)]
pub fn dispatch<R>(f: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(f)
}

/// How many `f64` fill one of the registers that [`dispatch`] uses.
#[inline(always)]
pub fn register_width() -> usize {
    struct Width;
    impl pulp::WithSimd for Width {
        type Output = usize;

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
            S::F64_LANES
        }
    }
    pulp::Arch::new().dispatch(Width)
}

/// `f32` or `f64`.
pub trait Real:
    Copy
    + Default
    + PartialOrd
    + Send
    + Sync
    + std::fmt::Debug
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    const ZERO: Self;
    const ONE: Self;
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// The polynomial [`exp`]. On a concrete type, `x.exp()` is still the standard library's.
    fn exp(self) -> Self;
    /// The polynomial [`ln`].
    fn ln(self) -> Self;
}

/// Coefficients run from the constant term up.
#[inline(always)]
pub fn polynomial<T: Real, const N: usize>(x: T, coefficients: &[T; N]) -> T {
    let mut sum = coefficients[N - 1];
    for index in 1..N {
        sum = sum.mul_add(x, coefficients[N - 1 - index]);
    }
    sum
}

/// A dot product whose order of summation does not depend on the vector width.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    const LANES: usize = 16;
    let (a_blocks, a_rest) = a.as_chunks::<LANES>();
    let (b_blocks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut sums = [T::ZERO; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            sums[lane] = a[lane].mul_add(b[lane], sums[lane]);
        }
    }
    let mut total = T::ZERO;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total = a.mul_add(b, total);
    }
    for sum in sums {
        total += sum;
    }
    total
}

/// Chebyshev interpolants, in 2t − 1, of P(Z > x) · exp(x²/2) / t, where t = 4 / (4 + x).
const NORMAL_TAIL_F64: [f64; 22] = [
    0.18882128260393727,
    0.15197416049296714,
    0.09678435018568775,
    0.046630464490369145,
    0.015099143717756005,
    0.0018850472313414947,
    -0.0008699230198785783,
    -0.00040770450766082104,
    3.3335544023122515e-05,
    5.7773134153923685e-05,
    -4.747469120047753e-07,
    -8.784171029351352e-06,
    1.7287943230505995e-07,
    1.4759417271389714e-06,
    -1.4643569556938019e-07,
    -2.502821520134934e-07,
    5.555359001102097e-08,
    3.521034324711019e-08,
    -1.2596997707574211e-08,
    -2.4209095334464863e-09,
    1.36523422869769e-09,
    -1.6933137720281428e-10,
];
const NORMAL_TAIL_F32: [f32; 10] = [
    0.18882129,
    0.15197414,
    0.09678439,
    0.046631046,
    0.015098829,
    0.0018803139,
    -0.0008690491,
    -0.000393938,
    3.2335032e-05,
    4.065408e-05,
];

macro_rules! elementary_functions {
    ($float:ident, $bits:ident, $exp:ident, $ln:ident, $cdf:ident, $pdf:ident,
     exp_limit: $limit:literal, exp_terms: $exp_terms:literal, ln_terms: $ln_terms:literal, tail: $tail:ident) => {
        /// eˣ to a few units in the last place. It underflows to 0, never to a denormal.
        #[inline(always)]
        pub fn $exp(x: $float) -> $float {
            const MANTISSA: u32 = $float::MANTISSA_DIGITS - 1;
            // Adding this rounds to an integer and leaves it in the low bits.
            const ROUNDER: $float = (3u64 << (MANTISSA - 1)) as $float;
            const LN_2: $float = std::$float::consts::LN_2;
            const LN_2_REST: $float =
                ((std::f64::consts::LN_2 - LN_2 as f64) + 2.319_046_813_846_3e-17) as $float;
            const TAYLOR: [$float; $exp_terms] = {
                let (mut terms, mut power) = ([1.0; $exp_terms], 1);
                while power < $exp_terms {
                    terms[power] = terms[power - 1] / power as $float;
                    power += 1;
                }
                terms
            };
            let bounded = x.clamp(-$limit, $limit);
            let rounded = bounded.mul_add(std::$float::consts::LOG2_E, ROUNDER);
            let twos = rounded - ROUNDER;
            let rest = twos.mul_add(-LN_2_REST, twos.mul_add(-LN_2, bounded));
            let scale = (rounded.to_bits() << MANTISSA).wrapping_add($float::to_bits(1.0));
            let value = polynomial(rest, &TAYLOR) * $float::from_bits(scale);
            let value = if x > $limit { $float::INFINITY } else { value };
            if x < -$limit { 0.0 } else { value }
        }

        /// The natural logarithm of a finite number: −∞ for anything below the least normal one.
        #[inline(always)]
        pub fn $ln(x: $float) -> $float {
            const MANTISSA: u32 = $float::MANTISSA_DIGITS - 1;
            const LOWEST: $bits = std::$float::consts::FRAC_1_SQRT_2.to_bits();
            const INTEGERS: $float = (1u64 << MANTISSA) as $float;
            const ATANH: [$float; $ln_terms] = {
                let (mut terms, mut index) = ([0.0; $ln_terms], 0);
                while index < $ln_terms {
                    terms[index] = 2.0 / (2 * index + 1) as $float;
                    index += 1;
                }
                terms
            };
            // x = 2^twos · mantissa, with the mantissa between √½ and √2.
            let bits = x.to_bits().wrapping_add($float::to_bits(1.0) - LOWEST);
            let biased = $float::from_bits(INTEGERS.to_bits() | (bits >> MANTISSA));
            let twos = biased - (INTEGERS + ($float::MAX_EXP - 1) as $float);
            let mantissa = $float::from_bits((bits & ((1 << MANTISSA) - 1)) + LOWEST);
            let ratio = (mantissa - 1.0) / (mantissa + 1.0);
            let value = twos.mul_add(
                std::$float::consts::LN_2,
                ratio * polynomial(ratio * ratio, &ATANH),
            );
            let value = if x.is_nan() { x } else { value };
            if x < $float::MIN_POSITIVE {
                $float::NEG_INFINITY
            } else {
                value
            }
        }

        /// The standard normal density.
        #[inline(always)]
        pub fn $pdf(x: $float) -> $float {
            use std::$float::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
            $exp(-0.5 * x * x) * (0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI)
        }

        /// The standard normal distribution function, with a small relative error in the lower tail.
        #[inline(always)]
        pub fn $cdf(x: $float) -> $float {
            let t = 4.0 / (4.0 + x.abs());
            let tail = $exp(-0.5 * x * x) * t * polynomial(t.mul_add(2.0, -1.0), &$tail);
            if x > 0.0 { 1.0 - tail } else { tail }
        }

        impl Real for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                $float::mul_add(self, factor, term)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                $float::sqrt(self)
            }
            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }
            #[inline(always)]
            fn min(self, other: Self) -> Self {
                $float::min(self, other)
            }
            #[inline(always)]
            fn max(self, other: Self) -> Self {
                $float::max(self, other)
            }
            #[inline(always)]
            fn exp(self) -> Self {
                $exp(self)
            }
            #[inline(always)]
            fn ln(self) -> Self {
                $ln(self)
            }
        }
    };
}

elementary_functions!(f64, u64, exp, ln, normal_cdf, normal_pdf,
    exp_limit: 708.0, exp_terms: 13, ln_terms: 10, tail: NORMAL_TAIL_F64);
elementary_functions!(f32, u32, exp_f32, ln_f32, normal_cdf_f32, normal_pdf_f32,
    exp_limit: 87.0, exp_terms: 8, ln_terms: 5, tail: NORMAL_TAIL_F32);

/// The inverse of [`normal_cdf`], for p in [0, 1]. Not vectorised.
pub fn normal_quantile(p: f64) -> f64 {
    -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn assert_close<T: Real>(
        ours: impl Fn(T) -> T,
        exact: impl Fn(f64) -> f64,
        draw: impl Fn(f64) -> f64,
        tolerance: f64,
    ) {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..50_000 {
            let x = T::from_f64(draw(rng.random_range(-1.0..1.0)));
            let error = (ours(x).to_f64() / exact(x.to_f64()) - 1.0).abs();
            assert!(error < tolerance, "relative error {error:e} at {x:?}");
        }
    }

    #[test]
    fn exp_and_ln_match_libm() {
        assert_close(exp, libm::exp, |u| 708.0 * u, 1e-15);
        assert_close(exp_f32, libm::exp, |u| 87.0 * u, 3e-7);
        assert_close(ln, libm::log, |u| (700.0 * u.powi(3) + u).exp(), 1e-15);
        assert_close(ln_f32, libm::log, |u| (80.0 * u.powi(3) + u).exp(), 4e-7);
    }

    #[test]
    fn normal_cdf_matches_libm_far_into_the_tail() {
        let exact = |x: f64| 0.5 * libm::erfc(-x / std::f64::consts::SQRT_2);
        assert_close(normal_cdf, exact, |u| 30.0 * u, 1e-12);
        assert_close(normal_cdf_f32, exact, |u| 8.0 * u, 1e-5);
        assert_close(
            |x| normal_quantile(normal_cdf(x)),
            |x| x,
            |u| 3.0 * u - 3.5,
            1e-9,
        );
    }

    #[test]
    fn extremes_give_their_limits() {
        assert_eq!(
            [f64::NEG_INFINITY, -720.0, 0.0, 1e9].map(exp),
            [0.0, 0.0, 1.0, f64::INFINITY]
        );
        assert_eq!([0.0, 1.0].map(ln_f32), [f32::NEG_INFINITY, 0.0]);
        assert_eq!(
            [f32::NEG_INFINITY, f32::INFINITY].map(normal_cdf_f32),
            [0.0, 1.0]
        );
        assert!(exp(f64::NAN).is_nan() && ln(f64::NAN).is_nan());
    }
}
