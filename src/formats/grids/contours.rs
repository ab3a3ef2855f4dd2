//! Writes one layer as GeoJSON, with a filled band between each pair of breaks.

use contour::ContourBuilder;
use geo::{BooleanOps, Coord, MapCoords, MultiPolygon, Polygon, Rect};
use rayon::prelude::*;
use serde_json::json;

use super::{Band, Raster, members};
use crate::analysis::grid::Grid;
use crate::formats::error::FormatError;
use crate::formats::features::{Feature, Geometry, collection};

pub const MAX_BREAKS: usize = 50;
const MAX_VERTICES: usize = 500_000;
/// Round breaks make at most about this many bands.
const ROUND_BANDS: f64 = 10.0;

/// `breaks` must rise. A band holds its lower break, and the first and the last are open-ended.
pub fn write(raster: &Raster, band: &Band, breaks: Option<&[f64]>) -> Result<Vec<u8>, FormatError> {
    let breaks = breaks.map_or_else(|| round_breaks(band.range()), <[f64]>::to_vec);
    let shapes = filled(&raster.grid, band.values, &breaks)?;
    let features = shapes
        .iter()
        .enumerate()
        .filter(|(_, shape)| !shape.0.is_empty());
    let features = features.map(|(index, shape)| Feature {
        geometry: Geometry::from(shape),
        properties: json!({
            "layer": band.name,
            "lower": index.checked_sub(1).map(|below| breaks[below]),
            "upper": breaks.get(index),
            "unit": band.unit,
        }),
    });
    Ok(collection(
        members(raster, std::slice::from_ref(band)),
        features,
    ))
}

/// The multiples of 1, 2 or 5 times a power of ten that lie between the least and the greatest value.
fn round_breaks((least, greatest): (f64, f64)) -> Vec<f64> {
    if least >= greatest {
        return Vec::new();
    }
    let rough = (greatest - least) / ROUND_BANDS;
    let exponent = rough.log10().floor() as i32;
    // Dividing gives 0.3 where multiplying by 0.1 would not.
    let scaled =
        |count: f64| count * 10_f64.powi(exponent.max(0)) / 10_f64.powi((-exponent).max(0));
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|&step| scaled(step) >= rough)
        .unwrap_or(10.0);
    let multiples =
        (least / scaled(step)).floor() as i64 + 1..(greatest / scaled(step)).ceil() as i64;
    multiples
        .map(|multiple| scaled(multiple as f64 * step))
        .collect()
}

/// One shape more than there are breaks. Together they cover exactly the cells that have a value.
///
/// The library only traces the rings. Its own bands take time in the square of their number,
/// and are not valid polygons where two rings run together along an edge.
fn filled(grid: &Grid, values: &[f32], breaks: &[f64]) -> Result<Vec<MultiPolygon>, FormatError> {
    // A value printed as 0.9 must count as reaching the break 0.9.
    let breaks: Vec<_> = breaks
        .iter()
        .map(|&level| f64::from(level as f32))
        .collect();
    let (nx, ny, padded) = (grid.nx + 2, grid.ny + 2, padded(grid, values));
    check_vertices(&padded, nx, &breaks)?;
    let lines = ContourBuilder::new(nx, ny, true)
        .x_origin(-1.0)
        .y_origin(-1.0)
        .lines(&padded, &breaks);
    let lines = lines.expect("the values fill the grid, and are finite");
    let mut above = vec![vec![
        Rect::new((-1.0, -1.0), (nx as f64, ny as f64)).to_polygon(),
    ]];
    above.extend(lines.iter().map(|line| {
        let rings = line.geometry().iter();
        rings
            .map(|ring| Polygon::new(ring.clone(), Vec::new()))
            .collect()
    }));
    above.push(Vec::new());

    let (width, height) = grid.cell_size();
    let meridian = (180.0 - grid.west) / width;
    let sides = [(0.0, [0.0, meridian]), (-360.0, [meridian, grid.nx as f64])]
        .map(|(turn, columns)| (turn, footprint(grid, values, columns)));
    let between = |pair: &[Vec<Polygon>]| {
        // The clipper fills what an odd number of rings enclose.
        let rings = MultiPolygon(pair.concat());
        let parts = sides.iter().filter(|(_, cells)| !cells.0.is_empty());
        let parts = parts.flat_map(|(turn, cells)| {
            rings.intersection(cells).map_coords(|at| Coord {
                x: (grid.west + at.x * width + turn).clamp(-180.0, 180.0),
                y: (grid.south + at.y * height).clamp(-90.0, 90.0),
            })
        });
        parts.collect()
    };
    Ok(above.par_windows(2).map(between).collect())
}

/// Adds a border, and gives each empty cell its neighbours' mean, so that contours run on to the outer edges.
fn padded(grid: &Grid, values: &[f32]) -> Vec<f64> {
    let known = |x: usize, y: usize| {
        let inside = (1..=grid.nx).contains(&x) && (1..=grid.ny).contains(&y);
        inside
            .then(|| f64::from(values[(y - 1) * grid.nx + x - 1]))
            .filter(|value| value.is_finite())
    };
    let mean = |places: [(usize, usize); 4]| {
        let found: Vec<_> = places
            .into_iter()
            .filter_map(|(x, y)| known(x, y))
            .collect();
        (!found.is_empty()).then(|| found.iter().sum::<f64>() / found.len() as f64)
    };
    let value = |x: usize, y: usize| {
        let (west, east, south, north) = (x.wrapping_sub(1), x + 1, y.wrapping_sub(1), y + 1);
        known(x, y)
            .or_else(|| mean([(west, y), (east, y), (x, south), (x, north)]))
            .or_else(|| mean([(west, south), (east, south), (west, north), (east, north)]))
            .unwrap_or(f32::MIN.into())
    };
    (0..grid.ny + 2)
        .flat_map(|y| (0..grid.nx + 2).map(move |x| value(x, y)))
        .collect()
}

/// A contour has a vertex wherever it passes between two neighbours.
fn check_vertices(values: &[f64], nx: usize, breaks: &[f64]) -> Result<(), FormatError> {
    let bands: Vec<_> = values
        .iter()
        .map(|value| breaks.partition_point(|level| level <= value))
        .collect();
    let crossings = |offset: usize| -> usize {
        bands
            .iter()
            .zip(&bands[offset..])
            .map(|(one, other)| one.abs_diff(*other))
            .sum()
    };
    match crossings(1) + crossings(nx) {
        0..=MAX_VERTICES => Ok(()),
        vertices => Err(FormatError::Invalid(format!(
            "the contours have about {vertices} vertices, but may have at most {MAX_VERTICES}: give fewer breaks or a coarser grid"
        ))),
    }
}

/// The cells with a value that lie between two columns, as a rectangle for each run in a row.
fn footprint(grid: &Grid, values: &[f32], [first, last]: [f64; 2]) -> MultiPolygon {
    let mut runs = Vec::new();
    for (y, row) in values.chunks(grid.nx).enumerate() {
        let mut x = 0;
        for run in row.chunk_by(|one, next| one.is_finite() == next.is_finite()) {
            let (west, east) = (first.max(x as f64), last.min((x + run.len()) as f64));
            if run[0].is_finite() && west < east {
                runs.push(Rect::new((west, y as f64), (east, y as f64 + 1.0)).to_polygon());
            }
            x += run.len();
        }
    }
    MultiPolygon(runs)
}

#[cfg(test)]
mod tests {
    use geo::{Area, Contains, Point};
    use rand::RngExt;

    use super::*;
    use crate::stats::random::stream;

    const GRID: Grid = Grid {
        west: 0.0,
        south: 0.0,
        east: 40.0,
        north: 40.0,
        nx: 40,
        ny: 40,
    };

    #[test]
    fn the_bands_of_a_cone_have_the_areas_of_rings() {
        let cone = (0..1600)
            .map(|cell| GRID.centre(cell))
            .map(|at| (at.lon - 20.0).hypot(at.lat - 20.0) as f32);
        let bands = filled(&GRID, &Vec::from_iter(cone), &[8.0, 16.0]).unwrap();
        let disc = |radius: f64| std::f64::consts::PI * radius * radius;
        for (band, area) in
            bands
                .iter()
                .zip([disc(8.0), disc(16.0) - disc(8.0), 1600.0 - disc(16.0)])
        {
            assert!((band.unsigned_area() / area - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn the_bands_of_noise_with_holes_cover_each_cell_once() {
        let mut random = stream(1, &[]);
        let values = (0..1600).map(|_| random.random::<f32>());
        let values: Vec<_> = values
            .map(|value| if value < 0.2 { f32::NAN } else { value })
            .collect();
        let breaks = [0.4, 0.6, 0.8];
        let bands = filled(&GRID, &values, &breaks).unwrap();
        let area: f64 = bands.iter().map(Area::unsigned_area).sum();
        assert!(
            (area - values.iter().filter(|value| value.is_finite()).count() as f64).abs() < 1e-3
        );
        for (cell, &value) in values.iter().enumerate() {
            let centre = Point::new(GRID.centre(cell).lon, GRID.centre(cell).lat);
            let found = bands.iter().position(|band| band.contains(&centre));
            let expected = breaks.partition_point(|&level| level <= value.into());
            assert_eq!(found, value.is_finite().then_some(expected));
        }
    }

    #[test]
    fn round_breaks_are_round() {
        assert_eq!(round_breaks((0.02, 0.65)), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]);
        assert_eq!(round_breaks((-30.0, 75.0)), [-20.0, 0.0, 20.0, 40.0, 60.0]);
        assert!(round_breaks((3.0, 3.0)).is_empty());
    }
}
