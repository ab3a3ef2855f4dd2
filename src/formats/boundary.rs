//! Reads the polygons of a GeoJSON geometry, feature or collection.

use geo::{Geometry, MultiPolygon};
use geojson::GeoJson;
use serde_json::Value;

use super::error::FormatError;
use crate::analysis::region::Region;

pub fn read(value: Value) -> Result<Region, FormatError> {
    let invalid = |cause: &dyn std::fmt::Display| {
        FormatError::Invalid(format!("boundary: {:.300}", cause.to_string()))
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
