//! One model's predictions of every held-out reading.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::folds::Folds;
use super::rows::{Reading, Row, rows};
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::fit::{Fit, FitReport};
use crate::models::predictor::{
    Cell, CovariateSource, MAX_CELLS_PER_CALL, Place, Predictor, Target, Targets,
};
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::models::{self, ModelError};

/// With kept parameters, a station is predicted from this many of the nearest. The cost is cubic in it.
pub const NEIGHBOURS: usize = 70;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ValidationMethod)]
pub enum Method {
    /// Nothing was learned from the held-out readings.
    Refitted,
    /// The covariance parameters and the transform come from one fit to all stations.
    KeptParameters,
}

pub struct HeldOut {
    /// By station, step and lead.
    pub rows: Vec<Row>,
    pub method: Method,
    pub fits: Vec<FitReport>,
}

/// What all models of a comparison share.
pub struct Trial<'a> {
    pub data: &'a Dataset,
    /// The data set's covariates without gaps.
    pub covariates: Vec<CovariateValues>,
    pub folds: &'a Folds,
    pub may_keep_parameters: bool,
    pub threshold: f64,
    pub seed: u64,
}

type Outcome = Result<(Vec<Row>, Option<FitReport>), ModelError>;

impl Trial<'_> {
    pub fn run(&self, spec: &ModelSpec, progress: &Progress) -> Result<HeldOut, ModelError> {
        let (mut method, mut fits) = (Method::Refitted, Vec::new());
        let outcomes = match self.folds {
            Folds::Forecast {
                stations,
                start,
                horizon,
            } => vec![self.forecast(spec, stations, *start, *horizon, progress)?],
            Folds::Stations(folds)
                if self.may_keep_parameters && models::is_bayesian(spec.model) =>
            {
                let fit = models::fit(spec, self.data, self.seed, &progress.stage(0.0, 0.5))?;
                let outcomes = each_fold(folds, &progress.stage(0.5, 1.0), |fold, _| {
                    self.keep(&fit, fold)
                })?;
                method = Method::KeptParameters;
                fits.push(fit.report);
                outcomes
            }
            Folds::Stations(folds) => each_fold(folds, progress, |fold, progress| {
                self.refit(spec, fold, progress)
            })?,
        };
        let mut rows = Vec::with_capacity(outcomes.iter().map(|(rows, _)| rows.len()).sum());
        for (more, report) in outcomes {
            rows.extend(more);
            fits.extend(report);
        }
        rows.sort_unstable_by_key(|row: &Row| {
            let reading = row.prediction.reading;
            (reading.station, reading.step, reading.lead)
        });
        Ok(HeldOut { rows, method, fits })
    }

    fn others(&self, fold: &[usize]) -> Vec<usize> {
        (0..self.data.stations.len())
            .filter(|station| fold.binary_search(station).is_err())
            .collect()
    }

    fn refit(&self, spec: &ModelSpec, fold: &[usize], progress: &Progress) -> Outcome {
        let known = Arc::new(self.data.subset(&self.others(fold), self.data.steps));
        let fit = models::fit(spec, &known, self.seed, progress)?;
        let predictor = models::open(&fit.state, known)?;
        Ok((
            self.predict(&*predictor, fold, 0, 0, progress)?,
            Some(fit.report),
        ))
    }

    fn keep(&self, fit: &Fit, fold: &[usize]) -> Outcome {
        let (stations, mut nearest) = (&self.data.stations, self.others(fold));
        let distance = |&other: &usize| {
            stations[other]
                .position
                .distance_km(stations[fold[0]].position)
        };
        nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.truncate(NEIGHBOURS);
        nearest.sort_unstable();
        let predictor = models::open_quickly(
            &fit.state,
            Arc::new(self.data.subset(&nearest, self.data.steps)),
        )?;
        Ok((
            self.predict(&*predictor, fold, 0, 0, &Progress::default())?,
            None,
        ))
    }

    fn forecast(
        &self,
        spec: &ModelSpec,
        stations: &[usize],
        start: usize,
        horizon: usize,
        progress: &Progress,
    ) -> Outcome {
        let mut known = self.data.subset(stations, start);
        let fit = models::fit(spec, &known, self.seed, &progress.stage(0.0, 0.7))?;
        if models::can_roll_forward(spec.model) {
            known = self.data.subset(stations, self.data.steps);
        }
        let (predictor, mut rows) = (models::open(&fit.state, Arc::new(known))?, Vec::new());
        for lead in 1..=horizon {
            // An earlier forecast would be issued before the end of the data that the parameters saw.
            rows.extend(self.predict(&*predictor, stations, start + lead - 1, lead, progress)?);
            progress
                .stage(0.7, 1.0)
                .report(lead as f64 / horizon as f64)?;
        }
        Ok((rows, Some(fit.report)))
    }

    /// With lead 0 the stations are new sites. Otherwise they are the predictor's own, in its order.
    fn predict(
        &self,
        predictor: &dyn Predictor,
        stations: &[usize],
        start: usize,
        lead: usize,
        progress: &Progress,
    ) -> Result<Vec<Row>, ModelError> {
        let data = self.data;
        let place = |(index, &station): (usize, &usize)| Place {
            position: data.stations[station].position,
            station: (lead > 0).then_some(index),
        };
        let places: Vec<Place> = stations.iter().enumerate().map(place).collect();
        let (mut cells, mut readings) = (Vec::new(), Vec::new());
        for offset in start..data.steps {
            for (place, &station) in (0..).zip(stations) {
                let (step, observed) = (data.first + offset as i64, data.row(offset)[station]);
                if !observed.is_nan() {
                    cells.push(Cell { place, step });
                    readings.push(Reading {
                        station,
                        step,
                        lead,
                        observed,
                    });
                }
            }
        }
        let (covariates, mut scored) = (
            &OwnCovariates {
                trial: self,
                stations,
            },
            Vec::new(),
        );
        for (cells, readings) in cells
            .chunks(MAX_CELLS_PER_CALL)
            .zip(readings.chunks(MAX_CELLS_PER_CALL))
        {
            progress.check()?;
            let targets = Targets {
                places: &places,
                cells,
                covariates,
            };
            let marginals =
                predictor.predict(&targets, Target::Reading, (lead > 0).then_some(lead))?;
            scored.extend(rows(readings, &marginals, self.threshold)?);
        }
        Ok(scored)
    }
}

/// Runs a thread's worth of folds at a time, which bounds the memory, and names the first that fails.
fn each_fold<T: Send>(
    folds: &[Vec<usize>],
    progress: &Progress,
    run: impl Fn(&[usize], &Progress) -> Result<T, ModelError> + Sync,
) -> Result<Vec<T>, ModelError> {
    let mut done = Vec::new();
    for batch in folds.chunks(rayon::current_num_threads()) {
        let [from, to] =
            [done.len(), done.len() + batch.len()].map(|at| at as f64 / folds.len() as f64);
        let stage = progress.stage(from, to);
        for outcome in batch
            .par_iter()
            .map(|fold| run(fold, &stage))
            .collect::<Vec<_>>()
        {
            done.push(outcome.map_err(|error| match error {
                ModelError::Invalid(cause) if folds.len() > 1 => {
                    ModelError::Invalid(format!("fold {}: {cause}", done.len() + 1))
                }
                other => other,
            })?);
        }
        stage.report(1.0)?;
    }
    Ok(done)
}

struct OwnCovariates<'a> {
    trial: &'a Trial<'a>,
    /// The station of each place.
    stations: &'a [usize],
}

impl CovariateSource for OwnCovariates<'_> {
    fn fill(&self, covariate: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError> {
        let data = self.trial.data;
        for (out, cell) in out.iter_mut().zip(cells) {
            let station = self.stations[cell.place as usize];
            let step = (cell.step.clamp(data.first, data.last()) - data.first) as usize;
            *out = match &self.trial.covariates[covariate] {
                CovariateValues::Static(values) => values[station],
                CovariateValues::Varying(values) => values[step * data.stations.len() + station],
            };
        }
        Ok(())
    }
}
