//! The stations and instruments met in a file, and the stations that it adds.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::clock::Track;
use super::collect::{MAX_SERIES, too_large};
use super::layout::Layout;
use super::{Known, Understood, UploadOptions};
use crate::formats::error::{FormatError, quoted};
use crate::formats::stations::{MAX_STATIONS, Station};
use crate::formats::table::{Table, check_name};
use crate::stats::sphere::Position;

/// One instrument at one station.
pub struct Site {
    pub station: String,
    pub instrument: String,
    pub track: Track,
}

pub struct Sites<'a> {
    known: &'a Known,
    options: &'a UploadOptions,
    layout: &'a Layout,
    pub by_key: IndexMap<String, Site>,
    key: String,
    described: BTreeMap<String, Station>,
}

impl<'a> Sites<'a> {
    pub fn new(known: &'a Known, options: &'a UploadOptions, layout: &'a Layout) -> Self {
        Self {
            known,
            options,
            layout,
            by_key: IndexMap::new(),
            key: String::new(),
            described: BTreeMap::new(),
        }
    }

    pub fn of_row(&mut self, table: &mut Table) -> Result<usize, FormatError> {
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
        if self.by_key.len() == MAX_SERIES {
            return Err(too_large());
        }
        let site = Site {
            station: station.to_owned(),
            instrument: instrument.to_owned(),
            track: Track::default(),
        };
        if !self.described.contains_key(&site.station) {
            let station = self.describe(&site.station, table)?;
            self.described.insert(site.station.clone(), station);
        }
        Ok(self.by_key.insert_full(self.key.clone(), site).0)
    }

    /// A station as its first row has it.
    fn describe(&self, id: &str, table: &mut Table) -> Result<Station, FormatError> {
        check_name(id)
            .map_err(|cause| FormatError::Invalid(format!("station {} {cause}", quoted(id))))?;
        let position = self
            .layout
            .position
            .map(|(lon, lat)| table.position(lon, lat))
            .transpose()?;
        let position = position
            .flatten()
            .filter(|&at| at != Position { lon: 0.0, lat: 0.0 });
        // In a user's own file, an unknown id without a position is most often a slip.
        let may_add = position.is_some() || self.layout.is_agency || self.options.create_stations;
        if !may_add && !self.known.stations.contains_key(id) {
            return Err(table.invalid_row(self.unknown(id)));
        }
        let name = self.layout.station_name.and_then(|at| table.name(at).ok());
        let attributes = name.map(|name| ("name".to_owned(), name.into()));
        Ok(Station {
            id: id.to_owned(),
            position,
            attributes: attributes.into_iter().collect(),
        })
    }

    /// Those of `used` that are new or have a position.
    pub fn stations(
        &self,
        used: BTreeSet<&str>,
        understood: &mut Understood,
    ) -> Result<Vec<Station>, FormatError> {
        let is_new = |station: &Station| !self.known.stations.contains_key(&station.id);
        let stations = used.into_iter().map(|id| &self.described[id]);
        let stations: Vec<_> = stations
            .filter(|one| is_new(one) || one.position.is_some())
            .cloned()
            .collect();
        understood.new_stations = stations.iter().filter(|one| is_new(one)).count();
        let total = self.known.stations.len() + understood.new_stations;
        if total > MAX_STATIONS {
            return Err(FormatError::TooLarge(format!(
                "the network would have {total} stations, but the limit is {MAX_STATIONS}"
            )));
        }
        let unplaced = stations.iter().filter(|one| one.position.is_none()).count();
        if unplaced > 0 {
            understood.notes.insert(format!("{unplaced} of the new stations have no position, and stay out of fits until a list of stations gives one"));
        }
        Ok(stations)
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
            None => "upload it to the network's stations first, or set create_stations=true".into(),
        };
        format!("station {} is unknown; {advice}", quoted(station))
    }
}
