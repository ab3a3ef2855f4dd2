//! Bayesian space-time maps, forecasts and exceedance probabilities for air quality.

pub mod air;
pub mod models;
pub mod stats;
