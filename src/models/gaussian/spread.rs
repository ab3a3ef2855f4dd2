//! What widens a prediction beyond its fields: each station's noise, and each step's own scale.

use super::problem::Problem;
use super::process::Process;
use crate::models::predictor::Target;
use crate::stats::moments::mean_and_sd;
use crate::stats::smoother::Surprise;

pub struct Spread {
    /// By how much each step's predictive variance is scaled.
    step_scales: Vec<f64>,
    /// Each station's noise variance, and last a new site's.
    noises: Vec<f64>,
    /// Of a new site's own terms and noise together.
    pub local_sd: f64,
}

impl Spread {
    /// Without surprises, no step is scaled.
    pub fn new(problem: &Problem, process: &Process, surprises: &[Surprise]) -> Self {
        let ratios = problem.noise_ratios().into_iter().chain([1.0]);
        let own: f64 = process
            .fields()
            .iter()
            .map(|field| field.site_variance)
            .sum();
        Self {
            step_scales: step_scales(surprises),
            noises: ratios.map(|ratio| ratio * process.nugget).collect(),
            local_sd: (own + process.nugget).sqrt(),
        }
    }

    pub fn step_scale(&self, step: usize) -> f64 {
        self.step_scales.get(step).copied().unwrap_or(1.0)
    }

    pub fn noise(&self, station: Option<usize>) -> f64 {
        self.noises[station.unwrap_or(self.noises.len() - 1)]
    }

    pub fn noise_in(&self, target: Target, station: Option<usize>) -> f64 {
        match target {
            Target::Reading => self.noise(station),
            Target::True => 0.0,
        }
    }
}

/// Each step's posterior mean scale, under an inverse-gamma prior with mean one that is as wide as
/// the steps' surprises vary beyond chance.
fn step_scales(surprises: &[Surprise]) -> Vec<f64> {
    let telling = surprises
        .iter()
        .filter(|surprise| surprise.readings >= 3 && surprise.chi_squared > 0.0);
    let spread = mean_and_sd(
        telling
            .clone()
            .map(|surprise| (surprise.chi_squared / surprise.readings as f64).ln()),
    )
    .1;
    let chance = mean_and_sd(telling.map(|surprise| 2.0 / (surprise.readings - 1) as f64)).0;
    let weight = (2.0 / (spread * spread - chance).max(1e-6)).max(4.0);
    surprises
        .iter()
        .map(|surprise| (weight + surprise.chi_squared) / (weight + surprise.readings as f64))
        .collect()
}
