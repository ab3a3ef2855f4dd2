//! Reads uploaded surfaces: tables of grid nodes or scattered points, and GeoTIFFs.

mod geotiff;
mod rows;
mod times;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use times::Span;

use super::columns::variable_name;
use super::error::{FormatError, quoted};
use super::source::Source;
use super::table::{Dialect, Table, check_name};
use crate::air::calendar::Zone;
use crate::air::units::Unit;
use crate::models::surface::{MAX_SURFACE_VALUES, Nodes, Surface};

/// The most surfaces in one network.
pub const MAX_SURFACES: usize = 200;
const MAX_MAGNITUDE: f32 = 1e12;

/// What a user may say about a surface that its file does not.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Names for the bands or value columns, separated by commas.
    pub name: Option<String>,
    /// Makes a GeoTIFF's bands successive times, from this one.
    pub time: Option<String>,
    pub step: Option<Span>,
    pub dialect: Dialect,
}

/// What a surface was understood to hold.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Surface)]
pub struct Summary {
    pub name: String,
    /// As its heading or band states it, or else as the surface that it replaced had it.
    pub unit: Option<String>,
    /// Columns and rows, or null for scattered points.
    pub grid: Option<[usize; 2]>,
    pub nodes: usize,
    /// West, south, east and north of the nodes.
    pub bbox: [f64; 4],
    /// How many times it has. A static surface has none.
    pub times: usize,
    /// How long the first time lasts.
    pub step_hours: Option<f64>,
    /// The start of the first time.
    pub from: Option<String>,
    /// The start of the last time.
    pub to: Option<String>,
    /// Nodes and times without a value.
    pub missing: usize,
    pub min: f32,
    pub max: f32,
}

/// A surface with the name and the unit that its file gives it.
type Labelled = (String, Option<Unit>, Surface);

pub fn read(
    source: Source,
    options: &Options,
    zone: &Zone,
) -> Result<Vec<(Summary, Surface)>, FormatError> {
    let mut surfaces = match geotiff::is_tiff(&source)? {
        true => geotiff::read(&source, options, zone)?,
        false if options.time.is_some() => {
            return Err(invalid("time is for a GeoTIFF; give a table a time column"));
        }
        false => rows::read(
            Table::open(source, options.dialect.clone())?,
            options.step,
            zone,
        )?,
    };
    if let Some(names) = &options.name {
        let (given, held) = (names.split(',').count(), surfaces.len());
        if given != held {
            return Err(invalid(format!(
                "name lists {given} covariates, but the file holds {held}; for bands that are times, set time and step"
            )));
        }
        surfaces
            .iter_mut()
            .zip(names.split(','))
            .for_each(|((name, ..), given)| *name = variable_name(given));
    }
    let mut read: Vec<(Summary, Surface)> = Vec::new();
    for (name, unit, surface) in surfaces {
        check_name(&name).map_err(|cause| {
            invalid(format!(
                "the name of covariate {} {cause}; set name",
                read.len() + 1
            ))
        })?;
        if read.iter().any(|(earlier, _)| earlier.name == name) {
            return Err(invalid(format!(
                "two covariates are named {}; set name",
                quoted(&name)
            )));
        }
        let unit = unit.map(|unit| unit.to_string());
        if let Some(Err(cause)) = unit.as_deref().map(check_name) {
            return Err(invalid(format!("the unit of {} {cause}", quoted(&name))));
        }
        read.push((summarise(name, unit, &surface, zone)?, surface));
    }
    Ok(read)
}

fn summarise(
    name: String,
    unit: Option<String>,
    surface: &Surface,
    zone: &Zone,
) -> Result<Summary, FormatError> {
    let (values, intervals) = (surface.values(), surface.intervals());
    let [min, max] = [f32::min, f32::max].map(|pick| values.iter().copied().fold(f32::NAN, pick));
    if min.is_nan() {
        return Err(invalid(format!(
            "covariate {} has no values",
            quoted(&name)
        )));
    }
    if max.max(-min) > MAX_MAGNITUDE {
        return Err(invalid(format!(
            "covariate {} runs from {min:e} to {max:e}, but must be within ±{MAX_MAGNITUDE:e}; is its nodata value declared?",
            quoted(&name)
        )));
    }
    Ok(Summary {
        name,
        unit,
        grid: match surface.nodes() {
            Nodes::Grid { lon, lat } => Some([lon.len(), lat.len()]),
            Nodes::Points(_) => None,
        },
        nodes: surface.nodes().count(),
        bbox: surface.nodes().bbox(),
        times: intervals.len(),
        step_hours: intervals
            .first()
            .map(|first| (first.end - first.start) as f64 / 3600.0),
        from: intervals.first().map(|first| zone.label(first.start)),
        to: intervals.last().map(|last| zone.label(last.start)),
        missing: values.iter().filter(|value| value.is_nan()).count(),
        min,
        max,
    })
}

fn check_size(nodes: usize, layers: usize, covariates: usize) -> Result<(), FormatError> {
    if covariates > MAX_SURFACES
        || nodes.saturating_mul(layers).saturating_mul(covariates) > MAX_SURFACE_VALUES
    {
        return Err(FormatError::TooLarge(format!(
            "the file spans at least {nodes} places by {layers} times by {covariates} covariates, but the limits are {MAX_SURFACE_VALUES} values and {MAX_SURFACES} covariates; crop or coarsen it"
        )));
    }
    Ok(())
}

fn invalid(cause: impl Into<String>) -> FormatError {
    FormatError::Invalid(cause.into())
}
