//! The CSV text that a workbook or Parquet file is decoded into once, and then read from like any other.

use std::io::{self, Write};
use std::sync::Arc;

use csv::{StringRecord, Writer};
use tempfile::NamedTempFile;

use super::error::FormatError;
use super::source::{MAX_ROW_BYTES, MAX_TEXT_BYTES, Source, too_much_text};
use super::table::MAX_COLUMNS;

/// The most cells in a sheet or Parquet file, empty ones included.
const MAX_CELLS: u64 = 200_000_000;

pub(super) struct Unpacked {
    writer: Writer<NamedTempFile>,
    row: StringRecord,
    bytes: usize,
}

impl Unpacked {
    /// Refuses a table that is too large before any of it is written.
    pub fn new(rows: u64, columns: usize) -> Result<Self, FormatError> {
        if columns > MAX_COLUMNS || rows.saturating_mul(columns as u64) > MAX_CELLS {
            return Err(FormatError::TooLarge(format!(
                "the table spans {rows} rows and {columns} columns; the limits are {MAX_COLUMNS} columns and {MAX_CELLS} cells"
            )));
        }
        let mut file = super::scratch::create().map_err(FormatError::Io)?;
        // The mark overrides an `encoding` option, which is meant for text files.
        file.write_all("\u{feff}".as_bytes())?;
        Ok(Self {
            writer: Writer::from_writer(file),
            row: StringRecord::new(),
            bytes: 0,
        })
    }

    /// Line breaks become spaces, so that a message's line number is the sheet's row number.
    pub fn cell(&mut self, text: &str) -> Result<(), FormatError> {
        self.bytes += text.len() + 1;
        if self.bytes > MAX_TEXT_BYTES {
            return Err(too_much_text().into());
        }
        if self.row.as_slice().len() + text.len() > MAX_ROW_BYTES {
            return Err(FormatError::TooLarge(format!(
                "a row is longer than {} MiB",
                MAX_ROW_BYTES >> 20
            )));
        }
        match text.contains(['\r', '\n']) {
            true => self.row.push_field(&text.replace(['\r', '\n'], " ")),
            false => self.row.push_field(text),
        }
        Ok(())
    }

    /// Fills the current row with blanks up to a column.
    pub fn skip_to(&mut self, column: usize) -> Result<(), FormatError> {
        (self.row.len()..column).try_for_each(|_| self.cell(""))
    }

    pub fn end_row(&mut self) -> Result<(), FormatError> {
        let written = self.writer.write_byte_record(self.row.as_byte_record());
        self.row.clear();
        Ok(written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            _ => io::Error::other("its cells are out of order"),
        })?)
    }

    pub fn finish(self) -> Result<Source, FormatError> {
        let file = self.writer.into_inner();
        Ok(Source::File(Arc::new(
            file.map_err(|error| error.into_error())?,
        )))
    }
}
