//! Writes a grid as GeoJSON, with a polygon for each cell.

use serde::{Serialize, Serializer};

use super::{Band, Raster, members};
use crate::analysis::grid::Grid;
use crate::formats::features::{Feature, Geometry, collection};

/// Cells outside a boundary are left out.
pub fn write(raster: &Raster, bands: &[Band]) -> Vec<u8> {
    let inside = |&cell: &usize| bands.iter().any(|band| !band.values[cell].is_nan());
    let features = (0..raster.grid.cells()).filter(inside).map(|cell| Feature {
        geometry: outline(&raster.grid, cell),
        properties: Values { bands, cell },
    });
    collection(members(raster, bands), features)
}

struct Values<'a> {
    bands: &'a [Band<'a>],
    cell: usize,
}

impl Serialize for Values<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(
            self.bands
                .iter()
                .map(|band| (&band.name, band.values[self.cell])),
        )
    }
}

/// A cell across the 180th meridian is cut in two there.
fn outline(grid: &Grid, cell: usize) -> Geometry {
    // A billionth of a degree is a tenth of a millimetre.
    let short = |degrees: f64| (degrees * 1e9).round() / 1e9;
    let ((width, height), column, row) = (grid.cell_size(), cell % grid.nx, cell / grid.nx);
    let [west, east] = [column, column + 1].map(|edge| short(grid.west + edge as f64 * width));
    let [south, north] = [row, row + 1].map(|edge| short(grid.south + edge as f64 * height));
    let rings = |west, east| {
        vec![vec![
            [west, south],
            [east, south],
            [east, north],
            [west, north],
            [west, south],
        ]]
    };
    if east <= 180.0 {
        Geometry::Polygon(rings(west, east))
    } else if west >= 180.0 {
        Geometry::Polygon(rings(short(west - 360.0), short(east - 360.0)))
    } else {
        Geometry::MultiPolygon(vec![rings(west, 180.0), rings(-180.0, short(east - 360.0))])
    }
}
