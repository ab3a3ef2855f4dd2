//! `persistence`: a station's last reading before the step.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::errors::{Errors, marginals};
use super::{finished, sampled_cells, too_little};
use crate::models::dataset::Dataset;
use crate::models::fit::{Fit, FitState};
use crate::models::predictor::{Cell, Marginals, Predictor, Target, Targets};
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::models::{Model, ModelError, sanity};
use crate::stats::moments::mean_and_sd;

/// The ages of a last reading, in steps, that have a spread of their own.
const AGES: [usize; 14] = [1, 2, 3, 4, 5, 6, 7, 9, 12, 18, 24, 36, 60, 108];

pub struct Persistence;

#[derive(Serialize, Deserialize)]
struct Learned {
    /// By ascending age, and never empty.
    by_age: Vec<(usize, Errors)>,
    /// For a station that has no reading yet.
    mean: f64,
    of_mean: Errors,
}

const NEED: &str = "persistence needs a station with 2 readings";

impl Model for Persistence {
    fn check_data(&self, data: &Dataset) -> Result<(), ModelError> {
        match (0..data.stations.len()).any(|station| data.series(station).count() > 1) {
            true => Ok(()),
            false => Err(too_little(data, NEED)),
        }
    }

    fn check(&self, spec: &ModelSpec, _: &Dataset) -> Result<(), ModelError> {
        sanity::check_no_bayesian_options(spec)
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        _seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        let (cells, width, history) =
            (sampled_cells(data), data.stations.len(), History::new(data));
        let mut by_age = Vec::new();
        for age in AGES {
            progress.check()?;
            let pairs = cells.iter().filter_map(|&cell| {
                let (_, last) = history.last(cell % width, (cell / width) as i64 - age as i64)?;
                Some((last, data.values[cell]))
            });
            by_age.extend(Errors::new(pairs.collect()).map(|errors| (age, errors)));
        }
        let (mean, _) = mean_and_sd(data.readings());
        let of_mean = Errors::new(
            cells
                .iter()
                .map(|&cell| (mean, data.values[cell]))
                .collect(),
        );
        let of_mean = of_mean
            .filter(|_| !by_age.is_empty())
            .ok_or_else(|| too_little(data, NEED))?;
        let note = "persistence predicts only at named stations. Its intervals come from its errors after the same number of steps.";
        Ok(finished(
            spec,
            &Learned {
                by_age,
                mean,
                of_mean,
            },
            note,
        ))
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        Ok(Box::new(PersistencePredictor {
            learned: state.learned()?,
            history: History::new(&data),
            first: data.first,
        }))
    }
}

/// Each station's readings, with their steps counted from the panel's start.
struct History(Vec<Vec<(usize, f64)>>);

impl History {
    fn new(data: &Dataset) -> Self {
        Self(
            (0..data.stations.len())
                .map(|station| data.series(station).collect())
                .collect(),
        )
    }

    /// The newest reading at or before a step.
    fn last(&self, station: usize, step: i64) -> Option<(usize, f64)> {
        let series = &self.0[station];
        series[..series.partition_point(|&(at, _)| at as i64 <= step)]
            .last()
            .copied()
    }
}

struct PersistencePredictor {
    learned: Learned,
    history: History,
    first: i64,
}

impl Predictor for PersistencePredictor {
    fn predict(
        &self,
        targets: &Targets,
        _: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let Learned {
            by_age,
            mean,
            of_mean,
        } = &self.learned;
        let predict = |cell: &Cell| {
            let station = targets.places[cell.place as usize].station.ok_or_else(|| {
                ModelError::Invalid("persistence repeats a station's last reading, so it cannot predict at a new or held-out site".into())
            })?;
            let step = cell.step - self.first;
            Ok(
                match self.history.last(station, step - lead.unwrap_or(1) as i64) {
                    Some((at, value)) => {
                        let younger = by_age.partition_point(|(age, _)| at + age < step as usize);
                        (value, &by_age[younger.min(by_age.len() - 1)].1)
                    }
                    None => (*mean, of_mean),
                },
            )
        };
        let predictions = targets
            .cells
            .iter()
            .map(predict)
            .collect::<Result<Vec<_>, ModelError>>()?;
        Ok(marginals(&predictions))
    }

    fn memory_bytes(&self) -> usize {
        self.history
            .0
            .iter()
            .map(|series| size_of_val(&series[..]))
            .sum()
    }
}
