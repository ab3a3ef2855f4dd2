//! Reproducible random streams: one per chain, step or batch, never one per thread.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::linalg::Matrix;
use super::vector::{dispatch, ln_f32, polynomial};

pub type Stream = Xoshiro256PlusPlus;

/// The stream that a seed gives to the piece of work with this path.
pub fn stream(seed: u64, path: &[u64]) -> Stream {
    path.iter()
        .fold(Stream::seed_from_u64(seed), |mut parent, &part| {
            Stream::seed_from_u64(parent.random::<u64>() ^ part)
        })
}

pub fn normal(stream: &mut Stream) -> f64 {
    stream.sample(StandardNormal)
}

pub fn normals(stream: &mut Stream, rows: usize, columns: usize) -> Matrix {
    let mut values = vec![0.0; rows * columns];
    fill_normals(stream, &mut values);
    Matrix::from_fn(rows, columns, |row, column| {
        values[column * rows + row].into()
    })
}

/// The logarithm of a uniform draw, which a Metropolis ratio must pass.
pub fn log_uniform(stream: &mut Stream) -> f64 {
    stream.random::<f64>().ln()
}

/// Standard normal draws in bulk, by a vectorised Box–Muller transform. They reach 6.6.
pub fn fill_normals(stream: &mut Stream, values: &mut [f32]) {
    const PAIRS: usize = 64;
    const SINE: [f32; 6] = [
        1.0,
        -1.0 / 6.0,
        1.0 / 120.0,
        -1.0 / 5040.0,
        1.0 / 362_880.0,
        -1.0 / 39_916_800.0,
    ];
    const COSINE: [f32; 7] = [
        1.0,
        -0.5,
        1.0 / 24.0,
        -1.0 / 720.0,
        1.0 / 40_320.0,
        -1.0 / 3_628_800.0,
        1.0 / 479_001_600.0,
    ];
    const UNIT: f32 = 1.0 / (1u64 << 31) as f32;
    dispatch(
        #[inline(always)]
        || {
            for chunk in values.chunks_mut(2 * PAIRS) {
                let bits: [u64; PAIRS] = std::array::from_fn(
                    #[inline(always)]
                    |_| stream.random(),
                );
                let mut pairs = [0.0; 2 * PAIRS];
                for (index, bits) in bits.into_iter().enumerate() {
                    let radius = (-2.0 * ln_f32(((bits >> 33) as i32 as f32 + 0.5) * UNIT))
                        .max(0.0)
                        .sqrt();
                    let half_angle = bits as i32 as f32 * UNIT * std::f32::consts::FRAC_PI_2;
                    let square = half_angle * half_angle;
                    let (sine, cosine) = (
                        half_angle * polynomial(square, &SINE),
                        polynomial(square, &COSINE),
                    );
                    pairs[index] = radius * 2.0 * sine * cosine;
                    pairs[index + PAIRS] = radius * (cosine * cosine - sine * sine);
                }
                chunk.copy_from_slice(&pairs[..chunk.len()]);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::vector::normal_cdf;

    #[test]
    fn bulk_normals_are_normal_and_independent() {
        let mut values = vec![0.0; 400_000];
        fill_normals(&mut stream(1, &[]), &mut values);
        let partners: f32 = values
            .iter()
            .zip(&values[64..])
            .map(|(a, b)| a * b + (a * a - 1.0) * (b * b - 1.0))
            .sum();
        assert!(partners.abs() < 0.015 * values.len() as f32);
        values.sort_by(f32::total_cmp);
        let gap = |(rank, &value): (usize, &f32)| {
            (normal_cdf(value.into()) - rank as f64 / values.len() as f64).abs()
        };
        // Kolmogorov's 1% point.
        assert!(
            values.iter().enumerate().map(gap).fold(0.0, f64::max)
                < 1.63 / (values.len() as f64).sqrt()
        );
    }
}
