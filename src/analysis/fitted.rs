//! A stored fit, opened for prediction.

use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::{LATITUDES, LONGITUDES, check_range};
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::fit::FitState;
use crate::models::predictor::{Cell, Place, Predictor};
use crate::models::{self, ModelError};
use crate::stats::moments::mean_and_sd;
use crate::stats::sphere::Position;

/// The most steps past the end of the data that are forecast.
pub const MAX_HORIZON_STEPS: i64 = 366;
/// How far a row's position may be from the station that it names. Rounding to two decimals stays within it.
const SAME_STATION_KM: f64 = 1.0;

/// A model with the data set that it was fitted to.
pub struct Fitted {
    data: Arc<Dataset>,
    pub(super) predictor: Box<dyn Predictor>,
    /// The data set's covariates without gaps, as the model saw them.
    pub(super) covariates: Vec<CovariateValues>,
    /// The stations in Cartesian kilometres.
    pub(super) sites: Vec<[f64; 3]>,
    /// Whether readings inform the steps after them.
    has_memory: bool,
    span: OnceLock<Span>,
}

/// Where the readings lie, leaving out the most extreme one in 200 on either side.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub low: f64,
    pub high: f64,
    pub sd: f64,
}

impl Fitted {
    pub fn new(predictor: Box<dyn Predictor>, data: Arc<Dataset>) -> Result<Self, ModelError> {
        let covariates = models::covariates::complete(&data)?.values;
        let sites = data
            .stations
            .iter()
            .map(|station| station.position.cartesian())
            .collect();
        Ok(Self {
            data,
            predictor,
            covariates,
            sites,
            has_memory: true,
            span: OnceLock::new(),
        })
    }

    /// Conditions a fit's parameters on a data set with its covariates.
    pub fn open(state: &FitState, data: Arc<Dataset>) -> Result<Self, ModelError> {
        Ok(Self {
            has_memory: models::has_memory(&state.spec),
            ..Self::new(models::open(state, Arc::clone(&data))?, data)?
        })
    }

    /// As [`Fitted::open`], but reusing the work on the steps that have not changed. Nothing if the model cannot.
    pub fn updated(&self, data: Arc<Dataset>) -> Result<Option<Self>, ModelError> {
        let Some(predictor) = self.predictor.updated(Arc::clone(&data)) else {
            return Ok(None);
        };
        Ok(Some(Self {
            has_memory: self.has_memory,
            ..Self::new(predictor?, data)?
        }))
    }

    pub(super) fn climatology_note(&self, cells: &[Cell]) -> Option<String> {
        (!self.has_memory && cells.iter().any(|cell| cell.step > self.data.last())).then(|| {
            "This model has no dependence in time, so it forecasts its climatology: the latest readings count no more than any others.".into()
        })
    }

    pub fn data(&self) -> &Dataset {
        &self.data
    }

    pub fn span(&self) -> Span {
        *self.span.get_or_init(|| {
            let mut readings: Vec<_> = self.data.readings().collect();
            let (extreme, count) = (readings.len() / 200, readings.len());
            let mut nth = |rank| *readings.select_nth_unstable_by(rank, f64::total_cmp).1;
            let (low, high) = (nth(extreme), nth(count - 1 - extreme));
            let (_, sd) = mean_and_sd(readings.iter().map(|value| value.clamp(low, high)));
            Span { low, high, sd }
        })
    }

    /// The memory that it holds, data set included.
    pub fn memory_bytes(&self) -> usize {
        let covariate_bytes = |(CovariateValues::Static(values) | CovariateValues::Varying(values)): &CovariateValues| size_of_val(&values[..]);
        // Each covariate is held twice: with gaps and without.
        let covariates = 2 * self.covariates.iter().map(covariate_bytes).sum::<usize>();
        let surfaces = self
            .data
            .covariates
            .iter()
            .filter_map(|covariate| covariate.surface.as_ref());
        surfaces
            .map(|surface| surface.memory_bytes())
            .sum::<usize>()
            + self.predictor.memory_bytes()
            + size_of_val(&self.data.values[..])
            + covariates
            + self
                .data
                .covariates
                .iter()
                .flat_map(|covariate| covariate.ahead.values())
                .map(|means| size_of_val(&means[..]))
                .sum::<usize>()
    }

    /// The place meant by a station's id, a position, or both.
    ///
    /// A station that the fit does not know, such as one held out of it, is a new site at the given position.
    pub fn place(
        &self,
        station: Option<&str>,
        position: Option<Position>,
    ) -> Result<Place, ModelError> {
        if let Some(position) = position {
            check_range("lon", position.lon, LONGITUDES)?;
            check_range("lat", position.lat, LATITUDES)?;
        }
        let Some(index) = station.and_then(|id| self.data.station_index(id)) else {
            return position
                .map(|position| Place {
                    position,
                    station: None,
                })
                .ok_or_else(|| {
                    ModelError::Invalid(match station {
                        Some(id) => {
                            format!("station {id:?} is not in this fit: give its lon and lat")
                        }
                        None => "give either a station or both lon and lat".into(),
                    })
                });
        };
        let known = &self.data.stations[index];
        match position.map(|position| position.distance_km(known.position)) {
            Some(apart) if apart > SAME_STATION_KM => Err(ModelError::Invalid(format!(
                "lon and lat are {apart:.1} km from station {:?}, but must be within {SAME_STATION_KM} km: give only the one that you mean",
                known.id
            ))),
            _ => Ok(Place {
                position: known.position,
                station: Some(index),
            }),
        }
    }

    /// Refuses a period that runs backwards or leaves the fit's reach.
    pub fn check_period(&self, steps: &RangeInclusive<i64>) -> Result<(), ModelError> {
        if steps.is_empty() {
            let [from, to] =
                [steps.start(), steps.end()].map(|&step| self.data.calendar.label(step));
            return Err(ModelError::Invalid(format!(
                "from is {from}, but must not be after to, which is {to}"
            )));
        }
        self.check_step(*steps.start())?;
        self.check_step(*steps.end())
    }

    /// Refuses a step before the data or beyond the forecast horizon.
    pub fn check_step(&self, step: i64) -> Result<(), ModelError> {
        let (first, last) = (self.data.first, self.data.last());
        let label = |step| self.data.calendar.label(step);
        if step < first {
            return Err(ModelError::Invalid(format!(
                "time {} is before the fit's data, which begin at {}",
                label(step),
                label(first)
            )));
        }
        if step > last + MAX_HORIZON_STEPS {
            return Err(ModelError::Invalid(format!(
                "time {} is {} steps after the fit's data, which end at {}, but forecasts reach at most {MAX_HORIZON_STEPS} steps",
                label(step),
                step - last,
                label(last)
            )));
        }
        Ok(())
    }
}
