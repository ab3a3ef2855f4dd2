//! Regular grids of longitude and latitude.

use serde::{Deserialize, Serialize};

use super::{LATITUDES, LONGITUDES, check_range};
use crate::models::ModelError;
use crate::stats::sphere::{EARTH_RADIUS_KM, Position};

pub const MAX_GRID_CELLS: usize = 4_000_000;
/// Cells along the longer side when no size is given.
const DEFAULT_SIDE: f64 = 100.0;
/// The default box reaches past the stations by this share of their extent, and at least [`MIN_MARGIN_KM`].
const MARGIN: f64 = 0.05;
const MIN_MARGIN_KM: f64 = 2.0;
const KM_PER_DEGREE: f64 = EARTH_RADIUS_KM * std::f64::consts::PI / 180.0;

/// A grid as users ask for it. Whatever is left out is chosen to cover the stations with nearly square cells.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GridRequest {
    /// West, south, east, north. A west greater than east crosses the 180th meridian.
    pub bbox: Option<[f64; 4]>,
    pub nx: Option<usize>,
    pub ny: Option<usize>,
    /// The greatest side of a cell at the middle latitude, instead of `nx` and `ny`.
    pub resolution_km: Option<f64>,
}

/// Cells are numbered row by row from the south-west corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub west: f64,
    pub south: f64,
    /// Always greater than `west`, and so above 180 when the grid crosses that meridian.
    pub east: f64,
    pub north: f64,
    pub nx: usize,
    pub ny: usize,
}

impl Grid {
    /// There must be at least one station.
    pub fn new(request: &GridRequest, stations: &[Position]) -> Result<Self, ModelError> {
        let [west, south, east, north] = request
            .bbox
            .map_or_else(|| Ok(around(stations)), checked_bbox)?;
        let width_km = (east - west) * km_per_degree_east(south, north);
        let height_km = (north - south) * KM_PER_DEGREE;
        for (field, count) in [("nx", request.nx), ("ny", request.ny)] {
            if let Some(count) = count.filter(|count| !(1..=MAX_GRID_CELLS).contains(count)) {
                return Err(ModelError::Invalid(format!(
                    "{field} is {count}, but must be from 1 to {MAX_GRID_CELLS}"
                )));
            }
        }
        let side_km = match (request.resolution_km, request.nx, request.ny) {
            (Some(resolution), None, None) => {
                check_range("resolution_km", resolution, 0.001..=10_000.0).map(|()| resolution)?
            }
            (Some(_), ..) => {
                return Err(ModelError::Invalid(
                    "give either resolution_km or nx and ny, not both".into(),
                ));
            }
            (None, Some(nx), _) => width_km / nx as f64,
            (None, None, Some(ny)) => height_km / ny as f64,
            (None, None, None) => width_km.max(height_km) / DEFAULT_SIDE,
        };
        // The allowance keeps rounding error from adding a cell.
        let count = |length_km: f64| (length_km / side_km - 1e-9).ceil().max(1.0) as usize;
        let (nx, ny) = (
            request.nx.unwrap_or(count(width_km)),
            request.ny.unwrap_or(count(height_km)),
        );
        if nx.saturating_mul(ny) > MAX_GRID_CELLS {
            return Err(ModelError::Invalid(format!(
                "the grid has {nx} by {ny} cells, but may have at most {MAX_GRID_CELLS}: lower nx and ny, raise resolution_km, or shrink bbox"
            )));
        }
        Ok(Self {
            west,
            south,
            east,
            north,
            nx,
            ny,
        })
    }

    pub fn cells(&self) -> usize {
        self.nx * self.ny
    }

    /// A cell's width and height in degrees.
    pub fn cell_size(&self) -> (f64, f64) {
        (
            (self.east - self.west) / self.nx as f64,
            (self.north - self.south) / self.ny as f64,
        )
    }

    /// A cell's area on the sphere.
    pub fn area_km2(&self, cell: usize) -> f64 {
        let (width, height) = self.cell_size();
        let band =
            2.0 * self.centre(cell).lat.to_radians().cos() * (height / 2.0).to_radians().sin();
        EARTH_RADIUS_KM.powi(2) * width.to_radians() * band
    }

    /// The columns' centres from west to east, each within ±180.
    pub fn lon(&self) -> Vec<f64> {
        (0..self.nx).map(|column| self.centre(column).lon).collect()
    }

    /// The rows' centres from south to north.
    pub fn lat(&self) -> Vec<f64> {
        (0..self.ny)
            .map(|row| self.centre(row * self.nx).lat)
            .collect()
    }

    pub fn middle(&self) -> Position {
        Self {
            nx: 1,
            ny: 1,
            ..*self
        }
        .centre(0)
    }

    pub fn centre(&self, cell: usize) -> Position {
        let (width, height) = self.cell_size();
        let lon = self.west + ((cell % self.nx) as f64 + 0.5) * width;
        Position {
            lon: if lon > 180.0 { lon - 360.0 } else { lon },
            lat: self.south + ((cell / self.nx) as f64 + 0.5) * height,
        }
    }
}

fn km_per_degree_east(south: f64, north: f64) -> f64 {
    KM_PER_DEGREE * south.midpoint(north).to_radians().cos()
}

pub(super) fn checked_bbox([west, south, east, north]: [f64; 4]) -> Result<[f64; 4], ModelError> {
    check_range("bbox west", west, LONGITUDES)?;
    check_range("bbox south", south, LATITUDES)?;
    check_range("bbox east", east, LONGITUDES)?;
    check_range("bbox north", north, LATITUDES)?;
    let unwrapped = if east < west { east + 360.0 } else { east };
    if south >= north || west == unwrapped {
        return Err(ModelError::Invalid(format!(
            "bbox {west},{south},{east},{north} has no area: the order is west,south,east,north, with south below north and west apart from east"
        )));
    }
    Ok([west, south, unwrapped, north])
}

/// The box around the stations, which leaves out the widest gap between their longitudes.
fn around(stations: &[Position]) -> [f64; 4] {
    let mut lons: Vec<f64> = stations.iter().map(|station| station.lon).collect();
    lons.sort_by(f64::total_cmp);
    let (mut west, mut east) = (lons[0], lons[lons.len() - 1]);
    for pair in lons.windows(2) {
        if pair[0] + 360.0 - pair[1] < east - west {
            (west, east) = (pair[1], pair[0] + 360.0);
        }
    }
    let south = stations
        .iter()
        .map(|station| station.lat)
        .fold(90.0, f64::min);
    let north = stations
        .iter()
        .map(|station| station.lat)
        .fold(-90.0, f64::max);
    let km_east = km_per_degree_east(south, north);
    let margin_km = (MARGIN * ((east - west) * km_east).max((north - south) * KM_PER_DEGREE))
        .max(MIN_MARGIN_KM);
    let (lon_margin, lat_margin) = (
        (margin_km / km_east).min((360.0 - (east - west)) / 2.0),
        margin_km / KM_PER_DEGREE,
    );
    let turn = if west - lon_margin < -180.0 {
        360.0
    } else {
        0.0
    };
    [
        west - lon_margin + turn,
        (south - lat_margin).max(-90.0),
        east + lon_margin + turn,
        (north + lat_margin).min(90.0),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(
        bbox: [f64; 4],
        nx: Option<usize>,
        ny: Option<usize>,
        resolution_km: Option<f64>,
    ) -> Result<Grid, ModelError> {
        Grid::new(
            &GridRequest {
                bbox: Some(bbox),
                nx,
                ny,
                resolution_km,
            },
            &[],
        )
    }

    #[test]
    fn centres_run_east_across_the_180th_meridian() {
        let grid = grid([178.0, -20.0, -178.0, -16.0], Some(4), Some(2), None).unwrap();
        assert_eq!(grid.lon(), [178.5, 179.5, -179.5, -178.5]);
        assert_eq!(grid.lat(), [-19.0, -17.0]);
    }

    #[test]
    fn cells_are_nearly_square_unless_both_counts_are_given() {
        let bbox = [0.0, 59.0, 4.0, 61.0];
        let fine = grid(bbox, None, None, Some(1.0)).unwrap();
        let middle = fine.cells() / 2;
        for neighbour in [middle + 1, middle + fine.nx] {
            assert!(
                (0.99..=1.0).contains(&fine.centre(middle).distance_km(fine.centre(neighbour)))
            );
        }
        assert_eq!(grid(bbox, Some(30), None, None).unwrap().ny, 30);
        assert_eq!(grid(bbox, None, None, None).unwrap().cells(), 10_000);
    }

    #[test]
    fn the_default_grid_hugs_the_stations() {
        for lons in [[6.0, 9.0], [178.0, -179.0], [-179.99, -177.0], [5.0, 5.0]] {
            let grid = Grid::new(
                &GridRequest::default(),
                &lons.map(|lon| Position { lon, lat: -17.0 }),
            )
            .unwrap();
            assert!(
                grid.east - grid.west < 3.5 && grid.south < -17.0 && grid.north > -17.0,
                "{grid:?}"
            );
            assert!(
                lons.iter()
                    .all(|lon| (lon - grid.west).rem_euclid(360.0) < grid.east - grid.west)
            );
            assert!(grid.lon().iter().all(|lon| LONGITUDES.contains(lon)));
        }
    }

    #[test]
    fn bad_grids_are_refused_with_the_cause() {
        let bbox = [6.0, 47.0, 15.0, 55.0];
        for (result, cause) in [
            (
                grid(bbox, Some(100_000), Some(100_000), None),
                "at most 4000000",
            ),
            (grid(bbox, None, None, Some(0.01)), "at most 4000000"),
            (grid(bbox, Some(0), None, None), "nx is 0"),
            (
                grid(bbox, None, None, Some(f64::NAN)),
                "resolution_km is NaN",
            ),
            (grid(bbox, Some(5), None, Some(5.0)), "not both"),
            (grid([6.0, 55.0, 15.0, 47.0], None, None, None), "no area"),
            (
                grid([180.0, 47.0, -180.0, 55.0], None, None, None),
                "no area",
            ),
            (
                grid([6.0, 47.0, 15.0, 95.0], None, None, None),
                "bbox north is 95",
            ),
        ] {
            assert!(
                matches!(&result, Err(ModelError::Invalid(text)) if text.contains(cause)),
                "{result:?}"
            );
        }
    }
}
