//! Numerical building blocks: kernels, filters, samplers and diagnostics.

pub mod sphere;
