//! Gathers a table's values by station, variable and instrument.

use indexmap::IndexMap;

use super::clock::{Clock, Track};
use super::intervals::parse_duration;
use super::layout::Layout;
use super::variables::Variables;
use super::{Known, Understood, UploadOptions};
use crate::air::pollutants::is_sentinel;
use crate::air::series::{DAY, Status};
use crate::formats::error::{FormatError, quoted};
use crate::formats::table::Table;

/// The most readings in one upload. Each takes 24 bytes until it is stored.
const MAX_READINGS: usize = 20_000_000;
const MAX_SERIES: usize = 200_000;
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

/// One instrument at one station.
struct Site {
    station: String,
    instrument: String,
    track: Track,
}

pub fn collect(
    table: &mut Table,
    layout: &Layout,
    options: &UploadOptions,
    known: &Known,
    understood: &mut Understood,
) -> Result<Vec<Draft>, FormatError> {
    let stated_duration = options.duration.as_deref().map(|text| {
        parse_duration(text)
            .map_err(|cause| FormatError::Invalid(format!("duration {} {cause}", quoted(text))))
    });
    let stated_duration = stated_duration.transpose()?;
    let mut variables = Variables::new(options, known, layout)?;
    let mut clock = Clock::new(&known.zone, options.stamps);
    let mut sites = Sites {
        known,
        options,
        layout,
        by_key: IndexMap::new(),
        key: String::new(),
    };
    let mut entries = IndexMap::<(usize, usize, Option<i32>), Vec<Entry>>::new();
    let (mut count, mut blanks, mut sentinels) = (0, 0, 0);
    let mut values = Vec::new();

    while table.advance()? {
        let site = sites.of_row(table)?;
        let stamp = table.stamp(layout.time)?;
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
        // Blank rows are placed too: one may be the first of a repeated hour.
        let instant = clock.place(
            stamp,
            &mut sites.by_key[site].track,
            layout.variable.map_or("", |at| table.text(at)),
        );
        if values.is_empty() {
            continue;
        }
        let instant = instant.ok_or_else(|| table.invalid(layout.time, SKIPPED_HOUR))?;
        let duration = match layout.duration.filter(|&at| !table.text(at).is_empty()) {
            Some(at) => {
                Some(parse_duration(table.text(at)).map_err(|cause| table.invalid(at, cause))?)
            }
            None => stated_duration,
        };
        if !stamp.has_time && duration.is_some_and(|duration| duration != DAY) {
            return Err(table.invalid(
                layout.time,
                "has no time of day, but the duration is less than a day",
            ));
        }
        let duration = if stamp.has_time { duration } else { Some(DAY) };
        let status = layout
            .status
            .map_or(Ok(Status::Provisional), |at| status(table, at))?;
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
    let drafts = entries
        .into_iter()
        .map(|((site, variable, duration), entries)| Draft {
            station: sites.by_key[site].station.clone(),
            variable: variables.name(variable).to_owned(),
            instrument: sites.by_key[site].instrument.clone(),
            duration,
            entries,
        });
    Ok(drafts.collect())
}

const SKIPPED_HOUR: &str = "does not exist in the network's time zone, where the clocks went forward; \
    set stamps=end if times mark the end of their interval, or give them an offset if they ignore daylight saving";

fn too_large() -> FormatError {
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

struct Sites<'a> {
    known: &'a Known,
    options: &'a UploadOptions,
    layout: &'a Layout,
    by_key: IndexMap<String, Site>,
    key: String,
}

impl Sites<'_> {
    fn of_row(&mut self, table: &Table) -> Result<usize, FormatError> {
        let station = match self.layout.station {
            Some(at) => table.name(at)?,
            None => self.options.station.as_deref().unwrap_or_default(),
        };
        let named = self
            .layout
            .instrument
            .filter(|&at| !table.text(at).is_empty());
        let instrument = named.map_or(Ok(""), |at| table.name(at))?;
        self.key.clear();
        self.key.extend([station, "\0", instrument]);
        if let Some(site) = self.by_key.get_index_of(&self.key) {
            return Ok(site);
        }
        if !self.known.stations.contains_key(station) {
            return Err(table.invalid_row(self.unknown(station)));
        }
        if self.by_key.len() == MAX_SERIES {
            return Err(too_large());
        }
        let site = Site {
            station: station.to_owned(),
            instrument: instrument.to_owned(),
            track: Track::default(),
        };
        Ok(self.by_key.insert_full(self.key.clone(), site).0)
    }

    /// Spreadsheets drop leading zeros, and people change letter case and spacing.
    fn unknown(&self, station: &str) -> String {
        let loose = |id: &str| {
            id.trim_start_matches('0')
                .replace(char::is_whitespace, "")
                .to_lowercase()
        };
        let advice = match self
            .known
            .stations
            .keys()
            .filter(|id| loose(id) == loose(station))
            .min()
        {
            Some(near) => format!("is it {}?", quoted(near)),
            None => "upload it to the network's stations first".into(),
        };
        format!("station {} is unknown; {advice}", quoted(station))
    }
}
