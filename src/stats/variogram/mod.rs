//! Space-time variograms: measured from readings, and modelled by valid covariances.

mod empirical;
mod fitting;
mod model;
#[cfg(test)]
mod tests;

pub use empirical::{Bin, Bins, Empirical};
pub use fitting::{Fit, fit};
pub use model::{Family, Model};
