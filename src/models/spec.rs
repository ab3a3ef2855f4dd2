//! What a user asks of a model.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const DEFAULT_TARGET_ESS: u32 = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelKind {
    Gp,
    #[default]
    Ar1Field,
}

/// The family of correlation in space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CovarianceKind {
    #[default]
    Exponential,
}

/// The scale on which readings are modelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TransformKind {
    None,
    #[default]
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
            target_ess: DEFAULT_TARGET_ESS,
        }
    }
}
