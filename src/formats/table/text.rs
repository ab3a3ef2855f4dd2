//! The rules for the text of any row, recast or not.

use csv::StringRecord;

use crate::formats::columns::{Column, MAX_NAME_CHARS};
use crate::formats::spreadsheet::unguard;

/// A cell without surrounding space.
pub(in crate::formats) fn clean(cell: &str) -> &str {
    // After a space that follows the separator, the parser leaves quotes in place.
    let spaced = cell
        .strip_prefix(" \"")
        .and_then(|rest| rest.trim_end().strip_suffix('"'));
    unguard(spaced.unwrap_or(cell).trim())
}

/// Refuses a row that stops short of a heading, or holds something beyond the last.
pub(in crate::formats) fn check_width(
    row: &StringRecord,
    columns: &[Column],
) -> Result<(), String> {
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
