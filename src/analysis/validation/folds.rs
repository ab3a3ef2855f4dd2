//! Which readings are held out, and what may be used to predict them.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::analysis::{MAX_HORIZON_STEPS, check_range};
use crate::models::ModelError;
use crate::models::dataset::Dataset;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::stream;

const MAX_FOLDS: usize = 100;
const MAX_LEFT_OUT_STATIONS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Scheme {
    /// These stations are predicted from the others.
    Holdout {
        stations: Vec<String>,
    },
    LeaveOneStationOut {},
    /// Stations are dealt into folds at random.
    KFold {
        #[serde(default = "five")]
        folds: usize,
    },
    /// Each fold is a compact region.
    SpatialBlocks {
        #[serde(default = "five")]
        folds: usize,
    },
    /// Parameters are fitted before `from`. Each later reading is forecast from 1 to `horizon` steps ahead.
    Forecast {
        from: String,
        #[serde(default = "one")]
        horizon: usize,
    },
}

fn five() -> usize {
    5
}

fn one() -> usize {
    1
}

/// A scheme applied to a data set. Stations are ascending indices.
#[derive(Clone, Debug)]
pub enum Folds {
    Stations(Vec<Vec<usize>>),
    Forecast {
        /// Those with a reading before `start`.
        stations: Vec<usize>,
        /// The first step that is forecast, counted from the panel's start.
        start: usize,
        horizon: usize,
    },
}

impl Folds {
    pub fn new(scheme: &Scheme, data: &Dataset, seed: u64) -> Result<Self, ModelError> {
        let has_readings = |&station: &usize| data.series(station).next().is_some();
        let mut stations: Vec<usize> = (0..data.stations.len()).filter(has_readings).collect();
        let count = stations.len();
        let check_folds = |folds: usize| {
            check_range("scheme.folds", folds as f64, 2.0..=MAX_FOLDS as f64)?;
            if folds > count {
                return invalid(format!(
                    "scheme.folds is {folds}, but only {count} stations have readings, so a fold would be empty"
                ));
            }
            Ok(())
        };
        let mut folds = match *scheme {
            Scheme::Forecast { ref from, horizon } => return Self::forecast(data, from, horizon),
            Scheme::Holdout { stations: ref ids } => vec![named(ids, data, &stations)?],
            Scheme::LeaveOneStationOut {} => {
                check_range(
                    "the number of stations to leave out",
                    count as f64,
                    2.0..=MAX_LEFT_OUT_STATIONS as f64,
                )?;
                stations.iter().map(|&station| vec![station]).collect()
            }
            Scheme::KFold { folds } => {
                check_folds(folds)?;
                stations.shuffle(&mut stream(seed, &[]));
                let dealt = |fold| stations.iter().copied().skip(fold).step_by(folds).collect();
                (0..folds).map(dealt).collect()
            }
            Scheme::SpatialBlocks { folds } => {
                check_folds(folds)?;
                regions(data, stations, folds)
            }
        };
        for fold in &mut folds {
            fold.sort_unstable();
            fold.dedup();
            if fold.len() == count {
                return invalid(format!(
                    "scheme.stations holds out all {count} stations, which leaves none to fit"
                ));
            }
        }
        Ok(Self::Stations(folds))
    }

    fn forecast(data: &Dataset, from: &str, horizon: usize) -> Result<Self, ModelError> {
        check_range(
            "scheme.horizon",
            horizon as f64,
            1.0..=MAX_HORIZON_STEPS as f64,
        )?;
        let span = data.calendar.parse_span(from);
        let step = *span
            .or_else(|error| invalid(format!("scheme.from: {error}")))?
            .start();
        if step <= data.first || step + horizon as i64 - 1 > data.last() {
            let [first, last] = [data.first, data.last()].map(|step| data.calendar.label(step));
            return invalid(format!(
                "scheme.from is {from}, but must be after the first step, {first}, and leave room for a horizon of {horizon} up to the last, {last}"
            ));
        }
        let start = (step - data.first) as usize;
        let is_known = |&station: &usize| {
            data.series(station)
                .next()
                .is_some_and(|(at, _)| at < start)
        };
        let stations = (0..data.stations.len()).filter(is_known).collect();
        let folds = Self::Forecast {
            stations,
            start,
            horizon,
        };
        if folds.predictions(data) == 0 {
            return invalid(format!(
                "scheme.from is {from}, but no station has readings both before and after it, so the fold is empty"
            ));
        }
        Ok(folds)
    }

    /// How many predictions each model makes.
    pub fn predictions(&self, data: &Dataset) -> usize {
        match self {
            Self::Stations(folds) => folds
                .iter()
                .flatten()
                .map(|&station| data.series(station).count())
                .sum(),
            Self::Forecast {
                stations,
                start,
                horizon,
            } => (stations.iter())
                .flat_map(|&station| data.series(station))
                .map(|(step, _)| (step + 1).saturating_sub(*start).min(*horizon))
                .sum(),
        }
    }
}

fn invalid<T>(cause: String) -> Result<T, ModelError> {
    Err(ModelError::Invalid(cause))
}

fn named(
    ids: &[String],
    data: &Dataset,
    with_readings: &[usize],
) -> Result<Vec<usize>, ModelError> {
    if ids.is_empty() {
        return invalid("scheme.stations is empty, but must name at least one station".into());
    }
    let find = |id: &String| match data.station_index(id) {
        Some(station) if with_readings.binary_search(&station).is_ok() => Ok(station),
        _ => invalid(format!(
            "scheme.stations: station {id:?} is unknown, excluded, or has no readings of {} in the period",
            data.pollutant
        )),
    };
    ids.iter().map(find).collect()
}

/// Cuts the stations across their longest direction, again and again, into groups of about equal size.
pub fn regions(data: &Dataset, mut stations: Vec<usize>, count: usize) -> Vec<Vec<usize>> {
    if count <= 1 {
        return vec![stations];
    }
    let site = |station: usize| data.stations[station].position;
    let centre =
        [0, 1, 2].map(|axis| mean_and_sd(stations.iter().map(|&at| site(at).cartesian()[axis])).0);
    let farthest = |from: [f64; 3]| {
        let sites = stations.iter().map(|&at| site(at).cartesian());
        let away = |&to: &[f64; 3]| crate::stats::sphere::chord(from, to);
        sites
            .max_by(|a, b| away(a).total_cmp(&away(b)))
            .unwrap_or(from)
    };
    let one_end = farthest(centre);
    let other_end = farthest(one_end);
    let along = |&station: &usize| -> f64 {
        let at = site(station).cartesian();
        (0..3)
            .map(|axis| at[axis] * (other_end[axis] - one_end[axis]))
            .sum()
    };
    stations.sort_by(|a, b| along(a).total_cmp(&along(b)));
    let rest = stations.split_off(stations.len() * (count / 2) / count);
    [
        regions(data, stations, count / 2),
        regions(data, rest, count - count / 2),
    ]
    .concat()
}
