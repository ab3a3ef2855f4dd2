//! Recognises agencies' exports by `config/sources.toml`, and recasts them as one reading per row.

mod reshape;
mod template;
mod words;

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

pub(super) use reshape::{Reshaped, Shape};

use super::columns::plain;
use super::error::{FormatError, quoted};
use super::readings::Stamps;
use super::stamps::DateOrder;
use crate::air::calendar::Zone;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let text = include_str!("../../../config/sources.toml");
    config::Config::builder()
        .add_source(config::File::from_str(text, config::FileFormat::Toml))
        .build()
        .and_then(config::Config::try_deserialize)
        .expect("the embedded descriptions are valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    source: Vec<Description>,
    per_station: Description,
    per_hour: Description,
    station_list: Vec<StationList>,
    words: BTreeMap<String, Vec<String>>,
}

/// How one kind of file is laid out. The top of `config/sources.toml` explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Description {
    pub name: String,
    headings: Vec<String>,
    title: Option<String>,
    values: Vec<String>,
    except: Vec<String>,
    row: BTreeMap<String, String>,
    skip: Vec<String>,
    pub clock: Option<Zone>,
    pub stamps: Option<Stamps>,
    pub date_order: Option<DateOrder>,
    decimal_comma: bool,
    pub note: Option<String>,
}

impl Description {
    /// False for the shapes of users' own sheets.
    pub fn is_agency(&self) -> bool {
        !self.headings.is_empty()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StationList {
    headings: Vec<String>,
    /// As in the option `columns`.
    pub columns: String,
}

/// What the sender said about a file of readings.
#[derive(Clone, Debug, Default)]
pub(super) struct Hints {
    pub source: Option<String>,
    pub variable: Option<String>,
    pub has_station: bool,
}

struct Header(HashSet<String>);

impl Header {
    fn new(cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(cells.into_iter().map(|cell| plain(cell.as_ref())).collect())
    }

    fn has(&self, headings: &[String]) -> bool {
        headings.iter().all(|one| self.0.contains(&plain(one)))
    }
}

/// Positive for a row that is an agency's header, and higher for an earlier description.
pub(super) fn header_rank(cells: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    let header = Header::new(cells);
    let sources = CATALOGUE.source.iter().filter(|one| one.title.is_none());
    let lists = CATALOGUE.station_list.iter().map(|list| &list.headings);
    let signatures = sources.map(|one| &one.headings).chain(lists).rev();
    let ranks = (1..).zip(signatures).filter(|(_, one)| header.has(one));
    ranks.last().map_or(0, |(rank, _)| rank)
}

pub(super) fn station_list<'a>(
    headings: impl IntoIterator<Item = &'a str>,
) -> Option<&'static StationList> {
    let (header, lists) = (Header::new(headings), &CATALOGUE.station_list);
    lists.iter().find(|list| header.has(&list.headings))
}

/// The agency whose export this is. Only one that was asked for is tried unless `may_detect`.
fn recognise(
    headings: &[String],
    titles: &[Vec<String>],
    asked: Option<&str>,
    may_detect: bool,
) -> Result<Option<&'static Description>, FormatError> {
    let header = Header::new(headings);
    let has_title = |pattern: &String| {
        let mut firsts = titles.iter().filter_map(|row| row.first());
        firsts.any(|cell| words::capture(pattern, cell).is_some())
    };
    let mut fitting = CATALOGUE.source.iter().filter(|one| {
        header.has(&one.headings) && (asked.is_some() || one.title.as_ref().is_none_or(has_title))
    });
    match asked {
        None => Ok(fitting.next().filter(|_| may_detect)),
        Some("plain") => Ok(None),
        Some(name) => fitting
            .find(|one| one.name == name)
            .map(Some)
            .ok_or_else(|| {
                let cause = match CATALOGUE.source.iter().find(|one| one.name == name) {
                    Some(one) => format!("needs the headings {}", one.headings.join(", ")),
                    None => {
                        let mut names: Vec<_> =
                            CATALOGUE.source.iter().map(|one| &*one.name).collect();
                        names.dedup();
                        format!("is none of plain, {}", names.join(", "))
                    }
                };
                FormatError::Invalid(format!("source {} {cause}", quoted(name)))
            }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_name_only_fields_and_lists_that_exist() {
        let own = [&CATALOGUE.per_hour, &CATALOGUE.per_station];
        for one in CATALOGUE.source.iter().chain(own) {
            for field in one.row.keys() {
                assert!(reshape::FIELDS.contains(&field.as_str()), "{field}");
            }
            let templates = one.row.values().chain(&one.skip);
            for template in templates.flat_map(|text| text.split(" | ")) {
                if let Some((_, list)) = template.split_once(" -> ") {
                    assert!(
                        list == "eoi" || CATALOGUE.words.contains_key(list),
                        "{list}"
                    );
                }
            }
        }
        let mut rules = CATALOGUE.words.values().flatten();
        assert_eq!(rules.find(|rule| !rule.contains(" =")), None);
    }
}
