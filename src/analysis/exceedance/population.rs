//! Moves counts of people from a surface's nodes to a grid's cells, without making or losing any.

use crate::analysis::grid::Grid;
use crate::models::ModelError;
use crate::models::surface::{Nodes, Surface};

/// A node of a grid shares its people among the cells that its own overlaps, by area. A scattered point keeps them together.
pub fn regrid(surface: &Surface, grid: &Grid) -> Result<Vec<f64>, ModelError> {
    let values = surface.values();
    if !surface.is_static() || values.iter().any(|&people| people < 0.0) {
        return Err(ModelError::Invalid(
            "population must name a surface without times or negative values".into(),
        ));
    }
    let (width, height) = grid.cell_size();
    let mut people = vec![0.0; grid.cells()];
    match surface.nodes() {
        Nodes::Grid { lon, lat } => {
            let across = |[west, east]: [f64; 2]| -> Vec<_> {
                let turned = |turn| {
                    shares(
                        [west + turn, east + turn],
                        grid.west,
                        width,
                        grid.nx,
                        |lon| lon,
                    )
                };
                [0.0, 360.0, -360.0].into_iter().flat_map(turned).collect()
            };
            let columns: Vec<_> = extents(lon).map(across).collect();
            for (extent, values) in extents(lat).zip(values.chunks(lon.len())) {
                let height_of = |lat: f64| lat.clamp(-90.0, 90.0).to_radians().sin();
                for (row, row_share) in shares(extent, grid.south, height, grid.ny, height_of) {
                    for (columns, &value) in columns
                        .iter()
                        .zip(values)
                        .filter(|(_, value)| **value > 0.0)
                    {
                        for (column, share) in columns {
                            people[row * grid.nx + column] += f64::from(value) * row_share * share;
                        }
                    }
                }
            }
        }
        Nodes::Points(scatter) => {
            for (at, &value) in scatter.positions.iter().zip(values) {
                let (east, north) = ((at.lon - grid.west).rem_euclid(360.0), at.lat - grid.south);
                if value > 0.0
                    && east <= grid.east - grid.west
                    && (grid.south..=grid.north).contains(&at.lat)
                {
                    let (column, row) = ((east / width) as usize, (north / height) as usize);
                    people[row.min(grid.ny - 1) * grid.nx + column.min(grid.nx - 1)] +=
                        f64::from(value);
                }
            }
        }
    }
    Ok(people)
}

/// Each node reaches half-way to its nearer neighbour, on both sides, so that it does not spread into a gap.
fn extents(axis: &[f64]) -> impl Iterator<Item = [f64; 2]> {
    (0..axis.len()).map(|node| {
        let around = &axis[node.saturating_sub(1)..axis.len().min(node + 2)];
        let gap = around
            .windows(2)
            .map(|pair| pair[1] - pair[0])
            .fold(f64::INFINITY, f64::min);
        [axis[node] - gap / 2.0, axis[node] + gap / 2.0]
    })
}

/// The share of an extent in each of `count` equal cells, with lengths taken after `warp`.
fn shares(
    [low, high]: [f64; 2],
    origin: f64,
    size: f64,
    count: usize,
    warp: fn(f64) -> f64,
) -> impl Iterator<Item = (usize, f64)> {
    let cells =
        ((low - origin) / size) as usize..(((high - origin) / size).ceil() as usize).min(count);
    cells.map(move |cell| {
        let [start, end] =
            [cell, cell + 1].map(|edge| warp((origin + edge as f64 * size).clamp(low, high)));
        (
            cell,
            (end - start) / (warp(high) - warp(low)).max(f64::MIN_POSITIVE),
        )
    })
}
