//! Reads the polygons of a GeoJSON geometry, feature or collection.

use geo::{Geometry, MultiPolygon};
use geojson::GeoJson;
use serde_json::Value;

use super::error::FormatError;
use crate::analysis::region::Region;

const MAX_ZONES: usize = 5_000;

pub fn read(value: Value) -> Result<Region, FormatError> {
    read_named("boundary", value)
}

/// Each feature is a zone, named by its `id`, else its `name` or `id` property, else its number from 1.
pub fn read_zones(mut value: Value) -> Result<Vec<(String, Region)>, FormatError> {
    let features = match value.get_mut("features").map(Value::take) {
        Some(Value::Array(features)) => features,
        _ => vec![value],
    };
    if !(1..=MAX_ZONES).contains(&features.len()) {
        return Err(FormatError::Invalid(format!(
            "zones has {} features, but must have from 1 to {MAX_ZONES}",
            features.len()
        )));
    }
    let zone = |(index, feature): (usize, Value)| {
        let names = [
            &feature["id"],
            &feature["properties"]["name"],
            &feature["properties"]["id"],
        ];
        let name = names.into_iter().find_map(|name| match name {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        });
        let region = read_named(&format!("zones, feature {}", index + 1), feature)?;
        Ok((name.unwrap_or_else(|| (index + 1).to_string()), region))
    };
    features.into_iter().enumerate().map(zone).collect()
}

fn read_named(field: &str, value: Value) -> Result<Region, FormatError> {
    let invalid = |cause: &dyn std::fmt::Display| {
        FormatError::Invalid(format!("{field}: {:.300}", cause.to_string()))
    };
    if has_short_position(&value) {
        return Err(invalid(
            &"each position needs a lon and a lat, and each ring its positions",
        ));
    }
    let parsed: GeoJson = serde_json::from_value(value).map_err(|error| invalid(&error))?;
    let mut pending = vec![Geometry::try_from(parsed).map_err(|error| invalid(&error))?];
    let mut polygons = Vec::new();
    while let Some(geometry) = pending.pop() {
        match geometry {
            Geometry::Polygon(polygon) => polygons.push(polygon),
            Geometry::MultiPolygon(several) => polygons.extend(several),
            Geometry::GeometryCollection(parts) => pending.extend(parts.0.into_iter().rev()),
            _ => {
                return Err(invalid(
                    &"it holds points or lines, but only Polygon and MultiPolygon enclose an area",
                ));
            }
        }
    }
    Region::new(MultiPolygon(polygons)).map_err(|error| invalid(&error))
}

/// The conversion to shapes indexes positions without checking their length.
fn has_short_position(value: &Value) -> bool {
    match value {
        Value::Array(items) => {
            matches!(items[..], [] | [Value::Number(_)]) || items.iter().any(has_short_position)
        }
        Value::Object(fields) => ["features", "geometry", "geometries", "coordinates"]
            .iter()
            .filter_map(|name| fields.get(*name))
            .any(has_short_position),
        _ => false,
    }
}
