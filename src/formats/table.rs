//! The one reader of uploaded tables: named columns and typed cells, a row at a time.

use std::fmt::Display;
use std::io::Read;

use csv::StringRecord;
use serde::Deserialize;
use utoipa::ToSchema;

use super::agencies::{Hints, Reshaped, Shape};
use super::columns::{Column, MAX_NAME_CHARS, Mapping};
use super::delimited::Delimited;
use super::error::{FormatError, quoted, quoted_list};
use super::json::Json;
use super::numbers::{self, Number};
use super::source::Source;
use super::spreadsheet::unguard;
use super::stamps::{self, DateOrder, Stamp, StampError};
use crate::air::calendar::Zone;
use crate::air::units::Unit;
use crate::stats::sphere::Position;

pub const MAX_COLUMNS: usize = 2000;
/// The header lies within this much text of the top.
const TOP_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) fn symbol(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }
}

/// What a user may say about a file that the file does not settle itself.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub date_order: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    pub encoding: Option<String>,
    pub sheet: Option<String>,
    /// Pairs such as `station:Messort,pm10:Feinstaub`.
    pub columns: Option<String>,
}

/// A file format, seen as rows of text below a header.
pub(super) trait Rows: Send {
    /// Fills `row`, or returns false at the end.
    fn read(&mut self, row: &mut StringRecord) -> Result<bool, FormatError>;
    /// What this format calls a row, and the number of the last one read.
    fn place(&self) -> (&'static str, u64);
    /// The rows above the header.
    fn titles(&self) -> &[Vec<String>] {
        &[]
    }
}

/// Reading blocks, so it belongs on a blocking thread.
pub struct Table {
    source: Source,
    unread: Option<String>,
    dialect: Dialect,
    /// Present in a table of readings, which may be recast.
    hints: Option<Hints>,
    shape: Option<Shape>,
    columns: Vec<Column>,
    rows: Box<dyn Rows>,
    row: StringRecord,
    /// `row` has been read but not yet handed out.
    pending: bool,
    /// Each column's decimal mark, once an ambiguous number has called for them.
    marks: Option<Vec<Option<DecimalMark>>>,
    /// Neighbouring rows mostly share a stamp.
    last_stamp: Option<(String, Stamp)>,
}

impl Table {
    /// Opens xlsx, Parquet, or plain or gzipped CSV or JSON, and finds the header.
    pub fn open(source: Source, dialect: Dialect) -> Result<Self, FormatError> {
        Self::open_with(source, dialect, None)
    }

    /// With `hints`, an agency's export or a column per station or hour is recast as a reading per row.
    pub(super) fn open_with(
        source: Source,
        dialect: Dialect,
        hints: Option<Hints>,
    ) -> Result<Self, FormatError> {
        let (source, unread) = source.unpack(dialect.sheet.as_deref())?;
        let mapping = Mapping::parse(dialect.columns.as_deref().unwrap_or_default())?;
        let text = || source.text(dialect.encoding.as_deref());
        let mut top = Vec::new();
        text()?.take(TOP_BYTES).read_to_end(&mut top)?;
        if top.iter().take(16).any(|&byte| byte == 0) {
            let cause = "the file is not CSV or JSON text, xlsx or Parquet; save it as CSV in UTF-8, or set encoding";
            return Err(FormatError::Invalid(cause.into()));
        }
        let (rows, headings): (Box<dyn Rows>, _) = match top.trim_ascii_start().first() {
            Some(b'[' | b'{') => {
                Json::open(text).map(|(rows, headings)| (Box::new(rows) as _, headings))?
            }
            _ => Delimited::open(text()?, &top, &mapping)
                .map(|(rows, headings)| (Box::new(rows) as _, headings))?,
        };
        if headings.is_empty() {
            return Err(FormatError::Invalid(
                "the body is empty; send CSV, or a JSON array of objects".into(),
            ));
        }
        let (rows, headings, shape) = match &hints {
            Some(hints) => Reshaped::apply(rows, headings, &mapping, hints)?,
            None => (rows, headings, None),
        };
        if headings.len() > MAX_COLUMNS {
            return Err(FormatError::TooLarge(format!(
                "the table has more than {MAX_COLUMNS} columns"
            )));
        }
        let mapping = if shape.is_some() {
            Mapping::default()
        } else {
            mapping
        };
        let columns = mapping.columns(&headings)?;
        let usual_order = shape
            .as_ref()
            .and_then(|shape| shape.description.date_order);
        let dialect = Dialect {
            date_order: dialect.date_order.or(usual_order),
            ..dialect
        };
        let mut table = Self {
            source,
            unread,
            dialect,
            hints,
            shape,
            columns,
            rows,
            row: StringRecord::new(),
            pending: false,
            marks: None,
            last_stamp: None,
        };
        table.pending = table.advance()? && (table.shape.is_some() || !table.take_units());
        Ok(table)
    }

    /// Takes the current row as the columns' units if it looks like them: above all, no number or date.
    fn take_units(&mut self) -> bool {
        let cells =
            (0..self.columns.len()).map(|at| self.text(at).trim_matches(['(', ')', '[', ']']));
        let units: Vec<_> = cells
            .clone()
            .map(|cell| (!matches!(cell, "" | "-")).then(|| Unit::parse(cell)))
            .collect();
        let lacks_station = self.find("station").is_some_and(|at| units[at].is_none());
        let has_concentration =
            self.find("unit").is_none() && units.iter().flatten().any(Unit::is_concentration);
        let is_data = |cell: &str| {
            cell.trim_start_matches('-')
                .starts_with(|c: char| c.is_ascii_digit())
        };
        let is_units = (lacks_station || has_concentration) && !cells.into_iter().any(is_data);
        if is_units {
            for (column, unit) in self.columns.iter_mut().zip(units) {
                column.unit = column.unit.take().or(unit);
            }
        }
        is_units
    }

    pub(super) fn shape(&self) -> Option<&Shape> {
        self.shape.as_ref()
    }

    /// A note on the sheets or nested columns that the file holds beside this table.
    pub fn unread(&self) -> Option<String> {
        self.unread.clone()
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with a role such as `lon`, or with a variable's stored name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    pub fn require(&self, name: &str) -> Result<usize, FormatError> {
        self.find(name).ok_or_else(|| {
            let found = self.columns.iter().map(|column| column.heading.as_str());
            FormatError::Invalid(format!(
                "no column is named {name}; the header has {}",
                quoted_list(found)
            ))
        })
    }

    /// Moves to the next row that holds anything, or returns false at the end.
    pub fn advance(&mut self) -> Result<bool, FormatError> {
        if std::mem::take(&mut self.pending) {
            return Ok(true);
        }
        while self.rows.read(&mut self.row)? {
            let filled = |cell: &str| !cell.trim().is_empty();
            if !self.row.iter().any(filled) || (self.row.len() == 1 && self.row[0].starts_with('#'))
            {
                continue;
            }
            check_width(&self.row, &self.columns).map_err(|cause| self.invalid_row(cause))?;
            return Ok(true);
        }
        Ok(false)
    }

    /// What this format calls a row, and the current one's number in the file.
    pub fn place(&self) -> (&'static str, u64) {
        self.rows.place()
    }

    pub fn invalid_row(&self, cause: impl Display) -> FormatError {
        let (noun, number) = self.place();
        FormatError::Invalid(format!("{noun} {number}: {cause}"))
    }

    /// An error that reads `line 3: lat "95" <cause>`.
    pub fn invalid(&self, column: usize, cause: impl Display) -> FormatError {
        self.invalid_row(format_args!(
            "{:.60} {} {cause}",
            self.columns[column].heading,
            quoted(self.text(column))
        ))
    }

    /// A cell without surrounding space.
    pub fn text(&self, column: usize) -> &str {
        clean(self.row.get(column).unwrap_or_default())
    }

    /// A cell that identifies something, such as a station.
    pub fn name(&self, column: usize) -> Result<&str, FormatError> {
        let text = self.text(column);
        check_name(text).map_err(|cause| self.invalid(column, cause))?;
        Ok(text)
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
        match numbers::parse(self.text(column)) {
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
                    if let Number::Certain(_, proven) = numbers::parse(survey.text(at)) {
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

    /// The zone that the heading of a time, or of its date, names.
    pub(super) fn clock(&self, column: usize) -> Result<Option<Zone>, FormatError> {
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
        match text
            .bytes()
            .take(3)
            .any(|byte| byte == b':')
            .then(|| self.find("date"))
        {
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

    /// The same table from its first row.
    pub fn reopen(&self) -> Result<Self, FormatError> {
        let table = Self::open_with(
            self.source.clone(),
            self.dialect.clone(),
            self.hints.clone(),
        )?;
        Ok(Self {
            unread: self.unread(),
            ..table
        })
    }

    /// The same table under other meanings of its headings, unless the sender gave some.
    pub(super) fn with_columns(mut self, columns: &str) -> Result<Self, FormatError> {
        self.dialect
            .columns
            .get_or_insert_with(|| columns.to_owned());
        self.reopen()
    }
}

/// A cell without surrounding space.
pub(super) fn clean(cell: &str) -> &str {
    // After a space that follows the separator, the parser leaves quotes in place.
    let spaced = cell
        .strip_prefix(" \"")
        .and_then(|rest| rest.trim_end().strip_suffix('"'));
    unguard(spaced.unwrap_or(cell).trim())
}

/// Refuses a row that stops short of a heading, or holds something beyond the last.
pub(super) fn check_width(row: &StringRecord, columns: &[Column]) -> Result<(), String> {
    let (cells, width) = (row.len(), columns.len());
    let is_short = columns
        .iter()
        .skip(cells)
        .any(|column| !column.heading.is_empty());
    if is_short || (cells > width && row.iter().skip(width).any(|cell| !cell.trim().is_empty())) {
        return Err(format!("it has {cells} cells, but the header has {width}"));
    }
    Ok(())
}

/// Refuses text that cannot name a station, variable, instrument or unit.
pub fn check_name(text: &str) -> Result<(), String> {
    if text.is_empty() {
        Err("is blank".into())
    } else if text.len() > MAX_NAME_CHARS && text.chars().count() > MAX_NAME_CHARS {
        Err(format!("is longer than {MAX_NAME_CHARS} characters"))
    } else if text.contains(char::is_control) {
        Err("holds a line break or another control character".into())
    } else {
        Ok(())
    }
}
