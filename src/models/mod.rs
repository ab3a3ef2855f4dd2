//! The models, behind one interface: fit a frozen data set, then predict from the stored fit.

mod ar;
mod ar1_field;
mod baselines;
pub mod covariates;
pub mod dataset;
mod error;
pub mod fit;
mod gam;
mod gaussian;
mod geostatistics;
mod gp;
mod gpp;
mod indicator;
pub mod knots;
mod multiscale;
pub mod predictor;
pub mod prior;
pub mod progress;
mod regression;
mod rw_field;
mod sanity;
mod scale;
pub mod scene;
pub mod segments;
pub mod sources;
pub mod spec;
mod stok;
mod subset;
pub mod surface;
pub mod variograms;

use std::sync::Arc;

use dataset::Dataset;
pub use error::ModelError;
use fit::{Fit, FitState};
use gaussian::Hierarchy;
use predictor::Predictor;
use progress::Progress;
pub(crate) use sanity::within;
use spec::{ModelKind, ModelSpec};

pub trait Model: Sync {
    /// Refuses data that are too few or too uniform to learn from.
    fn check_data(&self, data: &Dataset) -> Result<(), ModelError> {
        sanity::check_data(data)
    }

    /// Whether its forecasts ignore the readings after their origin, so that it may be opened on them.
    fn can_roll_forward(&self) -> bool {
        true
    }

    /// Refuses what this model cannot fit. It is cheap enough to run before a job is queued.
    fn check(&self, spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError>;

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError>;

    /// Conditions on a data set with the fit's covariates. Its stations and steps may differ from the fit's.
    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError>;

    /// As [`Self::open`], for work that opens a fit many times. It may leave out the parameters' uncertainty.
    fn open_quickly(
        &self,
        state: &FitState,
        data: Arc<Dataset>,
    ) -> Result<Box<dyn Predictor>, ModelError> {
        self.open(state, data)
    }

    /// The definition of a Bayesian model.
    fn hierarchy(&self) -> Option<&Hierarchy> {
        None
    }
}

fn model(kind: ModelKind) -> &'static dyn Model {
    match kind {
        ModelKind::Multiscale => &multiscale::MODEL,
        ModelKind::Regression => &regression::MODEL,
        ModelKind::Gp => &gp::MODEL,
        ModelKind::Ar => &ar::MODEL,
        ModelKind::Gpp => &gpp::MODEL,
        ModelKind::Ar1Field => &ar1_field::MODEL,
        ModelKind::RwField => &rw_field::MODEL,
        ModelKind::Gam => &gam::Gam,
        ModelKind::Stok => &stok::Stok,
        ModelKind::Sis => &indicator::Indicator { in_time: false },
        ModelKind::Stsis => &indicator::Indicator { in_time: true },
        ModelKind::Idw => &baselines::Idw,
        ModelKind::Persistence => &baselines::Persistence,
    }
}

pub fn is_bayesian(kind: ModelKind) -> bool {
    model(kind).hierarchy().is_some()
}

pub fn can_roll_forward(kind: ModelKind) -> bool {
    model(kind).can_roll_forward()
}

/// Refuses a request that cannot give a sound fit, and names the cause.
pub fn check(spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError> {
    sanity::check_options(spec)?;
    model(spec.model).check_data(data)?;
    model(spec.model).check(spec, data)
}

/// What `fixed` and `priors` may name under the spec's other options. Empty if the model cannot be set up.
pub fn parameter_names(spec: &ModelSpec, data: &Dataset) -> Vec<String> {
    let mut free = spec.clone();
    (free.fixed, free.priors) = Default::default();
    if !is_bayesian(spec.model) || check(&free, data).is_err() {
        return Vec::new();
    }
    gaussian::parameter_names(&free, data).unwrap_or_default()
}

/// The same inputs give the same numbers on any number of threads.
pub fn fit(
    spec: &ModelSpec,
    data: &Dataset,
    seed: u64,
    progress: &Progress,
) -> Result<Fit, ModelError> {
    check(spec, data)?;
    model(spec.model).fit(spec, data, seed, progress)
}

pub fn open(state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
    model(state.spec.model).open(state, data)
}

pub fn open_quickly(
    state: &FitState,
    data: Arc<Dataset>,
) -> Result<Box<dyn Predictor>, ModelError> {
    model(state.spec.model).open_quickly(state, data)
}

/// Whether recent readings inform its forecasts. If not, it forecasts its climatology.
pub fn has_memory(spec: &ModelSpec) -> bool {
    !matches!(
        spec.model,
        ModelKind::Regression | ModelKind::Gp | ModelKind::Gam | ModelKind::Idw | ModelKind::Sis
    )
}
