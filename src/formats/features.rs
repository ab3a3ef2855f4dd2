//! Writes GeoJSON feature collections as RFC 7946 has them.

use geo::orient::Direction;
use geo::{MultiPolygon, Orient};
use serde::Serialize;
use serde_json::{Map, Value};

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
pub enum Geometry {
    Point([f64; 2]),
    Polygon(Vec<Ring>),
    MultiPolygon(Vec<Vec<Ring>>),
}

pub type Ring = Vec<[f64; 2]>;

impl From<&MultiPolygon> for Geometry {
    /// Outlines run anticlockwise, and holes clockwise.
    fn from(polygons: &MultiPolygon) -> Self {
        let rings = |polygon: &geo::Polygon| {
            let rings = [polygon.exterior()].into_iter().chain(polygon.interiors());
            rings
                .map(|ring| ring.coords().map(|at| [at.x, at.y]).collect())
                .collect()
        };
        Self::MultiPolygon(
            polygons
                .orient(Direction::Default)
                .iter()
                .map(rings)
                .collect(),
        )
    }
}

#[derive(Serialize)]
#[serde(tag = "type")]
pub struct Feature<G, P> {
    pub geometry: G,
    pub properties: P,
}

/// Holds only the text in memory. `members` stand beside the features.
pub fn collection<G: Serialize, P: Serialize>(
    members: Map<String, Value>,
    features: impl Iterator<Item = Feature<G, P>>,
) -> Vec<u8> {
    // GDAL recognises the format by its first bytes.
    let mut text = br#"{"type":"FeatureCollection","features":["#.to_vec();
    for (index, feature) in features.enumerate() {
        text.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        serde_json::to_writer(&mut text, &feature).expect("features have text keys");
    }
    text.push(b']');
    for (name, value) in members {
        text.extend(format!(",{}:{value}", Value::from(name)).as_bytes());
    }
    text.push(b'}');
    text
}
