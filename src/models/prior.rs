//! Priors that users may give in place of the defaults.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelError;

/// A proper prior, cut off where the parameter is not valid. Coefficients take only `normal`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "distribution", rename_all = "snake_case", deny_unknown_fields)]
pub enum Prior {
    Normal { mean: f64, sd: f64 },
    Lognormal { meanlog: f64, sdlog: f64 },
    Gamma { shape: f64, rate: f64 },
    InverseGamma { shape: f64, scale: f64 },
    Uniform { lower: f64, upper: f64 },
    Beta { alpha: f64, beta: f64 },
}

impl Prior {
    pub fn check(&self, name: &str) -> Result<(), ModelError> {
        let positive: &[(&str, f64)] = match *self {
            Self::Normal { sd, .. } => &[("sd", sd)],
            Self::Lognormal { sdlog, .. } => &[("sdlog", sdlog)],
            Self::Gamma { shape, rate } => &[("shape", shape), ("rate", rate)],
            Self::InverseGamma { shape, scale } => &[("shape", shape), ("scale", scale)],
            Self::Uniform { lower, upper } => &[("upper minus lower", upper - lower)],
            Self::Beta { alpha, beta } => &[("alpha", alpha), ("beta", beta)],
        };
        match positive
            .iter()
            .find(|(_, value)| !(*value > 0.0 && value.is_finite()))
        {
            Some((field, value)) => Err(ModelError::Invalid(format!(
                "priors.{name} is improper: {field} is {value}, but must be finite and above 0"
            ))),
            None => Ok(()),
        }
    }

    pub fn support(&self) -> (f64, f64) {
        match *self {
            Self::Normal { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Uniform { lower, upper } => (lower, upper),
            Self::Beta { .. } => (0.0, 1.0),
            _ => (0.0, f64::INFINITY),
        }
    }

    /// A value that is typical under the prior.
    pub fn centre(&self) -> f64 {
        match *self {
            Self::Normal { mean, .. } => mean,
            Self::Lognormal { meanlog, .. } => meanlog.exp(),
            Self::Gamma { shape, rate } => shape / rate,
            Self::InverseGamma { shape, scale } => scale / shape,
            Self::Uniform { lower, upper } => lower.midpoint(upper),
            Self::Beta { alpha, beta } => alpha / (alpha + beta),
        }
    }

    /// Up to a constant, within the support.
    pub fn log_density(&self, x: f64) -> f64 {
        match *self {
            Self::Normal { mean, sd } => -0.5 * ((x - mean) / sd).powi(2),
            Self::Lognormal { meanlog, sdlog } => {
                -0.5 * ((x.ln() - meanlog) / sdlog).powi(2) - x.ln()
            }
            Self::Gamma { shape, rate } => (shape - 1.0) * x.ln() - rate * x,
            Self::InverseGamma { shape, scale } => -(shape + 1.0) * x.ln() - scale / x,
            Self::Uniform { .. } => 0.0,
            Self::Beta { alpha, beta } => (alpha - 1.0) * x.ln() + (beta - 1.0) * (1.0 - x).ln(),
        }
    }
}
