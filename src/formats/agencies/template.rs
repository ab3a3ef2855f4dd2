//! Fills a description's templates, such as `{date} {hour}:00`, from the rows of one file.

use csv::StringRecord;

use super::words::translate;
use crate::formats::columns::{Column, plain, split_unit};
use crate::formats::table::clean;

/// A file's header and the rows above it.
pub struct Head<'a> {
    pub columns: &'a [Column],
    /// Each heading in plain spelling.
    pub keys: Vec<String>,
    pub titles: &'a [Vec<String>],
}

/// A column of values.
pub struct Slot {
    pub column: usize,
    /// What the `*` of its pattern stood for.
    pub caught: String,
    /// The hour at which its readings begin, in a file with a column per hour.
    pub hour: Option<usize>,
}

enum Part {
    Text(String),
    /// A column, as it is written.
    Cell(usize),
    /// An agency's named column, and the width to which zeros pad it.
    Code(usize, usize),
}

pub struct Template {
    parts: Vec<Part>,
    list: Option<&'static str>,
    /// Neighbouring rows mostly repeat a word, so its meaning is kept.
    last: Option<(String, String)>,
}

impl Template {
    pub fn fixed(text: &str) -> Self {
        Self {
            parts: vec![Part::Text(text.to_owned())],
            list: None,
            last: None,
        }
    }

    /// The first alternative for which the file has everything.
    pub fn bind(alternatives: &'static str, head: &Head, slot: &Slot) -> Option<Self> {
        alternatives.split(" | ").find_map(|text| {
            let (text, list) = text
                .split_once(" -> ")
                .map_or((text, None), |(text, list)| (text, Some(list)));
            let pieces = text.split(['{', '}']).enumerate();
            let parts = pieces.map(|(at, piece)| match at % 2 {
                0 => Some(Part::Text(piece.to_owned())),
                _ => head.resolve(piece, slot),
            });
            Some(Self {
                parts: parts.collect::<Option<_>>()?,
                list,
                last: None,
            })
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().filter_map(|part| match part {
            Part::Cell(column) | Part::Code(column, _) => Some(*column),
            Part::Text(_) => None,
        })
    }

    pub fn fill(&mut self, row: &StringRecord, out: &mut String) {
        out.clear();
        let cell = |column: &usize| clean(row.get(*column).unwrap_or_default());
        for part in &self.parts {
            match part {
                Part::Text(text) => out.push_str(text),
                Part::Cell(column) => out.push_str(cell(column)),
                Part::Code(column, width) => {
                    let cell = without_zero_fraction(cell(column));
                    if !cell.is_empty() {
                        out.extend(std::iter::repeat_n('0', width.saturating_sub(cell.len())));
                    }
                    out.push_str(cell);
                }
            }
        }
        if let Some(list) = self.list {
            self.last.take_if(|(word, _)| word != out);
            let (_, meaning) = self
                .last
                .get_or_insert_with(|| (out.clone(), translate(list, out)));
            out.clone_from(meaning);
        }
    }
}

impl Head<'_> {
    fn resolve(&self, reference: &str, slot: &Slot) -> Option<Part> {
        let text = |text: &str| Some(Part::Text(text.to_owned()));
        let own = &self.columns[slot.column];
        match reference.split_at_checked(1).unwrap_or_default() {
            ("#", "") => text(&own.heading),
            ("#", "name") => text(split_unit(&own.heading).0),
            ("#", "unit") => text(&own.unit.as_ref()?.to_string()),
            ("#", "hour") => text(&slot.hour?.to_string()),
            ("*", "") => text(&slot.caught),
            (">", count) => Some(Part::Cell(slot.column + count.parse::<usize>().ok()?)),
            ("^", count) => {
                let row = self
                    .titles
                    .iter()
                    .nth_back(count.parse::<usize>().ok()? - 1)?;
                text(above(row, slot.column)?)
            }
            ("@", label) => {
                let row = self
                    .titles
                    .iter()
                    .find(|row| plain(&row[0]) == plain(label))?;
                text(above(row, slot.column)?)
            }
            ("=", role) => {
                let at = self.columns.iter().position(|column| column.name == role)?;
                Some(Part::Cell(at))
            }
            _ => {
                let (heading, width) = reference.split_once(':').unwrap_or((reference, "0"));
                let key = plain(heading);
                let at = self.keys.iter().position(|one| *one == key)?;
                Some(Part::Code(at, width.parse().ok()?))
            }
        }
    }
}

/// A data frame saves the code 7 as `7.0`, which must not become another station or instrument.
fn without_zero_fraction(cell: &str) -> &str {
    cell.strip_suffix(".0")
        .filter(|whole| whole.bytes().all(|byte| byte.is_ascii_digit()) && !whole.is_empty())
        .unwrap_or(cell)
}

/// A title's cell holds for the columns to its right, up to the next one. The first is a label.
fn above(row: &[String], column: usize) -> Option<&str> {
    let cells = row.iter().take(column + 1).skip(1);
    cells.map(|cell| cell.trim()).rfind(|cell| !cell.is_empty())
}
