//! Turns a standard's limits into measures of a run, or says why they do not fit it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::measure::{Measure, Statistic};
use super::periods::{Grouping, Period};
use crate::air::calendar::Step;
use crate::air::standards::{Averaging, Limit, Standard};
use crate::models::ModelError;
use crate::models::dataset::Dataset;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assessment {
    pub name: String,
    pub standard: Standard,
    pub assessed: Vec<Assessed>,
    pub not_assessed: Vec<NotAssessed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Assessed {
    pub limit: Limit,
    /// In the fit's unit.
    pub level: f64,
    /// Its one bound is passed where the limit is broken.
    pub measure: Measure,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NotAssessed {
    limit: Limit,
    reason: String,
}

impl Assessment {
    pub fn new(
        name: &str,
        standard: &Standard,
        data: &Dataset,
        steps: Range<i64>,
    ) -> Result<Self, ModelError> {
        let calendar = &data.calendar;
        let starts_year = |step| calendar.local(step).year() != calendar.local(step - 1).year();
        if !starts_year(steps.start) || !starts_year(steps.end) {
            return Err(ModelError::Invalid(format!(
                "standard {name} judges whole calendar years, but the period is {} to {}: set from to 1 January and to to 31 December, or give a threshold instead",
                calendar.label(steps.start),
                calendar.label(steps.end - 1)
            )));
        }
        let years = Grouping::Year.split(calendar, steps);
        let (mut assessed, mut not_assessed) = (Vec::new(), Vec::new());
        for limit in standard.limits_for(&data.pollutant) {
            match assess(standard, limit, data, &years) {
                Ok(fitting) => assessed.push(fitting),
                Err(reason) => not_assessed.push(NotAssessed {
                    limit: limit.clone(),
                    reason,
                }),
            }
        }
        if assessed.is_empty() {
            let reasons = not_assessed
                .iter()
                .map(|it| format!("; the limit of {} {}", it.limit.level, it.reason));
            return Err(ModelError::Invalid(format!(
                "standard {name} has no limit for {} that fits this request{}",
                data.pollutant,
                reasons.collect::<String>()
            )));
        }
        Ok(Self {
            name: name.into(),
            standard: standard.clone(),
            assessed,
            not_assessed,
        })
    }

    /// The level of the limit for single steps, or else for the year, and the number of steps above it that breaks it.
    pub fn threshold(&self) -> (f64, usize) {
        let counted = self
            .assessed
            .iter()
            .find(|it| it.limit.averaging != Averaging::Year);
        let Assessed { level, measure, .. } = counted.unwrap_or(&self.assessed[0]);
        match measure.statistic {
            Statistic::StepsAbove(_) => {
                (*level, measure.bounds[0] as usize * measure.spans.len() + 1)
            }
            _ => (*level, 1),
        }
    }
}

fn assess(
    standard: &Standard,
    limit: &Limit,
    data: &Dataset,
    years: &[Period],
) -> Result<Assessed, String> {
    match (limit.averaging, data.calendar.step) {
        (averaging, step) if averaging.step() == step => {}
        // Maxima do not average to a year's mean, and neither do months, which differ in length.
        (Averaging::Year, Step::Hour | Step::Day) => {}
        (Averaging::Year, _) => return Err("needs a fit with step hour, day or year".into()),
        (averaging, _) => return Err(format!("needs a fit with step {}", averaging.name())),
    }
    if limit.years != years.len() {
        return Err(format!(
            "needs a period of {} calendar year(s), not {}",
            limit.years,
            years.len()
        ));
    }
    let level = standard
        .level_in(limit, &data.unit)
        .ok_or_else(|| format!("cannot be converted to {}", data.unit))?;
    let ranks: Option<Vec<_>> = years
        .iter()
        .map(|year| limit.rank_among(year.span.len()))
        .collect();
    let (statistic, bound) = match (limit.averaging, ranks) {
        (Averaging::Year, _) => (Statistic::Mean, level as f32),
        (_, None) => (
            Statistic::StepsAbove(level as f32),
            limit.allowed.unwrap_or(0) as f32,
        ),
        // In one year, the kth highest is above the level just when k steps are, and counting is cheaper.
        (_, Some(ranks)) if years.len() == 1 => {
            (Statistic::StepsAbove(level as f32), (ranks[0] - 1) as f32)
        }
        (_, Some(ranks)) => (Statistic::Highest(ranks), level as f32),
    };
    let spans = years.iter().map(|year| year.span.clone()).collect();
    let measure = Measure {
        statistic,
        spans,
        bounds: vec![bound],
        mapped: false,
    };
    Ok(Assessed {
        limit: limit.clone(),
        level,
        measure,
    })
}
