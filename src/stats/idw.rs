//! Interpolation by inverse squared distance.

/// Places closer than a metre count as one.
pub const SAME_PLACE_KM2: f64 = 1e-6;

/// The weights of a set of sites as seen from one place.
#[derive(Clone, Debug, Default)]
pub struct InverseDistance {
    weights: Vec<f64>,
}

impl InverseDistance {
    /// Takes Cartesian kilometres.
    pub fn new([x, y, z]: [f64; 3], sites: &[[f64; 3]]) -> Self {
        let weight = |site: &[f64; 3]| {
            let squared = (site[0] - x).powi(2) + (site[1] - y).powi(2) + (site[2] - z).powi(2);
            squared.max(SAME_PLACE_KM2).recip()
        };
        Self {
            weights: sites.iter().map(weight).collect(),
        }
    }

    /// The weighted mean of a value for each site, leaving out NaN. It is NaN if they all are.
    pub fn average(&self, values: &[f64]) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for (weight, value) in self
            .weights
            .iter()
            .zip(values)
            .filter(|(_, value)| !value.is_nan())
        {
            sum += weight * value;
            total += weight;
        }
        sum / total
    }
}
