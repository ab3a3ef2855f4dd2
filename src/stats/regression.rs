//! The linear terms of a panel model, and how their coefficients are integrated out.

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::linalg::{Matrix, add_product, add_scaled};
use super::random::{Stream, normal};

/// One regressor, as a panel of stations by steps.
#[derive(Clone, Debug)]
pub enum Regressor {
    /// A weight per station times one of the shared series. Far cheaper than a whole panel.
    Separable {
        weights: Vec<f64>,
        series: usize,
    },
    Panel(Matrix),
}

#[derive(Clone, Debug, Default)]
pub struct Regressors {
    /// Series over the steps. The first is constant at one.
    pub series: Vec<Vec<f64>>,
    pub columns: Vec<Regressor>,
}

impl Regressors {
    pub fn value(&self, column: usize, station: usize, step: usize) -> f64 {
        match &self.columns[column] {
            Regressor::Separable { weights, series } => {
                weights[station] * self.series[*series][step]
            }
            Regressor::Panel(panel) => panel[(station, step)],
        }
    }

    /// A panel less its linear terms.
    pub fn residuals(&self, panel: &Matrix, coefficients: &[f64]) -> Matrix {
        let mut residuals = panel.clone();
        super::vector::dispatch(
            #[inline(always)]
            || {
                for step in 0..panel.ncols() {
                    let target = residuals.col_as_slice_mut(step);
                    for (column, coefficient) in self.columns.iter().zip(coefficients) {
                        let (scale, source) = match column {
                            Regressor::Separable { weights, series } => {
                                (self.series[*series][step], &weights[..])
                            }
                            Regressor::Panel(panel) => (1.0, panel.col_as_slice(step)),
                        };
                        add_scaled(target, -coefficient * scale, source);
                    }
                }
            },
        );
        residuals
    }
}

/// All that the likelihood needs from a panel, given its covariance Σ.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// [X y]ᵀ Σ⁻¹ [X y]
    pub gram: DMatrix<f64>,
    pub log_det: f64,
}

impl Evidence {
    /// `scores` has the same columns as the panel's terms and readings.
    pub fn add_squares(&mut self, scale: f64, scores: faer::MatRef<f64>) {
        let count = self.gram.nrows();
        let gram =
            faer::MatMut::from_column_major_slice_mut(self.gram.as_mut_slice(), count, count);
        add_product(gram, scale, scores.transpose(), scores);
    }
}

/// Coefficients are `mean + root · ξ` with ξ standard normal. A zero row pins one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CoefficientPrior {
    pub mean: Vec<f64>,
    /// Row by row.
    pub root: Vec<f64>,
}

impl CoefficientPrior {
    pub fn root(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.mean.len(), self.mean.len(), &self.root)
    }

    pub fn integrate(&self, evidence: &Evidence) -> Option<CoefficientPosterior> {
        let count = self.mean.len();
        let root = self.root();
        let centring =
            DVector::from_iterator(count + 1, self.mean.iter().map(|mean| -mean).chain([1.0]));
        let pull = &evidence.gram * &centring;
        let precision = root.tr_mul(&(evidence.gram.view((0, 0), (count, count)) * &root));
        let factor = (precision + DMatrix::identity(count, count))
            .cholesky()?
            .unpack();
        let explained = factor.solve_lower_triangular(&root.tr_mul(&pull.rows(0, count)))?;
        let log_det = evidence.log_det + 2.0 * factor.diagonal().map(f64::ln).sum();
        let squares = pull.dot(&centring) - explained.norm_squared();
        let log_likelihood = -0.5 * (log_det + squares);
        log_likelihood.is_finite().then_some(CoefficientPosterior {
            log_likelihood,
            squares,
            factor,
            explained,
        })
    }

    /// The conditional posterior's mean, and a root of its covariance.
    pub fn moments(&self, posterior: &CoefficientPosterior) -> (Vec<f64>, Matrix) {
        let mut spread = self.root().transpose();
        posterior
            .factor
            .solve_lower_triangular_unchecked_mut(&mut spread);
        let means = spread.tr_mul(&posterior.explained) + DVector::from_column_slice(&self.mean);
        (
            means.data.into(),
            Matrix::from_fn(spread.ncols(), spread.nrows(), |i, j| spread[(j, i)]),
        )
    }

    /// One exact draw from the coefficients' conditional posterior.
    pub fn draw(&self, posterior: &CoefficientPosterior, stream: &mut Stream) -> Vec<f64> {
        let mut standard = posterior.explained.map(|centre| centre + normal(stream));
        posterior
            .factor
            .tr_solve_lower_triangular_unchecked_mut(&mut standard);
        let departures = self.root() * standard;
        self.mean
            .iter()
            .zip(&departures)
            .map(|(mean, departure)| mean + departure)
            .collect()
    }
}

#[derive(Clone, Debug)]
pub struct CoefficientPosterior {
    /// With the coefficients integrated out, and without the constant in 2π.
    pub log_likelihood: f64,
    /// The sum of the squared standard residuals.
    pub squares: f64,
    factor: DMatrix<f64>,
    explained: DVector<f64>,
}
