//! A Kalman filter over all stations at once, which conditions on the observed readings only.
//!
//! The state is the slow field, the lasting levels, the coefficients and, for two lags, the slow
//! field's previous value. States are rows, so an ensemble of them moves by matrix products.

use std::ops::Range;
use std::sync::Arc;

use faer::{MatMut, MatRef};
use nalgebra::DMatrix;

use super::dynamics::{Dynamics, Segments};
use super::linalg::{self, Matrix, add_product, add_scaled, product};
use super::random::{Stream, normals, stream};
use super::regression::{CoefficientPrior, Evidence, Regressors};
use super::vector::dispatch;

/// A covariance among places, with its Cholesky factor.
pub struct Factored {
    pub covariance: Matrix,
    pub root: Matrix,
}

impl Factored {
    pub fn new(covariance: Matrix) -> Option<Self> {
        Some(Self {
            root: linalg::cholesky(covariance.clone())?,
            covariance,
        })
    }
}

pub struct Slow {
    pub space: Factored,
    pub dynamics: Dynamics,
    /// From the field's own places (columns) to the stations, if those differ.
    pub to_stations: Option<Matrix>,
}

pub struct StateSpace {
    pub slow: Option<Slow>,
    pub lasting: Option<Factored>,
    pub white: Factored,
    pub segments: Segments,
    pub prior: CoefficientPrior,
    pub regressors: Arc<Regressors>,
    /// Stations by steps. NaN marks a gap.
    pub panel: Arc<Matrix>,
}

/// Which states are followed. The first is always the conditional mean.
#[derive(Clone, Copy)]
pub enum Ensemble<'a> {
    Mean,
    /// After the mean, members whose smoothed states are posterior draws (Durbin and Koopman).
    Draws {
        seed: u64,
    },
    /// The means under several panels with the readings' gaps, given by member, station and step.
    Panels(&'a (dyn Fn(usize, usize, usize) -> f64 + Sync)),
}

#[derive(Clone)]
pub struct Belief {
    pub members: Matrix,
    pub covariance: Matrix,
}

/// What one step's readings did to the belief.
pub struct Update {
    pub step: usize,
    pub observed: Vec<usize>,
    /// The inverse Cholesky factor of the readings' predictive covariance.
    pub whitener: Matrix,
    /// The covariance of the state with the whitened innovations.
    pub gain: Matrix,
    /// Whitened, a row per member.
    pub innovations: Matrix,
}

impl StateSpace {
    pub fn steps(&self) -> usize {
        self.panel.ncols()
    }

    pub fn slow_part(&self) -> Range<usize> {
        0..self.slow.as_ref().map_or(0, |slow| slow.space.root.nrows())
    }

    pub fn lasting_part(&self) -> Range<usize> {
        let start = self.slow_part().end;
        start
            ..start
                + self
                    .lasting
                    .as_ref()
                    .map_or(0, |lasting| lasting.root.nrows())
    }

    pub fn coefficient_part(&self) -> Range<usize> {
        let start = self.lasting_part().end;
        start..start + self.prior.mean.len()
    }

    /// How many leading entries of the state the readings depend on.
    pub fn visible(&self) -> usize {
        self.coefficient_part().end
    }

    pub fn size(&self) -> usize {
        let lags = self.slow.as_ref().map_or(1, |slow| slow.dynamics.order());
        self.visible() + (lags - 1) * self.slow_part().len()
    }

    /// The stations with a reading at a step. Steps past the panel have none.
    pub fn observed(&self, step: usize) -> Vec<usize> {
        let stations = if step < self.steps() {
            self.panel.nrows()
        } else {
            0
        };
        (0..stations)
            .filter(|&station| !self.panel[(station, step)].is_nan())
            .collect()
    }

    /// The belief before the first step, with `count` members at the prior mean.
    pub fn initial(&self, count: usize) -> Belief {
        let mut belief = Belief {
            members: Matrix::zeros(count, self.size()),
            covariance: Matrix::zeros(self.size(), self.size()),
        };
        let coefficients = self.coefficient_part();
        for (column, &mean) in coefficients.clone().zip(&self.prior.mean) {
            belief.members.col_as_slice_mut(column).fill(mean);
        }
        let root =
            MatRef::from_row_major_slice(&self.prior.root, coefficients.len(), coefficients.len());
        let lasting = self
            .lasting
            .as_ref()
            .map(|lasting| (self.lasting_part().start, lasting.root.as_ref()));
        for (start, root) in lasting.into_iter().chain([(coefficients.start, root)]) {
            let size = root.nrows();
            linalg::set_product(
                belief.covariance.submatrix_mut(start, start, size, size),
                root,
                root.transpose(),
            );
        }
        belief
    }

    /// Moves a belief about the step before into this one.
    pub fn advance(&self, belief: &mut Belief, step: usize, ensemble: Ensemble) {
        let Some(slow) = &self.slow else { return };
        let transition = slow.dynamics.transition(step, &self.segments);
        self.mix_columns(&mut belief.members, transition.map);
        self.mix_both(&mut belief.covariance, transition.map);
        let size = self.slow_part().len();
        let starts = &[0, self.visible()][..slow.dynamics.order()];
        for (i, j) in (0..starts.len()).flat_map(|i| (0..starts.len()).map(move |j| (i, j))) {
            for column in (0..size).filter(|_| transition.noise[i][j] != 0.0) {
                let target =
                    &mut belief.covariance.col_as_slice_mut(starts[j] + column)[starts[i]..];
                add_scaled(
                    target,
                    transition.noise[i][j],
                    slow.space.covariance.col_as_slice(column),
                );
            }
        }
        let Some(mut stream) = ensemble.stream(1, step) else {
            return;
        };
        let (draws, root) = (belief.members.nrows() - 1, transition.noise_root());
        for shock in (0..starts.len()).filter(|&shock| root[shock][shock] > 0.0) {
            let noise = normals(&mut stream, draws, size);
            for (lag, &start) in starts
                .iter()
                .enumerate()
                .filter(|&(lag, _)| root[lag][shock] != 0.0)
            {
                let target = belief.members.submatrix_mut(1, start, draws, size);
                add_product(
                    target,
                    root[lag][shock],
                    noise.as_ref(),
                    slow.space.root.transpose(),
                );
            }
        }
    }

    /// Conditions on a step's readings. `None` if their predictive covariance is singular.
    pub fn update(&self, belief: &mut Belief, step: usize, ensemble: Ensemble) -> Option<Update> {
        let observed = self.observed(step);
        let shared = self.read(belief.covariance.as_ref(), step, &observed);
        let predictive = self.read(shared.transpose(), step, &observed)
            + linalg::select(&self.white.covariance, &observed);
        let whitener = linalg::invert_lower(&linalg::cholesky(predictive)?);
        let mut gain = Matrix::zeros(shared.nrows(), shared.ncols());
        linalg::set_product_upper(gain.as_mut(), shared.as_ref(), whitener.transpose());

        let mut surprises = self.read(belief.members.as_ref(), step, &observed);
        for (column, &station) in observed.iter().enumerate() {
            let reading = self.panel[(station, step)];
            for (member, value) in surprises.col_as_slice_mut(column).iter_mut().enumerate() {
                *value = match ensemble {
                    Ensemble::Panels(value) => value(member, station, step),
                    _ => reading,
                } - *value;
            }
        }
        if let Some(mut stream) = ensemble.stream(2, step) {
            let (draws, root) = (
                surprises.nrows() - 1,
                linalg::rows(&self.white.root, &observed),
            );
            let noise = normals(&mut stream, draws, root.ncols());
            add_product(
                surprises.subrows_mut(1, draws),
                1.0,
                noise.as_ref(),
                root.transpose(),
            );
        }
        let innovations = product(surprises.as_ref(), whitener.transpose());
        add_product(
            belief.members.as_mut(),
            1.0,
            innovations.as_ref(),
            gain.transpose(),
        );
        linalg::subtract_square(&mut belief.covariance, gain.as_ref());
        Some(Update {
            step,
            observed,
            whitener,
            gain,
            innovations,
        })
    }

    /// The exact evidence of the observed readings, for a space that has no coefficients of its own.
    pub fn evidence(&self, regressors: &Regressors) -> Option<Evidence> {
        let terms = regressors.columns.len();
        let value = |member, station, step| match member < terms {
            true => regressors.value(member, station, step),
            false => self.panel[(station, step)],
        };
        let (ensemble, mut belief) = (Ensemble::Panels(&value), self.initial(terms + 1));
        let mut evidence = Evidence {
            gram: DMatrix::zeros(terms + 1, terms + 1),
            log_det: 0.0,
        };
        for step in 0..self.steps() {
            super::pace::give_way();
            self.advance(&mut belief, step, ensemble);
            let update = self.update(&mut belief, step, ensemble)?;
            evidence.add_squares(1.0, update.innovations.transpose());
            evidence.log_det -= linalg::log_det(&update.whitener);
        }
        Some(evidence)
    }

    /// What each row's state implies at some stations: `states · Hᵀ`.
    pub fn read(&self, states: MatRef<f64>, step: usize, stations: &[usize]) -> Matrix {
        let coefficients = states.get(.., self.coefficient_part());
        let mut result = product(coefficients, self.design(step, stations).transpose());
        if let Some(loadings) = self.slow_loadings(stations) {
            add_product(
                result.as_mut(),
                1.0,
                states.get(.., self.slow_part()),
                loadings.transpose(),
            );
        }
        for start in self.parts_at_stations() {
            for (column, station) in stations.iter().enumerate() {
                linalg::add_column(result.col_mut(column), states.col(start + station));
            }
        }
        result
    }

    /// The adjoint of [`Self::read`]: `states += weights · H`.
    pub fn add_read_adjoint(
        &self,
        mut states: MatMut<f64>,
        weights: MatRef<f64>,
        step: usize,
        stations: &[usize],
    ) {
        let coefficients = states.as_mut().get_mut(.., self.coefficient_part());
        add_product(
            coefficients,
            1.0,
            weights,
            self.design(step, stations).as_ref(),
        );
        if let Some(loadings) = self.slow_loadings(stations) {
            add_product(
                states.as_mut().get_mut(.., self.slow_part()),
                1.0,
                weights,
                loadings.as_ref(),
            );
        }
        for start in self.parts_at_stations() {
            for (column, station) in stations.iter().enumerate() {
                linalg::add_column(
                    states.as_mut().col_mut(start + station),
                    weights.col(column),
                );
            }
        }
    }

    fn design(&self, step: usize, stations: &[usize]) -> Matrix {
        Matrix::from_fn(stations.len(), self.prior.mean.len(), |row, column| {
            self.regressors.value(column, stations[row], step)
        })
    }

    fn slow_loadings(&self, stations: &[usize]) -> Option<Matrix> {
        Some(linalg::rows(
            self.slow.as_ref()?.to_stations.as_ref()?,
            stations,
        ))
    }

    /// Where the parts of the state that hold a value per station begin.
    fn parts_at_stations(&self) -> impl Iterator<Item = usize> {
        let slow = self
            .slow
            .as_ref()
            .filter(|slow| slow.to_stations.is_none())
            .map(|_| 0);
        slow.into_iter()
            .chain(self.lasting.as_ref().map(|_| self.lasting_part().start))
    }

    /// Applies a map to each row's pair of slow fields.
    pub fn mix_columns(&self, states: &mut Matrix, map: [[f64; 2]; 2]) {
        let (mut now, mut before) = states.split_at_col_mut(self.visible());
        dispatch(
            #[inline(always)]
            || {
                for place in self.slow_part() {
                    let before = (place < before.ncols())
                        .then(|| linalg::slice_mut(before.as_mut().col_mut(place)));
                    mix(
                        linalg::slice_mut(now.as_mut().col_mut(place)),
                        before.unwrap_or_default(),
                        map,
                    );
                }
            },
        );
    }

    /// Applies a map to both sides of a symmetric matrix.
    pub fn mix_both(&self, symmetric: &mut Matrix, map: [[f64; 2]; 2]) {
        self.mix_columns(symmetric, map);
        dispatch(
            #[inline(always)]
            || {
                for column in 0..symmetric.ncols() {
                    let (now, before) = symmetric
                        .col_as_slice_mut(column)
                        .split_at_mut(self.visible());
                    mix(&mut now[self.slow_part()], before, map);
                }
            },
        );
    }
}

#[inline(always)]
fn mix(now: &mut [f64], before: &mut [f64], [[a, b], [c, d]]: [[f64; 2]; 2]) {
    if before.is_empty() {
        now.iter_mut().for_each(
            #[inline(always)]
            |value| *value *= a,
        );
    }
    for (now, before) in now.iter_mut().zip(before) {
        (*now, *before) = (a * *now + b * *before, c * *now + d * *before);
    }
}

impl Ensemble<'_> {
    /// Noise is tied to its purpose and step, so a stretch that is filtered again repeats itself.
    fn stream(self, purpose: u64, step: usize) -> Option<Stream> {
        match self {
            Self::Draws { seed } => Some(stream(seed, &[purpose, step as u64])),
            _ => None,
        }
    }
}
