//! Replies that are tables: JSON rows with a link to the next page, or CSV.

use std::borrow::Cow;

use axum::http::{Uri, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Problem;
use super::download::CSV_TYPE;
use crate::formats::spreadsheet;

pub const DEFAULT_PAGE_ROWS: usize = 10_000;
pub const MAX_PAGE_ROWS: usize = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Json,
    Csv,
}

/// A page of a table.
#[derive(Serialize, ToSchema)]
pub struct Table<Row> {
    /// The unit of the values, where they share one.
    pub unit: Option<String>,
    pub rows: Vec<Row>,
    /// The URL of the next page, or null on the last.
    pub next: Option<String>,
}

impl<Row> Table<Row> {
    /// One that is not paged, and whose values share no unit.
    pub fn whole(rows: impl IntoIterator<Item = Row>) -> Self {
        Self {
            unit: None,
            rows: rows.into_iter().collect(),
            next: None,
        }
    }
}

/// One value of a row. A number that is not finite is missing.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Missing,
    Text(&'a str),
    Integer(i64),
    Number(f64),
    /// Printed with only the digits that single precision holds.
    Single(f32),
    /// An array in JSON. In CSV it fills one column per item.
    Singles(&'a [f32]),
}

impl<'a> From<&'a Value> for Cell<'a> {
    /// For CSV, which has no place for arrays and objects.
    fn from(value: &'a Value) -> Self {
        match value {
            Value::String(text) => Self::Text(text),
            Value::Bool(holds) => Self::Text(if *holds { "true" } else { "false" }),
            _ => (value.as_i64().map(Self::Integer))
                .or(value.as_f64().map(Self::Number))
                .unwrap_or(Self::Missing),
        }
    }
}

/// Writes a table row by row, so that only the reply's text is held in memory.
pub struct TableWriter {
    format: Format,
    /// Each column's `"name":`.
    keys: Vec<String>,
    body: Vec<u8>,
    rows: usize,
}

impl TableWriter {
    pub fn new(format: Format, columns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<_> = columns.into_iter().collect();
        let key = |name: &str| format!("{}:", Value::from(name));
        let keys = names.iter().map(|name| key(name.as_ref())).collect();
        let mut table = Self {
            format,
            keys,
            body: Vec::new(),
            rows: 0,
        };
        match format {
            Format::Json => table.body.extend(b"{\"rows\":["),
            Format::Csv => table.row(names.iter().map(|name| Cell::Text(name.as_ref()))),
        }
        table
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) {
        let body = &mut self.body;
        if self.format == Format::Json {
            body.extend(if self.rows == 0 { &b"{"[..] } else { b",{" });
        }
        for (column, cell) in cells.into_iter().enumerate() {
            if column > 0 {
                body.push(b',');
            }
            match self.format {
                Format::Json => {
                    body.extend(self.keys[column].as_bytes());
                    write_json(body, &cell);
                }
                Format::Csv => write_csv(body, cell),
            }
        }
        body.push(if self.format == Format::Json {
            b'}'
        } else {
            b'\n'
        });
        self.rows += 1;
    }

    /// The text written since the last call, for a CSV reply that is sent as it is made.
    pub fn drain(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.body)
    }

    pub fn finish(self, unit: Option<&str>, next: Option<String>) -> Response {
        self.finish_with(&serde_json::json!({"unit": unit, "next": next}))
    }

    /// `fields` is a struct with `unit`, `next` and whatever else stands beside the rows in JSON.
    pub fn finish_with(mut self, fields: &impl Serialize) -> Response {
        let content_type = match self.format {
            Format::Csv => CSV_TYPE,
            Format::Json => {
                self.body.push(b']');
                let opening_brace = self.body.len();
                write_json(&mut self.body, fields);
                self.body[opening_brace] = b',';
                "application/json"
            }
        };
        ([(header::CONTENT_TYPE, content_type)], self.body).into_response()
    }
}

fn write_json(body: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(body, value).expect("plain values always serialise into memory");
}

fn write_csv(body: &mut Vec<u8>, cell: Cell) {
    match cell {
        Cell::Missing => {}
        Cell::Number(number) if !number.is_finite() => {}
        Cell::Single(number) if !number.is_finite() => {}
        Cell::Text(text) => body.extend(csv_text(text).as_bytes()),
        Cell::Singles(numbers) => {
            for (index, &number) in numbers.iter().enumerate() {
                if index > 0 {
                    body.push(b',');
                }
                write_csv(body, Cell::Single(number));
            }
        }
        number => write_json(body, &number),
    }
}

/// Quotes as RFC 4180 does, and puts an apostrophe before what a spreadsheet would run as a formula.
fn csv_text(text: &str) -> Cow<'_, str> {
    let mut text = spreadsheet::guard(text);
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        text = format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text
}

/// The rows per page that a request's `limit` asks for.
pub fn page_rows(limit: Option<usize>) -> Result<usize, Problem> {
    match limit.unwrap_or(DEFAULT_PAGE_ROWS) {
        rows @ 1..=MAX_PAGE_ROWS => Ok(rows),
        rows => Err(Problem::invalid(format!(
            "limit is {rows}, but must be from 1 to {MAX_PAGE_ROWS}"
        ))),
    }
}

/// The request's own URL, with `after` set to where the next page starts.
pub fn next_page(uri: &Uri, after: &str) -> String {
    let mut pairs: Vec<(String, String)> =
        serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap_or_default();
    pairs.retain(|(name, _)| name != "after");
    pairs.push(("after".into(), after.into()));
    let query = serde_urlencoded::to_string(pairs).expect("pairs of text always encode");
    format!("{}?{query}", uri.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn written(format: Format) -> String {
        let mut table = TableWriter::new(format, ["station", "value"]);
        table.row([Cell::Text("=1+\"2\""), Cell::Single(0.1)]);
        table.row([Cell::Text("-5"), Cell::Number(f64::NAN)]);
        let body = table.finish(Some("ppb"), None).into_body();
        String::from_utf8(axum::body::to_bytes(body, 1000).await.unwrap().into()).unwrap()
    }

    #[tokio::test]
    async fn json_has_short_numbers_and_nulls() {
        let expected = r#"{"rows":[{"station":"=1+\"2\"","value":0.1},{"station":"-5","value":null}],"unit":"ppb","next":null}"#;
        assert_eq!(written(Format::Json).await, expected);
    }

    #[tokio::test]
    async fn csv_text_never_becomes_a_formula() {
        assert_eq!(
            written(Format::Csv).await,
            "station,value\n\"'=1+\"\"2\"\"\",0.1\n-5,\n"
        );
    }
}
