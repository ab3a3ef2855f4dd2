//! Numbers the hours, days, months or years of a network's clock, so that models can count steps.

use jiff::civil::{Date, DateTime, date};
use jiff::fmt::temporal::{DateTimeParser, DateTimePrinter, Pieces};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const EPOCH: Date = date(1970, 1, 1);
const HOUR: i64 = 3600;
/// Years outside this range are typing mistakes, and would overflow step arithmetic.
pub const YEARS: std::ops::RangeInclusive<i16> = 1900..=2200;

/// The length of one time step, and whether its value is a mean or a maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Hour,
    #[default]
    Day,
    #[serde(rename = "daily_max_8h")]
    DailyMax8h,
    DailyMaxHour,
    Month,
    Year,
}

impl Step {
    /// The step of the same length whose value is a mean.
    pub fn of_means(self) -> Self {
        match self {
            Self::DailyMax8h | Self::DailyMaxHour => Self::Day,
            other => other,
        }
    }

    pub fn is_longer_than_day(self) -> bool {
        matches!(self, Self::Month | Self::Year)
    }

    /// How many steps a number of days takes, rounded up.
    pub fn count_in(self, days: u32) -> i64 {
        let days = i64::from(days);
        match self {
            Self::Hour => 24 * days,
            Self::Day | Self::DailyMax8h | Self::DailyMaxHour => days,
            Self::Month => (12 * days + 365) / 366,
            Self::Year => (days + 365) / 366,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CalendarError {
    #[error("time zone {0:?} is neither an offset such as +01:00 nor a name such as Europe/Madrid")]
    Zone(String),
    #[error("{0:?} is not a date such as 2024-01-31 or a time such as 2024-01-31T13:00:00+01:00")]
    Time(String),
    #[error("{0:?} is outside the years {start} to {end}", start = YEARS.start(), end = YEARS.end())]
    Year(String),
}

/// A network's time zone: a fixed offset or an IANA name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone(TimeZone);

impl Zone {
    pub fn parse(text: &str) -> Result<Self, CalendarError> {
        // The parser also takes POSIX rules, which have no stable spelling to store.
        DateTimeParser::new()
            .parse_time_zone(text)
            .ok()
            .filter(|zone| zone.iana_name().is_some() || zone.to_fixed_offset().is_ok())
            .map(Self)
            .ok_or_else(|| CalendarError::Zone(text.to_owned()))
    }

    pub fn utc() -> Self {
        Self(TimeZone::UTC)
    }

    /// The local time at a second since 1970.
    pub fn at(&self, second: i64) -> DateTime {
        self.0.to_datetime(instant(second))
    }

    /// RFC 3339 with the local offset.
    pub fn label(&self, second: i64) -> String {
        let instant = instant(second);
        instant
            .display_with_offset(self.0.to_offset(instant))
            .to_string()
    }

    pub fn starts_day(&self, second: i64) -> bool {
        self.at(second).date() != self.at(second - 1).date()
    }

    pub fn rules(&self) -> &TimeZone {
        &self.0
    }
}

impl TryFrom<String> for Zone {
    type Error = CalendarError;

    fn try_from(text: String) -> Result<Self, CalendarError> {
        Self::parse(&text)
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        DateTimePrinter::new()
            .time_zone_to_string(&zone.0)
            .expect("a name or an offset always prints")
    }
}

/// Maps between instants and step numbers. Consecutive steps have consecutive numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    pub zone: Zone,
    pub step: Step,
}

impl Calendar {
    pub fn with_step(&self, step: Step) -> Self {
        Self {
            zone: self.zone.clone(),
            step,
        }
    }

    /// The step that contains an instant.
    pub fn index(&self, instant: Timestamp) -> i64 {
        let day = || self.zone.0.to_datetime(instant).date();
        match self.step {
            Step::Day | Step::DailyMax8h | Step::DailyMaxHour => day_number(day()),
            Step::Month => month_number(day()),
            Step::Year => month_number(day()).div_euclid(12),
            Step::Hour => (instant.as_second() + self.hour_phase(instant)).div_euclid(HOUR),
        }
    }

    /// A step at the beginning of the supported years.
    pub fn earliest(&self) -> i64 {
        let start = self.zone.0.to_timestamp(date(*YEARS.start(), 1, 2).into());
        self.index(start.expect("the supported years are within every zone's range"))
    }

    /// The instant at which a step begins.
    pub fn start(&self, index: i64) -> Timestamp {
        let midnight = |day: Date| self.zone.0.to_timestamp(day.into());
        let start = match self.step {
            Step::Day | Step::DailyMax8h | Step::DailyMaxHour => {
                EPOCH.checked_add(index.days()).and_then(midnight)
            }
            Step::Month => midnight(first_of_month(index)),
            Step::Year => midnight(first_of_month(12 * index)),
            Step::Hour => Timestamp::from_second(index * HOUR)
                .and_then(|utc| Timestamp::from_second(index * HOUR - self.hour_phase(utc))),
        };
        start.expect("steps come from instants within the supported years")
    }

    /// The seconds since 1970 that a step covers.
    pub fn seconds(&self, index: i64) -> std::ops::Range<i64> {
        self.start(index).as_second()..self.start(index + 1).as_second()
    }

    /// The local clock at the start of a step.
    pub fn local(&self, index: i64) -> DateTime {
        self.zone.0.to_datetime(self.start(index))
    }

    /// RFC 3339 with the local offset for hours, and otherwise the first date.
    pub fn label(&self, index: i64) -> String {
        let start = self.start(index);
        match self.step {
            Step::Hour => self.zone.label(start.as_second()),
            _ => self.local(index).date().to_string(),
        }
    }

    /// The first step of an ISO 8601 date, or the step that contains an ISO 8601 time.
    pub fn parse(&self, text: &str) -> Result<i64, CalendarError> {
        Ok(*self.parse_span(text)?.start())
    }

    /// Every step that a date touches, or the one step that contains a time.
    pub fn parse_span(&self, text: &str) -> Result<std::ops::RangeInclusive<i64>, CalendarError> {
        let invalid = |_| CalendarError::Time(text.to_owned());
        // In a URL, the plus sign of an offset arrives as a space unless the client escaped it.
        let mended = match text.contains('T') {
            true => text.trim().replace(' ', "+"),
            false => text.trim().to_owned(),
        };
        let pieces = Pieces::parse(&mended).map_err(invalid)?;
        let day = pieces.date();
        if !YEARS.contains(&day.year()) {
            return Err(CalendarError::Year(text.to_owned()));
        }
        let step_at = |clock: DateTime| {
            match pieces.to_numeric_offset() {
                Some(offset) => offset.to_timestamp(clock),
                None => self.zone.0.to_timestamp(clock),
            }
            .map(|instant| self.index(instant))
            .map_err(invalid)
        };
        Ok(match pieces.time() {
            Some(time) => step_at(day.to_datetime(time)).map(|step| step..=step)?,
            None if self.step.is_longer_than_day() => {
                step_at(day.into()).map(|step| step..=step)?
            }
            None => step_at(day.into())?..=step_at(day.tomorrow().map_err(invalid)?.into())? - 1,
        })
    }

    /// Hours begin on the local clock's hour, which is not UTC's in zones such as +05:30.
    fn hour_phase(&self, instant: Timestamp) -> i64 {
        i64::from(self.zone.0.to_offset(instant).seconds()).rem_euclid(HOUR)
    }
}

/// The instant of a second since 1970.
pub fn instant(second: i64) -> Timestamp {
    Timestamp::from_second(second).expect("readings lie within the supported years")
}

/// The first day of a month counted from January 1970.
pub(super) fn first_of_month(month: i64) -> Date {
    let first = EPOCH.checked_add(month.months());
    first.expect("months come from instants within the supported years")
}

fn month_number(day: Date) -> i64 {
    12 * i64::from(day.year() - EPOCH.year()) + i64::from(day.month() - 1)
}

fn day_number(day: Date) -> i64 {
    day.duration_since(EPOCH).as_hours() / 24
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calendar(zone: &str, step: Step) -> Calendar {
        let zone = Zone::parse(zone).unwrap();
        Calendar { zone, step }
    }

    #[test]
    fn clock_changes_give_days_of_23_and_25_hours() {
        let hours = calendar("America/Los_Angeles", Step::Hour);
        assert_eq!(hours.parse_span("2019-03-10").unwrap().count(), 23);
        assert_eq!(hours.parse_span("2019-11-03").unwrap().count(), 25);
    }

    #[test]
    fn months_and_years_hold_their_dates_and_reach_past_the_last_year() {
        for (step, first, ahead) in [
            (Step::Month, "1969-02-01", "2231-06-01"),
            (Step::Year, "1969-01-01", "2566-01-01"),
        ] {
            let steps = calendar("Europe/Madrid", step);
            let span = steps.parse_span("1969-02-28").unwrap();
            assert_eq!(
                span.map(|step| steps.label(step)).collect::<Vec<_>>(),
                [first]
            );
            assert_eq!(steps.label(steps.parse("2200-12-31").unwrap() + 366), ahead);
        }
        assert_eq!(
            [Step::Month, Step::Year].map(|step| step.count_in(731)),
            [24, 2]
        );
    }

    #[test]
    fn hours_begin_on_the_local_hour() {
        let hours = calendar("+05:30", Step::Hour);
        let step = hours.parse("2020-01-01T02:59").unwrap();
        assert_eq!(hours.label(step), "2020-01-01T02:00:00+05:30");
    }

    #[test]
    fn days_begin_at_local_midnight() {
        let days = calendar("+01:00", Step::Day);
        assert_eq!(
            days.label(days.parse("1969-12-30T23:30Z").unwrap()),
            "1969-12-31"
        );
    }
}
