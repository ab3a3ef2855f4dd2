//! Eight numbers that move together: one or two vector registers inside `vector::dispatch`.

use std::ops::{Add, AddAssign, Mul, Sub};

use super::linalg::Matrix;

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self(each_lane(
            #[inline(always)]
            |i| function(self.0[i]),
        ))
    }

    /// `self − one · other`, rounded once.
    #[inline(always)]
    pub fn less_product(self, one: Self, other: Self) -> Self {
        Self(each_lane(
            #[inline(always)]
            |lane| (-one.0[lane]).mul_add(other.0[lane], self.0[lane]),
        ))
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

macro_rules! lanewise {
    ($operator:ident, $method:ident) => {
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each_lane(
                    #[inline(always)]
                    |i| self.0[i].$method(other.0[i]),
                ))
            }
        }
    };
}
lanewise!(Add, add);
lanewise!(Sub, sub);
lanewise!(Mul, mul);

impl Mul<f64> for Lanes {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: f64) -> Self {
        self * Self::splat(scale)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The length of a column that holds `count` values in whole groups of lanes.
pub fn padded(count: usize) -> usize {
    count.next_multiple_of(LANES)
}

/// A padded matrix's column, in groups of lanes.
#[inline(always)]
pub fn groups(matrix: &Matrix, column: usize) -> &[[f64; LANES]] {
    matrix.col_as_slice(column).as_chunks().0
}

#[inline(always)]
pub fn groups_mut(matrix: &mut Matrix, column: usize) -> &mut [[f64; LANES]] {
    matrix.col_as_slice_mut(column).as_chunks_mut().0
}

/// A dot product in each lane, over the shorter of the two.
#[inline(always)]
pub fn products(left: &[[f64; LANES]], right: &[[f64; LANES]]) -> Lanes {
    let mut total = Lanes::ZERO;
    for (left, right) in left.iter().zip(right) {
        total += Lanes(*left) * Lanes(*right);
        keep_loop();
    }
    total
}

#[inline(always)]
pub fn dot(left: &[[f64; LANES]], right: &[[f64; LANES]]) -> f64 {
    // Otherwise the compiler splits the loop's vectors to suit the final sum.
    std::hint::black_box(products(left, right)).sum()
}

/// Ends a loop body that already works on whole vectors. Without it the compiler vectorises the
/// loop a second time, across iterations, with slow gathers.
#[inline(always)]
pub fn keep_loop() {
    std::hint::black_box(());
}

/// A copy with zero rows added up to whole groups of lanes.
pub fn pad(matrix: faer::MatRef<f64>) -> Matrix {
    let mut padded = Matrix::zeros(padded(matrix.nrows()), matrix.ncols());
    padded.subrows_mut(0, matrix.nrows()).copy_from(matrix);
    padded
}

/// As `std::array::from_fn`, which is not always inlined and then loses the vector instructions.
#[inline(always)]
pub fn each_lane<T: Copy + Default, const N: usize>(mut value: impl FnMut(usize) -> T) -> [T; N] {
    let mut lanes = [T::default(); N];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}
