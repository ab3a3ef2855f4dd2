//! Posterior maps: the statistics of every cell of a grid at one step.

use super::distances::nearest_distances;
use super::grid::{Grid, GridRequest};
use super::region::{Region, cells_within};
use super::{Fitted, Options, Statistics};
use crate::models::ModelError;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place};
use crate::stats::sphere::Position;

#[derive(Clone, Debug, PartialEq)]
pub struct MapRequest {
    /// The calendar's number for the step. One after the data gives a forecast.
    pub step: i64,
    pub grid: GridRequest,
    pub options: Options,
}

impl MapRequest {
    /// The boundary gives the default box.
    pub fn grid(&self, fitted: &Fitted, boundary: Option<&Region>) -> Result<Grid, ModelError> {
        let bbox = self.grid.bbox.or(boundary.map(Region::bbox));
        Grid::new(
            &GridRequest { bbox, ..self.grid },
            &fitted.data().positions(),
        )
    }

    /// The names that [`Map::layers`] will give.
    pub fn layer_names(&self) -> Vec<String> {
        let empty = Statistics::filled(0, f32::NAN, &self.options);
        empty
            .columns()
            .map(|(name, _)| name)
            .chain(["distance_km"])
            .map(Into::into)
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub grid: Grid,
    /// At the cells' centres, row by row from the south-west corner. NaN outside the boundary.
    pub statistics: Statistics,
    /// From each centre to the nearest station of the fit. NaN outside the boundary.
    pub distance_km: Vec<f32>,
}

impl Map {
    /// Every layer by name, `mean` first.
    pub fn layers(&self) -> impl Iterator<Item = (&str, &[f32])> {
        self.statistics
            .columns()
            .chain([("distance_km", &self.distance_km[..])])
    }
}

/// Computes only the cells whose centres lie within the boundary, which is also the default box.
pub fn map_within(
    fitted: &Fitted,
    request: &MapRequest,
    boundary: Option<&Region>,
) -> Result<Map, ModelError> {
    let (step, options) = (request.step, &request.options);
    options.check()?;
    fitted.check_step(step)?;
    let grid = request.grid(fitted, boundary)?;
    let inside = cells_within(&grid, boundary)?;
    let mut statistics = Statistics::filled(grid.cells(), f32::NAN, options);
    // One chunk at a time bounds the memory. The threads work within it.
    for chunk in inside.chunks(MAX_CELLS_PER_CALL) {
        let (places, cells) = new_sites(chunk.iter().map(|&cell| grid.centre(cell)), step);
        statistics.scatter(
            Statistics::compute(fitted, &places, &cells, &|_, _| None, options)?,
            chunk.iter().copied(),
        );
    }
    let distance_km = nearest_distances(&grid, &fitted.sites, &statistics.mean);
    Ok(Map {
        grid,
        statistics,
        distance_km,
    })
}

/// A cell for each position, all at one step.
pub(super) fn new_sites(
    positions: impl Iterator<Item = Position>,
    step: i64,
) -> (Vec<Place>, Vec<Cell>) {
    positions
        .zip(0..)
        .map(|(position, place)| {
            (
                Place {
                    position,
                    station: None,
                },
                Cell { place, step },
            )
        })
        .unzip()
}
