//! What users ask of readings and fits. Whatever needs a fit is written once, against the model interface.

mod bounds;
pub mod compliance;
mod covariates;
mod distances;
pub mod episodes;
pub mod exceedance;
pub mod exposure;
mod fitted;
pub mod forecast;
pub mod grid;
pub mod map;
pub mod predict;
pub mod realisation;
pub mod region;
pub mod simulation;
mod statistics;
#[cfg(test)]
mod tests;
pub mod tile;
pub mod validation;

pub use fitted::{Fitted, MAX_HORIZON_STEPS};
pub use statistics::{CovariatePolicy, Options, Statistic, Statistics};

use bounds::{ANY_NUMBER, LATITUDES, LONGITUDES, check_range};
