//! Rows of JSON, read one at a time: an array of objects, bare or in an envelope, or one object to a line.

use std::io::{BufRead, BufReader};

use csv::StringRecord;
use indexmap::{IndexMap, IndexSet};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::columns::MAX_NAME_CHARS;
use super::error::{FormatError, quoted};
use super::numbers::typed;
use super::source::Text;
use super::table::{MAX_COLUMNS, Rows};

/// Raw values keep a number as it was written, which matters when it is a station's id.
type Object = IndexMap<String, Box<RawValue>>;

/// The members of an envelope that may hold its rows.
const ROW_MEMBERS: [&str; 6] = [
    "results",
    "data",
    "rows",
    "records",
    "items",
    "measurements",
];
/// Objects nested deeper than this stay JSON text, as arrays do.
const MAX_DEPTH: usize = 8;

pub(super) struct Json {
    text: BufReader<Text>,
    keys: IndexSet<String>,
    in_array: bool,
    in_envelope: bool,
    row: u64,
}

impl Json {
    /// Objects may leave keys out, so a first pass collects them all.
    pub fn open(
        text: impl Fn() -> Result<Text, FormatError>,
    ) -> Result<(Self, Vec<String>), FormatError> {
        let (mut survey, mut rows) = (Self::start(&text)?, Self::start(&text)?);
        while rows.keys.len() <= MAX_COLUMNS
            && let Some(object) = survey.object()?
        {
            rows.keys.extend(object.into_keys());
        }
        let headings = rows.keys.iter().cloned().collect();
        Ok((rows, headings))
    }

    /// Moves to just before the first row.
    fn start(text: impl Fn() -> Result<Text, FormatError>) -> Result<Self, FormatError> {
        let mut rows = Self {
            text: BufReader::new(text()?),
            keys: IndexSet::new(),
            in_array: false,
            in_envelope: false,
            row: 0,
        };
        rows.in_envelope = rows.take(b'{')? && rows.find_rows()?;
        if !rows.in_envelope {
            rows.text = BufReader::new(text()?);
        }
        rows.in_array = rows.take(b'[')?;
        Ok(rows)
    }

    /// Passes over an object's members up to an array of rows, or returns false at their end.
    fn find_rows(&mut self) -> Result<bool, FormatError> {
        while self.peek()? == Some(b'"') {
            let key = self.value::<String>()?.to_lowercase();
            if !self.take(b':')? {
                return Err(self.invalid(&format!("a colon must follow {}", quoted(&key))));
            }
            match self.peek()? {
                Some(b'[') if ROW_MEMBERS.contains(&key.as_str()) => return Ok(true),
                Some(b'[' | b'{' | b'"') => drop(self.value::<IgnoredAny>()?),
                // The parser would swallow the byte that ends a number.
                _ => {
                    while self.peek()?.is_some_and(|byte| !b",}".contains(&byte)) {
                        self.text.consume(1);
                    }
                }
            }
            self.take(b',')?;
        }
        Ok(false)
    }

    fn object(&mut self) -> Result<Option<Object>, FormatError> {
        self.text.get_mut().start_row();
        self.row += 1;
        if self.in_array && self.take(b']')? {
            self.in_array = false;
            if self.in_envelope && ((self.take(b',')? && self.find_rows()?) || !self.take(b'}')?) {
                return Err(
                    self.invalid("the JSON object must hold one array of rows, and then close")
                );
            }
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
        let (nested, mut flat) = (self.value()?, Object::new());
        self.flatten(nested, "", 0, &mut flat)?;
        Ok(Some(flat))
    }

    /// Gives the members of nested objects names such as `period.from.utc`.
    fn flatten(
        &self,
        object: Object,
        prefix: &str,
        depth: usize,
        flat: &mut Object,
    ) -> Result<(), FormatError> {
        for (mut key, value) in object {
            key.insert_str(0, prefix);
            if value.get().starts_with('{') && depth < MAX_DEPTH && key.len() <= MAX_NAME_CHARS {
                let inner = serde_json::from_str(value.get());
                let inner = inner.map_err(|error| self.invalid(&error.to_string()))?;
                self.flatten(inner, &format!("{key}."), depth + 1, flat)?;
            } else if let (at, Some(_)) = flat.insert_full(key, value) {
                let key = quoted(&flat.keys()[at]);
                return Err(self.invalid(&format!("two members are both named {key}")));
            }
        }
        Ok(())
    }

    fn value<T: DeserializeOwned>(&mut self) -> Result<T, FormatError> {
        match T::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.text)) {
            Ok(value) => Ok(value),
            Err(error) if error.is_io() => Err(std::io::Error::from(error).into()),
            Err(error) => {
                let cause = error.to_string();
                let hint = match cause.starts_with("expected value") {
                    true => {
                        "; JSON allows no NaN, Infinity or trailing comma, and writes a missing number as null"
                    }
                    false => "",
                };
                Err(self.invalid(&format!("not a JSON object: {cause:.200}{hint}")))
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
        FormatError::Invalid(format!("row {}: {cause}", self.row.max(1)))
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
                raw if raw.starts_with('"') => {
                    let text = serde_json::from_str::<String>(raw);
                    row.push_field(&text.map_err(|error| self.invalid(&error.to_string()))?);
                }
                raw if raw.contains('.') => row.push_field(&typed(raw)),
                raw => row.push_field(raw),
            }
        }
        Ok(true)
    }

    fn place(&self) -> (&'static str, u64) {
        ("row", self.row)
    }
}
