//! Compares models on the same held-out readings.

mod comparison;
mod fairmode;
mod folds;
mod held_out;
mod options;
pub mod report;
pub mod rows;
mod scores;
mod suspects;
#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use folds::Scheme;
pub use rows::Prediction;

use super::{ANY_NUMBER, check_range};
use crate::air::calendar::Calendar;
use crate::models::dataset::Dataset;
use crate::models::progress::Progress;
use crate::models::spec::{ModelKind, ModelSpec};
use crate::models::{self, ModelError};
use fairmode::Fairmode;
use folds::Folds;
use held_out::Trial;
use report::{Breakdown, Failure, Report};
use rows::Reading;

const MAX_PREDICTIONS_PER_MODEL: usize = 1_000_000;
const MAX_PREDICTIONS: usize = 3_000_000;

/// What is compared, and how.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Plan {
    pub models: Vec<ModelKind>,
    pub scheme: Scheme,
    /// For the scores of exceedances. The default is the 90th percentile of all readings.
    pub threshold: Option<f64>,
    /// For `leave_one_station_out`: fit anew for every station, rather than keep one fit's covariance parameters.
    #[serde(default)]
    pub refit: bool,
}

/// What is needed to label the held-out predictions, and how many there are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Labels {
    pub unit: String,
    pub calendar: Calendar,
    pub stations: Vec<String>,
    pub rows: usize,
}

pub struct Validation {
    pub report: Report,
    pub breakdown: Breakdown,
    pub labels: Labels,
    /// Best model first, then by station, step and lead.
    pub predictions: Vec<(ModelKind, Prediction)>,
}

impl Plan {
    /// Refuses a plan that can give no scores. It is cheap enough to run before a job is queued.
    pub fn check(&self, options: &ModelSpec, data: &Dataset, seed: u64) -> Result<(), ModelError> {
        let invalid = |cause| Err(ModelError::Invalid(cause));
        if self.models.is_empty() {
            return invalid("models is empty, but must name at least one model".into());
        }
        if let Some(at) =
            (1..self.models.len()).find(|&at| self.models[..at].contains(&self.models[at]))
        {
            return invalid(format!("models has {} twice", self.models[at].name()));
        }
        if let Some(threshold) = self.threshold {
            check_range("threshold", threshold, ANY_NUMBER)?;
        }
        let each = Folds::new(&self.scheme, data, seed)?.predictions(data);
        if each > MAX_PREDICTIONS_PER_MODEL || each * self.models.len() > MAX_PREDICTIONS {
            return invalid(format!(
                "the scheme makes {each} predictions per model, but the limit is {MAX_PREDICTIONS_PER_MODEL}, and {MAX_PREDICTIONS} for all models: shorten the period or the horizon"
            ));
        }
        let mut failures = Vec::new();
        for spec in options::share(&self.models, options, data) {
            match models::check(&spec, data) {
                Ok(()) => return Ok(()),
                Err(error) => failures.push(Failure {
                    model: spec.model,
                    error: error.to_string(),
                }),
            }
        }
        Err(all_failed(&failures))
    }

    pub fn run(
        &self,
        options: &ModelSpec,
        data: &Dataset,
        seed: u64,
        progress: &Progress,
    ) -> Result<Validation, ModelError> {
        let folds = Folds::new(&self.scheme, data, seed)?;
        let trial = Trial {
            data,
            covariates: models::covariates::complete(data)?.values,
            folds: &folds,
            may_keep_parameters: !self.refit && self.scheme == Scheme::LeaveOneStationOut {},
            threshold: self.threshold.unwrap_or_else(|| high_reading(data)),
            seed,
        };
        let (mut report, mut breakdown, mut by_model) =
            (outline(&trial), Breakdown::default(), Vec::new());
        let specs = options::share(&self.models, options, data);
        for (at, &model) in self.models.iter().enumerate() {
            let [from, to] = [at, at + 1].map(|at| at as f64 / self.models.len() as f64);
            let run = || trial.run(&specs[at], &progress.stage(from, to));
            let fault = |_| {
                Err(ModelError::Numerical(
                    "the model stopped on a fault in hazefield".into(),
                ))
            };
            match catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(fault) {
                Ok(held_out) => {
                    report.add(model, &held_out, data, &mut breakdown);
                    by_model.push((
                        model,
                        held_out
                            .rows
                            .iter()
                            .map(|row| row.prediction)
                            .collect::<Vec<_>>(),
                    ));
                }
                Err(error) => report.failures.push(Failure {
                    model,
                    error: error.to_string(),
                }),
            }
            progress.report(to)?;
        }
        if by_model.is_empty() {
            return Err(all_failed(&report.failures));
        }
        let crps = |all: &[Prediction]| scores::mean(all.iter().map(|it| it.crps.into()));
        by_model.sort_by(|a, b| crps(&a.1).total_cmp(&crps(&b.1)));
        report.ranking = by_model.iter().map(|(model, _)| *model).collect();
        report.comparisons = comparison::compare(data, &by_model);
        if let Folds::Stations(_) = folds {
            report.suspect_stations = suspects::suspects(data, &by_model[0].1);
        }
        let predictions: Vec<_> = (by_model.into_iter())
            .flat_map(|(model, rows)| rows.into_iter().map(move |row| (model, row)))
            .collect();
        let labels = Labels {
            unit: data.unit.clone(),
            calendar: data.calendar.clone(),
            stations: data
                .stations
                .iter()
                .map(|station| station.id.clone())
                .collect(),
            rows: predictions.len(),
        };
        Ok(Validation {
            report,
            breakdown,
            labels,
            predictions,
        })
    }
}

/// The report before any model has run.
fn outline(trial: &Trial) -> Report {
    let (data, mut notes, mut folds) = (trial.data, Vec::new(), Vec::new());
    match trial.folds {
        Folds::Stations(all) => {
            let ids = |fold: &Vec<usize>| {
                fold.iter()
                    .map(|&at| data.stations[at].id.clone())
                    .collect()
            };
            folds = all.iter().map(ids).collect();
        }
        Folds::Forecast { stations, .. } => {
            if let late @ 1.. = data.stations.len() - stations.len() {
                notes.push(format!(
                    "{late} stations have no reading before scheme.from, and were left out."
                ));
            }
            if !data.covariates.is_empty() {
                notes.push("Forecasts were given the covariates as later measured. With forecast covariates, errors will be larger.".into());
            }
        }
    }
    let fairmode = Fairmode::for_data(data);
    if fairmode.is_none() {
        notes.push("There is no mqi: FAIRMODE defines it for hourly no2, for o3 with step daily_max_8h, and for daily pm10 and pm25, in µg/m³.".into());
    }
    Report {
        seed: trial.seed,
        unit: data.unit.clone(),
        threshold: trial.threshold,
        folds,
        scores: Vec::new(),
        failures: Vec::new(),
        ranking: Vec::new(),
        comparisons: Vec::new(),
        suspect_stations: None,
        fairmode,
        notes,
    }
}

fn all_failed(failures: &[Failure]) -> ModelError {
    let causes: Vec<_> = failures
        .iter()
        .map(|failure| format!("{}: {}", failure.model.name(), failure.error))
        .collect();
    ModelError::Invalid(format!("no model can be scored. {}", causes.join(". ")))
}

/// The 90th percentile.
fn high_reading(data: &Dataset) -> f64 {
    let mut readings: Vec<f64> = data.readings().collect();
    let rank = readings.len() * 9 / 10;
    *readings.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The first step of some readings, and the number of steps that they span.
fn period<'a>(readings: impl Iterator<Item = &'a Reading>) -> (i64, usize) {
    let (first, last) = readings.fold((i64::MAX, i64::MIN), |(first, last), it| {
        (first.min(it.step), last.max(it.step))
    });
    (first, (last - first + 1) as usize)
}
