//! The variograms of a data set's values or indicators, within limits on the work.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::dataset::Dataset;
use super::sanity::within;
use super::spec::TransformKind;
use super::{ModelError, scale};
use crate::stats::transform::Transform;
use crate::stats::variogram::{self, Bin, Bins, Empirical, Family, Model};

pub const DEFAULT_MAX_LAG: usize = 6;
const MAX_CUTOFFS: usize = 12;
/// The most work that a job may do, and that a request may wait for.
pub const JOB_WORK: f64 = 2e12;
const REQUEST_WORK: f64 = 5e10;
/// Sorting a pair of stations into its bin costs about as much as this many steps.
const STEPS_PER_PAIR: usize = 50;

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct VariogramOptions {
    /// The scale of the values. The default, and `auto`, is `log`.
    pub transform: Option<TransformKind>,
    /// In the pollutant's unit. Gives a variogram of 1[z ≤ cutoff] for each, in place of the values'.
    pub cutoffs: Option<Vec<f64>>,
    /// The number of distance classes. The default is 15.
    pub bins: Option<usize>,
    /// Where the last class ends.
    pub max_km: Option<f64>,
    /// In steps. The default is 6, and 0 gives a spatial variogram pooled over steps.
    pub max_lag: Option<usize>,
    /// The default is the best of those that are not separable.
    pub family: Option<Family>,
}

#[derive(Serialize, ToSchema)]
pub struct Variogram {
    /// Null for a variogram of values.
    cutoff: Option<f64>,
    /// Null for a variogram of indicators.
    #[schema(value_type = Option<Object>)]
    transform: Option<Transform>,
    /// Null if no pair differs. A fit takes it as its `variogram`.
    model: Option<Model>,
    /// Between the bins' `gamma` and `fitted`.
    rmse: Option<f64>,
    bins: Vec<FittedBin>,
}

#[derive(Serialize, ToSchema)]
struct FittedBin {
    #[serde(flatten)]
    bin: Bin,
    /// The model's value at this distance and lag.
    fitted: Option<f64>,
}

impl VariogramOptions {
    pub fn check(&self) -> Result<(), ModelError> {
        let cutoffs = self.cutoffs.as_ref().map(Vec::len);
        within("the number of cutoffs", cutoffs, 1..=MAX_CUTOFFS)?;
        within("bins", self.bins, 1..=50)?;
        within("max_km", self.max_km, 0.001..=13_000.0)?;
        within("max_lag", self.max_lag, 0..=48)?;
        if cutoffs.is_some() && self.transform.is_some() {
            return Err(ModelError::Invalid(
                "give transform or cutoffs, not both: indicators have no scale".into(),
            ));
        }
        Ok(())
    }

    /// The options must have passed [`Self::check`].
    pub fn compute(&self, data: &Dataset) -> Result<Vec<Variogram>, ModelError> {
        let suited = Bins::suited_to(&data.positions(), self.max_lag.unwrap_or(DEFAULT_MAX_LAG));
        let bins = Bins {
            max_km: self.max_km.unwrap_or(suited.max_km),
            count: self.bins.unwrap_or(suited.count),
            ..suited
        };
        let count = self.cutoffs.as_ref().map_or(1, Vec::len);
        check_size(data, bins.max_lag, count, REQUEST_WORK)?;
        let Some(cutoffs) = &self.cutoffs else {
            let kind = self.transform.filter(|&kind| kind != TransformKind::Auto);
            let transform = scale::candidates(kind.unwrap_or(TransformKind::Log), data)[0];
            return Ok(vec![Variogram {
                transform: Some(transform),
                ..self.fitted(measure(data, &bins, |z| transform.forward(z)))
            }]);
        };
        let of_indicator = |&cutoff: &f64| Variogram {
            cutoff: Some(cutoff),
            ..self.fitted(measure(data, &bins, |z| f64::from(z <= cutoff)))
        };
        Ok(cutoffs.iter().map(of_indicator).collect())
    }

    fn fitted(&self, empirical: Empirical) -> Variogram {
        let fit = variogram::fit(&empirical, self.family, 0);
        let (model, rmse) = fit.map(|fit| (fit.model, fit.rmse)).unzip();
        let bins = empirical.bins.into_iter().map(|bin| FittedBin {
            bin,
            fitted: (model.as_ref()).map(|model| model.gamma(bin.model_km(), bin.lag as f64)),
        });
        Variogram {
            cutoff: None,
            transform: None,
            bins: bins.collect(),
            model,
            rmse,
        }
    }
}

/// The variogram of a function of the readings.
pub fn measure(data: &Dataset, bins: &Bins, function: impl Fn(f64) -> f64) -> Empirical {
    let values = (data.values.iter()).map(|&z| if z.is_nan() { z } else { function(z) });
    Empirical::compute(&data.positions(), &values.collect::<Vec<_>>(), bins)
}

/// Refuses `count` variograms if their work passes the limit.
pub fn check_size(
    data: &Dataset,
    max_lag: usize,
    count: usize,
    limit: f64,
) -> Result<(), ModelError> {
    let lags = (max_lag + 1).min(data.steps);
    let work = (data.stations.len() as f64).powi(2)
        * ((data.steps + STEPS_PER_PAIR) * lags * count) as f64;
    if work > limit {
        return Err(ModelError::Invalid(format!(
            "stations² × (steps + {STEPS_PER_PAIR}) × lags × variograms is {work:.2e}, but the limit is {limit:e}: narrow from and to, or exclude stations"
        )));
    }
    Ok(())
}
