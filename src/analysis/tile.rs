//! One statistic over a Web Mercator tile.

use std::f64::consts::PI;
use std::ops::Range;

use super::grid::Grid;
use super::map::new_sites;
use super::{Fitted, Options, Statistic};
use crate::models::ModelError;
use crate::stats::refinement::{Detail, Pixel, Raster};
use crate::stats::sphere::Position;

/// A tile's side in pixels.
pub const SIDE: usize = 256;
/// A pixel is then 4 cm wide at the equator.
pub const MAX_ZOOM: u32 = 22;
const FIRST_PATCH: usize = 16;

/// Columns count from 180° west, and rows from the north.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    zoom: u32,
    x: u32,
    y: u32,
}

impl Tile {
    pub fn new(zoom: i64, x: i64, y: i64) -> Result<Self, ModelError> {
        let within = |name, value: i64, last: u32| {
            let number = u32::try_from(value).ok().filter(|&number| number <= last);
            number.ok_or_else(|| {
                ModelError::Invalid(format!("{name} is {value}, but must be from 0 to {last}"))
            })
        };
        let zoom = within("zoom", zoom, MAX_ZOOM)?;
        let last = (1 << zoom) - 1;
        Ok(Self {
            zoom,
            x: within("x", x, last)?,
            y: within("y", y, last)?,
        })
    }

    /// The world's width in pixels.
    fn world(self) -> f64 {
        (SIDE << self.zoom) as f64
    }

    /// At the centre of the pixels, as is [`Self::lat`].
    fn lon(self, column: usize) -> f64 {
        360.0 * ((self.x as usize * SIDE + column) as f64 + 0.5) / self.world() - 180.0
    }

    fn lat(self, row: usize) -> f64 {
        let down = ((self.y as usize * SIDE + row) as f64 + 0.5) / self.world();
        (PI * (1.0 - 2.0 * down)).sinh().atan().to_degrees()
    }

    fn pixel(self, Position { lon, lat }: Position) -> Option<Pixel> {
        let down = (1.0 - lat.to_radians().tan().asinh() / PI) / 2.0;
        let along = |share: f64, tile: u32| {
            let offset = share * self.world() - (tile as usize * SIDE) as f64;
            (0.0..SIDE as f64)
                .contains(&offset)
                .then_some(offset as usize)
        };
        Some([along((lon + 180.0) / 360.0, self.x)?, along(down, self.y)?])
    }
}

pub struct TileRequest<'a> {
    pub tile: Tile,
    pub step: i64,
    /// Only its box counts.
    pub domain: Grid,
    pub statistic: Statistic,
    pub options: &'a Options,
    /// Whether two values look the same.
    pub is_alike: &'a dyn Fn(f32, f32) -> bool,
}

/// The pixels' values row by row from the north-west, NaN outside the domain, and the notes on them.
pub fn render(
    fitted: &Fitted,
    request: &TileRequest,
) -> Result<(Vec<f32>, Vec<String>), ModelError> {
    let TileRequest {
        tile,
        step,
        domain,
        statistic,
        options,
        is_alike,
    } = *request;
    options.check()?;
    fitted.check_step(step)?;
    let data = fitted.data();
    let stations = data.stations.iter();
    let peaks: Vec<_> = stations
        .filter_map(|station| tile.pixel(station.position))
        .collect();
    let has_surface = data
        .covariates
        .iter()
        .any(|covariate| covariate.surface.is_some());
    let detail = Detail {
        // A surface can hold a road or a peak of any width, so then every pixel is computed.
        patch: if has_surface { 2 } else { FIRST_PATCH },
        peaks: &peaks,
        is_alike,
    };
    let lon: Vec<_> = (0..SIDE).map(|column| tile.lon(column)).collect();
    let lat: Vec<_> = (0..SIDE).map(|row| tile.lat(row)).collect();
    let (mut raster, mut notes) = (Raster::new(SIDE), Vec::new());
    let mut evaluate = |pixels: &[Pixel]| {
        if pixels.is_empty() {
            return Ok(Vec::new());
        }
        let position = |&[column, row]: &Pixel| Position {
            lon: lon[column],
            lat: lat[row],
        };
        let (places, cells) = new_sites(pixels.iter().map(position), step);
        let (values, noted) = statistic.compute(fitted, &places, &cells, options)?;
        notes = noted;
        Ok::<_, ModelError>(values)
    };
    let rows = within(&lat, domain.south, domain.north);
    // A domain that crosses the 180th meridian reappears in the far west.
    for turn in [0.0, 360.0] {
        let columns = within(&lon, domain.west - turn, domain.east - turn);
        raster.fill([&columns, &rows], &detail, &mut evaluate)?;
    }
    Ok((raster.values, notes))
}

/// The highest zoom at which a domain spans no more than three tiles.
pub fn zoom_to_fit(domain: &Grid) -> u32 {
    let stretch = domain.middle().lat.to_radians().cos().recip();
    let degrees = (domain.east - domain.west).max((domain.north - domain.south) * stretch);
    ((3.0 * 360.0 / degrees).log2() as u32).min(MAX_ZOOM)
}

/// The run of a monotone axis that lies between two bounds.
fn within(axis: &[f64], low: f64, high: f64) -> Range<usize> {
    let is_inside = |value: &&f64| (low..=high).contains(*value);
    let start = axis.iter().take_while(|value| !is_inside(value)).count();
    start..start + axis.iter().filter(is_inside).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pixels_follow_the_web_map_convention() {
        // The Brandenburg Gate is in OpenStreetMap's tile 17/70406/42987.
        let gate = Position {
            lon: 13.377_704,
            lat: 52.516_275,
        };
        let tile = Tile::new(17, 70_406, 42_987).unwrap();
        let [column, row] = tile.pixel(gate).unwrap();
        assert!(
            (tile.lon(column) - gate.lon).abs() < 1e-5 && (tile.lat(row) - gate.lat).abs() < 1e-5
        );
        assert_eq!(Tile::new(17, 70_406, 42_986).unwrap().pixel(gate), None);
    }
}
