//! Air-quality vocabulary: pollutants, units and intervals of time.

pub mod calendar;
