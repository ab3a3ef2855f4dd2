//! What a column's heading means, however it is spelled.

use unicode_normalization::UnicodeNormalization;

use super::error::{FormatError, quoted};
use super::stamps;
use crate::air::calendar::Zone;
use crate::air::pollutants::Pollutant;
use crate::air::units::Unit;

/// The most characters in the name of a station, variable, instrument or unit.
pub const MAX_NAME_CHARS: usize = 200;

/// Each role's name, then other headings that mean the same.
const ROLES: &[&[&str]] = &[
    &[
        "station",
        "station_id",
        "station_code",
        "stationid",
        "site",
        "site_id",
        "site_code",
    ],
    &[
        "time",
        "datetime",
        "date_time",
        "timestamp",
        "start",
        "start_time",
    ],
    &["date", "day"],
    &["lon", "longitude", "lng", "long"],
    &["lat", "latitude"],
    &["variable", "pollutant", "parameter"],
    &["value", "concentration"],
    &["unit", "units"],
    &["instrument"],
    &["duration"],
    &["status"],
];

/// The column that ends each reading, and the one with its date where the two are apart.
pub(super) const END: &str = "interval_end";
pub(super) const END_DATE: &str = "interval_end_date";
/// A heading such as `End Time` or `date_from` joins a word for an edge to one for a time or a date.
const START_WORDS: &[&str] = &["start", "begin", "from"];
const END_WORDS: &[&str] = &["end", "stop", "finish", "to", "until"];
const TIME_WORDS: &[&str] = &[
    "",
    "time",
    "datetime",
    "timestamp",
    "interval",
    "period",
    "sample",
];
const DATE_WORDS: &[&str] = &["date", "sampledate"];

#[derive(Clone, Debug)]
pub struct Column {
    /// As written in the file.
    pub heading: String,
    /// A role such as `station`, or a [`variable_name`]. Empty for a column to pass over.
    pub name: String,
    /// From a heading such as `O3 (ppb)`, or from a row of units.
    pub unit: Option<Unit>,
}

/// A user's own names for columns, from text such as `station:Messort,pm10:Feinstaub`.
#[derive(Clone, Debug, Default)]
pub(super) struct Mapping(Vec<(String, String)>);

impl Mapping {
    pub fn parse(text: &str) -> Result<Self, FormatError> {
        let pairs = text
            .split(',')
            .filter(|pair| !pair.trim().is_empty())
            .map(|pair| {
                let (name, heading) = pair.split_once(':').ok_or_else(|| {
                    FormatError::Invalid(format!(
                        "columns: {} is not of the form name:heading",
                        quoted(pair)
                    ))
                })?;
                Ok((variable_name(name), plain(heading)))
            });
        pairs.collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Also names the columns that start and end each reading, in a table that has an end.
    pub fn with_interval(&self, headings: &[String]) -> Self {
        let is_named = |name: &str| self.0.iter().any(|(to, _)| to == name);
        let find = |edges, rest| {
            let mut free = (headings.iter())
                .filter(|heading| !self.0.iter().any(|(_, from)| is_source(from, heading)));
            free.find(|heading| is_edge(heading, edges, rest))
        };
        let (end, end_date) = match (find(END_WORDS, TIME_WORDS), find(END_WORDS, DATE_WORDS)) {
            (None, None) if !is_named(END) => return self.clone(),
            (None, date) if !is_named(END) => (date, None),
            both => both,
        };
        let found = [
            (END, end),
            (END_DATE, end_date),
            ("time", find(START_WORDS, TIME_WORDS)),
            ("date", find(START_WORDS, DATE_WORDS)),
        ];
        let added = (found.into_iter())
            .filter(|(name, _)| !is_named(name))
            .filter_map(|(name, heading)| Some((name.to_owned(), plain(heading?))));
        Self(self.0.iter().cloned().chain(added).collect())
    }

    pub fn column(&self, heading: &str) -> Column {
        let (stem, unit) = split_unit(heading.trim());
        let (whole, name) = (plain(heading), variable_name(stem));
        let mapped = self
            .0
            .iter()
            .find(|(_, from)| *from == whole || *from == plain(stem));
        let name = match mapped {
            Some((to, _)) if to == "ignore" => String::new(),
            Some((to, _)) => to.clone(),
            None => role(&name).map_or(name, str::to_owned),
        };
        Column {
            heading: heading.trim().to_owned(),
            name,
            unit,
        }
    }

    /// Names every column. A role's other spellings yield to its own name, or to a mapped column.
    pub fn columns(&self, headings: &[String]) -> Result<Vec<Column>, FormatError> {
        if let Some((_, from)) = self
            .0
            .iter()
            .find(|(_, from)| !headings.iter().any(|h| is_source(from, h)))
        {
            return Err(FormatError::Invalid(format!(
                "columns: the file has no heading {}",
                quoted(from)
            )));
        }
        let mut columns: Vec<_> = headings
            .iter()
            .map(|heading| self.column(heading))
            .collect();
        let mut owners = std::collections::HashMap::new();
        let mut order: Vec<_> = (0..columns.len())
            .filter(|&at| !columns[at].name.is_empty())
            .collect();
        let own_name = |column: &Column| variable_name(split_unit(&column.heading).0);
        let rank = |column: &Column| {
            let mapped = self
                .0
                .iter()
                .any(|(_, from)| is_source(from, &column.heading));
            (!mapped, own_name(column) != column.name)
        };
        order.sort_by_cached_key(|&at| rank(&columns[at]));
        for at in order {
            let owner = *owners.entry(columns[at].name.clone()).or_insert(at);
            if owner == at {
                continue;
            }
            if rank(&columns[owner]) == rank(&columns[at]) {
                return Err(FormatError::Invalid(format!(
                    "the columns {} and {} both mean {}; rename one, or set columns=ignore:HEADING",
                    quoted(&columns[owner].heading),
                    quoted(&columns[at].heading),
                    quoted(&columns[at].name),
                )));
            }
            columns[at].name.clear();
        }
        Ok(columns)
    }
}

impl Column {
    /// The zone that a heading such as `Time (CET)` or `time_utc` names.
    pub(super) fn clock(&self) -> Result<Option<Zone>, FormatError> {
        let Some(Unit::Other(text)) = &self.unit else {
            return Ok(None);
        };
        stamps::parse_clock(text).map_err(|cause| {
            FormatError::Invalid(format!("the heading {} {cause}", quoted(&self.heading)))
        })
    }

    pub fn has_role(&self) -> bool {
        role(&self.name).is_some()
    }

    /// Whether a row with this heading in it is likely the header.
    pub(super) fn is_known(&self) -> bool {
        self.has_role() || Pollutant::parse(&self.name).is_some()
    }
}

fn is_source(from: &str, heading: &str) -> bool {
    from == plain(heading) || from == plain(split_unit(heading.trim()).0)
}

fn is_edge(heading: &str, edges: &[&str], rest: &[&str]) -> bool {
    let letters = plain(split_unit(heading.trim()).0).replace('_', "");
    let letters = letters.trim_end_matches("local");
    let mut others = edges
        .iter()
        .flat_map(|edge| [letters.strip_prefix(edge), letters.strip_suffix(edge)]);
    others.any(|other| other.is_some_and(|other| rest.contains(&other)))
}

fn role(name: &str) -> Option<&'static str> {
    ROLES
        .iter()
        .find(|names| names.contains(&name))
        .map(|names| names[0])
}

/// The stored name of a variable or attribute: `Wind Speed` is `wind_speed`, `PM₂.₅` is `pm25`.
pub fn variable_name(text: &str) -> String {
    let name = plain(text);
    Pollutant::parse(&name).map_or(name, |pollutant| pollutant.name().to_owned())
}

pub(super) fn plain(text: &str) -> String {
    // macOS writes an accent apart from its letter, where it would count as punctuation.
    let lower = text.nfc().map(narrow).collect::<String>().to_lowercase();
    let words = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// The ASCII twin of a full-width character, a subscript digit or a typeset minus.
pub(super) fn narrow(c: char) -> char {
    match c {
        '！'..='～' => char::from((c as u32 - '！' as u32) as u8 + b'!'),
        '₀'..='₉' => char::from((c as u32 - '₀' as u32) as u8 + b'0'),
        '−' => '-',
        _ => c,
    }
}

pub(super) fn split_unit(heading: &str) -> (&str, Option<Unit>) {
    let bracketed = heading
        .strip_suffix([')', ']', '）'])
        .and_then(|rest| rest.rsplit_once(['(', '[', '（']));
    if let Some((stem, unit)) =
        bracketed.filter(|(stem, unit)| !stem.is_empty() && !unit.is_empty())
    {
        return (stem, Some(Unit::parse(unit)));
    }
    // Without brackets only a known unit or clock is one, as in `no2_ppb` and `time_utc`.
    let is_known = |unit: &Unit| {
        unit.is_concentration() || stamps::abbreviated_offset(&unit.to_string()).is_some()
    };
    let cuts = heading.rmatch_indices([' ', '_']).take(2);
    let mut splits = cuts.map(|(at, _)| (&heading[..at], Some(Unit::parse(&heading[at + 1..]))));
    splits
        .find(|(_, unit)| unit.as_ref().is_some_and(is_known))
        .unwrap_or((heading, None))
}
