//! Tests every Bayesian model through the public interface, on readings simulated from its definition.

mod awkward;
mod calibration;
mod definitions;
mod engines;
mod ranks;
mod recovery;
mod refusals;
mod support;
