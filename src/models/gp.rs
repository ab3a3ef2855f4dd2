//! `gp`: y = Xβ + η_t + ε, with a fresh spatial field η_t ~ N(0, variance · R) at every step.
//!
//! Mahdi et al. (2021) §2.2, and Cahill's (2023) IID field.

use super::gaussian::parameters::Parameter;
use super::gaussian::process::{Field, Process};
use super::gaussian::{Hierarchy, Style};

pub const MODEL: Hierarchy = Hierarchy {
    parameters: |scales| Parameter::field_and_nugget(0.6, scales),
    process: |values| Process {
        fast: Field::main(values),
        ..Process::noise(values)
    },
    style: Style::Plain,
};
