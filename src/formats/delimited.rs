//! Rows of delimited text, under whichever separator reveals a header.

use std::collections::HashSet;
use std::io::{Chain, Cursor, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord, Terminator};

use super::agencies;
use super::columns::Mapping;
use super::error::FormatError;
use super::source::Text;
use super::table::Rows;

/// The header lies within this many rows of the top.
const HEADER_SEARCH_ROWS: usize = 50;
/// A row added after the text. The parser lets an open quote run to the end, and this then lands inside it.
const END_MARK: &str = "\u{ffff}";

pub(super) struct Delimited {
    reader: csv::Reader<Chain<Text, Cursor<String>>>,
    line: u64,
    titles: Vec<Vec<String>>,
}

impl Delimited {
    /// Reads up to the header and returns it. `top` is the start of the same text.
    pub fn open(
        text: Text,
        top: &[u8],
        mapping: &Mapping,
    ) -> Result<(Self, Vec<String>), FormatError> {
        // Ending rows at `\n` alone keeps line numbers right in Windows files; cells are trimmed.
        let line_end = if top.contains(&b'\n') { b'\n' } else { b'\r' };
        let builder = |separator| {
            let mut builder = ReaderBuilder::new();
            builder
                .has_headers(false)
                .flexible(true)
                .delimiter(separator)
                .terminator(Terminator::Any(line_end));
            builder
        };
        let (mut most_known, mut separator, mut header_row) = ((0, 0), b',', 0);
        for candidate in *b",;\t|" {
            let rows = builder(candidate)
                .from_reader(top)
                .into_byte_records()
                .map_while(Result::ok);
            for (number, row) in rows.take(HEADER_SEARCH_ROWS).enumerate() {
                let known = (
                    agencies::header_rank(row.iter().map(String::from_utf8_lossy)),
                    known_headings(&row, mapping),
                );
                if known > most_known {
                    (most_known, separator, header_row) = (known, candidate, number);
                }
            }
        }
        let end = Cursor::new(format!("{}{END_MARK}", char::from(line_end)));
        let mut rows = Self {
            reader: builder(separator).from_reader(text.chain(end)),
            line: 0,
            titles: Vec::new(),
        };
        let mut header = StringRecord::new();
        for _ in 0..header_row {
            rows.read(&mut header)?;
            rows.titles.push(header.iter().map(str::to_owned).collect());
        }
        rows.read(&mut header)?;
        Ok((rows, header.iter().map(str::to_owned).collect()))
    }
}

fn known_headings(row: &ByteRecord, mapping: &Mapping) -> usize {
    let columns = row
        .iter()
        .take(super::table::MAX_COLUMNS)
        .map(|cell| mapping.column(&String::from_utf8_lossy(cell)));
    columns
        .filter(|column| column.is_known())
        .map(|column| column.name)
        .collect::<HashSet<_>>()
        .len()
}

impl Rows for Delimited {
    fn read(&mut self, row: &mut StringRecord) -> Result<bool, FormatError> {
        self.reader.get_mut().get_mut().0.start_row();
        let previous = self.line;
        let outcome = self.reader.read_record(row);
        self.line = (self.line + 1).max(self.reader.position().line() - 1);
        let is_read = outcome.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            _ => FormatError::Invalid(format!(
                "line {} is not UTF-8 text; save the file as CSV in UTF-8, or set encoding, as in encoding=windows-1252",
                self.line
            )),
        })?;
        if !row.as_slice().ends_with(END_MARK) {
            return Ok(is_read);
        }
        if row.as_slice() != END_MARK {
            return Err(FormatError::Invalid(format!(
                "line {}: a quote is opened and never closed; remove it, or send the whole file if it was cut short",
                previous + 1
            )));
        }
        row.clear();
        Ok(false)
    }

    fn titles(&self) -> &[Vec<String>] {
        &self.titles
    }

    fn place(&self) -> (&'static str, u64) {
        ("line", self.line)
    }
}
