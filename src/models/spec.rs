//! What a user asks of a model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::knots::Knots;
use super::prior::Prior;
use super::segments::Segments;
use crate::stats::kernel::Kernel;

pub const DEFAULT_TARGET_ESS: u32 = 400;
pub const TARGET_ESS: std::ops::RangeInclusive<u32> = 100..=20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelKind {
    #[default]
    Multiscale,
    Regression,
    Gp,
    Ar,
    Gpp,
    Ar1Field,
    RwField,
    Gam,
    Idw,
    Persistence,
}

impl ModelKind {
    /// As requests spell it.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

/// The family of correlation in space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CovarianceKind {
    #[default]
    Exponential,
    Matern,
    Gaussian,
    Spherical,
}

impl CovarianceKind {
    /// Only the Matérn family has a smoothness.
    pub fn kernel(self, smoothness: Option<f64>) -> Kernel {
        match self {
            Self::Exponential => Kernel::Exponential,
            Self::Matern => smoothness.map_or(Kernel::Exponential, Kernel::matern),
            Self::Gaussian => Kernel::Gaussian,
            Self::Spherical => Kernel::Spherical,
        }
    }
}

/// The scale on which readings are modelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransformKind {
    /// The power from 0 to 1 with the highest likelihood.
    #[default]
    Auto,
    None,
    Sqrt,
    Log,
}

/// The options of a fit that concern the model, not the choice of data.
///
/// Requests flatten this into their own fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    pub model: ModelKind,
    pub covariance: CovarianceKind,
    pub transform: TransformKind,
    /// Parameters pinned at given values, by name.
    pub fixed: BTreeMap<String, f64>,
    /// Priors in place of the defaults, by parameter name.
    pub priors: BTreeMap<String, Prior>,
    /// Stretches of time that each start afresh.
    pub segments: Option<Segments>,
    /// For `gpp`. If not given, their number is chosen by cross-validation.
    pub knots: Option<Knots>,
    /// Chains run until every parameter's bulk effective sample size reaches this.
    pub target_ess: u32,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self {
            model: ModelKind::default(),
            covariance: CovarianceKind::default(),
            transform: TransformKind::default(),
            fixed: BTreeMap::new(),
            priors: BTreeMap::new(),
            segments: None,
            knots: None,
            target_ess: DEFAULT_TARGET_ESS,
        }
    }
}
