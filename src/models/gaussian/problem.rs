//! A model together with the data that it is fitted to or conditioned on.

use std::sync::Arc;

use super::design::Design;
use super::parameters::Values;
use super::process::Placed;
use super::setup::Setup;
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset, Station};
use crate::stats::dynamics::Segments;
use crate::stats::kalman::{Factored, Slow, StateSpace};
use crate::stats::linalg::Matrix;
use crate::stats::regression::Regressors;
use crate::stats::smoother::Singular;

#[derive(Clone)]
pub struct Problem {
    pub setup: Setup,
    pub data: Arc<Dataset>,
    /// Without gaps.
    pub covariates: Arc<[CovariateValues]>,
    /// Transformed readings, stations by steps.
    pub panel: Arc<Matrix>,
    pub segments: Segments,
    /// The stations before any stretch.
    pub points: Matrix,
}

impl Problem {
    pub fn new(
        setup: Setup,
        data: Arc<Dataset>,
        covariates: Arc<[CovariateValues]>,
    ) -> Result<Self, ModelError> {
        let points = setup.points(data.positions().into_iter(), |index, out| {
            if let CovariateValues::Static(values) = &covariates[index] {
                out.copy_from_slice(values);
            }
            Ok(())
        })?;
        let transformed = |station: usize, step| setup.transform.forward(data.row(step)[station]);
        let panel = Arc::new(Matrix::from_fn(
            data.stations.len(),
            data.steps,
            transformed,
        ));
        let segments = Segments::new(&setup.segment_starts, data.first);
        Ok(Self {
            setup,
            data,
            covariates,
            panel,
            segments,
            points,
        })
    }

    pub fn place(&self, values: &Values) -> Placed {
        Placed::new(&self.setup, values, &self.points)
    }

    pub fn design(&self, carry: Option<f64>) -> Design<'_> {
        let (calendar, first) = (&self.data.calendar, self.data.first);
        Design {
            terms: &self.setup.terms,
            calendar,
            first,
            segments: &self.segments,
            carry,
        }
    }

    pub fn regressors(&self, carry: Option<f64>, steps: &[usize]) -> Regressors {
        self.design(carry)
            .at_stations(self.data.stations.len(), &self.covariates, steps)
    }

    /// How many leading steps have the same readings and covariates in another panel of the same stations.
    pub fn shared_steps(&self, other: &Self) -> usize {
        let shared = |own: &[f64], other: &[f64]| {
            own.iter()
                .zip(other)
                .take_while(|(a, b)| a == b || (a.is_nan() && b.is_nan()))
                .count()
                / self.data.stations.len()
        };
        let covariates = self
            .covariates
            .iter()
            .zip(&*other.covariates)
            .map(|pair| match pair {
                (CovariateValues::Varying(own), CovariateValues::Varying(other)) => {
                    shared(own, other)
                }
                (CovariateValues::Static(own), CovariateValues::Static(other)) if own == other => {
                    usize::MAX
                }
                _ => 0,
            });
        covariates.fold(shared(&self.data.values, &other.data.values), usize::min)
    }

    /// A calendar step, counted from the panel's first.
    pub fn offset(&self, step: i64) -> Result<usize, ModelError> {
        let data = &self.data;
        usize::try_from(step - data.first).map_err(|_| {
            let [step, first] = [step, data.first].map(|step| data.calendar.label(step));
            ModelError::Invalid(format!("{step} is before the fit's first step, {first}"))
        })
    }

    pub fn reading_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.panel.nrows()];
        for step in 0..self.data.steps {
            let readings = counts.iter_mut().zip(self.data.row(step));
            readings.for_each(|(count, value)| *count += usize::from(!value.is_nan()));
        }
        counts
    }

    /// A station that the fit did not see is as noisy as the average one.
    pub fn noise_ratios(&self) -> Vec<f64> {
        let own = |station: &Station| self.setup.noise_ratios.get(&station.id).copied();
        self.data
            .stations
            .iter()
            .map(|station| own(station).unwrap_or(1.0))
            .collect()
    }

    /// The fields and the coefficients.
    pub fn state_space(
        &self,
        placed: &Placed,
        noise_ratios: &[f64],
    ) -> Result<StateSpace, Singular> {
        let steps: Vec<usize> = (0..self.data.steps).collect();
        Ok(StateSpace {
            prior: self.setup.prior.clone(),
            regressors: Arc::new(self.regressors(placed.process.carry, &steps)),
            ..self.field_space(placed, noise_ratios)?
        })
    }

    /// The fields alone.
    pub fn field_space(
        &self,
        placed: &Placed,
        noise_ratios: &[f64],
    ) -> Result<StateSpace, Singular> {
        let factored = |covariance| Factored::new(covariance).ok_or(Singular);
        let slow = placed.process.slow.as_ref().map(|(_, dynamics)| {
            let space = placed.slow().ok_or(Singular)?;
            Ok(Slow {
                space: factored(space.covariance)?,
                to_stations: space.to_stations,
                dynamics: dynamics.clone(),
            })
        });
        Ok(StateSpace {
            slow: slow.transpose()?,
            lasting: placed.lasting().map(factored).transpose()?,
            white: factored(placed.white(noise_ratios))?,
            segments: self.segments.clone(),
            prior: Default::default(),
            regressors: Default::default(),
            panel: Arc::clone(&self.panel),
        })
    }
}

impl From<Singular> for ModelError {
    fn from(error: Singular) -> Self {
        Self::Numerical(error.to_string())
    }
}
