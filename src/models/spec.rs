//! What a user asks of a model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::knots::Knots;
use super::prior::Prior;
use super::segments::Segments;
use crate::stats::kernel::Kernel;
use crate::stats::variogram::{Family, Model};

pub const DEFAULT_TARGET_ESS: u32 = 400;
pub const TARGET_ESS: std::ops::RangeInclusive<u32> = 100..=20_000;
pub const NEIGHBOURS: std::ops::RangeInclusive<usize> = 1..=128;
pub const KM_PER_STEP: std::ops::RangeInclusive<f64> = 0.001..=100_000.0;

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
    Stok,
    Sis,
    Stsis,
    Idw,
    Persistence,
}

impl ModelKind {
    /// As requests spell it.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }

    pub fn is_indicator(self) -> bool {
        matches!(self, Self::Sis | Self::Stsis)
    }

    /// Whether it kriges from a variogram.
    pub fn is_geostatistical(self) -> bool {
        self == Self::Stok || self.is_indicator()
    }
}

/// A family of variogram to fit, or a model to use as it is.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum VariogramChoice {
    Family(Family),
    Model(Model),
}

/// Unlike the derived reader of an untagged enum, this one says which field is wrong.
impl<'de> Deserialize<'de> for VariogramChoice {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let choice = if value.is_string() {
            Family::deserialize(value).map(Self::Family)
        } else {
            Model::deserialize(value).map(Self::Model)
        };
        choice.map_err(|error| serde::de::Error::custom(format!("in variogram: {error}")))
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

/// How a Bayesian model's likelihood and predictions are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// Cubic in stations.
    Exact,
    /// Vecchia's approximation, which is linear in readings.
    NearestNeighbour,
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
    /// For Bayesian models. By default the size of the network and its share of gaps decide.
    pub engine: Option<Engine>,
    /// Parameters pinned at given values, by name.
    pub fixed: BTreeMap<String, f64>,
    /// Priors in place of the defaults, by parameter name.
    pub priors: BTreeMap<String, Prior>,
    /// Stretches of time that each start afresh.
    pub segments: Option<Segments>,
    /// For `gpp`. If not given, their number is chosen by cross-validation.
    pub knots: Option<Knots>,
    /// For kriging and indicator simulation. By default the best non-separable family is fitted.
    pub variogram: Option<VariogramChoice>,
    /// For kriging and indicator simulation: how many of the nearest values inform each target.
    pub neighbours: Option<usize>,
    /// For kriging and indicator simulation: the distance that counts as far as one step when
    /// neighbours are chosen. By default it comes from the variogram.
    pub km_per_step: Option<f64>,
    /// For indicator simulation. By default the readings' 20th, 40th, 60th and 80th percentiles.
    pub cutoffs: Option<Vec<f64>>,
    /// Added to the cutoffs, such as a legal threshold.
    pub extra_cutoffs: Vec<f64>,
    /// For indicator simulation: how many realisations share a random path. The default is 256; the paper's is 1.
    pub realisations_per_path: Option<usize>,
    /// Chains run until every parameter's bulk effective sample size reaches this.
    pub target_ess: u32,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self {
            model: ModelKind::default(),
            covariance: CovarianceKind::default(),
            transform: TransformKind::default(),
            engine: None,
            fixed: BTreeMap::new(),
            priors: BTreeMap::new(),
            segments: None,
            knots: None,
            variogram: None,
            neighbours: None,
            km_per_step: None,
            cutoffs: None,
            extra_cutoffs: Vec::new(),
            realisations_per_path: None,
            target_ess: DEFAULT_TARGET_ESS,
        }
    }
}
