//! Rows of a JSON array of objects, or of one object to a line, read one at a time.

use std::io::{BufRead, BufReader};

use csv::StringRecord;
use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::{FormatError, quoted};
use super::source::Text;
use super::table::{MAX_COLUMNS, Rows};

/// Raw values keep a number as it was written, which matters when it is a station's id.
type Object = IndexMap<String, Box<RawValue>>;

pub(super) struct Json {
    text: BufReader<Text>,
    keys: IndexSet<String>,
    in_array: bool,
    row: u64,
}

impl Json {
    /// Objects may leave keys out, so a first pass over `survey` collects them all.
    pub fn open(survey: Text, text: Text) -> Result<(Self, Vec<String>), FormatError> {
        let (mut survey, mut rows) = (Self::start(survey)?, Self::start(text)?);
        while rows.keys.len() <= MAX_COLUMNS
            && let Some(object) = survey.object()?
        {
            rows.keys.extend(object.into_keys());
        }
        let headings = rows.keys.iter().cloned().collect();
        Ok((rows, headings))
    }

    fn start(text: Text) -> Result<Self, FormatError> {
        let mut rows = Self {
            text: BufReader::new(text),
            keys: IndexSet::new(),
            in_array: false,
            row: 0,
        };
        rows.in_array = rows.take(b'[')?;
        Ok(rows)
    }

    fn object(&mut self) -> Result<Option<Object>, FormatError> {
        self.text.get_mut().start_row();
        self.row += 1;
        if self.in_array && self.take(b']')? {
            self.in_array = false;
            if self.peek()?.is_some() {
                return Err(self.invalid("text follows the end of the JSON array"));
            }
        }
        if !self.in_array && self.peek()?.is_none() {
            return Ok(None);
        }
        if self.in_array && self.row > 1 && !self.take(b',')? {
            return Err(self.invalid("the JSON array needs a comma or a closing bracket here"));
        }
        match Object::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.text)) {
            Ok(object) => Ok(Some(object)),
            Err(error) if error.is_io() => Err(std::io::Error::from(error).into()),
            Err(error) => {
                Err(self.invalid(&format!("not a JSON object: {:.200}", error.to_string())))
            }
        }
    }

    fn peek(&mut self) -> Result<Option<u8>, FormatError> {
        loop {
            match self.text.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() => self.text.consume(1),
                other => return Ok(other.copied()),
            }
        }
    }

    fn take(&mut self, byte: u8) -> Result<bool, FormatError> {
        let found = self.peek()? == Some(byte);
        self.text.consume(usize::from(found));
        Ok(found)
    }

    fn invalid(&self, cause: &str) -> FormatError {
        FormatError::Invalid(format!("row {}: {cause}", self.row))
    }
}

impl Rows for Json {
    fn read(&mut self, row: &mut StringRecord) -> Result<bool, FormatError> {
        let Some(object) = self.object()? else {
            return Ok(false);
        };
        row.clear();
        for key in &self.keys {
            match object.get(key).map_or("null", |value| value.get()) {
                "null" => row.push_field(""),
                raw if raw.starts_with(['{', '[']) => {
                    let cause =
                        "is nested; send an array of objects that hold only text and numbers";
                    return Err(self.invalid(&format!("{} {cause}", quoted(key))));
                }
                raw if raw.starts_with('"') => {
                    let text = serde_json::from_str::<String>(raw);
                    row.push_field(&text.map_err(|error| self.invalid(&error.to_string()))?);
                }
                raw => row.push_field(raw),
            }
        }
        Ok(true)
    }

    fn place(&self) -> (&'static str, u64) {
        ("row", self.row)
    }
}
