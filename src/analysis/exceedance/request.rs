//! What a user asks of an exceedance job.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::periods::Grouping;
use crate::analysis::{CovariatePolicy, Options, check_range};
use crate::models::ModelError;
use crate::models::predictor::Target;

const MAX_PERCENTILES: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExceedanceRequest {
    pub fit: Uuid,
    /// In the pollutant's unit. The default is the level of the standard's limit for single steps, or else for the year.
    pub threshold: Option<f64>,
    /// Such as `eu-2030`. The period must then be whole calendar years.
    pub standard: Option<String>,
    /// The default is the first step of the fit's data.
    pub from: Option<String>,
    /// Inclusive. The default is the last step of the fit's data.
    pub to: Option<String>,
    /// West, south, east, north. The default covers the boundary, else the zones, else the stations.
    pub bbox: Option<[f64; 4]>,
    pub nx: Option<usize>,
    pub ny: Option<usize>,
    /// The side of a cell, instead of `nx` and `ny`.
    pub resolution_km: Option<f64>,
    /// GeoJSON polygons. Cells outside them are null. The job's `request` does not repeat them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub boundary: Option<Value>,
    /// GeoJSON, with a zone for each feature. The job's `request` does not repeat them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub zones: Option<Value>,
    /// The name of a surface of the network, with the number of people at each of its nodes.
    pub population: Option<String>,
    #[serde(default = "realisations")]
    #[schema(default = realisations)]
    pub realisations: usize,
    /// Cells are flagged at this probability, and regions exceed jointly with it.
    #[serde(default = "critical_probability")]
    #[schema(default = critical_probability)]
    pub critical_probability: f64,
    /// For `p_at_least`. The default is 1, or the count that breaks the limit that gave the threshold.
    pub min_steps: Option<usize>,
    /// Also reports each of these parts of the period.
    pub by: Option<Grouping>,
    /// Percentiles of the period to map, from 0 to 100.
    #[serde(default)]
    pub percentiles: Vec<f64>,
    /// The probability between `lower` and `upper`.
    #[serde(default = "level")]
    #[schema(default = level)]
    pub level: f64,
    #[serde(default)]
    #[schema(inline)]
    pub target: Target,
    #[serde(default)]
    #[schema(inline)]
    pub covariates: CovariatePolicy,
    pub seed: Option<u64>,
}

fn realisations() -> usize {
    1000
}

fn critical_probability() -> f64 {
    0.9
}

fn level() -> f64 {
    Options::default().level
}

impl ExceedanceRequest {
    pub(super) fn check(&self) -> Result<(), ModelError> {
        Options::given(Some(self.level), self.threshold, None, None).check()?;
        check_range("realisations", self.realisations as f64, 10.0..=10_000.0)?;
        check_range(
            "critical_probability",
            self.critical_probability,
            0.01..=1.0,
        )?;
        check_range(
            "the number of percentiles",
            self.percentiles.len() as f64,
            0.0..=MAX_PERCENTILES as f64,
        )?;
        self.percentiles
            .iter()
            .try_for_each(|&percentile| check_range("a percentile", percentile, 0.0..=100.0))
    }
}
