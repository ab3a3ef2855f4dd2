//! Covariates at the targets of a prediction: from the request, a named station or a surface, or else interpolated.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::{CovariatePolicy, Fitted};
use crate::models::ModelError;
use crate::models::dataset::CovariateValues;
use crate::models::predictor::{Cell, CovariateSource, Place};
use crate::stats::idw::InverseDistance;

/// The value that the request itself gives for a covariate at a cell.
pub(super) type Given<'a> = &'a (dyn Fn(usize, Cell) -> Option<f64> + Sync);

/// Cells below this number are not worth another thread.
const CELLS_PER_TASK: usize = 1024;

/// The guesses made for one covariate.
#[derive(Default)]
struct Guesses {
    in_space: AtomicBool,
    in_time: AtomicBool,
}

pub(super) struct TargetCovariates<'a> {
    fitted: &'a Fitted,
    places: &'a [Place],
    given: Given<'a>,
    policy: CovariatePolicy,
    guesses: Vec<Guesses>,
}

impl<'a> TargetCovariates<'a> {
    pub fn new(
        fitted: &'a Fitted,
        places: &'a [Place],
        given: Given<'a>,
        policy: CovariatePolicy,
    ) -> Self {
        let guesses = fitted
            .covariates
            .iter()
            .map(|_| Guesses::default())
            .collect();
        Self {
            fitted,
            places,
            given,
            policy,
            guesses,
        }
    }

    /// A sentence for each kind of guess made so far.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (covariate, guesses) in self.fitted.data().covariates.iter().zip(&self.guesses) {
            for (made, how) in [
                (
                    &guesses.in_space,
                    "interpolated from the stations by inverse distance",
                ),
                (
                    &guesses.in_time,
                    "held at its nearest values in time outside the fit's period",
                ),
            ] {
                if made.load(Relaxed) {
                    notes.push(format!(
                        "Covariate {:?} was {how}. The intervals leave out the error of doing so.",
                        covariate.name
                    ));
                }
            }
        }
        notes
    }

    /// NaN where the covariate is unknown and may not be guessed.
    fn value(&self, covariate: usize, cell: Cell) -> f64 {
        if let Some(value) = (self.given)(covariate, cell) {
            return value;
        }
        let (data, place) = (self.fitted.data(), self.places[cell.place as usize]);
        let (at_stations, outside_period) = match &self.fitted.covariates[covariate] {
            CovariateValues::Static(values) => (&values[..], false),
            CovariateValues::Varying(values) => {
                let (step, width) = (
                    cell.step.clamp(data.first, data.last()),
                    data.stations.len(),
                );
                (
                    &values[(step - data.first) as usize * width..][..width],
                    step != cell.step,
                )
            }
        };
        let ahead = |station| data.covariates[covariate].ahead_at(station, cell.step);
        if let (Some(station), true) = (place.station, outside_period) {
            let value = ahead(&data.stations[station]);
            if !value.is_nan() {
                return value;
            }
        }
        if let Some(surface) = &data.covariates[covariate].surface
            && (place.station.is_none() || outside_period)
        {
            let window = if surface.is_static() {
                0..0
            } else {
                data.calendar.seconds(cell.step)
            };
            let value = surface.at(place.position)(window);
            if !value.is_nan() {
                return value;
            }
        }
        let guesses = &self.guesses[covariate];
        let interpolate = |values| {
            InverseDistance::new(place.position.cartesian(), &self.fitted.sites).average(values)
        };
        let mut future = Vec::new();
        if outside_period && self.policy == CovariatePolicy::Interpolate {
            future.extend(data.stations.iter().map(ahead));
        }
        if future.iter().any(|value| !value.is_nan()) {
            guesses.in_space.store(true, Relaxed);
            return interpolate(&future);
        }
        for (needed, made) in [
            (place.station.is_none(), &guesses.in_space),
            (outside_period, &guesses.in_time),
        ] {
            if needed && self.policy == CovariatePolicy::Require {
                return f64::NAN;
            }
            // Reading first keeps threads from contending for the flag.
            if needed && !made.load(Relaxed) {
                made.store(true, Relaxed);
            }
        }
        match place.station {
            Some(station) => at_stations[station],
            None => interpolate(at_stations),
        }
    }

    fn unknown(&self, covariate: usize, cell: Cell) -> ModelError {
        let (data, place) = (self.fitted.data(), self.places[cell.place as usize]);
        let at = match place.station {
            Some(station) => format!("station {:?}", data.stations[station].id),
            None => format!(
                "lon {:.4}, lat {:.4}",
                place.position.lon, place.position.lat
            ),
        };
        let others: Vec<_> = (0..data.covariates.len())
            .filter(|&other| other != covariate && self.value(other, cell).is_nan())
            .map(|other| format!("{:?}", data.covariates[other].name))
            .collect();
        let others = match others.is_empty() {
            true => String::new(),
            false => format!(", and so is {}", others.join(" and ")),
        };
        let upload = match place.station {
            Some(_) => "upload its values for that time, as readings or as a surface,",
            None => "upload a surface that covers it",
        };
        ModelError::Invalid(format!(
            "covariate {:?} is unknown at {at} for {}{others}: {upload} and fit again (a live model needs no refit), keep the map within its surface, give it in the rows sent to predict, or add covariates=interpolate to estimate it from the stations",
            data.covariates[covariate].name,
            data.calendar.label(cell.step)
        ))
    }
}

impl CovariateSource for TargetCovariates<'_> {
    fn fill(&self, covariate: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError> {
        let pairs = out.par_iter_mut().zip(cells).with_min_len(CELLS_PER_TASK);
        pairs.for_each(|(out, &cell)| *out = self.value(covariate, cell));
        match out.iter().position(|value| value.is_nan()) {
            Some(index) => Err(self.unknown(covariate, cells[index])),
            None => Ok(()),
        }
    }
}
