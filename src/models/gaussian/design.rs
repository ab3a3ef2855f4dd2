//! The linear terms of a model: which there are, their priors, and their values anywhere.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::Style;
use super::parameters::per_segment;
use crate::air::calendar::{Calendar, Step};
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::predictor::{Cell, CovariateSource};
use crate::models::prior::Prior;
use crate::models::spec::ModelSpec;
use crate::stats::dynamics::Segments;
use crate::stats::linalg::{Matrix, add_scaled};
use crate::stats::moments::mean_and_sd;
use crate::stats::regression::{CoefficientPrior, Regressor, Regressors};

const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const DAILY_HARMONICS: u8 = 4;
const SEASONAL_HARMONICS: u8 = 2;
/// A carried mean forgets covariates whose weight has fallen below this.
const FORGOTTEN: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Intercept,
    /// Covariates are centred, which keeps the algebra well conditioned.
    Static {
        index: usize,
        centre: f64,
    },
    Varying {
        index: usize,
        centre: f64,
    },
    Weekday(usize),
    Daily {
        order: u8,
        sine: bool,
    },
    Seasonal {
        order: u8,
        sine: bool,
    },
    /// The mean just before a segment.
    Start(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub name: String,
    pub kind: Kind,
    /// The default prior's standard deviation, in standard deviations of the readings.
    spread: f64,
}

impl Term {
    pub fn centre(&self) -> f64 {
        match self.kind {
            Kind::Static { centre, .. } | Kind::Varying { centre, .. } => centre,
            _ => 0.0,
        }
    }
}

/// The intercept comes first.
pub fn terms(
    style: Style,
    data: &Dataset,
    covariates: &[CovariateValues],
    segments: usize,
) -> Vec<Term> {
    let term = |name: String, kind, spread| Term { name, kind, spread };
    let mut terms = vec![term("intercept".into(), Kind::Intercept, 10.0)];
    for (index, (covariate, values)) in data.covariates.iter().zip(covariates).enumerate() {
        let (CovariateValues::Static(numbers) | CovariateValues::Varying(numbers)) = values;
        let (centre, sd) = mean_and_sd(numbers.iter().copied());
        let kind = match values {
            CovariateValues::Static(_) => Kind::Static { index, centre },
            CovariateValues::Varying(_) => Kind::Varying { index, centre },
        };
        terms.push(term(format!("beta_{}", covariate.name), kind, 5.0 / sd));
    }
    if style == Style::CarriedMean {
        terms.extend(
            (0..segments)
                .map(|l| term(per_segment("start_mean", l, segments), Kind::Start(l), 3.0)),
        );
    }
    if style == Style::Adaptive {
        let days = data
            .calendar
            .start(data.last() + 1)
            .duration_since(data.calendar.start(data.first))
            .as_hours()
            / 24;
        let waves =
            |count| (1..=count).flat_map(|order| [(order, true, "sin"), (order, false, "cos")]);
        if days >= 14 && !data.calendar.step.is_longer_than_day() {
            // Shrunk, because over a few weeks weather passes for a weekly pattern.
            terms.extend((0..7).map(|day| {
                term(
                    format!("weekday_{}", WEEKDAYS[day]),
                    Kind::Weekday(day),
                    0.2,
                )
            }));
        }
        if data.calendar.step == Step::Hour {
            terms.extend(waves(DAILY_HARMONICS).map(|(order, sine, wave)| {
                term(
                    format!("daily_{wave}_{order}"),
                    Kind::Daily { order, sine },
                    1.0,
                )
            }));
        }
        if days >= 730 && data.calendar.step != Step::Year {
            terms.extend(waves(SEASONAL_HARMONICS).map(|(order, sine, wave)| {
                term(
                    format!("seasonal_{wave}_{order}"),
                    Kind::Seasonal { order, sine },
                    1.0,
                )
            }));
        }
    }
    terms
}

/// The prior of the centred terms' coefficients, given the readings' mean and standard deviation.
pub fn prior(
    terms: &[Term],
    style: Style,
    spec: &ModelSpec,
    (level, sd): (f64, f64),
) -> Result<CoefficientPrior, ModelError> {
    let count = terms.len();
    let mut prior = CoefficientPrior {
        mean: vec![0.0; count],
        root: vec![0.0; count * count],
    };
    for (index, term) in terms.iter().enumerate() {
        let name = &term.name;
        (prior.mean[index], prior.root[index * (count + 1)]) =
            match (spec.fixed.get(name), spec.priors.get(name), term.kind) {
                (Some(&value), ..) => (value, 0.0),
                (_, Some(&Prior::Normal { mean, sd }), _) => (mean, sd),
                (_, Some(_), _) => {
                    return Err(ModelError::Invalid(format!(
                        "priors.{name} must be normal, as for every coefficient"
                    )));
                }
                // A carried intercept is (1 − rho) times the level.
                (.., Kind::Intercept) if style == Style::CarriedMean => {
                    (0.0, term.spread * sd.hypot(level / 5.0))
                }
                (.., Kind::Intercept | Kind::Start(_)) => (level, term.spread * sd),
                _ => (0.0, term.spread * sd),
            };
    }
    if spec.fixed.contains_key("intercept") || spec.priors.contains_key("intercept") {
        // The user means the intercept at covariates of zero, not at their centres.
        for (index, term) in terms.iter().enumerate().skip(1) {
            prior.mean[0] += term.centre() * prior.mean[index];
            prior.root[index] = term.centre() * prior.root[index * (count + 1)];
        }
    }
    Ok(prior)
}

/// The terms on a panel's time axis, under a carry if the model has one.
pub struct Design<'a> {
    pub terms: &'a [Term],
    pub calendar: &'a Calendar,
    pub first: i64,
    pub segments: &'a Segments,
    pub carry: Option<f64>,
}

impl Design<'_> {
    /// Steps since the start of the segment, counting this one.
    fn age(&self, step: usize) -> usize {
        step - self.segments.containing(step).1 + 1
    }

    /// The factor of a term that all places share.
    fn in_time(&self, kind: Kind, step: usize) -> f64 {
        let clock = || self.calendar.local(self.first + step as i64);
        let wave = |turns: f64, order, sine| {
            (TAU * (turns * f64::from(order) - if sine { 0.25 } else { 0.0 })).cos()
        };
        let left = || {
            self.carry
                .map_or(0.0, |carry| carry.powi(self.age(step) as i32))
        };
        match kind {
            Kind::Intercept | Kind::Static { .. } | Kind::Varying { .. } => {
                (1.0 - left()) / (1.0 - self.carry.unwrap_or(0.0))
            }
            Kind::Start(segment) => left() * f64::from(self.segments.containing(step).0 == segment),
            Kind::Weekday(day) => {
                f64::from(clock().weekday().to_monday_zero_offset() as usize == day)
            }
            Kind::Daily { order, sine } => wave(f64::from(clock().hour()) / 24.0, order, sine),
            Kind::Seasonal { order, sine } => wave(
                f64::from(clock().day_of_year()) / f64::from(clock().days_in_year()),
                order,
                sine,
            ),
        }
    }

    /// The regressors at the stations, at some ascending steps.
    pub fn at_stations(
        &self,
        stations: usize,
        covariates: &[CovariateValues],
        steps: &[usize],
    ) -> Regressors {
        let mut series = vec![vec![1.0; steps.len()]];
        let mut series_of = |kind| {
            let values: Vec<f64> = steps.iter().map(|&step| self.in_time(kind, step)).collect();
            series
                .iter()
                .position(|known| *known == values)
                .unwrap_or_else(|| {
                    series.push(values);
                    series.len() - 1
                })
        };
        let column = |term: &Term| match term.kind {
            Kind::Static { index, centre } | Kind::Varying { index, centre } => {
                match &covariates[index] {
                    CovariateValues::Static(values) => Regressor::Separable {
                        weights: values.iter().map(|value| value - centre).collect(),
                        series: series_of(term.kind),
                    },
                    CovariateValues::Varying(values) => {
                        Regressor::Panel(self.carried(values, centre, stations, steps))
                    }
                }
            }
            kind => Regressor::Separable {
                weights: vec![1.0; stations],
                series: series_of(kind),
            },
        };
        Regressors {
            columns: self.terms.iter().map(column).collect(),
            series,
        }
    }

    fn carried(&self, values: &[f64], centre: f64, stations: usize, steps: &[usize]) -> Matrix {
        let (mut panel, mut running, mut next) =
            (Matrix::zeros(stations, steps.len()), vec![0.0; stations], 0);
        for (column, &wanted) in steps.iter().enumerate() {
            for step in next..=wanted {
                let carry = self.carry.filter(|_| self.age(step) > 1).unwrap_or(0.0);
                for (running, value) in running.iter_mut().zip(&values[step * stations..]) {
                    *running = carry * *running + value - centre;
                }
            }
            panel.col_as_slice_mut(column).copy_from_slice(&running);
            next = wanted + 1;
        }
        panel
    }

    /// The regressors at cells that all lie at one step, a row each.
    pub fn at_cells(
        &self,
        cells: &[Cell],
        source: &dyn CovariateSource,
    ) -> Result<Matrix, ModelError> {
        let step = (cells[0].step - self.first) as usize;
        let mut rows = Matrix::zeros(cells.len(), self.terms.len());
        let mut values = vec![0.0; cells.len()];
        for (column, term) in self.terms.iter().enumerate() {
            let target = rows.col_as_slice_mut(column);
            let mut add = |index, lag: usize, weight| {
                let earlier: Vec<Cell> = cells
                    .iter()
                    .map(|cell| Cell {
                        step: cell.step - lag as i64,
                        ..*cell
                    })
                    .collect();
                source.fill(index, &earlier, &mut values)?;
                values.iter_mut().for_each(|value| *value -= term.centre());
                add_scaled(target, weight, &values);
                Ok::<_, ModelError>(())
            };
            match term.kind {
                Kind::Static { index, .. } => add(index, 0, self.in_time(term.kind, step))?,
                Kind::Varying { index, .. } => {
                    let weights = (0..self.age(step))
                        .map(|lag| (lag, self.carry.unwrap_or(0.0).powi(lag as i32)));
                    weights
                        .take_while(|(_, weight)| weight.abs() > FORGOTTEN)
                        .try_for_each(|(lag, weight)| add(index, lag, weight))?;
                }
                kind => target.fill(self.in_time(kind, step)),
            }
        }
        Ok(rows)
    }
}
