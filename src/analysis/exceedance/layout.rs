//! The cells and steps that a job simulates, and maps laid out on them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ExceedanceRequest;
use super::summary::standard_error;
use crate::air::calendar::Calendar;
use crate::analysis::grid::{Grid, GridRequest};
use crate::analysis::region::{Region, cells_within};
use crate::analysis::{Fitted, check_range};
use crate::models::ModelError;
use crate::models::predictor::Place;
use crate::models::surface::Surface;

/// Three years of hours.
const MAX_STEPS: usize = 26_304;

/// Rows from south to north. Cells outside the boundary are null.
pub type Layer<T> = Vec<Vec<Option<T>>>;

/// The request's shapes and population, once read.
#[derive(Default)]
pub struct Areas {
    pub boundary: Option<Region>,
    pub zones: Vec<(String, Region)>,
    pub population: Option<Surface>,
}

/// The cells, steps and realisations of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub grid: Grid,
    /// The cells that are simulated, in order.
    pub inside: Vec<usize>,
    pub calendar: Calendar,
    pub steps: Range<i64>,
    pub realisations: usize,
}

impl Layout {
    pub(super) fn new(
        fitted: &Fitted,
        request: &ExceedanceRequest,
        areas: &Areas,
    ) -> Result<Self, ModelError> {
        let data = fitted.data();
        let span = |field: &str, text: &Option<String>, default: i64| match text {
            Some(text) => data
                .calendar
                .parse_span(text)
                .map_err(|error| ModelError::Invalid(format!("{field}: {error}"))),
            None => Ok(default..=default),
        };
        let (first, last) = (
            *span("from", &request.from, data.first)?.start(),
            *span("to", &request.to, data.last())?.end(),
        );
        fitted.check_period(&(first..=last))?;
        check_range(
            "the number of steps",
            (last - first + 1) as f64,
            1.0..=MAX_STEPS as f64,
        )?;

        let around_zones = (areas.zones.iter().map(|(_, region)| region.bbox())).reduce(|a, b| {
            [
                a[0].min(b[0]),
                a[1].min(b[1]),
                a[2].max(b[2]),
                a[3].max(b[3]),
            ]
        });
        let grid = GridRequest {
            bbox: request
                .bbox
                .or(areas.boundary.as_ref().map(Region::bbox))
                .or(around_zones),
            nx: request.nx,
            ny: request.ny,
            resolution_km: request.resolution_km,
        };
        let grid = Grid::new(&grid, &data.positions())?;
        Ok(Self {
            inside: cells_within(&grid, areas.boundary.as_ref())?,
            grid,
            calendar: data.calendar.clone(),
            steps: first..last + 1,
            realisations: request.realisations,
        })
    }

    pub(super) fn places(&self) -> Vec<Place> {
        self.inside
            .iter()
            .map(|&cell| Place {
                position: self.grid.centre(cell),
                station: None,
            })
            .collect()
    }

    /// Lays out a value for each simulated cell as rows of the grid.
    pub fn layer<T: Clone>(&self, values: impl IntoIterator<Item = T>) -> Layer<T> {
        let mut rows = vec![vec![None; self.grid.nx]; self.grid.ny];
        for (&cell, value) in self.inside.iter().zip(values) {
            rows[cell / self.grid.nx][cell % self.grid.nx] = Some(value);
        }
        rows
    }

    /// The maps of a probability and of its Monte Carlo error.
    pub fn probabilities(&self, counts: &[u16]) -> (Layer<f64>, Layer<f64>) {
        let shares = counts
            .iter()
            .map(|&count| f64::from(count) / self.realisations as f64);
        (
            self.layer(shares.clone()),
            self.layer(shares.map(|p| standard_error(p, self.realisations))),
        )
    }

    pub(super) fn label(&self, index: usize) -> String {
        self.calendar.label(self.steps.start + index as i64)
    }
}
