//! Air-quality vocabulary: pollutants, units and intervals of time.

pub mod averaging;
pub mod calendar;
pub mod pollutants;
pub mod schedule;
pub mod series;
pub mod standards;
pub mod units;
