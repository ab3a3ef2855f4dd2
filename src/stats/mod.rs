//! Numerical building blocks: kernels, filters, samplers and diagnostics.

pub mod ascent;
pub mod diagnostics;
pub mod dynamics;
pub mod gaps;
pub mod geometry;
pub mod idw;
pub mod independent;
pub mod kalman;
pub mod kernel;
pub mod lanes;
pub mod linalg;
pub mod matern;
pub mod mixture;
pub mod moments;
pub mod precision;
pub mod proposal;
pub mod random;
pub mod regression;
pub mod rotation;
pub mod sampler;
pub mod series;
pub mod smoother;
pub mod sphere;
pub mod thinning;
pub mod transform;
pub mod vector;
