//! Averages readings to hours or days, leaving out steps that are too thinly covered.

use super::calendar::{Calendar, Step, instant};
use super::series::{HOUR, Series, Status};

/// The seconds that readings must cover for a mean to count.
#[derive(Clone, Copy, Debug)]
pub struct Completeness {
    pub hour: i32,
    pub day: i32,
}

impl Completeness {
    /// 45 minutes of an hour and 18 hours of a day, as in the EU and the US.
    pub const THREE_QUARTERS: Self = Self {
        hour: 45 * 60,
        day: 18 * HOUR,
    };
}

/// A step's number in its calendar, and the mean over it.
pub type StepMean = (i64, f64);

/// The means of one variable at one station, in order of time.
///
/// Each instrument must be complete by itself, and then counts once. Where one reports a step at
/// several durations the longest is used, since that is the operator's own average.
pub fn average(series: &[Series], calendar: &Calendar, rule: Completeness) -> Vec<StepMean> {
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
    match calendar.step {
        Step::Hour if series.duration > HOUR => Vec::new(),
        Step::Hour => bin(values, series.duration, calendar, rule.hour),
        Step::Day if series.duration >= HOUR => bin(values, series.duration, calendar, rule.day),
        Step::Day => {
            let clock = Calendar {
                step: Step::Hour,
                ..calendar.clone()
            };
            let hours = bin(values, series.duration, &clock, rule.hour).into_iter();
            let hours = hours.map(|(hour, mean)| (clock.start(hour).as_second(), mean));
            bin(hours, HOUR, calendar, rule.day)
        }
    }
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

fn step_means(values: &[(i64, f64)], least: usize) -> Vec<StepMean> {
    values
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|run| run.len() >= least)
        .map(|run| {
            // Summing differences keeps the mean of equal values exact, as index bands need.
            let (step, first) = run[0];
            let excess: f64 = run.iter().map(|(_, value)| value - first).sum();
            (step, first + excess / run.len() as f64)
        })
        .collect()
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
            Completeness::THREE_QUARTERS,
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
