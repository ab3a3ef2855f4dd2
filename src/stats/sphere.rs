//! Positions on the Earth and the distance between them.

use serde::{Deserialize, Serialize};

pub const EARTH_RADIUS_KM: f64 = 6371.0;

/// WGS84 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub lon: f64,
    pub lat: f64,
}

impl Position {
    /// Kilometres from the Earth's centre. Straight lines here keep every kernel valid.
    pub fn cartesian(self) -> [f64; 3] {
        let (sin_lon, cos_lon) = self.lon.to_radians().sin_cos();
        let (sin_lat, cos_lat) = self.lat.to_radians().sin_cos();
        [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat].map(|axis| axis * EARTH_RADIUS_KM)
    }

    /// The position above or below a point in space.
    pub fn from_cartesian([x, y, z]: [f64; 3]) -> Self {
        Self {
            lon: y.atan2(x).to_degrees(),
            lat: z.atan2(x.hypot(y)).to_degrees(),
        }
    }

    /// The chord in kilometres: the great-circle distance to 0.1% at 1000 km.
    pub fn distance_km(self, other: Self) -> f64 {
        chord(self.cartesian(), other.cartesian())
    }
}

pub fn chord(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3)
        .map(|axis| (a[axis] - b[axis]).powi(2))
        .sum::<f64>()
        .sqrt()
}
