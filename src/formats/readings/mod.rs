//! Turns a table of readings, wide or long, into series in the network's units.

mod clock;
mod collect;
mod intervals;
mod layout;
mod report;
mod variables;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use intervals::duration_label;
pub use report::Understood;

use super::error::FormatError;
use super::source::Source;
use super::stamps::DateOrder;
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
}

pub struct Upload {
    pub series: Vec<Series>,
    pub understood: Understood,
}

pub fn read(source: Source, options: &UploadOptions, known: &Known) -> Result<Upload, FormatError> {
    let dialect = Dialect {
        date_order: options.date_order,
        decimal: options.decimal,
        encoding: options.encoding.clone(),
        columns: options.columns.clone(),
    };
    let mut table = Table::open(source, dialect)?;
    let mut understood = Understood::default();
    let layout = layout::Layout::of(&table, options, &mut understood)?;
    let drafts = collect::collect(&mut table, &layout, options, known, &mut understood)?;
    let series = intervals::settle(drafts, known, table.place().0, &mut understood)?;
    understood.describe(&series, &known.zone);
    Ok(Upload { series, understood })
}
