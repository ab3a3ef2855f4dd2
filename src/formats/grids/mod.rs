//! Grids on their way to a GIS: named layers with units, and a writer for each format.

pub mod cells;
pub mod contours;
pub mod geotiff;

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::analysis::grid::Grid;

/// The unit of a probability, a count or a mark.
pub const DIMENSIONLESS: &str = "1";

pub struct Raster<'a> {
    pub grid: Grid,
    /// At least one. A period is `first/last`.
    pub times: Vec<String>,
    pub layers: Vec<Layer<'a>>,
    /// What holds for all layers, such as the fit and its notes.
    pub metadata: Vec<(&'static str, String)>,
}

pub struct Layer<'a> {
    pub name: String,
    pub unit: &'a str,
    /// Time by time, row by row from the south-west corner. NaN outside a boundary.
    pub values: Cow<'a, [f32]>,
}

/// One layer at one time.
pub struct Band<'a> {
    pub layer: &'a str,
    pub name: String,
    pub unit: &'a str,
    pub time: &'a str,
    pub values: &'a [f32],
}

impl Band<'_> {
    /// The least and the greatest value.
    pub fn range(&self) -> (f64, f64) {
        let values = self.values.iter().map(|&value| f64::from(value));
        (
            values.clone().fold(f64::INFINITY, f64::min),
            values.fold(f64::NEG_INFINITY, f64::max),
        )
    }
}

impl Raster<'_> {
    pub fn bands(&self) -> Vec<Band<'_>> {
        let mut bands = Vec::new();
        for layer in &self.layers {
            let names = band_names(&layer.name, &self.times);
            let maps = layer.values.chunks(self.grid.cells());
            bands.extend(
                names
                    .zip(&self.times)
                    .zip(maps)
                    .map(|((name, time), values)| Band {
                        layer: &layer.name,
                        name,
                        unit: layer.unit,
                        time,
                        values,
                    }),
            );
        }
        bands
    }
}

/// A layer's own name, with the time added where there are several.
pub fn band_names(layer: &str, times: &[String]) -> impl Iterator<Item = String> {
    times.iter().map(move |time| match times.len() {
        1 => layer.to_owned(),
        _ => format!("{layer}_{time}"),
    })
}

/// The metadata and the bands' units, as members of a GeoJSON collection.
fn members(raster: &Raster, bands: &[Band]) -> Map<String, Value> {
    let metadata = raster
        .metadata
        .iter()
        .map(|(name, text)| (*name, text.as_str()));
    let units = bands.iter().map(|band| (band.name.as_str(), band.unit));
    Map::from_iter([
        ("metadata".into(), metadata.collect()),
        ("units".into(), units.collect()),
    ])
}
