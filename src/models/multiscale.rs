//! `multiscale`: y = Xβ + lasting(s) + slow(s, t) + fast(s, t) + ε.
//!
//! - lasting: a field constant in time (`lasting_variance`, `lasting_range_km`) plus an offset per
//!   site (`offset_variance`).
//! - slow: a field (`variance`, `range_km`) plus a term per site (`site_variance`), both stationary
//!   AR(2) with partial autocorrelations `rho` and `rho_2`, each within (−1, 1).
//! - fast: a field independent between steps (`fast_variance`, `fast_range_km`).
//!
//! Distance is stretched by `anisotropy_east` and `anisotropy_northeast`, and a static covariate
//! adds `distance_<name>` kilometres per unit of difference.

use super::gaussian::parameters::{Parameter, Scales, Values};
use super::gaussian::process::{Field, Process};
use super::gaussian::{Hierarchy, Style};
use crate::stats::dynamics::Dynamics;

pub const MODEL: Hierarchy = Hierarchy {
    parameters,
    process,
    style: Style::Adaptive,
};

fn parameters(scales: &Scales) -> Vec<Parameter> {
    let extent = scales.extent_km;
    let variance = |name, share: f64| Parameter::positive(name, share * scales.variance, 1.5);
    let mut parameters = vec![
        // Where readings have more than two time scales, the weather may be the slow field, or the
        // fast one beside a local drift.
        variance("variance", 0.5).or_near(0.05 * scales.variance),
        Parameter::positive("range_km", 0.7 * extent, 1.2).or_near(0.3 * extent),
        Parameter::between("rho", (-1.0, 1.0), 0.6, 1.5).or_near(0.93),
        Parameter::between("rho_2", (-1.0, 1.0), 0.0, 0.6),
        variance("site_variance", 0.03)
            .optional()
            .trading_with("nugget"),
        variance("fast_variance", 0.1)
            .optional()
            .trading_with("variance")
            .or_near(0.6 * scales.variance),
        Parameter::positive("fast_range_km", 0.3 * extent, 1.2).or_near(1.5 * extent),
        variance("nugget", 0.03),
        Parameter::real("anisotropy_east", 0.2),
        Parameter::real("anisotropy_northeast", 0.2),
        variance("lasting_variance", 0.07).optional(),
        Parameter::positive("lasting_range_km", 0.3 * extent, 1.0),
        variance("offset_variance", 0.04).optional(),
    ];
    let distance = |(name, sd): &(String, f64)| {
        Parameter::positive(&format!("distance_{name}"), 0.05 * extent / sd, 1.5).optional()
    };
    parameters.extend(scales.statics.iter().map(distance));
    parameters
}

fn process(values: &Values) -> Process {
    let slow = Field {
        site_variance: values["site_variance"],
        ..Field::main(values)
    };
    let lasting = Field {
        variance: values["lasting_variance"],
        range_km: values["lasting_range_km"],
        site_variance: values["offset_variance"],
    };
    Process {
        slow: Some((slow, Dynamics::stationary(values["rho"], values["rho_2"]))),
        lasting: (lasting.total() > 0.0).then_some(lasting),
        fast: Field {
            variance: values["fast_variance"],
            range_km: values["fast_range_km"],
            site_variance: 0.0,
        },
        anisotropy: [values["anisotropy_east"], values["anisotropy_northeast"]],
        ..Process::noise(values)
    }
}
