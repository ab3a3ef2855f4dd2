//! The likelihood of a complete panel that is autoregressive with spatial covariance A, plus white
//! in time with spatial covariance B, plus a lasting level per station with covariance K.
//!
//! The solution of A V = B V Λ rotates the stations into independent scalar series. Each series
//! then splits into its level and the rest, and only the levels involve K.

use nalgebra::DMatrix;

use super::dynamics::Transition;
use super::lanes::{Lanes, groups, pad};
use super::linalg::{self, Matrix, product};
use super::regression::{Evidence, Regressor, Regressors};
use super::series::{Filters, Input, pair};

pub struct Rotation {
    /// Vᵀ, padded: a row per series, a column per station.
    pub forward: Matrix,
    /// V⁻ᵀ: a row per station, a column per series.
    back: Matrix,
    pub filters: Filters,
    white_log_det: f64,
}

impl Rotation {
    /// `None` if B is not positive definite.
    pub fn new(slow: &Matrix, white: Matrix, transitions: &[Transition]) -> Option<Self> {
        let factor = linalg::cholesky(white)?;
        let whitener = linalg::invert_lower(&factor);
        let relative = product(
            product(whitener.as_ref(), slow.as_ref()).as_ref(),
            whitener.transpose(),
        );
        if !relative.is_all_finite() {
            return None;
        }
        let (strengths, vectors) = linalg::eigen(&relative)?;
        Some(Self {
            forward: pad(product(vectors.transpose(), whitener.as_ref()).as_ref()),
            back: product(factor.as_ref(), vectors.as_ref()),
            filters: Filters::new(&strengths, transitions),
            white_log_det: linalg::log_det(&factor),
        })
    }

    pub fn stations(&self) -> usize {
        self.back.nrows()
    }

    pub fn rotate(&self, panel: &Matrix) -> Matrix {
        product(self.forward.as_ref(), panel.as_ref())
    }

    /// Each station's own precision at lags zero and one, roughly, and without levels.
    pub fn station_precisions(&self) -> Vec<[f64; 2]> {
        let series = self.filters.precisions();
        let of_station = |station| {
            let pairs = groups(&self.forward, station).iter().zip(&series);
            let sums = pairs.fold([Lanes::ZERO; 2], |[own, next], (&loadings, lags)| {
                let squares = Lanes(loadings) * Lanes(loadings);
                [own + squares * lags[0], next + squares * lags[1]]
            });
            sums.map(Lanes::sum)
        };
        (0..self.stations()).map(of_station).collect()
    }

    /// Summarises a panel whose levels, if any, have the covariance `lasting`. `None` if that is not positive definite.
    pub fn reduce(
        &self,
        panel: &Matrix,
        regressors: &Regressors,
        lasting: Option<&Matrix>,
    ) -> Option<Reduced> {
        let stations = self.stations();
        let shared = regressors.series.len();
        // Each column becomes a loading per series times one of the filters' inputs.
        let mut loadings = Matrix::ones(stations, regressors.columns.len() + 1);
        let (mut panels, mut sources) = (Vec::new(), Vec::new());
        let mut add_panel = |panel: &Matrix| {
            panels.push(self.rotate(panel));
            shared + panels.len() - 1
        };
        for (index, column) in regressors.columns.iter().enumerate() {
            sources.push(match column {
                Regressor::Panel(panel) => add_panel(panel),
                Regressor::Separable { weights, series } => {
                    let forward = self.forward.subrows(0, stations);
                    linalg::set_product(
                        loadings.subcols_mut(index, 1),
                        forward,
                        linalg::column(weights),
                    );
                    *series
                }
            });
        }
        sources.push(add_panel(panel));
        let series = regressors.series.iter().map(|series| Input::Shared(series));
        let inputs: Vec<Input> = series.chain(panels.iter().map(Input::Panel)).collect();
        let products = self.filters.cross_products(&inputs);

        let count = sources.len();
        let mut gram = DMatrix::zeros(count, count);
        for (i, j) in (0..count).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let weights = loadings
                .col_as_slice(i)
                .iter()
                .zip(loadings.col_as_slice(j));
            let terms = weights.zip(products.col_as_slice(pair(sources[i], sources[j])));
            gram[(i, j)] = terms.map(|((a, b), product)| a * b * product).sum();
            gram[(j, i)] = gram[(i, j)];
        }
        let log_det = self.filters.steps() as f64 * self.white_log_det + self.filters.log_det;
        let mut evidence = Evidence { gram, log_det };
        let Some(lasting) = lasting else {
            return Some(Reduced {
                evidence,
                levels: None,
            });
        };

        // The series' levels are taken out, and put back as stations' estimated levels with their errors.
        let sizes: Vec<f64> = products.col_as_slice(0)[..stations]
            .iter()
            .map(|p| p.sqrt())
            .collect();
        let scores = Matrix::from_fn(stations, count, |series, column| {
            loadings[(series, column)] * products[(series, pair(0, sources[column]))]
                / sizes[series]
        });
        evidence.add_squares(-1.0, scores.as_ref());
        let root = Matrix::from_fn(stations, stations, |i, j| self.back[(i, j)] / sizes[j]);
        let factor = linalg::cholesky(lasting + product(root.as_ref(), root.transpose()))?;
        let mut estimates = product(root.as_ref(), scores.as_ref());
        linalg::solve_lower(&factor, estimates.as_mut());
        evidence.add_squares(1.0, estimates.as_ref());
        evidence.log_det += 2.0 * sizes.iter().map(|size| size.ln()).sum::<f64>()
            - self.white_log_det
            + linalg::log_det(&factor);
        Some(Reduced {
            evidence,
            levels: Some(Levels { root, factor }),
        })
    }
}

/// Roots of the covariance of the levels' errors, and of that plus K.
struct Levels {
    root: Matrix,
    factor: Matrix,
}

pub struct Reduced {
    pub evidence: Evidence,
    levels: Option<Levels>,
}

impl Reduced {
    /// Maps series' standardised levels to values that are independent once K is allowed for.
    pub fn level_whitener(&self) -> Option<Matrix> {
        let Levels { root, factor } = self.levels.as_ref()?;
        let mut whitener = root.clone();
        linalg::solve_lower(factor, whitener.as_mut());
        Some(whitener)
    }
}
