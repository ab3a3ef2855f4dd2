//! The one way in which any grid becomes CSV, GeoJSON, GeoTIFF or PNG.

use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::Problem;
use super::download::{FileType, file};
use super::legend::{Ends, Legend};
use super::table::{Cell, Format, TableWriter};
use crate::analysis::grid::Grid;
use crate::analysis::{Fitted, Statistic};
use crate::formats::colours::{ColourScale, Ramp, round_figure};
use crate::formats::error::{quoted, quoted_list};
use crate::formats::grids::contours::MAX_BREAKS;
use crate::formats::grids::{Band, DIMENSIONLESS, Raster, cells, contours, geotiff};
use crate::formats::png;

const MAX_GEOJSON_CELLS: usize = 250_000;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum GridFormat {
    #[default]
    Json,
    Csv,
    GeoJson,
    GeoTiff,
    Png,
}

/// What the features of `format=geojson` are.
#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum GridGeometry {
    Cells,
    Contours,
}

/// The file that a query asks for.
pub struct Export {
    kind: FileType,
    layer: Option<String>,
    contours: bool,
    breaks: Option<Vec<f64>>,
}

impl Export {
    /// None for JSON, which each route shapes itself.
    pub fn asked(
        format: Option<GridFormat>,
        layer: Option<&str>,
        geometry: Option<GridGeometry>,
        breaks: Option<&str>,
    ) -> Result<Option<Self>, Problem> {
        let (format, contours) = (
            format.unwrap_or_default(),
            geometry == Some(GridGeometry::Contours),
        );
        if geometry.is_some() && format != GridFormat::GeoJson {
            return Err(Problem::invalid("geometry needs format=geojson"));
        }
        if breaks.is_some() && !contours {
            return Err(Problem::invalid(
                "breaks needs format=geojson and geometry=contours",
            ));
        }
        let kind = match format {
            GridFormat::Json if layer.is_some() => {
                return Err(Problem::invalid(
                    "layer needs format=csv, geojson, geotiff or png: JSON has every layer",
                ));
            }
            GridFormat::Json => return Ok(None),
            GridFormat::Csv => FileType::Csv,
            GridFormat::GeoJson => FileType::GeoJson,
            GridFormat::GeoTiff => FileType::GeoTiff,
            GridFormat::Png => FileType::Png,
        };
        Ok(Some(Self {
            kind,
            layer: layer.map(Into::into),
            contours,
            breaks: breaks.map(parse_breaks).transpose()?,
        }))
    }

    /// Refuses what cannot be written. A route whose grid is costly calls this before computing it.
    pub fn check(&self, grid: &Grid, bands: &[impl AsRef<str>]) -> Result<(), Problem> {
        let names = bands.iter().map(AsRef::as_ref);
        if let Some(layer) = self
            .layer
            .as_deref()
            .filter(|layer| !names.clone().any(|name| name == *layer))
        {
            let choices = match bands.len() {
                ..=60 => Vec::from_iter(names).join(", "),
                _ => quoted_list(names),
            };
            return Err(Problem::invalid(format!(
                "layer is {}, but must be one of {choices}",
                quoted(layer)
            )));
        }
        match self.kind {
            FileType::GeoJson if grid.cells() > MAX_GEOJSON_CELLS => {
                Err(Problem::invalid(format!(
                    "the grid has {} by {} cells, but GeoJSON may have at most {MAX_GEOJSON_CELLS}: use a coarser grid, or format=geotiff",
                    grid.nx, grid.ny
                )))
            }
            FileType::GeoTiff if self.layer.is_none() && bands.len() > geotiff::MAX_BANDS => {
                Err(Problem::invalid(format!(
                    "the GeoTIFF would have {} bands, but may have at most {}: shorten the period",
                    bands.len(),
                    geotiff::MAX_BANDS
                )))
            }
            _ => Ok(()),
        }
    }

    /// `subject` begins the file's name. With `fitted`, a picture takes the colours of that fit's tiles.
    pub fn reply(
        &self,
        subject: &str,
        raster: &Raster,
        fitted: Option<&Fitted>,
    ) -> Result<Response, Problem> {
        let mut bands = raster.bands();
        self.check(
            &raster.grid,
            &Vec::from_iter(bands.iter().map(|band| &band.name)),
        )?;
        bands.retain(|band| self.layer.as_ref().is_none_or(|layer| *layer == band.name));
        let first = &bands[0];
        let mut legend = None;
        let bytes = match self.kind {
            FileType::Csv => csv(&raster.grid, &bands),
            FileType::GeoJson if self.contours => {
                contours::write(raster, first, self.breaks.as_deref())?
            }
            FileType::GeoJson => cells::write(raster, &bands),
            FileType::GeoTiff => geotiff::write(raster, &bands).map_err(Problem::internal)?,
            FileType::Png => {
                let (scale, nx) = (colour_scale(first, fitted)?, raster.grid.nx);
                legend = Some([("hazefield-legend", json!(scale).to_string())]);
                png::encode(first.values.rchunks(nx), nx, &scale).map_err(Problem::internal)?
            }
        };
        Ok((
            legend,
            file(&format!("{subject}-{}", first.time), self.kind, bytes),
        )
            .into_response())
    }
}

/// A layer that has no tiles is coloured from 0 to 1 if it is a probability, and otherwise over its own values.
fn colour_scale(band: &Band, fitted: Option<&Fitted>) -> Result<ColourScale, Problem> {
    let is_spread = band
        .layer
        .split('_')
        .any(|word| matches!(word, "sd" | "se" | "distance"));
    if band.unit == DIMENSIONLESS && !is_spread {
        return Ok(ColourScale::linear(Ramp::Probability, 0.0, 1.0));
    }
    if let Some(fitted) = fitted.filter(|_| band.layer != "distance_km") {
        let statistic = if is_spread {
            Statistic::Sd
        } else {
            Statistic::Mean
        };
        return Ok(Legend::of(fitted, statistic, Ends::default())?.scale);
    }
    let (least, greatest) = band.range();
    let (low, high) = (
        round_figure(least.min(0.0), f64::floor),
        round_figure(greatest, f64::ceil),
    );
    let ramp = if is_spread {
        Ramp::Uncertainty
    } else {
        Ramp::Concentration
    };
    Ok(ColourScale::skewed(
        ramp,
        low,
        if high > low { high } else { low + 1.0 },
    ))
}

fn parse_breaks(text: &str) -> Result<Vec<f64>, Problem> {
    let number = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|&level: &f64| (level as f32).is_finite())
    };
    let breaks: Option<Vec<f64>> = text.split(',').map(number).collect();
    breaks
        .filter(|breaks| breaks.len() <= MAX_BREAKS && breaks.is_sorted_by(|low, high| low < high))
        .ok_or_else(|| {
            Problem::invalid(format!(
                "breaks is {}, but must be from 1 to {MAX_BREAKS} rising numbers, such as 20,35,50",
                quoted(text)
            ))
        })
}

/// A row for each time and cell, and a column for each layer.
fn csv(grid: &Grid, bands: &[Band]) -> Vec<u8> {
    let layers: Vec<_> = bands
        .chunk_by(|one, next| one.layer == next.layer)
        .collect();
    let names = layers.iter().map(|layer| layer[0].layer);
    let mut table = TableWriter::new(Format::Csv, ["lon", "lat", "time"].into_iter().chain(names));
    for (step, band) in layers[0].iter().enumerate() {
        for cell in 0..grid.cells() {
            let centre = grid.centre(cell);
            let place = [
                Cell::Number(centre.lon),
                Cell::Number(centre.lat),
                Cell::Text(band.time),
            ];
            let values = layers
                .iter()
                .map(|layer| Cell::Single(layer[step].values[cell]));
            table.row(place.into_iter().chain(values));
        }
    }
    table.drain()
}
