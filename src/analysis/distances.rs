//! How far each cell of a grid lies from the nearest station.

use rayon::prelude::*;
use rstar::RTree;

use super::grid::Grid;
use crate::stats::sphere::chord;

/// From each cell that has a mean to its nearest site. Neighbouring cells share one search.
pub fn nearest_distances(grid: &Grid, sites: &[[f64; 3]], means: &[f32]) -> Vec<f32> {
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::analysis::grid::GridRequest;
    use crate::stats::random::stream;
    use crate::stats::sphere::Position;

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
