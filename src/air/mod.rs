//! Air-quality vocabulary: pollutants, units and intervals of time.

pub mod averaging;
pub mod calendar;
pub mod pollutants;
pub mod series;
pub mod units;
