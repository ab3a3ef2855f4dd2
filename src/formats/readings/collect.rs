//! Gathers a table's values by station, variable and instrument.

use indexmap::IndexMap;

use super::clock::{self, Clock};
use super::ends::Lengths;
use super::layout::Layout;
use super::sites::Sites;
use super::variables::Variables;
use super::{Known, Understood, UploadOptions};
use crate::air::pollutants::is_sentinel;
use crate::air::series::{DAY, Status};
use crate::formats::error::FormatError;
use crate::formats::stations::Station;
use crate::formats::table::Table;

/// The most readings in one upload. Each takes 24 bytes until it is stored.
const MAX_READINGS: usize = 20_000_000;
pub const MAX_SERIES: usize = 200_000;
/// Squares of larger values, summed over a panel, lose all precision.
const MAX_MAGNITUDE: f64 = 1e12;

/// A value whose stamp may yet turn out to be the end of its interval.
#[derive(Clone, Copy)]
pub struct Entry {
    pub stamp: i64,
    pub value: f64,
    pub line: u32,
    pub status: Status,
    pub has_time: bool,
}

/// A series whose duration may be unknown, with entries in the file's order.
pub struct Draft {
    pub station: String,
    pub variable: String,
    pub instrument: String,
    pub duration: Option<i32>,
    pub entries: Vec<Entry>,
}

pub fn collect(
    table: &mut Table,
    layout: &Layout,
    options: &UploadOptions,
    known: &Known,
    understood: &mut Understood,
) -> Result<(Vec<Draft>, Vec<Station>), FormatError> {
    let mut variables = Variables::new(options, known, layout)?;
    let (zone, stamps) = clock::choose(table, layout, options, known)?;
    understood.clock = zone.clone().into();
    let mut lengths = Lengths::new(table, layout, options, &zone)?;
    let mut clock = Clock::new(&zone, stamps);
    let mut day_clock = Clock::new(&known.zone, None);
    let mut sites = Sites::new(known, options, layout);
    let mut entries = IndexMap::<(usize, usize, Option<i32>), Vec<Entry>>::new();
    let (mut count, mut blanks, mut sentinels) = (0, 0, 0);
    let mut values = Vec::new();

    while table.advance()? {
        if let Some(reason) = layout
            .skip
            .map(|at| table.text(at))
            .filter(|text| !text.is_empty())
        {
            understood.skip(reason, usize::from(!table.is_missing(layout.values[0])));
            continue;
        }
        let site = sites.of_row(table)?;
        let mut stamp = table.stamp(layout.time)?;
        values.clear();
        for &column in &layout.values {
            let Some(value) = table.number(column)? else {
                blanks += 1;
                continue;
            };
            let heading = &table.columns()[column];
            let name = layout
                .variable
                .map_or(heading.name.as_str(), |at| table.text(at));
            let unit = layout.unit.map_or("", |at| table.text(at));
            let conversion = variables.conversion(name, unit, heading.unit.as_ref(), understood);
            let conversion = conversion.map_err(|cause| table.invalid_row(cause))?;
            if is_sentinel(value, conversion.pollutant) {
                sentinels += 1;
            } else if value.abs() > MAX_MAGNITUDE {
                return Err(table.invalid(column, format_args!("is beyond ±{MAX_MAGNITUDE:e}")));
            } else {
                values.push((conversion.variable, value * conversion.factor));
            }
        }
        let duration = match values.is_empty() {
            true => None,
            false => lengths.of_row(table, stamp)?,
        };
        // An agency's day is the network's day of that date, whatever their clocks.
        if layout.is_agency && duration == Some(DAY) {
            stamp = stamp.nearest_day();
        }
        // Blank rows are placed too: one may be the first of a repeated hour.
        let instant = (if stamp.has_time {
            &mut clock
        } else {
            &mut day_clock
        })
        .place(
            stamp,
            &mut sites.by_key[site].track,
            layout.variable.map_or("", |at| table.text(at)),
        );
        if values.is_empty() {
            continue;
        }
        let status = layout
            .status
            .map_or(Ok(Status::Provisional), |at| status(table, at))?;
        if instant.is_none() && status == Status::Invalid {
            understood.skip("an hour that the clocks skipped", values.len());
            continue;
        }
        let instant = instant.ok_or_else(|| {
            table.invalid(
                layout.time,
                format_args!("does not exist in {}, {SKIPPED_HOUR}", understood.clock),
            )
        })?;
        if !stamp.has_time && duration.is_some_and(|duration| duration != DAY) {
            return Err(table.invalid(
                layout.time,
                "has no time of day, but the duration is less than a day",
            ));
        }
        let duration = if stamp.has_time { duration } else { Some(DAY) };
        for &(variable, value) in &values {
            let entry = Entry {
                stamp: instant,
                value,
                line: table.place().1 as u32,
                status,
                has_time: stamp.has_time,
            };
            entries
                .entry((site, variable, duration))
                .or_default()
                .push(entry);
        }
        count += values.len();
        if count > MAX_READINGS || entries.len() > MAX_SERIES {
            return Err(too_large());
        }
    }

    understood.skip("blank or marked as missing", blanks);
    understood.skip("a code for no reading, such as -999", sentinels);
    understood.stamps = clock.stamps()?;
    let used = entries
        .keys()
        .map(|&(site, ..)| sites.by_key[site].station.as_str());
    let stations = sites.stations(used.collect(), understood)?;
    let drafts = entries
        .into_iter()
        .map(|((site, variable, duration), entries)| Draft {
            station: sites.by_key[site].station.clone(),
            variable: variables.name(variable).to_owned(),
            instrument: sites.by_key[site].instrument.clone(),
            duration,
            entries,
        });
    let drafts: Vec<_> = drafts.collect();
    lengths.check(&drafts, table.place().0)?;
    Ok((drafts, stations))
}

const SKIPPED_HOUR: &str = "where the clocks went forward; \
    set stamps=end if times mark the end of their interval, or time_zone to an offset if they ignore daylight saving";

pub fn too_large() -> FormatError {
    FormatError::TooLarge(format!(
        "an upload holds at most {MAX_READINGS} readings in {MAX_SERIES} series; split the file"
    ))
}

fn status(table: &Table, column: usize) -> Result<Status, FormatError> {
    let is_any = |words: &[&str]| {
        words
            .iter()
            .any(|word| table.text(column).eq_ignore_ascii_case(word))
    };
    if is_any(&["", "provisional", "unverified", "raw", "valid", "ok"]) {
        Ok(Status::Provisional)
    } else if is_any(&["verified", "ratified", "validated"]) {
        Ok(Status::Verified)
    } else if is_any(&["invalid"]) {
        Ok(Status::Invalid)
    } else {
        Err(table.invalid(column, "is not provisional, verified or invalid; to pass the column over, set columns=ignore:HEADING"))
    }
}
