//! The frozen inputs of a fit: a panel of stations by time steps, with covariates.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::surface::Surface;
use crate::air::averaging::StepMean;
use crate::air::calendar::Calendar;
use crate::stats::sphere::Position;

/// The most stations times steps that one panel may span, gaps included.
pub const MAX_PANEL_CELLS: usize = 20_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Station {
    pub id: String,
    pub position: Position,
}

/// A covariate at the stations. NaN marks a gap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CovariateValues {
    /// One value per station.
    Static(Vec<f64>),
    /// Laid out as [`Dataset::values`].
    Varying(Vec<f64>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Covariate {
    pub name: String,
    pub values: CovariateValues,
    /// Values after the last step, such as a weather forecast, by station id and in order of time.
    pub ahead: BTreeMap<String, Vec<StepMean>>,
    /// The surface of this name as it stood, with all its times.
    pub surface: Option<Arc<Surface>>,
    /// How values that were not measured at the fit's step were obtained.
    pub notes: Vec<String>,
}

/// Stations are ordered by id, so that results do not depend on the order of uploaded rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub pollutant: String,
    pub unit: String,
    pub calendar: Calendar,
    /// The calendar's number for the first step.
    pub first: i64,
    pub steps: usize,
    pub stations: Vec<Station>,
    /// Step by step, a value for each station. NaN marks a gap.
    pub values: Vec<f64>,
    pub covariates: Vec<Covariate>,
}

impl Dataset {
    /// The calendar's number for the last step.
    pub fn last(&self) -> i64 {
        self.first + self.steps as i64 - 1
    }

    /// Every station's value at a step, counted from the panel's start.
    pub fn row(&self, step: usize) -> &[f64] {
        let width = self.stations.len();
        &self.values[step * width..][..width]
    }

    pub fn steps_with_readings(&self) -> impl Iterator<Item = usize> {
        (0..self.steps).filter(|&step| self.row(step).iter().any(|value| !value.is_nan()))
    }

    pub fn readings(&self) -> impl Iterator<Item = f64> + '_ {
        self.values.iter().copied().filter(|value| !value.is_nan())
    }

    /// Among the steps that have any reading.
    pub fn gap_share(&self) -> f64 {
        let cells = self.stations.len() * self.steps_with_readings().count();
        1.0 - self.readings().count() as f64 / cells as f64
    }

    pub fn station_index(&self, id: &str) -> Option<usize> {
        self.stations
            .binary_search_by(|station| station.id.as_str().cmp(id))
            .ok()
    }

    /// The stations in Cartesian kilometres.
    pub fn sites(&self) -> Vec<[f64; 3]> {
        self.positions()
            .into_iter()
            .map(Position::cartesian)
            .collect()
    }

    pub fn positions(&self) -> Vec<Position> {
        self.stations
            .iter()
            .map(|station| station.position)
            .collect()
    }
}

impl Covariate {
    /// A station's value at a step after the data. NaN if there is none.
    pub fn ahead_at(&self, station: &Station, step: i64) -> f64 {
        let find = |means: &Vec<StepMean>| {
            Some(means[means.binary_search_by_key(&step, |mean| mean.0).ok()?].1)
        };
        self.ahead
            .get(&station.id)
            .and_then(find)
            .unwrap_or(f64::NAN)
    }

    pub fn new(name: &str, values: CovariateValues) -> Self {
        Self {
            name: name.to_owned(),
            values,
            ahead: BTreeMap::new(),
            surface: None,
            notes: Vec::new(),
        }
    }
}
