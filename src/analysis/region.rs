//! Areas bounded by polygons, and the cells of a grid that lie in them.

use std::ops::Range;

use geo::{BoundingRect, CoordsIter, LineString, MultiPolygon, Polygon, Validation};

use super::grid::Grid;
use super::{LATITUDES, LONGITUDES, check_range};
use crate::models::ModelError;

pub const MAX_VERTICES: usize = 100_000;
/// The most times that a region's edges may cross the rows of a grid.
const MAX_CROSSINGS: usize = 4_000_000;

/// The union of some polygons, whose edges are straight in longitude and latitude.
#[derive(Clone, Debug, PartialEq)]
pub struct Region(MultiPolygon);

impl Region {
    pub fn new(polygons: MultiPolygon) -> Result<Self, ModelError> {
        let vertices = polygons.coords_count();
        if !(1..=MAX_VERTICES).contains(&vertices) {
            return Err(ModelError::Invalid(format!(
                "the polygons have {vertices} vertices, but must have from 1 to {MAX_VERTICES}"
            )));
        }
        for vertex in polygons.coords_iter() {
            check_range("a polygon's lon in WGS84 degrees", vertex.x, LONGITUDES)?;
            check_range("a polygon's lat in WGS84 degrees", vertex.y, LATITUDES)?;
        }
        for (index, polygon) in polygons.iter().enumerate() {
            // Rings are checked one by one: comparing all pairs is slow, and overlaps do no harm here.
            for (number, (ring, _)) in rings(polygon).enumerate() {
                if ring.0.len() < 4 || !Polygon::new(ring.clone(), Vec::new()).is_valid() {
                    return Err(ModelError::Invalid(format!(
                        "ring {} of polygon {} crosses itself or has fewer than three corners",
                        number + 1,
                        index + 1
                    )));
                }
            }
        }
        Ok(Self(polygons))
    }

    pub fn polygons(&self) -> &MultiPolygon {
        &self.0
    }

    /// West, south, east, north.
    pub fn bbox(&self) -> [f64; 4] {
        let bounds = self.0.bounding_rect().expect("a region has vertices");
        [
            bounds.min().x,
            bounds.min().y,
            bounds.max().x,
            bounds.max().y,
        ]
    }

    /// The cells whose centres lie inside, in order. A centre on an edge that two regions share lies in one of them.
    pub fn cells(&self, grid: &Grid) -> Result<Vec<usize>, ModelError> {
        let (mut runs, mut budget) = (Vec::new(), MAX_CROSSINGS);
        let turns: &[f64] = if grid.east > 180.0 {
            &[0.0, 360.0]
        } else {
            &[0.0]
        };
        for (polygon, &turn) in self
            .0
            .iter()
            .flat_map(|polygon| turns.iter().map(move |turn| (polygon, turn)))
        {
            let mut changes = Vec::new();
            for (ring, sign) in rings(polygon) {
                let crossings = crossings(ring, turn, grid, &mut budget)?;
                changes.extend(crossings.into_iter().zip([sign, -sign].into_iter().cycle()));
            }
            changes.sort_unstable();
            let mut depth = 0;
            for pair in changes.windows(2) {
                depth += pair[0].1;
                if depth > 0 {
                    runs.push(pair[0].0..pair[1].0);
                }
            }
        }
        runs.sort_unstable_by_key(|run| run.start);
        let mut cells = Vec::new();
        for Range { start, end } in runs {
            cells.extend(cells.last().map_or(start, |last| start.max(last + 1))..end);
        }
        Ok(cells)
    }
}

/// The cells within a boundary, or all without one. There is at least one.
pub fn cells_within(grid: &Grid, boundary: Option<&Region>) -> Result<Vec<usize>, ModelError> {
    let inside = boundary.map_or_else(
        || Ok((0..grid.cells()).collect()),
        |region| region.cells(grid),
    )?;
    if inside.is_empty() {
        return Err(ModelError::Invalid("no cell's centre lies within the boundary: check bbox, and that positions are lon then lat".into()));
    }
    Ok(inside)
}

/// The outline adds area, and the holes take it away.
fn rings(polygon: &Polygon) -> impl Iterator<Item = (&LineString, i32)> {
    [(polygon.exterior(), 1)]
        .into_iter()
        .chain(polygon.interiors().iter().map(|hole| (hole, -1)))
}

/// The first cell past each place where a ring crosses a row of centres, in order.
fn crossings(
    ring: &LineString,
    turn: f64,
    grid: &Grid,
    budget: &mut usize,
) -> Result<Vec<usize>, ModelError> {
    let (width, height) = grid.cell_size();
    let first_from = |cells: f64, count: usize| ((cells - 0.5).ceil() as usize).min(count);
    let mut crossings = Vec::new();
    for edge in ring.lines() {
        let (low, high) = if edge.start.y < edge.end.y {
            (edge.start, edge.end)
        } else {
            (edge.end, edge.start)
        };
        let [first, end] =
            [low.y, high.y].map(|lat| first_from((lat - grid.south) / height, grid.ny));
        *budget = budget.checked_sub(end - first).ok_or_else(|| {
            ModelError::Invalid(format!("the polygons cross the grid's rows more than {MAX_CROSSINGS} times: simplify them, or use fewer rows"))
        })?;
        crossings.extend((first..end).map(|row| {
            let lat = grid.south + (row as f64 + 0.5) * height;
            let lon = low.x + (high.x - low.x) * (lat - low.y) / (high.y - low.y);
            row * grid.nx + first_from((lon + turn - grid.west) / width, grid.nx)
        }));
    }
    crossings.sort_unstable();
    Ok(crossings)
}

#[cfg(test)]
mod tests {
    use geo::{Contains, Point};

    use super::*;

    #[test]
    fn cells_agree_with_a_test_of_each_centre() {
        let star = |lon: f64, size: f64| -> LineString {
            let corner = |k: i32| {
                let (radius, angle) = (size * f64::from(2 + k % 2), f64::from(k) * 0.44);
                (lon + radius * angle.cos(), radius * angle.sin())
            };
            (0..14).map(corner).collect()
        };
        let polygons = vec![
            Polygon::new(star(176.0, 1.1), vec![star(176.0, 0.4)]),
            Polygon::new(star(178.0, 0.6), vec![]),
            Polygon::new(star(-177.0, 0.9), vec![]),
        ];
        let grid = Grid {
            west: 174.0,
            south: -2.0,
            east: 184.0,
            north: 4.0,
            nx: 83,
            ny: 47,
        };
        let inside = |&cell: &usize| {
            polygons.iter().any(|polygon| {
                polygon.contains(&Point::new(grid.centre(cell).lon, grid.centre(cell).lat))
            })
        };
        let expected: Vec<_> = (0..grid.cells()).filter(inside).collect();
        assert!(expected.len() > 1000);
        assert_eq!(
            Region::new(MultiPolygon(polygons))
                .unwrap()
                .cells(&grid)
                .unwrap(),
            expected
        );
    }
}
