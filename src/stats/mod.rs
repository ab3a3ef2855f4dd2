//! Numerical building blocks: kernels, filters, samplers and diagnostics.

pub mod diagnostics;
pub mod idw;
pub mod kernel;
pub mod matern;
pub mod mixture;
pub mod sphere;
pub mod transform;
pub mod vector;
