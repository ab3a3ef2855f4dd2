//! Turns a table of readings, wide or long, into series in the network's units.

mod clock;
mod collect;
mod ends;
mod intervals;
mod layout;
mod report;
mod sites;
mod spacing;
mod variables;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use intervals::duration_label;
pub use report::Understood;

use super::agencies::Hints;
use super::error::FormatError;
use super::source::Source;
use super::stamps::DateOrder;
use super::stations::Station;
use super::table::{DecimalMark, Dialect, Table};
use crate::air::calendar::Zone;
use crate::air::series::Series;
use crate::air::units::Unit;

/// Which end of its interval a time marks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stamps {
    #[default]
    Start,
    End,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UploadOptions {
    /// Report what would happen, and store nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// The agency whose export this is, such as `eea`, or `plain` for none. The default follows the header.
    pub source: Option<String>,
    /// What was measured, for a file with a column per station or per hour.
    pub variable: Option<String>,
    /// The clock of times without an offset. The default is the heading's, the agency's or the network's.
    pub time_zone: Option<String>,
    /// Add unknown stations even without a position, as is always done for an agency's export.
    #[serde(default)]
    pub create_stations: bool,
    /// The unit of the pollutants, where the file states none.
    pub unit: Option<String>,
    /// The temperature in °C at which gases convert between ppb and µg/m³. The default is 20.
    pub reference_temperature: Option<f64>,
    /// The station of every row, for a file without that column.
    pub station: Option<String>,
    /// The default is `start`, or `end` for a file that has 24:00.
    #[param(inline)]
    pub stamps: Option<Stamps>,
    /// How long each reading lasts, such as `15m`, `1h` or `1d`. The default follows the stamps.
    pub duration: Option<String>,
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    #[param(inline)]
    pub decimal: Option<DecimalMark>,
    /// For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
    pub encoding: Option<String>,
    /// The sheet to read, for a workbook in which several hold data.
    pub sheet: Option<String>,
    /// What headings mean, as in `station:Messort,pm10:Feinstaub,ignore:Notiz`.
    pub columns: Option<String>,
}

/// What the network already holds, which decides how a file is read.
pub struct Known {
    pub zone: Zone,
    pub stations: HashMap<String, i32>,
    pub units: HashMap<String, Option<Unit>>,
    /// The durations stored for each station and variable.
    pub durations: HashMap<(String, String), Vec<i32>>,
    /// The start of the latest reading that lasts a day, for each station and variable.
    pub latest_days: HashMap<(String, String), i64>,
}

pub struct Upload {
    pub series: Vec<Series>,
    /// Stations with readings that are new, or whose position the file holds.
    pub stations: Vec<Station>,
    pub understood: Understood,
}

pub fn read(source: Source, options: &UploadOptions, known: &Known) -> Result<Upload, FormatError> {
    let dialect = Dialect {
        date_order: options.date_order,
        decimal: options.decimal,
        encoding: options.encoding.clone(),
        sheet: options.sheet.clone(),
        columns: options.columns.clone(),
    };
    let hints = Hints {
        source: options.source.clone(),
        variable: options.variable.clone(),
        has_station: options.station.is_some(),
    };
    let mut table = Table::open_with(source, dialect, Some(hints))?;
    let mut understood = Understood {
        source: "plain".into(),
        notes: table.unread().into_iter().collect(),
        ..Understood::default()
    };
    let layout = layout::Layout::of(&table, options, &mut understood)?;
    let (drafts, stations) =
        collect::collect(&mut table, &layout, options, known, &mut understood)?;
    let series = intervals::settle(drafts, known, table.place().0, &mut understood)?;
    if let Some(shape) = table.shape() {
        understood.source = shape.description.name.clone();
        understood.columns = shape.uses.clone();
        understood.notes.extend(shape.description.note.clone());
        if shape.has_ending_hours {
            understood.stamps = Stamps::End;
        }
    }
    understood.describe(&series, &known.zone);
    Ok(Upload {
        series,
        stations,
        understood,
    })
}
