//! Posterior maps: the statistics of every cell of a grid at one step.

use rayon::prelude::*;
use rstar::RTree;

use super::grid::{Grid, GridRequest};
use super::region::{Region, cells_within};
use super::{Fitted, Options, Statistics};
use crate::models::ModelError;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place};
use crate::stats::sphere::{Position, chord};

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

pub fn map(fitted: &Fitted, request: &MapRequest) -> Result<Map, ModelError> {
    map_within(fitted, request, None)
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

/// From each cell that has a mean to its nearest site. Neighbouring cells share one search.
fn nearest_distances(grid: &Grid, sites: &[[f64; 3]], means: &[f32]) -> Vec<f32> {
    const RUN: usize = 16;
    let tree = RTree::bulk_load(sites.to_vec());
    let mut distances = vec![f32::NAN; means.len()];
    let of_run = |first: usize, distances: &mut [f32]| {
        let cells = (first..first + distances.len()).filter(|&cell| !means[cell].is_nan());
        let centres: Vec<_> = cells
            .map(|cell| (cell, grid.centre(cell).cartesian()))
            .collect();
        let middle = centres.get(centres.len() / 2)?.1;
        let radius = centres
            .iter()
            .map(|&(_, centre)| chord(middle, centre))
            .fold(0.0, f64::max);
        // By the triangle inequality no site further from the middle is any cell's nearest. The metre allows for rounding.
        let reach = chord(middle, *tree.nearest_neighbor(middle)?) + 2.0 * radius + 1e-3;
        let candidates: Vec<_> = tree.locate_within_distance(middle, reach * reach).collect();
        for (cell, centre) in centres {
            let chords = candidates.iter().map(|&&site| chord(centre, site));
            distances[cell - first] = chords.fold(f64::MAX, f64::min) as f32;
        }
        Some(())
    };
    // A run that spanned much of the network would have most of its sites as candidates.
    let length = (grid.nx / sites.len().isqrt().max(1)).clamp(1, RUN);
    distances
        .par_chunks_mut(grid.nx)
        .enumerate()
        .for_each(|(row, distances)| {
            for (run, distances) in distances.chunks_mut(length).enumerate() {
                of_run(row * grid.nx + run * length, distances);
            }
        });
    distances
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::random::stream;

    #[test]
    fn distances_equal_those_of_a_search_through_every_site() {
        let mut random = stream(1, &[]);
        let site = |_| Position {
            lon: random.random_range(5.0..12.0),
            lat: random.random_range(48.0..52.0),
        };
        let positions: Vec<_> = (0..30).map(site).collect();
        let sites: Vec<_> = positions
            .iter()
            .map(|position| position.cartesian())
            .collect();
        let request = GridRequest {
            bbox: None,
            nx: Some(101),
            ny: Some(20),
            resolution_km: None,
        };
        let grid = Grid::new(&request, &positions).unwrap();
        let mean = |cell: usize| if cell % 70 < 25 { f32::NAN } else { 1.0 };
        let means: Vec<_> = (0..grid.cells()).map(mean).collect();
        for (cell, got) in nearest_distances(&grid, &sites, &means)
            .into_iter()
            .enumerate()
        {
            let chords = sites
                .iter()
                .map(|&site| chord(grid.centre(cell).cartesian(), site));
            let expected = chords.fold(f64::MAX, f64::min) as f32 * means[cell];
            assert!(
                got == expected || got.is_nan() && expected.is_nan(),
                "{cell}"
            );
        }
    }
}
