//! The distribution of a baseline's errors, by the level that it predicts.

use serde::{Deserialize, Serialize};

use crate::models::predictor::Marginals;
use crate::stats::mixture::Mixtures;
use crate::stats::moments::mean_and_sd;
use crate::stats::transform::Transform;

/// Sorted errors are cut into this many equal slices, and a Gaussian stands for each.
const SLICES: usize = 32;
const MAX_LEVELS: usize = 8;
const ERRORS_PER_LEVEL: usize = 300;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Level {
    highest_prediction: f64,
    /// Means and standard deviations.
    slices: Vec<(f64, f64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errors(Vec<Level>);

impl Errors {
    /// Takes pairs of a prediction and the reading that it did not see. `None` if there are none.
    pub fn new(mut pairs: Vec<(f64, f64)>) -> Option<Self> {
        pairs.retain(|(predicted, _)| predicted.is_finite());
        if pairs.is_empty() {
            return None;
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = (pairs.len() / ERRORS_PER_LEVEL).clamp(1, MAX_LEVELS);
        let levels = pairs.chunks(pairs.len().div_ceil(count)).map(Level::new);
        Some(Self(levels.collect()))
    }

    fn at(&self, predicted: f64) -> &Level {
        let lower = self
            .0
            .partition_point(|level| level.highest_prediction < predicted);
        &self.0[lower.min(self.0.len() - 1)]
    }
}

impl Level {
    /// Has mean zero, so that the baseline stays the predictive mean, and the errors' mean square as its variance.
    fn new(pairs: &[(f64, f64)]) -> Self {
        let mut errors: Vec<f64> = pairs
            .iter()
            .map(|(predicted, seen)| seen - predicted)
            .collect();
        errors.sort_by(f64::total_cmp);
        let (count, (bias, sd)) = (errors.len(), mean_and_sd(errors.iter().copied()));
        let size = bias.hypot(sd);
        // Too few errors, or equal ones, show a size but no shape.
        let slices = if count < 2 * SLICES || sd <= 1e-6 * size {
            vec![(0.0, size); SLICES]
        } else {
            let slice = |at| {
                mean_and_sd(
                    errors[at * count / SLICES..(at + 1) * count / SLICES]
                        .iter()
                        .copied(),
                )
            };
            let slices: Vec<_> = (0..SLICES).map(slice).collect();
            let centre = slices.iter().map(|slice| slice.0).sum::<f64>() / SLICES as f64;
            let stretch = size / sd;
            slices
                .iter()
                .map(|(mean, sd)| ((mean - centre) * stretch, sd * stretch))
                .collect()
        };
        Self {
            highest_prediction: pairs[count - 1].0,
            slices,
        }
    }
}

/// Each prediction with its errors around it.
pub fn marginals(predictions: &[(f64, &Errors)]) -> Marginals {
    let rows = predictions.len();
    let (mut means, mut sds) = (vec![0.0; SLICES * rows], vec![0.0; SLICES * rows]);
    for (row, &(predicted, errors)) in predictions.iter().enumerate() {
        for (slice, &(mean, sd)) in errors.at(predicted).slices.iter().enumerate() {
            means[slice * rows + row] = (predicted + mean) as f32;
            sds[slice * rows + row] = sd as f32;
        }
    }
    Marginals::Mixtures(Mixtures {
        rows,
        components: SLICES,
        means,
        sds,
        transform: Transform::IDENTITY,
    })
}
