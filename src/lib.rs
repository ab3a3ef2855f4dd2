//! Bayesian space-time maps, forecasts and exceedance probabilities for air quality.

pub mod air;
pub mod analysis;
pub mod api;
pub mod cli;
pub mod formats;
pub mod jobs;
pub mod models;
pub mod settings;
pub mod stats;
pub mod store;
