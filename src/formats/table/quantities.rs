//! A table's cells as numbers and positions, under the decimal mark that the file proves.

use super::{DecimalMark, Table};
use crate::air::pollutants::{Pollutant, is_sentinel};
use crate::formats::error::FormatError;
use crate::formats::numbers::{self, Number};
use crate::stats::sphere::Position;

impl Table {
    fn parse_number(&self, column: usize) -> Number {
        let is_typed = || self.row[column].ends_with(numbers::TYPED);
        match numbers::parse(self.text(column)) {
            Number::Certain(value, Some(_)) | Number::Ambiguous(value, _) if is_typed() => {
                Number::Certain(value, None)
            }
            number => number,
        }
    }

    /// Whether a cell holds something that is neither a number nor a mark for a missing one.
    pub fn is_text(&self, column: usize) -> bool {
        numbers::parse(self.text(column)) == Number::Text
    }

    pub fn is_missing(&self, column: usize) -> bool {
        numbers::parse(self.text(column)) == Number::Missing
    }

    /// A finite number, or `None` for a blank or a word such as `NA`.
    pub fn number(&mut self, column: usize) -> Result<Option<f64>, FormatError> {
        match self.parse_number(column) {
            Number::Missing => Ok(None),
            Number::Certain(value, _) => Ok(Some(value)),
            Number::Text => Err(self.invalid(column, "is not a number")),
            Number::Ambiguous(value, written) => match self.decimal_mark(column)? {
                Some(mark) if mark != written => Ok(Some((value * 1000.0).round())),
                None if written == DecimalMark::Comma => {
                    Err(self.invalid(column, "could have a decimal comma or grouped thousands; set decimal=comma or decimal=point"))
                }
                _ => Ok(Some(value)),
            },
        }
    }

    /// As [`Table::number`], but also `None` for a code such as -999.
    pub fn measurement(
        &mut self,
        column: usize,
        pollutant: Option<Pollutant>,
    ) -> Result<Option<f64>, FormatError> {
        Ok(self
            .number(column)?
            .filter(|&value| !is_sentinel(value, pollutant)))
    }

    /// The mark that a column's other numbers prove, or failing that the other columns'.
    fn decimal_mark(&mut self, column: usize) -> Result<Option<DecimalMark>, FormatError> {
        if self.dialect.decimal.is_some() {
            return Ok(self.dialect.decimal);
        }
        if self.marks.is_none() {
            let (mut survey, mut marks) = (self.reopen()?, vec![None; self.columns.len()]);
            while survey.advance()? {
                for (at, mark) in marks
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, mark)| mark.is_none())
                {
                    if let Number::Certain(_, proven) = survey.parse_number(at) {
                        *mark = proven;
                    }
                }
            }
            let first = marks.iter().flatten().next().copied();
            let shared = first.filter(|first| marks.iter().flatten().all(|mark| mark == first));
            self.marks = Some(marks.into_iter().map(|mark| mark.or(shared)).collect());
        }
        Ok(self.marks.as_ref().and_then(|marks| marks[column]))
    }

    /// A position in degrees, or `None` where both cells are blank.
    pub fn position(
        &mut self,
        lon_column: usize,
        lat_column: usize,
    ) -> Result<Option<Position>, FormatError> {
        let (lon, lat) = match (self.degrees(lon_column)?, self.degrees(lat_column)?) {
            (Some(lon), Some(lat)) => (lon, lat),
            (None, None) => return Ok(None),
            _ => return Err(self.invalid_row("a position needs both lon and lat")),
        };
        if lon.abs() > 180.0 {
            return Err(self.invalid(
                lon_column,
                "is outside -180 to 180; positions are WGS84 degrees",
            ));
        }
        if lat.abs() > 90.0 {
            let hint = if lon.abs() <= 90.0 {
                "; lon and lat may be swapped"
            } else {
                ""
            };
            return Err(self.invalid(lat_column, format_args!("is outside -90 to 90{hint}")));
        }
        Ok(Some(Position { lon, lat }))
    }

    /// Degrees never reach a thousand, so any mark in them is the decimal one.
    fn degrees(&mut self, column: usize) -> Result<Option<f64>, FormatError> {
        match numbers::parse(self.text(column)) {
            Number::Ambiguous(value, _) => Ok(Some(value)),
            _ => self.number(column),
        }
    }
}
