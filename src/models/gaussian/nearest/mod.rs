//! The nearest-neighbour engine: the same models at a cost that is linear in readings, with nothing imputed.
//!
//! Each reading, and each prediction, is conditioned on the readings nearest in space and time (Vecchia), and on
//! nearby stations' means. The means stand for all distant steps, which is what tells a site's lasting level.

mod joint;
mod levels;
mod likelihood;
mod local;
mod means;
mod patches;
mod predictor;
mod prior;
mod whitening;

pub use likelihood::Likelihood;
pub use predictor::NearestPredictor;
