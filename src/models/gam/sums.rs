//! The sums of squares of a panel, without its design matrix.
//!
//! Most columns depend on the station alone or on the step alone, so their products need only
//! totals by station and by step.

use std::ops::Range;

use super::terms::{Terms, side_by_side};
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::progress::Progress;
use crate::stats::linalg::{self, Matrix};
use crate::stats::penalised::{Regression, weighted};
use crate::stats::transform::Transform;

const CELLS_PER_BLOCK: usize = 2048;

pub struct Sums {
    gram: Matrix,
    /// The products of the columns, and then of the responses, with each transform's response.
    responses: Matrix,
    count: usize,
    station_counts: Vec<f64>,
    /// Each station's totals of the columns, and of each transform's response.
    station_totals: Matrix,
    station_responses: Matrix,
    groups: Vec<Range<usize>>,
    /// The mean under each transform, which is taken out of its response.
    pub levels: Vec<f64>,
}

impl Sums {
    pub fn new(
        terms: &Terms,
        data: &Dataset,
        covariates: &[CovariateValues],
        transforms: &[Transform],
        progress: &Progress,
    ) -> Result<Self, ModelError> {
        let value = |covariate: usize, index: usize| {
            let (CovariateValues::Static(values) | CovariateValues::Varying(values)) =
                &covariates[covariate];
            values[index]
        };
        let (stations, count) = (data.stations.len(), data.readings().count());
        let levels: Vec<f64> = (transforms.iter())
            .map(|scale| data.readings().map(|z| scale.forward(z)).sum::<f64>() / count as f64)
            .collect();
        let places = terms.of_places(&data.positions(), value);
        let (width, size) = (terms.width(), terms.width() + transforms.len());
        let (at_step, at_reading) = (
            places.ncols(),
            places.ncols() + terms.of_steps(&[data.first]).ncols(),
        );
        // Only the upper triangle is completed.
        let mut products = Matrix::zeros(size, size);
        let mut add = |row, column, left: &Matrix, right: &Matrix| {
            let block = products.submatrix_mut(row, column, left.ncols(), right.ncols());
            linalg::add_product(block, 1.0, left.transpose(), right.as_ref());
        };
        let mut station_counts = vec![0.0; stations];
        let mut by_station = Matrix::zeros(stations, size);
        let block = CELLS_PER_BLOCK.div_ceil(stations);
        for start in (0..data.steps).step_by(block) {
            progress.report(start as f64 / data.steps as f64)?;
            let steps = start..data.steps.min(start + block);
            let cells: Vec<usize> = (start * stations..steps.end * stations)
                .filter(|&cell| !data.values[cell].is_nan())
                .collect();
            if cells.is_empty() {
                continue;
            }
            let times = terms.of_steps(
                &steps
                    .map(|step| data.first + step as i64)
                    .collect::<Vec<_>>(),
            );
            let mut own = terms.of_readings(cells.len(), |index, row| value(index, cells[row]));
            own.push(Matrix::from_fn(cells.len(), transforms.len(), |row, k| {
                transforms[k].forward(data.values[cells[row]]) - levels[k]
            }));
            let own = side_by_side(cells.len(), &own);

            let mut observed = Matrix::zeros(times.nrows(), stations);
            let mut step_counts = vec![0.0; times.nrows()];
            let mut by_step = Matrix::zeros(times.nrows(), own.ncols());
            for (row, cell) in cells.iter().enumerate() {
                let (step, station) = (cell / stations - start, cell % stations);
                observed[(step, station)] = 1.0;
                step_counts[step] += 1.0;
                station_counts[station] += 1.0;
                for column in 0..own.ncols() {
                    by_step[(step, column)] += own[(row, column)];
                    by_station[(station, at_reading + column)] += own[(row, column)];
                }
            }
            let of_times = by_station.subcols_mut(at_step, times.ncols());
            linalg::add_product(of_times, 1.0, observed.transpose(), times.as_ref());
            add(at_step, at_step, &times, &weighted(&times, &step_counts));
            add(at_step, at_reading, &times, &by_step);
            add(at_reading, at_reading, &own, &own);
        }
        (by_station.subcols_mut(0, at_step)).copy_from(weighted(&places, &station_counts));
        add(0, 0, &places, &by_station);
        Ok(Self {
            gram: Matrix::from_fn(width, width, |i, j| products[(i.min(j), i.max(j))]),
            responses: products.subcols(width, transforms.len()).to_owned(),
            groups: terms
                .list
                .iter()
                .map(|term| term.penalised.clone())
                .collect(),
            station_totals: by_station.subcols(0, width).to_owned(),
            station_responses: by_station.subcols(width, transforms.len()).to_owned(),
            station_counts,
            count,
            levels,
        })
    }

    /// The regression under the transform with this index.
    pub fn regression(&self, transform: usize) -> Regression<'_> {
        let (cross, squares) = (self.responses.col_as_slice(transform)).split_at(self.gram.nrows());
        Regression {
            gram: &self.gram,
            cross: cross.to_vec(),
            squares: squares[transform],
            count: self.count,
            groups: &self.groups,
            site_counts: &self.station_counts,
            site_totals: &self.station_totals,
            site_responses: self.station_responses.col_as_slice(transform),
        }
    }
}
