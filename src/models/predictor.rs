//! What every fitted model offers: predictive distributions at places and steps.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelError;
use super::dataset::Dataset;
use super::scene::{Collector, Scene};
use crate::stats::classes::ClassDistributions;
use crate::stats::mixture::Mixtures;
use crate::stats::sphere::Position;

/// The most cells that a caller passes to a [`Predictor`] at once.
pub const MAX_CELLS_PER_CALL: usize = 65_536;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub position: Position,
    /// The index in the data set, only where the request names the station. A bare position is a new site.
    pub station: Option<usize>,
}

/// What is predicted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// What a monitor there would report.
    #[default]
    Reading,
    /// The concentration without measurement noise.
    True,
}

/// One place at one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// An index into [`Targets::places`].
    pub place: u32,
    /// The calendar's number for the step.
    pub step: i64,
}

pub trait CovariateSource: Sync {
    /// Writes a finite value of the data set's covariate for each cell, or fails naming the covariate.
    ///
    /// A model may ask for steps before those of its targets.
    fn fill(&self, covariate: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError>;
}

#[derive(Clone, Copy)]
pub struct Targets<'a> {
    pub places: &'a [Place],
    pub cells: &'a [Cell],
    pub covariates: &'a dyn CovariateSource,
}

/// A predictive distribution for each row. Summaries are in the pollutant's unit.
#[derive(Clone, Debug)]
pub enum Marginals {
    Mixtures(Mixtures),
    Classes(ClassDistributions),
}

impl Marginals {
    pub fn mean_and_sd(&self) -> (Vec<f32>, Vec<f32>) {
        match self {
            Self::Mixtures(mixtures) => mixtures.mean_and_sd(),
            Self::Classes(classes) => classes.mean_and_sd(),
        }
    }

    /// The quantile at a probability strictly between 0 and 1.
    pub fn quantile(&self, p: f64) -> Vec<f32> {
        match self {
            Self::Mixtures(mixtures) => mixtures.quantile(p),
            Self::Classes(classes) => classes.quantile(p),
        }
    }

    /// P(Z > threshold).
    pub fn p_exceed(&self, threshold: f64) -> Vec<f32> {
        match self {
            Self::Mixtures(mixtures) => mixtures.p_exceed(threshold),
            Self::Classes(classes) => classes
                .cdf(|_| threshold)
                .iter()
                .map(|below| 1.0 - below)
                .collect(),
        }
    }

    /// P(Z ≤ value), with a value for each row.
    pub fn cdf(&self, values: &[f64]) -> Vec<f32> {
        match self {
            Self::Mixtures(mixtures) => mixtures.cdf(values),
            Self::Classes(classes) => classes.cdf(|row| values[row]),
        }
    }
}

pub trait Predictor: Send + Sync {
    /// A row for each of at most [`MAX_CELLS_PER_CALL`] cells, in their order. May use threads.
    ///
    /// With a `lead`, each cell knows only the readings up to that many steps before it.
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError>;

    /// Given all the readings.
    fn marginals(&self, targets: &Targets, target: Target) -> Result<Marginals, ModelError> {
        self.predict(targets, target, None)
    }

    /// The same fit on newer data, if that can be had more cheaply than by opening it afresh.
    fn updated(&self, _data: Arc<Dataset>) -> Option<Result<Box<dyn Predictor>, ModelError>> {
        None
    }

    /// Joint realisations. The same scene and seed give the same numbers on any number of threads.
    fn simulate(&self, _scene: &Scene, _collector: &dyn Collector) -> Result<(), ModelError> {
        Err(ModelError::Invalid(
            "this model gives no joint draws: fit a Bayesian one, gam, sis or stsis".into(),
        ))
    }

    /// The most places times steps that it can simulate jointly.
    fn max_nodes(&self) -> usize {
        usize::MAX
    }

    /// The memory that it holds, by which caches weigh it.
    fn memory_bytes(&self) -> usize;
}
