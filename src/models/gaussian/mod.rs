//! The engine that all Bayesian models share.
//!
//! A model names its parameters and says which [`Process`] they define. The engine integrates out
//! the fields and coefficients, samples the few parameters that remain, and predicts from
//! representative draws.

mod chain;
mod conditional;
mod cross_spectrum;
mod design;
mod engine;
mod features;
mod fit;
mod imputed;
mod joint;
mod knot_count;
mod mode;
mod nearest;
mod noise;
mod outlet;
pub mod parameters;
mod posterior;
mod power;
mod predictor;
mod problem;
pub mod process;
mod report;
mod residuals;
mod sampling;
mod setup;
mod spectrum;
mod spread;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::dataset::Dataset;
use super::fit::{Fit, FitState};
use super::predictor::Predictor;
use super::progress::Progress;
use super::spec::ModelSpec;
use super::{Model, ModelError};
pub(super) use fit::parameter_names;
use parameters::{Parameter, Scales, Values};
use process::Process;

/// A Bayesian model.
pub struct Hierarchy {
    /// Its covariance parameters, with default priors scaled to the data.
    pub parameters: fn(&Scales) -> Vec<Parameter>,
    pub process: fn(&Values) -> Process,
    pub style: Style,
}

impl Model for Hierarchy {
    fn check(&self, spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError> {
        fit::check(spec, data)
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        fit::fit(spec, data, seed, progress)
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        state.learned::<fit::Learned>()?.open(data)
    }

    fn open_quickly(
        &self,
        state: &FitState,
        data: Arc<Dataset>,
    ) -> Result<Box<dyn Predictor>, ModelError> {
        let mut learned: fit::Learned = state.learned()?;
        learned.representatives = vec![learned.mode.clone()];
        learned.open(data)
    }

    fn hierarchy(&self) -> Option<&Hierarchy> {
        Some(self)
    }
}

/// What a model needs from the engine beyond its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// The linear terms are inside the autoregression, which starts from a mean per segment.
    CarriedMean,
    /// The slow field lives at knots.
    Knots,
    /// Calendar terms, a noise variance per station, and a predictive variance per step.
    Adaptive,
}
