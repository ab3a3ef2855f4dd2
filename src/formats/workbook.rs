//! Decodes one sheet of an xlsx workbook: the named one, or the only visible one that holds anything.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::Read;

use calamine::{DataRef, ExcelDateTime, Reader, Sheet, SheetType, SheetVisible, Xlsx};
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use zip::ZipArchive;

use super::error::{FormatError, quoted, quoted_list};
use super::numbers::typed;
use super::source::{MAX_ROW_BYTES, Raw, Source};
use super::table::MAX_COLUMNS;
use super::unpacked::Unpacked;

const MAX_EXPANDED_MIB: u64 = 512;
/// Parts that the library holds in memory, by the end of their name, with their limit in MiB.
const HELD_PARTS: [(&str, u64); 5] = [
    ("sharedstrings.xml", 64),
    ("styles.xml", 4),
    ("theme1.xml", 4),
    ("workbook.xml", 4),
    (".rels", 4),
];
/// The format's own limit.
const MAX_ROWS: usize = 1 << 20;

type Workbook = Xlsx<Box<dyn Raw>>;

/// Also returns a note that names the other sheets that hold anything.
pub(super) fn unpack(
    source: &Source,
    wanted: Option<&str>,
) -> Result<(Source, Option<String>), FormatError> {
    check_expansion(source)?;
    let mut workbook = Workbook::new(source.raw()?).map_err(unreadable)?;
    let mut filled = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && holds_anything(&mut workbook, &sheet.name)? {
            filled.push(sheet);
        }
    }
    let chosen = choose(&filled, wanted)?;
    let note = (filled.len() > 1).then(|| {
        let others = quoted_list(names(&filled).filter(|&name| name != chosen));
        format!(
            "only sheet {} was read, not {others}; sheet= chooses another",
            quoted(chosen)
        )
    });
    Ok((unpack_sheet(&mut workbook, chosen)?, note))
}

fn names(sheets: &[Sheet]) -> impl Iterator<Item = &str> {
    sheets.iter().map(|sheet| sheet.name.as_str())
}

fn choose<'a>(filled: &'a [Sheet], wanted: Option<&str>) -> Result<&'a str, FormatError> {
    let mut candidates = filled.iter().filter(|sheet| match wanted {
        // Spreadsheets keep sheets' names distinct in any letter case.
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    let cause = match (candidates.next(), candidates.next(), wanted) {
        (Some(only), None, _) => return Ok(&only.name),
        _ if filled.is_empty() => {
            return Err(FormatError::Invalid(
                "the workbook has no sheet that holds anything".into(),
            ));
        }
        (Some(_), Some(_), _) => "several sheets hold data, and one is read at a time".into(),
        (None, _, Some(name)) => format!("no sheet named {} holds anything", quoted(name)),
        (None, _, None) => "only hidden sheets hold anything".into(),
    };
    Err(FormatError::Invalid(format!(
        "{cause}; set sheet= to one of {}",
        quoted_list(names(filled))
    )))
}

fn holds_anything(workbook: &mut Workbook, sheet: &str) -> Result<bool, FormatError> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        if *cell.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Inflates every part without keeping it, since the sizes that an archive states may be false.
fn check_expansion(source: &Source) -> Result<(), FormatError> {
    let mut archive = ZipArchive::new(source.raw()?).map_err(unreadable)?;
    let (mut total, mut chunk) = (0, Vec::new());
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let held = HELD_PARTS.iter().find(|(end, _)| name.ends_with(end));
        let mut size = 0;
        loop {
            chunk.clear();
            let mut next = part.by_ref().take(MAX_ROW_BYTES as u64);
            size += next.read_to_end(&mut chunk)? as u64;
            let (known, is_last) = (size.max(part.size()), chunk.len() < MAX_ROW_BYTES);
            let excess = match held {
                _ if known.saturating_add(total) > MAX_EXPANDED_MIB << 20 => {
                    format!("the workbook expands to more than {MAX_EXPANDED_MIB} MiB")
                }
                Some((_, mib)) if known > mib << 20 => {
                    format!("the part {} expands to more than {mib} MiB", quoted(&name))
                }
                _ if is_last => break,
                _ if name.ends_with(".xml") && !chunk.contains(&b'<') => {
                    format!("a cell is longer than {} MiB", MAX_ROW_BYTES >> 20)
                }
                _ => continue,
            };
            return Err(FormatError::TooLarge(format!(
                "{excess}; save the sheet as CSV"
            )));
        }
        total += size;
    }
    Ok(())
}

/// The range that a sheet claims is ignored: a first pass finds the one that it fills.
fn unpack_sheet(workbook: &mut Workbook, sheet: &str) -> Result<Source, FormatError> {
    let (mut last, mut width, mut timed) = (None, 0, HashSet::new());
    each_cell(workbook, sheet, |row, column, value| {
        if last.replace((row, column)) >= Some((row, column)) || row >= MAX_ROWS {
            return Err(unreadable(format_args!("row {} is out of place", row + 1)));
        }
        width = width.max(column + 1);
        if let DataRef::DateTime(time) = value
            && width <= MAX_COLUMNS
            && clock(time).is_some_and(|clock| clock.time() != Time::midnight())
        {
            timed.insert(column);
        }
        Ok(())
    })?;
    let (last_row, _) = last.unwrap_or_default();
    let (mut table, mut current) = (Unpacked::new(last_row as u64 + 1, width)?, 0);
    each_cell(workbook, sheet, |row, column, value| {
        for _ in std::mem::replace(&mut current, row)..row {
            table.skip_to(width)?;
            table.end_row()?;
        }
        table.skip_to(column)?;
        match value {
            DataRef::Empty => table.cell(""),
            DataRef::SharedString(text) => table.cell(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                table.cell(text)
            }
            DataRef::Int(number) => table.cell(&number.to_string()),
            DataRef::Float(number) => table.cell(&typed(number)),
            DataRef::Bool(flag) => table.cell(&flag.to_string()),
            DataRef::Error(error) => table.cell(&error.to_string()),
            DataRef::DateTime(time) => table.cell(&time_text(time, timed.contains(&column))),
        }
    })?;
    table.skip_to(width)?;
    table.end_row()?;
    table.finish()
}

fn each_cell(
    workbook: &mut Workbook,
    sheet: &str,
    mut visit: impl FnMut(usize, usize, &DataRef) -> Result<(), FormatError>,
) -> Result<(), FormatError> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if *cell.get_value() != DataRef::Empty {
            visit(row as usize, column as usize, cell.get_value())?;
        }
    }
    Ok(())
}

/// To the nearest second: times filled down a column drift to such as 00:59:59.997.
fn clock(time: &ExcelDateTime) -> Option<DateTime> {
    let is_date = (1.0..2_958_466.0).contains(&time.as_f64());
    let (year, month, day, hour, minute, second, milli) =
        is_date.then(|| time.to_ymd_hms_milli())?;
    let day = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
    let since_midnight = SignedDuration::from_secs(seconds + i64::from(milli >= 500));
    DateTime::from(day).checked_add(since_midnight).ok()
}

/// A date, with its time if any in its column has one, or a bare time of day up to 24:00.
fn time_text(time: &ExcelDateTime, has_time: bool) -> String {
    let seconds = (time.as_f64() * 86_400.0).round() as i64;
    match clock(time) {
        _ if time.is_duration() || (0..=86_400).contains(&seconds) => {
            let (hour, minute) = (seconds / 3600, seconds / 60 % 60);
            format!("{hour:02}:{minute:02}:{:02}", seconds % 60)
        }
        Some(clock) if has_time => format!("{} {}", clock.date(), clock.time()),
        Some(clock) => clock.date().to_string(),
        None => time.as_f64().to_string(),
    }
}

fn unreadable(cause: impl Display) -> FormatError {
    FormatError::Invalid(format!(
        "the file is a zip archive but not a readable xlsx workbook ({:.200}); send the table itself",
        cause.to_string()
    ))
}
