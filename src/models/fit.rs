//! What fitting produces, in the form in which it is stored.

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelError;
use super::spec::ModelSpec;

/// Raised whenever the stored form of a [`Fit`] or of its data set changes.
pub const FORMAT_VERSION: u32 = 1;

/// One parameter's posterior. `ess` and `rhat` are null where nothing was sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ParameterSummary {
    pub mean: f64,
    pub sd: f64,
    /// The 2.5% quantile.
    pub lower: f64,
    pub median: f64,
    /// The 97.5% quantile.
    pub upper: f64,
    /// Rank-normalised bulk effective sample size.
    pub ess: Option<f64>,
    /// Rank-normalised split R-hat.
    pub rhat: Option<f64>,
}

/// What a user is told about a finished fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FitReport {
    /// Whether every free parameter reached the target ESS with R-hat at most 1.01.
    pub converged: bool,
    /// On the transformed scale, per unit of each covariate as uploaded.
    #[schema(value_type = std::collections::BTreeMap<String, ParameterSummary>)]
    pub parameters: IndexMap<String, ParameterSummary>,
    /// Facts about the run that vary by model, such as the transform used and the chains' length.
    #[schema(value_type = Object)]
    pub details: serde_json::Map<String, serde_json::Value>,
    /// Things done to the data, or doubts about the result, in plain words.
    pub notes: Vec<String>,
}

/// Posterior draws of the free parameters. A fit without any has no names and no values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draws {
    pub names: Vec<String>,
    pub chains: usize,
    pub per_chain: usize,
    /// Chain by chain, draw by draw, a value for each name.
    pub values: Vec<f64>,
}

/// A finished fit. With its data set, this is all that prediction needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    pub report: FitReport,
    pub draws: Draws,
    pub state: FitState,
}

/// The part of a fit that only its model reads. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitState {
    pub format: u32,
    pub spec: ModelSpec,
    pub learned: serde_json::Value,
}

impl ParameterSummary {
    /// A value that was pinned or estimated without a spread.
    pub fn exactly(value: f64) -> Self {
        Self {
            mean: value,
            sd: 0.0,
            lower: value,
            median: value,
            upper: value,
            ess: None,
            rhat: None,
        }
    }
}

impl FitReport {
    pub fn detail(&mut self, name: &str, value: impl Serialize) {
        self.details
            .insert(name.to_owned(), serde_json::json!(value));
    }
}

impl FitState {
    pub fn new(spec: &ModelSpec, learned: &impl Serialize) -> Self {
        Self {
            format: FORMAT_VERSION,
            spec: spec.clone(),
            learned: serde_json::json!(learned),
        }
    }

    /// What the model stored, as its own type.
    pub fn learned<T: DeserializeOwned>(&self) -> Result<T, ModelError> {
        if self.format != FORMAT_VERSION {
            return Err(ModelError::Format {
                found: self.format,
                supported: FORMAT_VERSION,
            });
        }
        T::deserialize(&self.learned)
            .map_err(|error| ModelError::Numerical(format!("the stored fit is damaged: {error}")))
    }
}
