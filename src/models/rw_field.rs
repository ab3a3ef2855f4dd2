//! `rw_field`: y = Xβ + δ_t + ε, with δ_1 = η_1 and δ_t = δ_(t−1) + η_t.
//!
//! Cahill (2023). `variance` is that of one step's change.

use super::gaussian::parameters::Parameter;
use super::gaussian::process::{Field, Process};
use super::gaussian::{Hierarchy, Style};
use crate::stats::dynamics::Dynamics;

pub const MODEL: Hierarchy = Hierarchy {
    parameters: |scales| Parameter::field_and_nugget(0.3, scales),
    process: |values| Process {
        slow: Some((Field::main(values), Dynamics::accumulating(1.0, [0.0]))),
        ..Process::noise(values)
    },
    style: Style::Plain,
};
