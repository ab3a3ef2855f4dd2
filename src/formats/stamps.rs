//! Dates and times as people write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::columns::narrow;
use crate::air::calendar::{YEARS, Zone};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Whether `01/02/2024` has the day or the month first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub clock: DateTime,
    pub has_time: bool,
    pub offset: Option<Offset>,
    /// Written as 24:00, which only files that stamp the end of an interval do.
    pub is_end_of_day: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum StampError {
    #[error("is not a date such as 2024-01-31 or a time such as 2024-01-31T13:00:00+01:00")]
    Spelling,
    #[error("is not in the calendar")]
    NoSuchDay,
    #[error("is outside the years {} to {}", YEARS.start(), YEARS.end())]
    Year,
    #[error("could have the day or the month first; set date_order=dmy or date_order=mdy")]
    Order,
}

impl Stamp {
    /// The date that holds most of the 24 hours from this stamp.
    pub(super) fn nearest_day(self) -> Self {
        let middle = self.clock + jiff::SignedDuration::from_hours(12);
        Self {
            clock: middle.date().into(),
            has_time: false,
            offset: None,
            is_end_of_day: false,
        }
    }

    /// The offsets under which a clock in `zone` shows this stamp.
    pub fn offsets(&self, zone: &Zone) -> AmbiguousOffset {
        match self.offset {
            Some(offset) => AmbiguousOffset::Unambiguous { offset },
            None => zone.rules().to_ambiguous_timestamp(self.clock).offset(),
        }
    }

    /// The instant meant. A time that a clock change repeats is taken at its first occurrence.
    pub fn instant(&self, zone: &Zone) -> Timestamp {
        let (AmbiguousOffset::Unambiguous { offset }
        | AmbiguousOffset::Gap { before: offset, .. }
        | AmbiguousOffset::Fold { before: offset, .. }) = self.offsets(zone);
        offset
            .to_timestamp(self.clock)
            .expect("stamps lie within the supported years")
    }
}

pub(super) fn parse(text: &str, order: Option<DateOrder>) -> Result<Stamp, StampError> {
    let text: String = text
        .chars()
        // Some exports quote times, so that spreadsheets leave them alone.
        .filter(|&c| c != '\'')
        .map(|c| narrow(c).to_ascii_lowercase())
        .collect();
    // The time begins with the digits before the first colon.
    let (day, time) = match text.find(':') {
        Some(colon) => text.split_at(
            text[..colon]
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .len(),
        ),
        None => (text.as_str(), ""),
    };
    let day = parse_date(
        day.strip_suffix('t')
            .filter(|_| !time.is_empty())
            .unwrap_or(day),
        order,
    )?;
    let mut stamp = Stamp {
        clock: day.into(),
        has_time: !time.is_empty(),
        offset: None,
        is_end_of_day: false,
    };
    if stamp.has_time {
        let ([hour, minute, second], offset) = parse_time(time).ok_or(StampError::Spelling)?;
        stamp.offset = offset;
        stamp.is_end_of_day = [hour, minute, second] == [24, 0, 0];
        let clock = match stamp.is_end_of_day {
            true => day.tomorrow().map(DateTime::from),
            false => Time::new(hour, minute, second, 0).map(|time| day.to_datetime(time)),
        };
        stamp.clock = clock.map_err(|_| StampError::Spelling)?;
    }
    Ok(stamp)
}

fn parse_date(text: &str, order: Option<DateOrder>) -> Result<Date, StampError> {
    let words = text
        .split(['-', '/', '.', ' ', ',', '\u{a0}', '年', '月', '日'])
        .filter(|word| !word.is_empty());
    let named = |word: &str| word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word));
    let [year, month, day] = match words.take(4).collect::<Vec<_>>()[..] {
        [all] if all.len() == 8 && all.is_ascii() => [&all[..4], &all[4..6], &all[6..]],
        [month, day, year] | [day, month, year] if named(month) && year.len() == 4 => {
            [year, month, day]
        }
        [year, month, day] if year.len() == 4 => [year, month, day],
        [first, second, year] if year.len() == 4 => {
            let number = |word: &str| word.parse::<u8>().map_err(|_| StampError::Spelling);
            match order {
                Some(DateOrder::Mdy) => [year, first, second],
                Some(DateOrder::Dmy) => [year, second, first],
                // Nobody writes the month first with dots.
                None if text.contains('.') || number(first)? == number(second)? => {
                    [year, second, first]
                }
                None => return Err(StampError::Order),
            }
        }
        _ => return Err(StampError::Spelling),
    };
    let by_name = MONTHS
        .iter()
        .position(|name| month.len() >= 3 && name.starts_with(month));
    let month = by_name
        .map(|index| index as i8 + 1)
        .or_else(|| month.parse().ok());
    let (Ok(year), Some(month), Ok(day)) = (year.parse(), month, day.parse()) else {
        return Err(StampError::Spelling);
    };
    if !YEARS.contains(&year) {
        return Err(StampError::Year);
    }
    Date::new(year, month, day).map_err(|_| StampError::NoSuchDay)
}

/// Fractions of a second are dropped.
fn parse_time(text: &str) -> Option<([i8; 3], Option<Offset>)> {
    let end = text
        .find(|c: char| !matches!(c, '0'..='9' | ':' | '.'))
        .unwrap_or(text.len());
    let mut parts = text[..end].split(':');
    let (mut hour, minute): (i8, i8) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let second = parts
        .next()
        .unwrap_or("0")
        .split('.')
        .next()?
        .parse()
        .ok()?;
    let mut rest = text[end..].trim();
    for (half, hours) in [("am", 0), ("pm", 12)] {
        if let Some(after) = rest.strip_prefix(half).filter(|_| (1..=12).contains(&hour)) {
            (hour, rest) = (hour % 12 + hours, after.trim());
        }
    }
    let offset = if rest.is_empty() {
        None
    } else {
        Some(parse_offset(rest)?)
    };
    parts
        .next()
        .is_none()
        .then_some(([hour, minute, second], offset))
}

/// Abbreviations that mean one offset wherever they are used, with that offset in hours.
const ABBREVIATIONS: [(&str, i8); 16] = [
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("mez", 1),
    ("cest", 2),
    ("mesz", 2),
    ("eet", 2),
    ("eest", 3),
    ("myt", 8),
    ("sgt", 8),
    ("hkt", 8),
    ("jst", 9),
    ("kst", 9),
    ("aest", 10),
    ("edt", -4),
    ("pdt", -7),
];

pub(super) fn abbreviated_offset(text: &str) -> Option<Offset> {
    let (_, hours) = ABBREVIATIONS
        .iter()
        .find(|(name, _)| text.eq_ignore_ascii_case(name))?;
    Some(Offset::constant(*hours))
}

/// The zone in a heading's brackets. Other remarks there, such as `local` or `hh:mm`, name none.
pub(super) fn parse_clock(text: &str) -> Result<Option<Zone>, &'static str> {
    let lower = text.to_lowercase();
    let lower = lower.trim_end_matches(" time");
    let offset = abbreviated_offset(lower).or_else(|| parse_offset(&lower.replace(' ', "")));
    let is_abbreviation = |word: &str| {
        (2..=5).contains(&word.len())
            && word.ends_with('t')
            && !["lt", "at", "start"].contains(&word)
    };
    let mut words = lower.split(|c: char| !c.is_ascii_alphabetic());
    match offset {
        Some(offset) => Ok(Zone::parse(&offset.to_string()).ok()),
        None if text.contains('/') && Zone::parse(text).is_ok() => Ok(Zone::parse(text).ok()),
        None if words.any(|word| is_abbreviation(word) || abbreviated_offset(word).is_some()) => {
            Err(
                "names a clock that is unknown or has several meanings; write an offset there, as in (UTC+8), or for readings set time_zone",
            )
        }
        None => Ok(None),
    }
}

fn parse_offset(text: &str) -> Option<Offset> {
    let text = text.trim_start_matches("utc").trim_start_matches("gmt");
    if matches!(text, "" | "z") {
        return Some(Offset::UTC);
    }
    let digits = text
        .strip_prefix(['+', '-'])
        .filter(|digits| digits.is_ascii())?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at(2),
        None => (digits, "0"),
    };
    let (hours, minutes): (u8, u8) = (
        hours.parse().ok()?,
        minutes.parse().ok().filter(|&m| m < 60)?,
    );
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    Offset::from_seconds(if text.starts_with('-') {
        -seconds
    } else {
        seconds
    })
    .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_give_one_instant() {
        let zone = Zone::parse("+01:00").unwrap();
        for text in [
            "2024-08-31T23:00:00.000Z",
            "2024-09-01",
            "2024-08-31 24:00",
            "20240901",
            "2024/9/1 12:00 AM",
            "01.09.2024 04:30:00+0530",
            "31-Aug-2024 11:00 PM UTC",
            "September 1, 2024",
            "2024-08-31T18:00-05",
        ] {
            let instant = parse(text, None).map(|stamp| stamp.instant(&zone).to_string());
            assert_eq!(instant.as_deref(), Ok("2024-08-31T23:00:00Z"), "{text}");
        }
    }

    #[test]
    fn doubtful_stamps_are_refused() {
        assert_eq!(parse("01/02/2024", None), Err(StampError::Order));
        assert_eq!(parse("2006-09-31", None), Err(StampError::NoSuchDay));
        assert_eq!(parse("0206-09-01", None), Err(StampError::Year));
        for text in [
            "",
            "45000",
            "1/2/24",
            "2024-01-01 24:30",
            "2024-01-01 10:00 CET",
            "é:é",
        ] {
            assert_eq!(parse(text, None), Err(StampError::Spelling), "{text}");
        }
    }
}
