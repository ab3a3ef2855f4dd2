//! Completes a covariate at the stations from its other sources: coarser readings, then a surface.

use std::ops::Range;
use std::sync::Arc;

use super::dataset::{Covariate, CovariateValues, Dataset};
use super::surface::Surface;
use crate::air::averaging::StepMean;
use crate::air::calendar::Step;
use crate::stats::disaggregation::mean_over;

/// Spreads each station's daily means over its hours, if it has no hourly values.
/// Values that all fall on the first of a month are monthly means, and are spread likewise.
pub fn spread_coarse(covariate: &mut Covariate, data: &Dataset, daily: &[Vec<StepMean>]) {
    let CovariateValues::Varying(values) = &mut covariate.values else {
        return;
    };
    let days = data.calendar.with_step(Step::Day);
    let are_months = daily.iter().any(|means| means.len() > 1)
        && daily
            .iter()
            .flatten()
            .all(|&(day, _)| days.local(day).day() == 1);
    let interval = |&(day, _): &StepMean| {
        let length = if are_months {
            days.local(day).days_in_month().into()
        } else {
            1
        };
        days.seconds(day).start..days.seconds(day + length).start
    };
    let never_negative = daily.iter().flatten().all(|&(_, mean)| mean >= 0.0);
    let (width, windows, mut spread) = (data.stations.len(), windows(data), 0);
    for (station, means) in daily
        .iter()
        .enumerate()
        .filter(|(_, means)| !means.is_empty())
    {
        let is_coarser = match data.calendar.step {
            Step::Hour => values[station..]
                .iter()
                .step_by(width)
                .all(|value| value.is_nan()),
            _ => are_months,
        };
        if is_coarser {
            let intervals: Vec<_> = means.iter().map(interval).collect();
            for (value, window) in values[station..].iter_mut().step_by(width).zip(&windows) {
                *value = mean_over(&intervals, |at| means[at].1, never_negative, window.clone());
            }
            spread += 1;
        }
    }
    if spread > 0 {
        covariate.notes.push(format!(
            "Covariate {:?} has {} values at {spread} stations. They were spread smoothly over the fit's steps, with their means kept.",
            covariate.name,
            if are_months { "monthly" } else { "daily" },
        ));
    }
}

/// Fills the gaps from a surface, and keeps it for the places and times of predictions.
pub fn attach_surface(covariate: &mut Covariate, data: &Dataset, surface: Surface) {
    if let (CovariateValues::Static(values), false) = (&covariate.values, surface.is_static()) {
        covariate.values = CovariateValues::Varying(values.repeat(data.steps));
    }
    let (CovariateValues::Static(values) | CovariateValues::Varying(values)) =
        &mut covariate.values;
    let is_measured = values.iter().any(|value| !value.is_nan());
    let (windows, mut filled) = (windows(data), 0);
    for (index, station) in data.stations.iter().enumerate() {
        let over = surface.at(station.position);
        let own = values[index..].iter_mut().step_by(data.stations.len());
        for (value, window) in own.zip(&windows).filter(|(value, _)| value.is_nan()) {
            *value = over(window.clone());
            filled += usize::from(!value.is_nan());
        }
    }
    let name = &covariate.name;
    if is_measured && filled > 0 {
        covariate.notes.push(format!("Covariate {name:?} was read from its surface for {filled} of its {} values, where the stations have none.", values.len()));
    }
    let length = |interval: &Range<i64>| interval.end - interval.start;
    if surface
        .intervals()
        .first()
        .is_some_and(|first| 2 * length(first) > 3 * length(&windows[0]))
    {
        covariate.notes.push(format!("The surface of {name:?} has a coarser step than the fit. It was spread smoothly over the fit's steps, with its means kept."));
    }
    covariate.surface = Some(Arc::new(surface));
}

fn windows(data: &Dataset) -> Vec<Range<i64>> {
    (data.first..=data.last())
        .map(|step| data.calendar.seconds(step))
        .collect()
}
