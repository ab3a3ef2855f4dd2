//! Posterior maps: the statistics of every cell of a grid at one step.

use super::grid::{Grid, GridRequest};
use super::{Fitted, Options, Statistics};
use crate::models::ModelError;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapRequest {
    /// The calendar's number for the step. One after the data gives a forecast.
    pub step: i64,
    pub grid: GridRequest,
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub grid: Grid,
    /// At the cells' centres, row by row from the south-west corner.
    pub statistics: Statistics,
}

pub fn map(fitted: &Fitted, request: &MapRequest) -> Result<Map, ModelError> {
    let MapRequest { step, options, .. } = *request;
    options.check()?;
    fitted.check_step(step)?;
    let grid = Grid::new(&request.grid, &fitted.data().positions())?;
    let mut statistics = Statistics::zeros(grid.cells(), &options);
    // One chunk at a time bounds the memory. The threads work within it.
    for start in (0..grid.cells()).step_by(MAX_CELLS_PER_CALL) {
        let chunk = start..grid.cells().min(start + MAX_CELLS_PER_CALL);
        let places: Vec<_> = chunk
            .clone()
            .map(|cell| Place {
                position: grid.centre(cell),
                station: None,
            })
            .collect();
        let cells: Vec<_> = (0..places.len() as u32)
            .map(|place| Cell { place, step })
            .collect();
        statistics.scatter(
            Statistics::compute(fitted, &places, &cells, &|_, _| None, &options)?,
            chunk,
        );
    }
    Ok(Map { grid, statistics })
}
