//! Ridge regression with a penalty per group of coefficients and a random offset per site, all
//! chosen by restricted maximum likelihood (REML) from the sums of squares alone.
//!
//! The offsets are integrated out, so the cost is linear in sites. Their standard deviation over
//! that of the noise has a half-Cauchy prior, whose mode is taken on the log scale: without it, a
//! few sites that the columns happen to fit would be proof that sites do not differ.

use std::ops::Range;

use super::linalg::{self, Matrix};

/// The scale of the half-Cauchy prior. It is wide, so that the prior is nearly flat on the ratio.
pub const OFFSET_RATIO_SCALE: f64 = 5.0;
const PRIOR_PENALTY: f64 = 1.0 / (OFFSET_RATIO_SCALE * OFFSET_RATIO_SCALE);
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
    /// For each site, its number of rows, their sum in X, and their sum in y.
    pub site_counts: &'a [f64],
    pub site_totals: &'a Matrix,
    pub site_responses: &'a [f64],
}

/// Each is the noise's variance over a prior variance.
pub struct Penalties {
    pub groups: Vec<f64>,
    pub offsets: f64,
    /// On the coefficients outside every group. It only settles what the data leave open.
    pub faint: f64,
}

pub struct Solution {
    pub penalties: Penalties,
    pub coefficients: Vec<f64>,
    /// The coefficients' posterior covariance is `noise · root' · root`.
    pub root: Matrix,
    /// Each coefficient's effective degrees of freedom.
    pub freedom: Vec<f64>,
    /// The residual variance.
    pub noise: f64,
    /// The restricted log likelihood and the offsets' log prior, up to a constant.
    pub score: f64,
}

/// The sites' offsets, given the coefficients: `levels − loadings · coefficients`.
pub struct Offsets {
    pub levels: Vec<f64>,
    pub loadings: Matrix,
    /// Each one's variance over the noise's.
    pub variances: Vec<f64>,
}

impl Regression<'_> {
    /// How many contrasts of the data the restricted likelihood is a density of.
    pub fn contrasts(&self) -> f64 {
        let free = self.cross.len() - self.groups.iter().map(Range::len).sum::<usize>();
        self.count.saturating_sub(free).max(1) as f64
    }

    pub fn offsets(&self, penalty: f64) -> Offsets {
        let variances: Vec<f64> = (self.site_counts.iter())
            .map(|count| (count + penalty).recip())
            .collect();
        Offsets {
            levels: (self.site_responses.iter().zip(&variances))
                .map(|(total, variance)| total * variance)
                .collect(),
            loadings: weighted(self.site_totals, &variances),
            variances,
        }
    }

    pub fn solve(&self, penalties: Penalties) -> Option<Solution> {
        let mut diagonal = vec![penalties.faint; self.cross.len()];
        for (group, &penalty) in self.groups.iter().zip(&penalties.groups) {
            diagonal[group.clone()].fill(penalty);
        }
        let (offsets, totals) = (
            self.offsets(penalties.offsets),
            self.site_totals.transpose(),
        );
        let (mut precision, mut cross) =
            (self.gram.clone(), linalg::column(&self.cross).to_owned());
        linalg::add_product(precision.as_mut(), -1.0, totals, offsets.loadings.as_ref());
        linalg::add_product(
            cross.as_mut(),
            -1.0,
            totals,
            linalg::column(&offsets.levels),
        );
        let squares = self.squares - linalg::dot(self.site_responses, &offsets.levels);
        linalg::add_to_diagonal(&mut precision, |i| diagonal[i]);
        let factor = linalg::cholesky(precision)?;
        let root = linalg::invert_lower(&factor);
        let whitened = linalg::product(root.as_ref(), cross.as_ref());
        let coefficients = linalg::product(root.transpose(), whitened.as_ref());
        let unexplained = (squares - whitened.squared_norm_l2()).max(1e-12 * self.squares);
        let noise = unexplained / self.contrasts();
        let shares = offsets
            .variances
            .iter()
            .map(|variance| variance * penalties.offsets);
        let log_prior = diagonal
            .iter()
            .copied()
            .chain(shares)
            .map(f64::ln)
            .sum::<f64>()
            + penalties.offsets.ln()
            - 2.0 * (penalties.offsets + PRIOR_PENALTY).ln();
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
        // From a rough start, the search can stop at a lesser mode whose curves pass through every site.
        let smooth = |faint| Penalties {
            groups: vec![10.0; self.groups.len()],
            offsets: PRIOR_PENALTY,
            faint,
        };
        // The free coefficients get twice the response's standard deviation.
        let faint = 0.25 * self.solve(smooth(0.25))?.noise * count / self.squares;
        let mut current = self.solve(smooth(faint.clamp(1e-6, 0.25)))?;
        for _ in 0..MAX_ROUNDS {
            let penalties = self.groups.iter().map(|group| {
                let freedom: f64 = current.freedom[group.clone()].iter().sum();
                let own = &current.coefficients[group.clone()];
                let penalty =
                    current.noise * freedom.max(1e-12) / linalg::dot(own, own).max(1e-300);
                penalty.clamp(1e-12 * count, 1e6 * count)
            });
            let (freedom, squares) = self.offsets_freedom_and_squares(&current);
            let from_prior = 2.0 / (current.penalties.offsets + PRIOR_PENALTY);
            let next = self.solve(Penalties {
                groups: penalties.collect(),
                offsets: (freedom + 1.0) / (squares / current.noise + from_prior),
                ..current.penalties
            })?;
            if next.score < current.score + NEGLIGIBLE_GAIN {
                return Some((current, true));
            }
            current = next;
        }
        Some((current, false))
    }

    /// The offsets' effective degrees of freedom, and the sum of their squared estimates.
    pub fn offsets_freedom_and_squares(&self, solution: &Solution) -> (f64, f64) {
        let offsets = self.offsets(solution.penalties.offsets);
        let loadings = offsets.loadings.as_ref();
        let variance = offsets.variances.iter().sum::<f64>()
            + linalg::product(loadings, solution.root.transpose()).squared_norm_l2();
        let estimates = linalg::column(&offsets.levels)
            - linalg::product(loadings, linalg::column(&solution.coefficients));
        let freedom = offsets.levels.len() as f64 - solution.penalties.offsets * variance;
        (freedom.max(0.0), estimates.squared_norm_l2())
    }
}

pub fn weighted(rows: &Matrix, weights: &[f64]) -> Matrix {
    Matrix::from_fn(rows.nrows(), rows.ncols(), |i, j| weights[i] * rows[(i, j)])
}
