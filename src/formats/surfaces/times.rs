//! The interval of time that each layer of a surface stands for.

use std::ops::Range;

use jiff::civil::Time;
use jiff::{ToSpan, ZonedDateTime};
use serde::Deserialize;
use utoipa::ToSchema;

use super::invalid;
use crate::air::calendar::{YEARS, Zone, instant};
use crate::formats::error::FormatError;
use crate::formats::stamps::{self, Stamp};

/// The time over which each value is a mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Span {
    Hour,
    Day,
    Month,
    Year,
}

impl Span {
    fn times(self, count: i64) -> Result<jiff::Span, jiff::Error> {
        let none = 0.hours();
        match self {
            Self::Hour => none.try_hours(count),
            Self::Day => none.try_days(count),
            Self::Month => none.try_months(count),
            Self::Year => none.try_years(count),
        }
    }

    /// `count` spans, beginning `skipped` spans after the one that holds `time`.
    fn interval(
        self,
        time: &ZonedDateTime,
        skipped: i64,
        count: i64,
    ) -> Result<Range<i64>, FormatError> {
        let edge = |spans: i64| -> Result<ZonedDateTime, jiff::Error> {
            let start = match self {
                Self::Hour => time.clone(),
                Self::Day => time.start_of_day()?,
                Self::Month => time.first_of_month()?.start_of_day()?,
                Self::Year => time.first_of_year()?.start_of_day()?,
            };
            let edge = start.checked_add(self.times(spans)?)?;
            if self == Self::Hour {
                Ok(edge)
            } else {
                edge.start_of_day()
            }
        };
        match (edge(skipped), edge(skipped + count)) {
            (Ok(start), Ok(end)) if YEARS.contains(&start.year()) => {
                Ok(start.timestamp().as_second()..end.timestamp().as_second())
            }
            _ => Err(invalid(format!(
                "the times run past the year {}",
                YEARS.end()
            ))),
        }
    }
}

/// A month written as `2024-01`.
pub(super) fn month(text: &str) -> Option<Stamp> {
    let is_month = matches!(text.as_bytes(), [_, _, _, _, b'-', _, _]);
    is_month
        .then(|| stamps::parse(&format!("{text}-01"), None).ok())
        .flatten()
}

fn local(second: i64, zone: &Zone) -> ZonedDateTime {
    instant(second).to_zoned_datetime(zone.rules().clone())
}

pub(super) fn successive(
    first: i64,
    span: Span,
    count: usize,
    zone: &Zone,
) -> Result<Vec<Range<i64>>, FormatError> {
    let first = local(first, zone);
    (0..count as i64)
        .map(|skipped| span.interval(&first, skipped, 1))
        .collect()
}

/// The intervals of distinct, rising stamps. Without `span`, their spacing decides.
pub(super) fn intervals(
    seconds: &[i64],
    span: Option<Span>,
    zone: &Zone,
) -> Result<Vec<Range<i64>>, FormatError> {
    let times: Vec<_> = seconds.iter().map(|&second| local(second, zone)).collect();
    let (span, count) = span.map_or_else(|| spacing(&times, zone), |span| (span, 1));
    let mut intervals = times
        .iter()
        .map(|time| span.interval(time, 0, count))
        .collect::<Result<Vec<_>, _>>()?;
    for at in 1..intervals.len() {
        if intervals[at].start < intervals[at - 1].start + 3600 {
            let [earlier, later] = [at - 1, at].map(|at| zone.label(seconds[at]));
            return Err(invalid(format!(
                "the times {earlier} and {later} lie within one step; set step to hour, day, month or year, with one time in each"
            )));
        }
        intervals[at - 1].end = intervals[at - 1].end.min(intervals[at].start);
    }
    Ok(intervals)
}

fn spacing(times: &[ZonedDateTime], zone: &Zone) -> (Span, i64) {
    let gaps = || {
        times
            .windows(2)
            .map(|pair| pair[1].duration_since(&pair[0]).as_hours())
    };
    let all = |same: fn(&ZonedDateTime, &ZonedDateTime) -> bool| {
        times.len() > 1 && times.windows(2).all(|pair| same(&pair[0], &pair[1]))
    };
    let are_dates = times.iter().all(|time| {
        time.time() == Time::midnight() || zone.starts_day(time.timestamp().as_second())
    });
    // Three or more evenly spaced stamps, such as weeks, leave no gaps. A clock change may shift one by an hour.
    let least = gaps().min().unwrap_or(1);
    let is_even = times.len() > 2 && gaps().all(|gap| gap <= least + if least > 1 { 2 } else { 0 });
    if least >= 365 * 24 - 1 && all(|a, b| a.month() == b.month()) {
        (Span::Year, 1)
    } else if least >= 28 * 24 - 1 && all(|a, b| (a.day() - b.day()).abs() <= 3) {
        (Span::Month, 1)
    } else if are_dates || least >= 23 {
        (Span::Day, if is_even { (least + 1) / 24 } else { 1 })
    } else {
        (Span::Hour, gaps().max().filter(|_| is_even).unwrap_or(1))
    }
}
