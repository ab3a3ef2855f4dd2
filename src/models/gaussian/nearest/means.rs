//! Stations' means over time, taken as further observations.

use std::ops::Range;

use crate::stats::autocovariance::Autocovariance;
use crate::stats::linalg::{self, Matrix, product};
use crate::stats::regression::{Regressor, Regressors};

/// A row per station: one over its number of readings before `known`, at each of those readings.
pub fn weights(panel: &Matrix, stations: &[usize], known: usize, steps: usize) -> Matrix {
    let mut weights = Matrix::zeros(stations.len(), steps);
    let mut counts = vec![0.0; stations.len()];
    for step in 0..known {
        let (column, readings) = (weights.col_as_slice_mut(step), panel.col_as_slice(step));
        for (weight, &station) in column.iter_mut().zip(stations) {
            *weight = f64::from(!readings[station].is_nan());
        }
        linalg::add_scaled(&mut counts, 1.0, column);
    }
    let shares: Vec<f64> = counts.iter().map(|count| count.max(1.0).recip()).collect();
    for step in 0..known {
        let column = weights.col_as_slice_mut(step).iter_mut();
        column
            .zip(&shares)
            .for_each(|(weight, share)| *weight *= share);
    }
    weights
}

/// Each station's mean of every regressor, and last of its readings.
pub fn columns(
    weights: &Matrix,
    stations: &[usize],
    regressors: &Regressors,
    panel: &Matrix,
) -> Matrix {
    let known = weights.ncols().min(panel.ncols());
    let series = Matrix::from_fn(known, regressors.series.len(), |step, index| {
        regressors.series[index][step]
    });
    let series = product(weights.subcols(0, known), series.as_ref());
    let of_panel = |panel: &Matrix| {
        let mut means = vec![0.0; stations.len()];
        for step in 0..known {
            let (values, weights) = (panel.col_as_slice(step), weights.col_as_slice(step));
            for ((mean, &weight), &station) in means.iter_mut().zip(weights).zip(stations) {
                *mean += if weight > 0.0 {
                    weight * values[station]
                } else {
                    0.0
                };
            }
        }
        means
    };
    let of_regressor = |regressor: &Regressor| match regressor {
        Regressor::Panel(panel) => of_panel(panel),
        Regressor::Separable {
            weights,
            series: index,
        } => {
            let rows = stations.iter().zip(series.col_as_slice(*index));
            rows.map(|(&station, mean)| weights[station] * mean)
                .collect()
        }
    };
    let columns: Vec<_> = regressors
        .columns
        .iter()
        .map(of_regressor)
        .chain([of_panel(panel)])
        .collect();
    Matrix::from_fn(stations.len(), columns.len(), |row, column| {
        columns[column][row]
    })
}

/// The covariance of the means of what varies in time, whose spatial covariances begin with the same stations.
/// Beside it, the slow field's covariance in time between each mean and each of the steps in `kept`.
pub fn covariance(
    weights: &Matrix,
    in_time: &Autocovariance,
    [slow, white]: [&Matrix; 2],
    kept: Range<usize>,
) -> (Matrix, Matrix) {
    let smoothed = in_time.smooth(weights);
    let persistence = product(weights.as_ref(), smoothed.transpose());
    let overlap = product(weights.as_ref(), weights.transpose());
    let count = weights.nrows();
    let entry = |i, j| slow[(i, j)] * persistence[(i, j)] + white[(i, j)] * overlap[(i, j)];
    (
        Matrix::from_fn(count, count, entry),
        smoothed.get(.., kept).to_owned(),
    )
}
