//! Summaries of a quantity over the realisations.

use serde::Serialize;
use utoipa::ToSchema;

use crate::air::standards::rank_from_top;

#[derive(Clone, Copy, Serialize, ToSchema)]
#[schema(as = Spread)]
pub struct Summary {
    pub mean: f64,
    pub sd: f64,
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
}

impl Summary {
    /// Reorders the values.
    pub fn of(values: &mut [f64], level: f64) -> Self {
        let count = values.len();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let mut end = count;
        // From the top down, so that each selection searches only what the last left below it.
        let [upper, median, lower] =
            [50.0 + 50.0 * level, 50.0, 50.0 - 50.0 * level].map(|percentile| {
                let index = count - rank_from_top(percentile, count);
                let value = *values[..end]
                    .select_nth_unstable_by(index, f64::total_cmp)
                    .1;
                end = index + 1;
                value
            });
        let [mean, sd, lower, median, upper] = [
            mean,
            (squares / (count - 1) as f64).sqrt(),
            lower,
            median,
            upper,
        ]
        .map(tidy);
        Self {
            mean,
            sd,
            lower,
            median,
            upper,
        }
    }
}

/// The Monte Carlo error of a probability.
pub fn standard_error(p: f64, realisations: usize) -> f64 {
    tidy((p * (1.0 - p) / realisations as f64).sqrt())
}

/// Drops digits that single precision never had.
fn tidy(value: f64) -> f64 {
    let scale = 10f64.powi(6 - value.abs().log10().floor().clamp(-12.0, 6.0) as i32);
    (value * scale).round() / scale
}
