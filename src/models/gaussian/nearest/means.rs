//! Stations' means over time, taken as further observations.

use std::ops::Range;

use crate::stats::autocovariance::Autocovariance;
use crate::stats::linalg::{self, Matrix, product, row_dots};
use crate::stats::regression::{Regressor, Regressors};
use crate::stats::vector::dispatch;

/// The means of some stations over the steps before `known`, as far as they do not depend on the parameters.
pub struct Averages<'a> {
    stations: &'a [usize],
    pub known: usize,
    /// A row per station: its share at each of its readings, and zero elsewhere.
    weights: Matrix,
    /// One over each station's number of readings, or zero if it has none.
    pub shares: Vec<f64>,
    /// The products of the stations' weights.
    overlap: Matrix,
    readings: Vec<f64>,
}

impl<'a> Averages<'a> {
    /// Covariances will be asked for with steps before `steps`.
    pub fn new(panel: &Matrix, stations: &'a [usize], known: usize, steps: usize) -> Self {
        let mut weights = gather(panel, stations, known, steps);
        let (mut shares, mut readings) = (vec![0.0; stations.len()], vec![0.0; stations.len()]);
        dispatch(
            #[inline(always)]
            || {
                for step in 0..known {
                    let totals = shares.iter_mut().zip(&mut readings);
                    for (value, (count, sum)) in
                        weights.col_as_slice_mut(step).iter_mut().zip(totals)
                    {
                        *sum += if value.is_nan() { 0.0 } else { *value };
                        *value = f64::from(!value.is_nan());
                        *count += *value;
                    }
                }
                for (share, mean) in shares.iter_mut().zip(&mut readings) {
                    *share = if *share > 0.0 { share.recip() } else { 0.0 };
                    *mean *= *share;
                }
                for step in 0..known {
                    for (weight, share) in weights.col_as_slice_mut(step).iter_mut().zip(&shares) {
                        *weight *= share;
                    }
                }
            },
        );
        let overlap = product(weights.as_ref(), weights.transpose());
        Self {
            stations,
            known,
            weights,
            shares,
            overlap,
            readings,
        }
    }

    /// Each station's mean of every regressor, and last of its readings.
    pub fn columns(&self, regressors: &Regressors) -> Matrix {
        let (known, terms) = (self.known, regressors.columns.len());
        let weights = self.weights.subcols(0, known);
        let series = Matrix::from_fn(known, regressors.series.len(), |step, index| {
            regressors.series[index][step]
        });
        let series = product(weights, series.as_ref());
        let mut columns = Matrix::zeros(self.stations.len(), terms + 1);
        for (column, regressor) in regressors.columns.iter().enumerate() {
            let means = match regressor {
                Regressor::Panel(panel) => {
                    row_dots(weights, gather(panel, self.stations, known, known).as_ref())
                }
                Regressor::Separable {
                    weights,
                    series: index,
                } => {
                    let rows = self.stations.iter().zip(series.col_as_slice(*index));
                    rows.map(|(&station, mean)| weights[station] * mean)
                        .collect()
                }
            };
            columns.col_as_slice_mut(column).copy_from_slice(&means);
        }
        columns
            .get_mut(.., terms..)
            .copy_from(linalg::column(&self.readings));
        columns
    }

    /// The covariance of the means of what varies in time, whose spatial covariances begin with the same stations.
    /// Beside it, the slow field's covariance in time between each mean and each of the steps in `kept`.
    pub fn covariance(
        &self,
        in_time: &Autocovariance,
        [slow, white]: [&Matrix; 2],
        kept: Range<usize>,
    ) -> (Matrix, Matrix) {
        let smoothed = in_time.smooth(&self.weights);
        let persistence = product(self.weights.as_ref(), smoothed.transpose());
        let entry =
            |i, j| slow[(i, j)] * persistence[(i, j)] + white[(i, j)] * self.overlap[(i, j)];
        let count = self.stations.len();
        (
            Matrix::from_fn(count, count, entry),
            smoothed.get(.., kept).to_owned(),
        )
    }
}

/// The stations' rows before `known`, and then zeros.
fn gather(panel: &Matrix, stations: &[usize], known: usize, steps: usize) -> Matrix {
    let mut rows = Matrix::zeros(stations.len(), steps);
    for step in 0..known {
        let values = panel.col_as_slice(step);
        for (value, &station) in rows.col_as_slice_mut(step).iter_mut().zip(stations) {
            *value = values[station];
        }
    }
    rows
}
