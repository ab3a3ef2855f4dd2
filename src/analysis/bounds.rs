//! The bounds of the numbers in a request.

use std::fmt;
use std::ops::RangeInclusive;

use crate::models::{ModelError, within};

/// No concentration or covariate is larger, and sums of such numbers stay finite in single precision.
pub const ANY_NUMBER: RangeInclusive<f64> = -1e12..=1e12;
pub const LONGITUDES: RangeInclusive<f64> = -180.0..=180.0;
pub const LATITUDES: RangeInclusive<f64> = -90.0..=90.0;

/// Refuses a number outside its bounds, NaN included.
pub fn check_range(field: &str, value: f64, bounds: RangeInclusive<f64>) -> Result<(), ModelError> {
    let (least, most) = bounds.into_inner();
    within(field, Some(Short(value)), Short(least)..=Short(most))
}

/// Prints 1e300 as such, where an `f64` would print 301 digits.
#[derive(PartialEq, PartialOrd)]
struct Short(f64);

impl fmt::Display for Short {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(format!("{:?}", self.0).trim_end_matches(".0"))
    }
}
