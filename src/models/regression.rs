//! `regression`: y = Xβ + ε, with no dependence in space or time. Mahdi et al. (2021) §2.

use super::gaussian::parameters::Parameter;
use super::gaussian::process::Process;
use super::gaussian::{Hierarchy, Style};

pub const MODEL: Hierarchy = Hierarchy {
    parameters: |scales| vec![Parameter::variance("nugget", 0.7, scales)],
    process: Process::noise,
    style: Style::Plain,
};
