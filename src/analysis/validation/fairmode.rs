//! FAIRMODE's model quality indicator: a model's error against the uncertainty of measurement.

use config::{Config, File, FileFormat};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rows::Row;
use super::scores::mean;
use crate::air::calendar::Step;
use crate::models::dataset::Dataset;

const SETS: &str = include_str!("../../../config/fairmode.toml");
const UNIT: &str = "µg/m³";
const LEAST_COVERAGE: f64 = 0.75;

#[derive(Deserialize)]
struct Guidance {
    source: String,
    sets: Vec<Fairmode>,
}

/// The parameters that `mqi` was computed with.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Fairmode {
    #[serde(default)]
    source: String,
    series: String,
    pollutant: String,
    step: Step,
    ur: f64,
    rv: f64,
    alpha: f64,
    np: f64,
    nnp: f64,
}

/// For several stations, the 90th percentile over those with readings at 75% of the steps.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Quality {
    pub mqi: Option<f64>,
    /// For the mean, where the readings cover 75% of a year and span no more than one.
    pub mqi_year: Option<f64>,
    /// How many stations `mqi` rests on.
    pub mqi_stations: usize,
    /// Whether `mqi` is at most 1.
    pub mqo_met: Option<bool>,
}

impl Fairmode {
    pub fn for_data(data: &Dataset) -> Option<Self> {
        let built = Config::builder()
            .add_source(File::from_str(SETS, FileFormat::Toml))
            .build();
        let Guidance { source, sets } = built
            .and_then(Config::try_deserialize)
            .expect("the bundled parameters are valid");
        let fits = |set: &Self| {
            set.pollutant == data.pollutant && set.step == data.calendar.step && data.unit == UNIT
        };
        sets.into_iter()
            .find(fits)
            .map(|set| Self { source, ..set })
    }

    fn uncertainty(&self, level: f64, np: f64, nnp: f64) -> f64 {
        let fixed = self.alpha.powi(2);
        self.ur * ((1.0 - fixed) * level.powi(2) / np + fixed * self.rv.powi(2) / nnp).sqrt()
    }

    /// Takes rows in order of station and step, from a period of `steps` steps.
    pub fn quality(&self, rows: &[&Row], steps: usize) -> Quality {
        let per_day = if self.step == Step::Hour { 24 } else { 1 };
        let (mut short_term, mut yearly) = (Vec::new(), Vec::new());
        for own in
            rows.chunk_by(|a, b| a.prediction.reading.station == b.prediction.reading.station)
        {
            let covered = own
                .chunk_by(|a, b| a.prediction.reading.step == b.prediction.reading.step)
                .count() as f64;
            if covered < LEAST_COVERAGE * steps as f64 {
                continue;
            }
            let errors = || own.iter().map(|row| row.prediction.error());
            let observed = || own.iter().map(|row| row.prediction.reading.observed);
            let allowed = mean(observed().map(|level| self.uncertainty(level, 1.0, 1.0).powi(2)));
            short_term.push((mean(errors().map(|error| error * error)) / allowed).sqrt() / 2.0);
            if covered >= LEAST_COVERAGE * (365 * per_day) as f64 && steps <= 366 * per_day {
                yearly.push(
                    mean(errors()).abs()
                        / (2.0 * self.uncertainty(mean(observed()), self.np, self.nnp)),
                );
            }
        }
        let (mqi_stations, mqi) = (short_term.len(), percentile_90(short_term));
        Quality {
            mqi,
            mqi_year: percentile_90(yearly),
            mqi_stations,
            mqo_met: mqi.map(|mqi| mqi <= 1.0),
        }
    }
}

/// Interpolates at rank 0.9 n. A single station keeps its own value.
fn percentile_90(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let (rank, tenths) = (values.len() * 9 / 10, values.len() * 9 % 10);
    let (below, above) = (values.get(rank.saturating_sub(1))?, values.get(rank)?);
    Some(below + (above - below) * tenths as f64 / 10.0)
}
