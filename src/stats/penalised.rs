//! Ridge regression with a penalty per group of coefficients, chosen by restricted maximum
//! likelihood (REML) from the sums of squares alone.

use std::ops::Range;

use super::linalg::{self, Matrix};

/// The penalty on coefficients outside every group. It weighs a quarter of one observation, and
/// only settles what the data leave open.
pub const FAINT_PENALTY: f64 = 0.25;
const MAX_ROUNDS: usize = 2000;
const NEGLIGIBLE_GAIN: f64 = 1e-5;

pub struct Regression<'a> {
    /// X'X
    pub gram: &'a Matrix,
    /// X'y
    pub cross: Vec<f64>,
    /// y'y
    pub squares: f64,
    pub count: usize,
    /// The columns under each penalty.
    pub groups: &'a [Range<usize>],
}

pub struct Solution {
    pub penalties: Vec<f64>,
    pub coefficients: Vec<f64>,
    /// The coefficients' posterior covariance is `noise · root' · root`.
    pub root: Matrix,
    /// Each coefficient's effective degrees of freedom.
    pub freedom: Vec<f64>,
    /// The residual variance.
    pub noise: f64,
    /// The restricted log likelihood, up to a constant.
    pub score: f64,
}

impl Regression<'_> {
    /// How many contrasts of the data the restricted likelihood is a density of.
    pub fn contrasts(&self) -> f64 {
        let free = self.cross.len() - self.groups.iter().map(Range::len).sum::<usize>();
        self.count.saturating_sub(free).max(1) as f64
    }

    pub fn solve(&self, penalties: Vec<f64>) -> Option<Solution> {
        let mut diagonal = vec![FAINT_PENALTY; self.cross.len()];
        for (group, &penalty) in self.groups.iter().zip(&penalties) {
            diagonal[group.clone()].fill(penalty);
        }
        let mut precision = self.gram.clone();
        linalg::add_to_diagonal(&mut precision, |i| diagonal[i]);
        let factor = linalg::cholesky(precision)?;
        let root = linalg::invert_lower(&factor);
        let whitened = linalg::product(root.as_ref(), linalg::column(&self.cross));
        let coefficients = linalg::product(root.transpose(), whitened.as_ref());
        let unexplained = (self.squares - whitened.squared_norm_l2()).max(1e-12 * self.squares);
        let noise = unexplained / self.contrasts();
        let log_prior: f64 = diagonal.iter().map(|penalty| penalty.ln()).sum();
        Some(Solution {
            freedom: (diagonal.iter().enumerate())
                .map(|(i, penalty)| 1.0 - penalty * root.col(i).squared_norm_l2())
                .collect(),
            score: 0.5 * (log_prior - linalg::log_det(&factor) - self.contrasts() * noise.ln()),
            coefficients: coefficients.col_as_slice(0).to_vec(),
            penalties,
            root,
            noise,
        })
    }

    /// The Fellner-Schall iteration. Also says whether it settled.
    pub fn optimise(&self) -> Option<(Solution, bool)> {
        let count = self.count as f64;
        let mut current = self.solve(vec![1e-6 * count; self.groups.len()])?;
        for _ in 0..MAX_ROUNDS {
            let penalties = self.groups.iter().map(|group| {
                let freedom: f64 = current.freedom[group.clone()].iter().sum();
                let own = &current.coefficients[group.clone()];
                let penalty =
                    current.noise * freedom.max(1e-12) / linalg::dot(own, own).max(1e-300);
                penalty.clamp(1e-12 * count, 1e6 * count)
            });
            let next = self.solve(penalties.collect())?;
            if next.score < current.score + NEGLIGIBLE_GAIN {
                return Some((current, true));
            }
            current = next;
        }
        Some((current, false))
    }
}
