//! What a file was understood to hold, for its sender to check.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use utoipa::ToSchema;

use super::{Stamps, duration_label};
use crate::air::calendar::Zone;
use crate::air::series::{Series, Status};

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Understood {
    /// The agency whose export this is, `column_per_station`, `column_per_hour` or `plain`.
    pub source: String,
    /// The zone in which times without an offset were read.
    pub clock: String,
    /// How many stations the network did not have.
    pub new_stations: usize,
    /// How many readings the file flags as invalid. They are kept, but not used.
    pub invalid: usize,
    /// How many values were not stored, by reason.
    pub skipped_because: BTreeMap<String, usize>,
    /// What each heading was taken to mean. Null for a column that was passed over.
    pub columns: BTreeMap<String, Option<String>>,
    /// Each variable's stored unit.
    pub units: BTreeMap<String, Option<String>>,
    pub stamps: Stamps,
    /// How long the readings last, in ISO 8601.
    pub durations: BTreeSet<String>,
    /// The start of the first reading.
    pub from: Option<String>,
    /// The start of the last reading.
    pub to: Option<String>,
    /// Assumptions made and conversions applied.
    pub notes: BTreeSet<String>,
}

impl Understood {
    pub fn skip(&mut self, reason: &str, count: usize) {
        if count > 0 {
            *self.skipped_because.entry(reason.to_owned()).or_default() += count;
        }
    }

    pub(super) fn describe(&mut self, series: &[Series], zone: &Zone) {
        let readings = series.iter().flat_map(|one| &one.readings);
        self.invalid = readings
            .filter(|reading| reading.status == Status::Invalid)
            .count();
        let ends = series
            .iter()
            .flat_map(|one| [one.readings.first(), one.readings.last()]);
        let starts = ends.flatten().map(|reading| reading.start);
        self.from = starts.clone().min().map(|start| zone.label(start));
        self.to = starts.max().map(|start| zone.label(start));
        self.durations = series
            .iter()
            .map(|one| duration_label(one.duration))
            .collect();
    }
}
