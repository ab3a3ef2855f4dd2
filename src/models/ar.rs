//! `ar`: y = Y_t + ε, with Y_t = ρ Y_(t−1) + X_t β + η_t, for |ρ| < 1.
//!
//! Mahdi et al. (2021) §2.3. `variance` is η's. Each segment begins from
//! Y_0 ~ N(`start_mean`, `start_variance` · R).

use super::gaussian::parameters::{Parameter, Scales, Values, relative_starts, start_variances};
use super::gaussian::process::{Field, Process};
use super::gaussian::{Hierarchy, Style};
use crate::stats::dynamics::Dynamics;

pub const MODEL: Hierarchy = Hierarchy {
    parameters,
    process: |values| Process {
        carry: Some(values["rho"]),
        ..autoregression(values)
    },
    style: Style::CarriedMean,
};

pub fn parameters(scales: &Scales) -> Vec<Parameter> {
    let field = Parameter::field_and_nugget(0.4, scales).into_iter();
    field
        .chain([Parameter::rho()])
        .chain(start_variances(scales))
        .collect()
}

/// The field without its mean.
pub fn autoregression(values: &Values) -> Process {
    let dynamics = Dynamics::accumulating(values["rho"], relative_starts(values));
    Process {
        slow: Some((Field::main(values), dynamics)),
        ..Process::noise(values)
    }
}
