//! The models, behind one interface: fit a frozen data set, then predict from the stored fit.

pub mod covariates;
pub mod dataset;
mod error;
pub mod fit;
pub mod predictor;
pub mod progress;
pub mod spec;

pub use error::ModelError;
