//! Averages readings to the steps of a calendar, leaving out steps that are too thinly covered.

use super::calendar::{Calendar, Step, instant};
use super::completeness::{Completeness, HOURS_FOR_WINDOW, SECONDS_FOR_HOUR, WINDOW_HOURS};
use super::long_means;
use super::series::{HOUR, Series, Status};

/// A step's number in its calendar, and the mean over it.
pub type StepMean = (i64, f64);

/// The means of one variable at one station, in order of time.
///
/// Each instrument must be complete by itself, and then counts once. Where one reports a step at
/// several durations the longest is used, since that is the operator's own average.
pub fn average(series: &[Series], calendar: &Calendar, rule: Completeness) -> Vec<StepMean> {
    if calendar.step.is_longer_than_day() {
        let all = long_means::of_readings(series, calendar, rule).into_iter();
        return all
            .filter(|it| it.is_complete)
            .map(|it| (it.step, it.mean))
            .collect();
    }
    let mut means = Vec::new();
    for one in series {
        let steps = average_one(one, calendar, rule).into_iter();
        means.extend(steps.map(|(step, mean)| (step, &one.instrument, -one.duration, mean)));
    }
    means.sort_by_key(|&(step, instrument, longest_first, _)| (step, instrument, longest_first));
    means.dedup_by_key(|&mut (step, instrument, ..)| (step, instrument));
    let means: Vec<_> = means.iter().map(|&(step, .., mean)| (step, mean)).collect();
    step_means(&means, 1)
}

fn average_one(series: &Series, calendar: &Calendar, rule: Completeness) -> Vec<StepMean> {
    let valid = series
        .readings
        .iter()
        .filter(|reading| reading.status != Status::Invalid);
    let values = valid.map(|reading| (reading.start, reading.value));
    let (clock, least_hours) = (calendar.with_step(Step::Hour), rule.hours_for_day());
    if calendar.step == Step::Day && series.duration >= HOUR {
        return bin(values, series.duration, calendar, least_hours * HOUR);
    }
    if series.duration > HOUR {
        return Vec::new();
    }
    let hours = bin(values, series.duration, &clock, SECONDS_FOR_HOUR);
    let in_day = |&(hour, mean): &StepMean| (calendar.index(clock.start(hour)), mean);
    let by_day = |hours: &[StepMean]| hours.iter().map(in_day).collect::<Vec<_>>();
    match calendar.step {
        Step::Hour => hours,
        Step::DailyMaxHour => step_maxima(&by_day(&hours), least_hours as usize),
        Step::DailyMax8h => {
            let windows = rule.windows();
            let mut means = running_means(&hours, windows.anchor);
            means.retain(|&(hour, _)| windows.clock.contains(&clock.local(hour).hour()));
            step_maxima(&by_day(&means), windows.least)
        }
        _ => step_means(&by_day(&hours), least_hours as usize),
    }
}

/// The complete 8-hour means, each numbered as its hour at `anchor`, which may itself be missing.
pub(super) fn running_means(hours: &[StepMean], anchor: i64) -> Vec<StepMean> {
    let (mut means, mut next) = (Vec::new(), i64::MIN);
    for (at, &(earliest, _)) in hours.iter().enumerate() {
        // These are the windows whose first measured hour is this one.
        for start in next.max(earliest - WINDOW_HOURS + 1)..=earliest {
            let inside = hours[at..]
                .iter()
                .take_while(|(hour, _)| *hour < start + WINDOW_HOURS);
            let window = &hours[at..at + inside.count()];
            if window.len() >= HOURS_FOR_WINDOW {
                means.push((start + anchor, mean(window)));
            }
        }
        next = earliest + 1;
    }
    means
}

/// An interval belongs to the step that holds its middle.
fn bin(
    values: impl Iterator<Item = (i64, f64)>,
    duration: i32,
    calendar: &Calendar,
    cover: i32,
) -> Vec<StepMean> {
    let numbered: Vec<_> = values
        .map(|(start, value)| {
            let middle = instant(start + i64::from(duration - 1) / 2);
            (calendar.index(middle), value)
        })
        .collect();
    step_means(&numbered, (cover as usize).div_ceil(duration as usize))
}

fn step_means(values: &[StepMean], least: usize) -> Vec<StepMean> {
    full_steps(values, least)
        .map(|run| (run[0].0, mean(run)))
        .collect()
}

fn step_maxima(values: &[StepMean], least: usize) -> Vec<StepMean> {
    let highest = |run: &[StepMean]| run.iter().map(|it| it.1).fold(f64::MIN, f64::max);
    full_steps(values, least)
        .map(|run| (run[0].0, highest(run)))
        .collect()
}

fn full_steps(values: &[StepMean], least: usize) -> impl Iterator<Item = &[StepMean]> {
    values
        .chunk_by(|a, b| a.0 == b.0)
        .filter(move |run| run.len() >= least)
}

/// Summing differences keeps the mean of equal values exact, as index bands need.
fn mean(run: &[StepMean]) -> f64 {
    let first = run[0].1;
    first + run.iter().map(|(_, value)| value - first).sum::<f64>() / run.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::air::calendar::Zone;
    use crate::air::series::{DAY, Reading};

    fn series(instrument: &str, first: i64, duration: i32, values: &[f64]) -> Series {
        let starts = (first..).step_by(duration as usize);
        let reading = |(start, &value)| Reading {
            start,
            value,
            status: Status::Provisional,
        };
        Series {
            station: "A".into(),
            variable: "pm10".into(),
            instrument: instrument.into(),
            duration,
            readings: starts.zip(values).map(reading).collect(),
        }
    }

    fn means(step: Step, series: &[Series]) -> Vec<StepMean> {
        average(
            series,
            &Calendar {
                zone: Zone::utc(),
                step,
            },
            Completeness::Eu,
        )
    }

    #[test]
    fn a_day_needs_eighteen_valid_hours() {
        assert_eq!(means(Step::Day, &[series("", 0, HOUR, &[9.1; 17])]), []);
        let mut day = [series("", 0, HOUR, &[9.1; 18])];
        assert_eq!(means(Step::Day, &day), [(0, 9.1)]);
        day[0].readings[3].status = Status::Invalid;
        assert_eq!(means(Step::Day, &day), []);
    }

    #[test]
    fn short_samples_fill_clock_hours() {
        // From 00:21:23 to 02:19:23: only the middle hour is complete.
        let values: Vec<_> = (0..60).map(f64::from).collect();
        assert_eq!(
            means(Step::Hour, &[series("", 1283, 120, &values)]),
            [(1, 33.5)]
        );
    }

    #[test]
    fn each_instrument_counts_once_and_prefers_its_own_daily_mean() {
        let all = [
            series("1", 0, HOUR, &[99.0; 48]),
            series("1", 0, DAY, &[10.0]),
            series("2", 0, DAY, &[14.0]),
        ];
        assert_eq!(means(Step::Day, &all), [(0, 12.0), (1, 99.0)]);
        assert_eq!(means(Step::Hour, &all[1..]), []);
    }
}
