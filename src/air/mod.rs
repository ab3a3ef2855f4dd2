//! Air-quality vocabulary: pollutants, units, time, averages, indices and standards.

pub mod averaging;
pub mod calendar;
pub mod completeness;
pub mod indices;
pub mod long_means;
pub mod pollutants;
pub mod revision;
pub mod schedule;
pub mod series;
pub mod standards;
pub mod units;
