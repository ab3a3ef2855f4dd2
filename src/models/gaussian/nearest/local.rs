//! Kriging within one patch, from its stations' means and their readings around one step.

use std::ops::Range;

use super::means::Averages;
use super::patches::READINGS_PER_STEP;
use super::predictor::Draw;
use crate::models::ModelError;
use crate::models::gaussian::conditional::Block;
use crate::models::gaussian::problem::Problem;
use crate::models::gaussian::process::{Field, Placed};
use crate::models::predictor::CovariateSource;
use crate::stats::autocovariance::Autocovariance;
use crate::stats::linalg::{self, Matrix, add_product, product};
use crate::stats::smoother::Singular;
use crate::stats::vector::dispatch;

/// The first stations whose means count.
const MEANS: usize = 40;
/// How many of the first stations give their first, second and later reading before the step, and after it.
const BEFORE: [usize; 3] = [16, 1, 1];
const AFTER: [usize; 3] = BEFORE;
/// A forecast has nothing but the past.
const BEFORE_FORECAST: [usize; 6] = [32, 20, 8, 1, 1, 1];
/// Such readings are sought within this many steps.
pub const STEPS_BEFORE: usize = 16;
pub const STEPS_AFTER: usize = 8;
/// Relative to its variance. A mean of few readings would otherwise repeat them exactly.
const RIDGE: f64 = 1e-7;

/// A patch's stations under one draw of the parameters.
pub struct Surroundings<'a> {
    problem: &'a Problem,
    draw: &'a Draw,
    in_time: &'a Autocovariance,
    pub stations: &'a [usize],
    placed: Placed,
    /// Among the stations: lasting, slow and white.
    spatial: [Matrix; 3],
    means: Means,
}

/// Of the first stations, over the steps before `known`.
struct Means {
    known: usize,
    /// The weight of each reading in its station's mean.
    shares: Vec<f64>,
    columns: Matrix,
    covariance: Matrix,
    /// The slow field's covariance in time with each step from `first`.
    smoothed: Matrix,
    first: usize,
}

/// An observation that is kriged from, at one of the surroundings' stations.
#[derive(Clone, Copy)]
pub struct Observation {
    pub station: usize,
    /// A mean has none.
    pub step: Option<usize>,
}

/// The observations around one step, whitened.
pub struct Local<'a> {
    around: &'a Surroundings<'a>,
    step: usize,
    pub observations: Vec<Observation>,
    pub factor: Matrix,
    /// The regressors and the readings.
    whitened: Matrix,
}

/// What the observations say of some cells, a row each. It is on the transformed scale, without noise.
pub struct Kriged {
    pub means: Vec<f64>,
    /// The covariance with each whitened observation.
    pub features: Matrix,
    /// The error per standard normal of the coefficients' posterior.
    pub leverage: Matrix,
}

/// The steps whose readings can inform some ascending steps, with those steps themselves.
pub fn reach(steps: &[usize], known: usize) -> Range<usize> {
    let first = steps[0].min(known).saturating_sub(STEPS_BEFORE);
    first..steps[steps.len() - 1] + STEPS_AFTER + 1
}

/// The means that count among a patch's stations, over the steps before `known`. They inform only lasting levels.
pub fn averages<'a>(
    problem: &Problem,
    draw: &Draw,
    stations: &'a [usize],
    known: usize,
    reach: &Range<usize>,
) -> Averages<'a> {
    let count = draw
        .placed
        .process
        .lasting
        .map_or(0, |_| MEANS.min(stations.len()));
    Averages::new(
        &problem.panel,
        &stations[..count],
        known,
        known.max(reach.end),
    )
}

impl<'a> Surroundings<'a> {
    /// `in_time` covers the panel and `reach`.
    pub fn new(
        (problem, draw, in_time): (&'a Problem, &'a Draw, &'a Autocovariance),
        stations: &'a [usize],
        averages: &Averages,
        reach: Range<usize>,
    ) -> Self {
        let placed = draw.placed.among(stations);
        let [slow, white] = placed.varying(stations, &draw.noise_ratios);
        let lasting = placed.lasting();
        let (covariance, smoothed) = averages.covariance(in_time, [&slow, &white], reach.clone());
        let means = Means {
            shares: averages.shares.clone(),
            columns: averages.columns(&draw.regressors),
            first: reach.start,
            known: averages.known,
            covariance,
            smoothed,
        };
        let lasting = lasting.unwrap_or_else(|| Matrix::zeros(stations.len(), stations.len()));
        Self {
            problem,
            draw,
            in_time,
            stations,
            placed,
            spatial: [lasting, slow, white],
            means,
        }
    }

    pub fn memory_bytes(stations: usize, reach: &Range<usize>) -> usize {
        8 * (5 * stations * stations + MEANS * reach.len())
    }

    /// Conditions on readings before `known` only.
    pub fn at(&self, step: usize, known: usize) -> Result<Local<'_>, Singular> {
        let observations = self.observations(step, known);
        let count = observations.len();
        let mut covariance = Matrix::zeros(count, count);
        for (column, one) in observations.iter().enumerate() {
            let [lasting, slow, white] = self
                .spatial
                .each_ref()
                .map(|part| part.col_as_slice(one.station));
            let mut entries = covariance.col_as_slice_mut(column)[column..].iter_mut();
            for run in observations[column..].chunk_by(|a, b| a.step == b.step) {
                let in_time = run[0].step.map(|step| self.in_time(*one, step));
                for (&Observation { station, .. }, entry) in run.iter().zip(&mut entries) {
                    *entry = lasting[station]
                        + match in_time {
                            None => self.means.covariance[(station, one.station)],
                            Some([persistence, overlap]) => {
                                slow[station] * persistence + white[station] * overlap
                            }
                        };
                }
            }
            covariance[(column, column)] *= 1.0 + RIDGE * f64::from(one.step.is_none());
        }
        let factor = linalg::cholesky(covariance).ok_or(Singular)?;
        let (regressors, terms) = (&self.draw.regressors, self.draw.coefficients.len());
        let mut whitened = Matrix::from_fn(count, terms + 1, |row, column| {
            let Observation { station, step } = observations[row];
            match step {
                None => self.means.columns[(station, column)],
                Some(step) if column < terms => {
                    regressors.value(column, self.stations[station], step)
                }
                Some(step) => self.problem.panel[(self.stations[station], step)],
            }
        });
        linalg::solve_lower(&factor, whitened.as_mut());
        Ok(Local {
            around: self,
            step,
            observations,
            factor,
            whitened,
        })
    }

    fn has(&self, station: usize, step: usize) -> bool {
        !self.problem.panel[(self.stations[station], step)].is_nan()
    }

    /// The means come first, and then the readings in order of time.
    fn observations(&self, step: usize, known: usize) -> Vec<Observation> {
        let shares = &self.means.shares;
        let averaged = (0..shares.len()).filter(|&station| shares[station] > 0.0);
        let mut chosen: Vec<_> = averaged
            .map(|station| Observation {
                station,
                step: None,
            })
            .collect();
        let reading = |station, step| Observation {
            station,
            step: Some(step),
        };
        let stations = 0..self.stations.len();
        let now = stations
            .clone()
            .filter(|&station| step < known && self.has(station, step));
        let now: Vec<_> = now
            .take(READINGS_PER_STEP)
            .map(|station| reading(station, step))
            .collect();
        let before = if now.is_empty() {
            &BEFORE_FORECAST[..]
        } else {
            &BEFORE
        };
        chosen.extend(now);
        for station in stations.filter(|_| self.placed.process.slow.is_some()) {
            let count = |depths: &[usize]| {
                depths
                    .iter()
                    .filter(|&&stations| station < stations)
                    .count()
            };
            let has = |&step: &usize| self.has(station, step);
            let earlier = (0..step.min(known))
                .rev()
                .take(STEPS_BEFORE)
                .filter(has)
                .take(count(before));
            let later = (step + 1..known)
                .take(STEPS_AFTER)
                .filter(has)
                .take(count(&AFTER));
            chosen.extend(earlier.chain(later).map(|step| reading(station, step)));
        }
        chosen.sort_by_key(|observation| observation.step);
        chosen
    }

    /// The slow and the white part's covariance in time between an observation and a step.
    #[inline]
    fn in_time(&self, Observation { station, step: own }: Observation, step: usize) -> [f64; 2] {
        let means = &self.means;
        match own {
            Some(own) => [self.in_time.between(own, step), f64::from(own == step)],
            None => {
                let is_within = step < means.known && self.has(station, step);
                [
                    means.smoothed[(station, step - means.first)],
                    means.shares[station] * f64::from(is_within),
                ]
            }
        }
    }
}

impl Local<'_> {
    /// Before any reading, and without noise.
    pub fn prior_variance(&self) -> f64 {
        let [lasting, slow, fast] = self
            .around
            .placed
            .process
            .fields()
            .map(|field| field.total());
        lasting + slow * self.around.in_time.between(self.step, self.step) + fast
    }

    pub fn krige(
        &self,
        block: &Block,
        covariates: &dyn CovariateSource,
    ) -> Result<Kriged, ModelError> {
        let Surroundings {
            problem,
            draw,
            placed,
            stations,
            ..
        } = self.around;
        let rows = block.cells.len();
        let distances = placed.distances_from(&block.points);
        let across = |field: Field| {
            let mut covariances = placed.covariances(&field, &distances, rows);
            for (row, place) in block.places.iter().enumerate() {
                // A named station is its surroundings' first.
                covariances[(row, 0)] +=
                    field.site_variance * f64::from(place.station == Some(stations[0]));
            }
            covariances
        };
        let [lasting, slow, fast] = placed.process.fields().map(across);
        let mut features = Matrix::zeros(rows, self.observations.len());
        dispatch(
            #[inline(always)]
            || {
                for (column, &observation) in self.observations.iter().enumerate() {
                    let [persistence, overlap] = self.around.in_time(observation, self.step);
                    let [lasting, slow, fast] =
                        [&lasting, &slow, &fast].map(|part| part.col_as_slice(observation.station));
                    let parts = lasting.iter().zip(slow).zip(fast);
                    for (feature, ((lasting, slow), fast)) in
                        features.col_as_slice_mut(column).iter_mut().zip(parts)
                    {
                        *feature = lasting + persistence * slow + overlap * fast;
                    }
                }
            },
        );
        linalg::solve_lower(&self.factor, features.as_mut().transpose_mut());
        let terms = draw.coefficients.len();
        let explained = product(features.as_ref(), self.whitened.as_ref());
        let design = problem
            .design(placed.process.carry)
            .at_cells(&block.cells, covariates)?;
        let unexplained = design - explained.subcols(0, terms);
        let mut means = explained.subcols(terms, 1).to_owned();
        add_product(
            means.as_mut(),
            1.0,
            unexplained.as_ref(),
            linalg::column(&draw.coefficients),
        );
        Ok(Kriged {
            means: means.col_as_slice(0).to_vec(),
            leverage: product(unexplained.as_ref(), draw.spread.as_ref()),
            features,
        })
    }
}
