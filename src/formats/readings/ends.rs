//! How long a row's reading lasts, from its duration or from the end of its interval.

use jiff::civil::Time;
use jiff::tz::AmbiguousOffset;

use super::UploadOptions;
use super::collect::Draft;
use super::intervals::{duration_label, parse_duration};
use super::layout::Layout;
use crate::air::calendar::Zone;
use crate::air::series::{DAY, HOUR};
use crate::formats::error::{FormatError, quoted};
use crate::formats::stamps::Stamp;
use crate::formats::table::Table;

const IGNORE: &str = "if the column does not end each reading, set columns=ignore:HEADING";

pub struct Lengths<'a> {
    layout: &'a Layout,
    option: Option<i32>,
    /// The clocks of starts and of ends.
    zones: [Zone; 2],
    /// Whether a row ends on the date of its start, which shows that end dates are included.
    has_same_date: bool,
    /// The first row that ends on the next date, with no duration to say that it lasts one day.
    next_date: Option<u64>,
}

impl<'a> Lengths<'a> {
    pub fn new(
        table: &Table,
        layout: &'a Layout,
        options: &UploadOptions,
        zone: &Zone,
    ) -> Result<Self, FormatError> {
        let option = options.duration.as_deref().map(|text| {
            parse_duration(text)
                .map_err(|cause| FormatError::Invalid(format!("duration {} {cause}", quoted(text))))
        });
        let end = layout.end.filter(|_| options.time_zone.is_none());
        let end_zone = end.map_or(Ok(None), |at| table.columns()[at].clock())?;
        Ok(Self {
            layout,
            option: option.transpose()?,
            zones: [zone.clone(), end_zone.unwrap_or_else(|| zone.clone())],
            has_same_date: false,
            next_date: None,
        })
    }

    /// Seconds, or `None` where only the spacing of the rows can tell.
    pub fn of_row(&mut self, table: &mut Table, start: Stamp) -> Result<Option<i32>, FormatError> {
        let stated = match self
            .layout
            .duration
            .filter(|&at| !table.text(at).is_empty())
        {
            Some(at) => Some(parse_duration(table.text(at)).map_err(|it| table.invalid(at, it))?),
            None => self.option,
        };
        let Some(at) = self.layout.end.filter(|&at| !table.is_missing(at)) else {
            return Ok(stated);
        };
        let end = table
            .end_stamp(at, start)
            .map_err(|error| FormatError::Invalid(format!("{error}; {IGNORE}")))?;
        let refuse = |cause: String| Err(table.invalid(at, cause));
        let is_date = |stamp: Stamp| stamp.clock.time() == Time::midnight();
        let are_dates = is_date(start) && is_date(end) && !end.is_end_of_day;
        let seconds = self.between(start, end);
        let length = match seconds {
            _ if seconds > i64::from(DAY + HOUR) => {
                return refuse(format!(
                    "is {:.1} days after the start, but a reading lasts at most one day, so a longer sample cannot be stored; {IGNORE}",
                    seconds as f64 / f64::from(DAY)
                ));
            }
            0 if are_dates && stated.is_none() => {
                self.has_same_date = true;
                DAY
            }
            _ if seconds < 0 && (end.has_time || end.clock.date() < start.clock.date()) => {
                return refuse(format!("is before the start; {IGNORE}"));
            }
            // After a start with a time of day, a bare date leaves the length open.
            _ if seconds <= 0 || !(end.has_time || is_date(start)) => {
                let cause = "does not show how long the reading lasts; set duration, as in duration=1d, 1h or 15m";
                return stated.map(Some).ok_or_else(|| table.invalid(at, cause));
            }
            _ => whole_length(seconds as i32),
        };
        match stated {
            // A sampler starts and stops a little off its schedule.
            Some(stated) if (stated - length).abs() <= stated / 10 => Ok(Some(stated)),
            Some(stated) => refuse(format!(
                "is {} after the start, but the duration is {}; drop one, or set columns=ignore:HEADING",
                duration_label(length),
                duration_label(stated)
            )),
            None => {
                if seconds > 0 && !start.has_time && !end.has_time && !self.layout.is_agency {
                    self.next_date.get_or_insert(table.place().1);
                }
                Ok(Some(length))
            }
        }
    }

    /// Across a change of the clocks, the shorter of the time that passed and the time that they show.
    fn between(&self, start: Stamp, end: Stamp) -> i64 {
        let shown = end.clock.duration_since(start.clock).as_secs();
        let [start_zone, end_zone] = &self.zones;
        let from = start.instant(start_zone).as_second();
        let under = |offset| {
            let offset = Some(offset);
            Stamp { offset, ..end }.instant(end_zone).as_second() - from
        };
        let passed = match end.offsets(end_zone) {
            AmbiguousOffset::Fold { before, after } if under(before) <= 0 => under(after),
            _ => end.instant(end_zone).as_second() - from,
        };
        let is_one_clock = start.offset.or(end.offset).is_none() && start_zone == end_zone;
        match is_one_clock && shown > 0 && shown < i64::from(DAY - HOUR) && passed > 0 {
            true => shown.min(passed),
            false => passed,
        }
    }

    /// Refuses ends on the next date where the file suggests that they are included, making two days.
    pub fn check(&self, drafts: &[Draft], noun: &str) -> Result<(), FormatError> {
        let Some(line) = self.next_date else {
            return Ok(());
        };
        let days_apart = drafts.iter().flat_map(|draft| {
            let pairs = draft.entries.array_windows();
            pairs.map(|[a, b]| ((b.stamp - a.stamp).abs() + i64::from(HOUR)) / i64::from(DAY))
        });
        if self.has_same_date || days_apart.filter(|&days| days > 0).min() == Some(2) {
            return Err(FormatError::Invalid(format!(
                "{noun} {line}: the other rows suggest that the end date is included, so this sample lasts two days, \
                 but a reading lasts at most one; if it does last one, set duration=1d"
            )));
        }
        Ok(())
    }
}

/// An end may be the interval's last second or minute, such as 00:59. A day may have a clock change.
fn whole_length(seconds: i32) -> i32 {
    let whole = match seconds {
        _ if seconds % 60 == 59 => seconds + 1,
        _ if seconds % 300 == 240 => seconds + 60,
        _ => seconds,
    };
    if whole >= DAY - HOUR { DAY } else { whole }
}
