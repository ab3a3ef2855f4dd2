//! Places a file's stamps in time, through the changes of its clock.

use std::collections::HashSet;

use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset};

use super::layout::Layout;
use super::{Known, Stamps, UploadOptions};
use crate::air::calendar::Zone;
use crate::formats::error::FormatError;
use crate::formats::stamps::Stamp;
use crate::formats::table::Table;

/// The zone of a file's times, and which end of their intervals they mark where that is known.
pub fn choose(
    table: &Table,
    layout: &Layout,
    options: &UploadOptions,
    known: &Known,
) -> Result<(Zone, Option<Stamps>), FormatError> {
    let description = table.shape().map(|shape| shape.description);
    let zone = match &options.time_zone {
        // An unescaped `+` in a query arrives as a space.
        Some(text) => Zone::parse(&text.replace(' ', "+")).map_err(|cause| {
            FormatError::Invalid(format!("time_zone: {:.200}", cause.to_string()))
        })?,
        None => (table.clock(layout.time)?)
            .or_else(|| description?.clock.clone())
            .unwrap_or_else(|| known.zone.clone()),
    };
    let has_starts =
        layout.end.is_some() || table.shape().is_some_and(|shape| shape.has_ending_hours);
    let stamps = options.stamps.or_else(|| description?.stamps);
    Ok((
        zone,
        if has_starts {
            Some(Stamps::Start)
        } else {
            stamps
        },
    ))
}

/// A run of rows in which a stamp should occur once.
#[derive(Default)]
pub struct Track {
    /// The last instant that no clock change touched.
    last_plain: Option<i64>,
    repeated: HashSet<(String, DateTime)>,
}

pub struct Clock<'a> {
    zone: &'a Zone,
    stamps: Option<Stamps>,
    has_hour_0: bool,
    has_hour_24: bool,
}

impl<'a> Clock<'a> {
    pub fn new(zone: &'a Zone, stamps: Option<Stamps>) -> Self {
        Self {
            zone,
            stamps,
            has_hour_0: false,
            has_hour_24: false,
        }
    }

    /// Seconds since 1970, or `None` for a time that the clocks skipped.
    ///
    /// A time that they repeat is met twice by each `variable`, in the order that the file runs.
    pub fn place(&mut self, stamp: Stamp, track: &mut Track, variable: &str) -> Option<i64> {
        self.has_hour_24 |= stamp.is_end_of_day;
        self.has_hour_0 |=
            stamp.has_time && !stamp.is_end_of_day && stamp.clock.time() == Time::midnight();
        let under = |offset: Offset| {
            offset
                .to_timestamp(stamp.clock)
                .expect("stamps lie within the supported years")
        };
        match stamp.offsets(self.zone) {
            AmbiguousOffset::Unambiguous { offset } => {
                Some(*track.last_plain.insert(under(offset).as_second()))
            }
            AmbiguousOffset::Gap { before, after } => {
                // The moment of the change still ends an interval, and may begin a day.
                let just_before = under(before) - jiff::SignedDuration::from_secs(1);
                let is_edge = self.zone.rules().to_offset(just_before) != after;
                let may_end =
                    self.stamps == Some(Stamps::End) || (self.stamps.is_none() && self.has_hour_24);
                (!stamp.has_time || (is_edge && may_end)).then(|| under(before).as_second())
            }
            AmbiguousOffset::Fold { before, after } => {
                let is_second = !track.repeated.insert((variable.to_owned(), stamp.clock));
                let runs_backwards = track.last_plain > Some(under(after).as_second());
                let is_later = stamp.has_time && is_second != runs_backwards;
                Some(under(if is_later { after } else { before }).as_second())
            }
        }
    }

    /// Which end of their intervals the stamps seen so far mark.
    pub fn stamps(&self) -> Result<Stamps, FormatError> {
        match (self.stamps, self.has_hour_24, self.has_hour_0) {
            (Some(stamps), ..) => Ok(stamps),
            (None, false, _) => Ok(Stamps::Start),
            (None, true, false) => Ok(Stamps::End),
            (None, true, true) => Err(FormatError::Invalid(
                "the file has both 00:00 and 24:00; set stamps=start or stamps=end".into(),
            )),
        }
    }
}
