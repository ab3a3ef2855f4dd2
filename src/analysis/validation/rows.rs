//! A held-out reading beside its predictive distribution.

use serde::{Deserialize, Serialize};

use crate::models::ModelError;
use crate::models::predictor::Marginals;

/// Quantiles are kept at every multiple of 1/40.
pub const DIVISIONS: usize = 40;
/// Further probabilities in each tail, for CRPS.
const TAIL: [f64; 3] = [0.0005, 0.004, 0.012];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// An index into the data set's stations.
    pub station: usize,
    /// The calendar's number for the step.
    pub step: i64,
    /// How many steps ahead it is forecast, or 0 where its station is held out.
    pub lead: usize,
    pub observed: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub reading: Reading,
    pub mean: f32,
    pub sd: f32,
    pub median: f32,
    pub lower: f32,
    pub upper: f32,
    pub p_exceed: f32,
    pub pit: f32,
    pub crps: f32,
}

impl Prediction {
    pub fn error(&self) -> f64 {
        f64::from(self.mean) - self.reading.observed
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub prediction: Prediction,
    quantiles: [f32; DIVISIONS - 1],
}

impl Row {
    /// The quantile at `fortieths` / 40.
    pub fn quantile(&self, fortieths: usize) -> f64 {
        self.quantiles[fortieths - 1].into()
    }
}

/// Uses only quantiles and probabilities, so that it holds for any family of distributions.
pub fn rows(
    readings: &[Reading],
    marginals: &Marginals,
    threshold: f64,
) -> Result<Vec<Row>, ModelError> {
    let middle = (1..DIVISIONS).map(|at| at as f64 / DIVISIONS as f64);
    let levels: Vec<f64> = (TAIL.into_iter().chain(middle))
        .chain(TAIL.into_iter().rev().map(|p| 1.0 - p))
        .collect();
    let quantiles: Vec<Vec<f32>> = levels.iter().map(|&p| marginals.quantile(p)).collect();
    let observed: Vec<f64> = readings.iter().map(|reading| reading.observed).collect();
    let ((means, sds), pits) = (marginals.mean_and_sd(), marginals.cdf(&observed));
    let p_exceed = marginals.p_exceed(threshold);
    let row = |(at, &reading): (usize, &Reading)| {
        let kept: [f32; DIVISIONS - 1] =
            std::array::from_fn(|level| quantiles[TAIL.len() + level][at]);
        let curve = levels
            .iter()
            .zip(&quantiles)
            .map(|(&p, values)| (p, f64::from(values[at])));
        let prediction = Prediction {
            reading,
            mean: means[at],
            sd: sds[at],
            median: kept[DIVISIONS / 2 - 1],
            lower: kept[0],
            upper: kept[DIVISIONS - 2],
            p_exceed: p_exceed[at],
            pit: pits[at],
            crps: crps(curve, reading.observed) as f32,
        };
        match (prediction.mean + prediction.crps + prediction.pit + prediction.p_exceed).is_finite()
        {
            true => Ok(Row {
                prediction,
                quantiles: kept,
            }),
            false => Err(ModelError::Numerical(
                "a prediction is not a finite number".into(),
            )),
        }
    };
    readings.iter().enumerate().map(row).collect()
}

/// Twice the integral of the quantile loss over all probabilities, by the trapezoid rule.
fn crps(curve: impl Iterator<Item = (f64, f64)>, observed: f64) -> f64 {
    let loss = |p: f64, quantile: f64| (f64::from(observed < quantile) - p) * (quantile - observed);
    let (mut sum, mut previous) = (0.0, None);
    for (p, quantile) in curve {
        let (before, lower) = previous.unwrap_or((0.0, quantile));
        sum += (p - before) * (loss(before, lower) + loss(p, quantile));
        previous = Some((p, quantile));
    }
    previous.map_or(sum, |(p, top)| {
        sum + (1.0 - p) * (loss(p, top) + loss(1.0, top))
    })
}
