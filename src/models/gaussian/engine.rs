//! Which engine computes a model, and how large a panel each takes.

use super::Style;
use super::setup::hierarchy;
use crate::models::ModelError;
use crate::models::dataset::Dataset;
use crate::models::spec::{Engine, ModelSpec};

/// The exact engine's time grows with the cube of this.
pub const MAX_EXACT_STATIONS: usize = 600;
pub const MAX_STATIONS: usize = 20_000;
pub const MAX_NEAREST_READINGS: usize = 5_000_000;
/// Past this many stations the nearest-neighbour engine is the quicker, and sooner with so many gaps that the exact one must filter.
const MANY_STATIONS: usize = 250;
const MANY_STATIONS_WITH_GAPS: usize = 50;
pub const MANY_GAPS: f64 = 0.3;

pub fn choose(spec: &ModelSpec, data: &Dataset) -> Result<Engine, ModelError> {
    let (stations, readings) = (data.stations.len(), data.readings().count());
    let has_knots = hierarchy(spec.model).style == Style::Knots;
    let is_large = stations > MANY_STATIONS
        || (stations > MANY_STATIONS_WITH_GAPS && data.gap_share() > MANY_GAPS);
    let is_too_long = readings > MAX_NEAREST_READINGS && stations <= MAX_EXACT_STATIONS;
    let engine = spec
        .engine
        .unwrap_or(match is_large && !has_knots && !is_too_long {
            true => Engine::NearestNeighbour,
            false => Engine::Exact,
        });
    let refusal = match engine {
        Engine::Exact if stations > MAX_EXACT_STATIONS => format!(
            "the fit has {stations} stations, but the limit is {MAX_EXACT_STATIONS} for gpp and for the exact engine"
        ),
        Engine::Exact => return Ok(engine),
        _ if has_knots => "engine is nearest_neighbour, but gpp has only the exact one: its knots are its approximation".into(),
        _ if stations > MAX_STATIONS => format!("the fit has {stations} stations, but the limit is {MAX_STATIONS}"),
        _ if readings > MAX_NEAREST_READINGS => format!(
            "the fit has {readings} readings, but the limit for so many stations is {MAX_NEAREST_READINGS}: shorten the period"
        ),
        _ => return Ok(engine),
    };
    Err(ModelError::Invalid(refusal))
}
