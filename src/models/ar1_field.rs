//! `ar1_field`: y = Xβ + δ_t + ε, with δ_1 = η_1 and δ_t = ρ δ_(t−1) + √(1 − ρ²) η_t, for |ρ| < 1.
//!
//! Cahill (2023). `variance` is the field's at every step.

use super::gaussian::parameters::Parameter;
use super::gaussian::process::{Field, Process};
use super::gaussian::{Hierarchy, Style};
use crate::stats::dynamics::Dynamics;

pub const MODEL: Hierarchy = Hierarchy {
    parameters: |scales| {
        [
            Parameter::field_and_nugget(0.6, scales),
            vec![Parameter::rho()],
        ]
        .concat()
    },
    process: |values| Process {
        slow: Some((
            Field::main(values),
            Dynamics::stationary(values["rho"], 0.0),
        )),
        ..Process::noise(values)
    },
    style: Style::Plain,
};
