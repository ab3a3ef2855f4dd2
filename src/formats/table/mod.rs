//! The one reader of uploaded tables: named columns and typed cells, a row at a time.

mod dialect;
mod quantities;
mod text;
mod times;

use std::fmt::Display;
use std::io::Read;

use csv::StringRecord;

use super::agencies::{Hints, Reshaped, Shape};
use super::columns::{Column, Mapping};
use super::delimited::Delimited;
use super::error::{FormatError, quoted, quoted_list};
use super::json::Json;
use super::source::Source;
use super::stamps::Stamp;
use crate::air::units::Unit;
pub use dialect::{DecimalMark, Dialect};
pub use text::check_name;
pub(super) use text::{check_width, clean};

pub const MAX_COLUMNS: usize = 2000;
/// The header lies within this much text of the top.
const TOP_BYTES: u64 = 64 << 10;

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
        let (rows, headings): (Box<dyn Rows>, _) = match is_json(&top) {
            true => Json::open(text).map(|(rows, headings)| (Box::new(rows) as _, headings))?,
            false => Delimited::open(text()?, &top, &mapping)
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
        let mapping = match (&shape, &hints) {
            (Some(_), _) => Mapping::default(),
            (None, Some(_)) => mapping.with_interval(&headings),
            (None, None) => mapping,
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

fn is_json(top: &[u8]) -> bool {
    match top.trim_ascii_start() {
        // A title such as `[Daily export]`.
        [b'[', next, ..] if next.is_ascii_alphabetic() => false,
        top => matches!(top, [b'[' | b'{', ..]),
    }
}
