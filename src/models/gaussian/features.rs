//! Describes places by their whitened covariances with the stations.
//!
//! At any place, each field is the dot product of its features with the field's whitened values at
//! the stations, plus a residual that no reading knows anything about.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};

use super::process::{Field, Placed};
use crate::models::predictor::Place;
use crate::stats::geometry::distances;
use crate::stats::kalman::StateSpace;
use crate::stats::kernel::Kernel;
use crate::stats::linalg::{self, Matrix, narrow, row_dots};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Slow,
    Lasting,
    Fast,
}

/// One field's share of the features.
pub struct Basis {
    pub layer: Layer,
    pub field: Field,
    /// They line up with the Kalman state's entries, after which come the fast field's.
    pub columns: Range<usize>,
    /// The inverse Cholesky factor of the field's covariance at the stations or knots.
    pub whitener: Matrix,
    /// The same, times the variance, transposed.
    weights: Mat<f32>,
    /// A field at knots is its projection, and has no residual.
    pub knots: Option<Mat<f32>>,
}

pub struct Features {
    pub bases: Vec<Basis>,
    pub kernel: Kernel,
    stations: Mat<f32>,
}

impl Features {
    pub fn new(placed: &Placed, space: &StateSpace) -> Self {
        let process = &placed.process;
        let slow = process.slow.as_ref().zip(space.slow.as_ref());
        let lasting = process.lasting.zip(space.lasting.as_ref());
        let fast = space.visible()..space.visible() + placed.stations.nrows();
        let parts = [
            slow.map(|((field, _), slow)| (Layer::Slow, *field, space.slow_part(), &slow.space)),
            lasting.map(|(field, lasting)| (Layer::Lasting, field, space.lasting_part(), lasting)),
            (process.fast.variance > 0.0).then_some((
                Layer::Fast,
                process.fast,
                fast,
                &space.white,
            )),
        ];
        let bases = parts
            .into_iter()
            .flatten()
            .map(|(layer, field, columns, factored)| {
                let whitener = linalg::invert_lower(&factored.root);
                let weights = narrow((whitener.transpose() * faer::Scale(field.variance)).as_ref());
                let knots = placed
                    .knots
                    .as_ref()
                    .filter(|_| layer == Layer::Slow)
                    .map(|knots| narrow(knots.as_ref()));
                Basis {
                    layer,
                    field,
                    columns,
                    whitener,
                    weights,
                    knots,
                }
            });
        Self {
            bases: bases.collect(),
            kernel: placed.kernel.clone(),
            stations: narrow(placed.stations.as_ref()),
        }
    }

    pub fn basis(&self, layer: Layer) -> Option<&Basis> {
        self.bases.iter().find(|basis| basis.layer == layer)
    }

    /// Writes every field's features for places at stretched points, a row each. Returns, per
    /// field, each place's residual variance with a new site's own term included.
    pub fn describe(
        &self,
        points: &Mat<f32>,
        places: &[Place],
        mut rows: MatMut<f32>,
    ) -> Vec<Vec<f32>> {
        let count = points.nrows();
        let to_stations = distances(points, self.stations.as_ref());
        let mut correlations = Vec::new();
        let describe = |basis: &Basis| {
            let to_knots = basis
                .knots
                .as_ref()
                .map(|knots| distances(points, knots.as_ref()));
            let distances = to_knots.as_ref().unwrap_or(&to_stations);
            correlations.resize(distances.len(), 0.0);
            self.kernel
                .correlate(distances, basis.field.range_km as f32, &mut correlations);
            let mut target = rows.as_mut().get_mut(.., basis.columns.clone());
            let correlations =
                MatRef::from_column_major_slice(&correlations, count, basis.columns.len());
            linalg::set_product_upper(target.as_mut(), correlations, basis.weights.as_ref());
            if basis.knots.is_some() {
                return vec![0.0; count];
            }
            for (row, station) in places
                .iter()
                .enumerate()
                .filter_map(|(row, place)| Some((row, place.station?)))
            {
                for (feature, weight) in target
                    .as_mut()
                    .row_mut(row)
                    .iter_mut()
                    .zip(basis.whitener.col_as_slice(station))
                {
                    *feature += (basis.field.site_variance * weight) as f32;
                }
            }
            let explained = row_dots(target.as_ref(), target.as_ref());
            explained
                .into_iter()
                .map(|explained| (basis.field.total() as f32 - explained).max(0.0))
                .collect()
        };
        self.bases.iter().map(describe).collect()
    }
}
