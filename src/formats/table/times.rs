//! A table's cells as dates and times, in the date order that the file proves.

use super::Table;
use crate::air::calendar::Zone;
use crate::formats::columns::{END, END_DATE};
use crate::formats::error::{FormatError, quoted};
use crate::formats::stamps::{self, DateOrder, Stamp, StampError};

impl Table {
    /// The column to pass to [`Table::stamp`].
    pub fn time_column(&self) -> Result<usize, FormatError> {
        self.require("time")
            .or_else(|error| self.find("date").ok_or(error))
    }

    /// A date or time. A bare time of day takes its date from the `date` column.
    pub fn stamp(&mut self, column: usize) -> Result<Stamp, FormatError> {
        let text = self.stamp_text(column);
        if let Some((_, stamp)) = self.last_stamp.as_ref().filter(|(last, _)| *last == text) {
            return Ok(*stamp);
        }
        let text = text.into_owned();
        let mut parsed = stamps::parse(&text, self.dialect.date_order);
        if parsed == Err(StampError::Order) {
            self.dialect.date_order = self.survey_date_order(column)?;
            parsed = stamps::parse(&text, self.dialect.date_order);
        }
        let mut stamp = parsed
            .map_err(|cause| self.invalid_row(format_args!("time {} {cause}", quoted(&text))))?;
        // Readings follow a heading's clock themselves, through its changes.
        if let (None, true, None) = (stamp.offset, stamp.has_time, &self.hints)
            && let Some(zone) = self.clock(column)?
        {
            stamp.offset = Some(zone.rules().to_offset(stamp.instant(&zone)));
        }
        self.last_stamp = Some((text, stamp));
        Ok(stamp)
    }

    /// The end of an interval. A bare time of day without a date of its own is the next one after `start`.
    pub(in crate::formats) fn end_stamp(
        &mut self,
        column: usize,
        start: Stamp,
    ) -> Result<Stamp, FormatError> {
        let text = self.stamp_text(column);
        if !is_bare_time(text.trim_start()) {
            return self.stamp(column);
        }
        let mut end = stamps::parse(&format!("{} {text}", start.clock.date()), None)
            .map_err(|cause| self.invalid(column, cause))?;
        if end.clock < start.clock {
            end.clock = end
                .clock
                .saturating_add(jiff::SignedDuration::from_hours(24));
        }
        Ok(end)
    }

    /// The zone that the heading of a time, or of its date, names.
    pub(in crate::formats) fn clock(&self, column: usize) -> Result<Option<Zone>, FormatError> {
        let own = [Some(column), self.find("date")]
            .into_iter()
            .flatten()
            .map(|at| &self.columns[at]);
        let recast = self
            .shape
            .iter()
            .filter(|shape| !shape.description.is_agency());
        let mut columns = own.chain(recast.flat_map(|shape| &shape.time_columns));
        columns
            .find_map(|column| column.clock().transpose())
            .transpose()
    }

    fn stamp_text(&self, column: usize) -> std::borrow::Cow<'_, str> {
        let text = self.text(column);
        let date = if self.columns[column].name == END {
            END_DATE
        } else {
            "date"
        };
        match is_bare_time(text).then(|| self.find(date)) {
            Some(Some(date)) => format!("{} {text}", self.text(date)).into(),
            _ => text.into(),
        }
    }

    /// The order shown by the first date that can be read only one way.
    fn survey_date_order(&self, column: usize) -> Result<Option<DateOrder>, FormatError> {
        let mut survey = self.reopen()?;
        while survey.advance()? {
            let fits = |order| stamps::parse(&survey.stamp_text(column), Some(order)).is_ok();
            match (fits(DateOrder::Dmy), fits(DateOrder::Mdy)) {
                (true, false) => return Ok(Some(DateOrder::Dmy)),
                (false, true) => return Ok(Some(DateOrder::Mdy)),
                _ => {}
            }
        }
        Ok(None)
    }
}

fn is_bare_time(text: &str) -> bool {
    text.bytes().take(3).any(|byte| byte == b':')
}
