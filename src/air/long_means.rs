//! Gathers hours and days into months and years, and says how well each was covered.

use std::collections::BTreeSet;

use super::averaging::{StepMean, average};
use super::calendar::{Calendar, Step, first_of_month};
use super::completeness::{Completeness, MonthCover, share};
use super::series::{HOUR, Series};

/// A month or a year with at least one value.
#[derive(Clone, Copy, Debug)]
pub struct LongMean {
    pub step: i64,
    pub mean: f64,
    /// The mean over its whole time if every missing value were zero.
    pub zero_filled: f64,
    /// The share of its time that the values cover.
    pub coverage: f64,
    pub is_complete: bool,
}

/// An hour or a day.
struct Part {
    month: i64,
    hours: u32,
    value: f64,
}

/// One station's months or years, complete or not.
///
/// Instruments are joined first, so that replacing one in June does not lose the year.
pub fn of_readings(series: &[Series], calendar: &Calendar, rule: Completeness) -> Vec<LongMean> {
    let (days, clock) = (
        calendar.with_step(Step::Day),
        calendar.with_step(Step::Hour),
    );
    let mut daily = average(series, &days, rule);
    if rule != Completeness::Eu {
        return of_steps(&daily, &days, calendar.step, rule);
    }
    // The EU averages every valid hour, and uses days only where longer samples were taken.
    let sampled: BTreeSet<_> = (series.iter().filter(|one| one.duration > HOUR))
        .flat_map(|one| average(std::slice::from_ref(one), &days, rule))
        .map(|(day, _)| day)
        .collect();
    let mut hourly = average(series, &clock, rule);
    daily.retain(|(day, _)| sampled.contains(day));
    hourly.retain(|&(hour, _)| !sampled.contains(&days.index(clock.start(hour))));
    let mut all = parts(&daily, &days);
    all.extend(parts(&hourly, &clock));
    all.sort_by_key(|part| part.month);
    gather(&all, calendar.step, rule)
}

/// The months or years of hourly or daily values.
pub fn of_steps(
    values: &[StepMean],
    calendar: &Calendar,
    step: Step,
    rule: Completeness,
) -> Vec<LongMean> {
    gather(&parts(values, calendar), step, rule)
}

fn parts(values: &[StepMean], calendar: &Calendar) -> Vec<Part> {
    let months = calendar.with_step(Step::Month);
    let part = |&(step, value): &StepMean| Part {
        month: months.index(calendar.start(step)),
        hours: if calendar.step == Step::Hour { 1 } else { 24 },
        value,
    };
    values.iter().map(part).collect()
}

fn gather(parts: &[Part], step: Step, rule: Completeness) -> Vec<LongMean> {
    let length = if step == Step::Year { 12 } else { 1 };
    let summarise = |run: &[Part]| {
        let step = run[0].month.div_euclid(length);
        let mut months: Vec<_> = (step * length..(step + 1) * length)
            .map(|month| MonthCover {
                hours: 0,
                days_in_month: first_of_month(month).days_in_month() as u32,
            })
            .collect();
        for part in run {
            months[part.month.rem_euclid(length) as usize].hours += part.hours;
        }
        let over_time =
            |run: &[Part]| weighted_mean(run.iter().map(|part| (part.value, part.hours)));
        let mean = match rule {
            // 40 CFR part 50, appendix N: each quarter counts once.
            Completeness::Us => weighted_mean(runs(run, 3).map(|quarter| (over_time(quarter), 1))),
            _ => over_time(run),
        };
        LongMean {
            step,
            mean,
            zero_filled: over_time(run) * share(&months),
            coverage: share(&months),
            is_complete: rule.accepts(&months),
        }
    };
    runs(parts, length).map(summarise).collect()
}

fn runs(parts: &[Part], months: i64) -> impl Iterator<Item = &[Part]> {
    parts.chunk_by(move |a, b| a.month.div_euclid(months) == b.month.div_euclid(months))
}

/// A running mean, which is exact for equal values.
fn weighted_mean(values: impl Iterator<Item = (f64, u32)>) -> f64 {
    let (mut mean, mut total) = (0.0, 0);
    for (value, weight) in values {
        total += weight;
        mean += (value - mean) * (f64::from(weight) / f64::from(total));
    }
    mean
}
