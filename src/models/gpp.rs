//! `gpp`: y = Xβ + C H⁻¹ w_t + ε, with w_t = ρ w_(t−1) + η_t at the knots, for |ρ| < 1.
//!
//! Mahdi et al. (2021) §2.4. H is R among the knots and C is R from places to knots. Each segment
//! begins from w_0 ~ N(0, `start_variance` · H).

use super::ar;
use super::gaussian::{Hierarchy, Style};

pub const MODEL: Hierarchy = Hierarchy {
    parameters: ar::parameters,
    process: ar::autoregression,
    style: Style::Knots,
};
