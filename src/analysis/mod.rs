//! Maps and predictions, written once against the model interface.

pub mod compliance;
mod covariates;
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

use std::ops::RangeInclusive;

use crate::models::ModelError;

/// Refuses a number outside its bounds, NaN included.
fn check_range(field: &str, value: f64, bounds: RangeInclusive<f64>) -> Result<(), ModelError> {
    match bounds.contains(&value) {
        true => Ok(()),
        false => Err(ModelError::Invalid(format!(
            "{field} is {}, but must be from {} to {}",
            format!("{value:?}").trim_end_matches(".0"),
            bounds.start(),
            bounds.end()
        ))),
    }
}

/// No concentration or covariate is larger, and sums of such numbers stay finite in single precision.
const ANY_NUMBER: RangeInclusive<f64> = -1e12..=1e12;
const LONGITUDES: RangeInclusive<f64> = -180.0..=180.0;
const LATITUDES: RangeInclusive<f64> = -90.0..=90.0;
