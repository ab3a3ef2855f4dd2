//! Reproducible random streams: one per chain, step or batch, never one per thread.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::linalg::Matrix;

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
    Matrix::from_fn(rows, columns, |_, _| normal(stream))
}

/// The logarithm of a uniform draw, which a Metropolis ratio must pass.
pub fn log_uniform(stream: &mut Stream) -> f64 {
    stream.random::<f64>().ln()
}
