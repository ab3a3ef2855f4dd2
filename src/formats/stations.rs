//! Reads a table of stations: an id, a position, and any attributes.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::agencies;
use super::error::{FormatError, quoted};
use super::table::{Table, check_name};
use crate::air::units::{Unit, Units};
use crate::stats::sphere::Position;

/// The most stations in one network.
pub const MAX_STATIONS: usize = 50_000;
/// The most attribute values in one upload.
const MAX_ATTRIBUTES: usize = 1_000_000;
const MAX_ATTRIBUTE_BYTES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Station {
    pub id: String,
    pub position: Option<Position>,
    /// Numbers and text. Blank cells are left out.
    pub attributes: Map<String, Value>,
}

pub struct StationList {
    /// In order of id.
    pub stations: Vec<Station>,
    /// What the headings of numeric attributes state.
    pub units: Units,
    /// How many rows only repeated an earlier one.
    pub repeated: usize,
}

pub fn read(mut table: Table) -> Result<StationList, FormatError> {
    let list = agencies::station_list(table.columns().iter().map(|column| &*column.heading));
    if let Some(list) = list {
        table = table.with_columns(&list.columns)?;
    }
    let (id, lon, lat) = (
        table.require("station")?,
        table.require("lon")?,
        table.require("lat")?,
    );
    let attributes = attribute_columns(&table, [id, lon, lat])?;
    let mut stations = BTreeMap::<String, Station>::new();
    let (mut repeated, mut cells) = (0, 0);
    while table.advance()? {
        let mut station = Station {
            id: table.name(id)?.to_owned(),
            position: table.position(lon, lat)?,
            attributes: Map::new(),
        };
        if station.position == Some(Position { lon: 0.0, lat: 0.0 }) {
            return Err(table.invalid(
                id,
                "lies at 0, 0, which is a placeholder; leave an unknown position blank",
            ));
        }
        for &(column, is_text) in &attributes {
            if let Some(value) = attribute(&mut table, column, is_text)? {
                station
                    .attributes
                    .insert(table.columns()[column].name.clone(), value);
                cells += 1;
            }
        }
        match stations.get(&station.id) {
            Some(earlier) if *earlier == station => repeated += 1,
            // Agencies list a renamed station twice.
            Some(earlier) if list.is_some() && earlier.position == station.position => {
                repeated += 1
            }
            Some(_) => return Err(table.invalid(id, "is in an earlier row with other values")),
            None => drop(stations.insert(station.id.clone(), station)),
        }
        if stations.len() > MAX_STATIONS || cells > MAX_ATTRIBUTES {
            return Err(FormatError::TooLarge(format!(
                "the table has more than {MAX_STATIONS} stations or {MAX_ATTRIBUTES} attribute values"
            )));
        }
    }
    let mut units = Units::new();
    for &(at, _) in attributes.iter().filter(|(_, is_text)| !is_text) {
        let column = &table.columns()[at];
        if let Some(unit) = column.unit.as_ref().map(Unit::to_string) {
            check_name(&unit).map_err(|cause| {
                FormatError::Invalid(format!("the unit in {} {cause}", quoted(&column.heading)))
            })?;
            units.insert(column.name.clone(), unit);
        }
    }
    Ok(StationList {
        stations: stations.into_values().collect(),
        units,
        repeated,
    })
}

/// The other columns, each with whether it holds text. Codes such as `01067` are text.
fn attribute_columns(table: &Table, taken: [usize; 3]) -> Result<Vec<(usize, bool)>, FormatError> {
    let mut columns = Vec::new();
    for (at, column) in table.columns().iter().enumerate() {
        if !taken.contains(&at) && !column.name.is_empty() {
            check_name(&column.name).map_err(|cause| {
                FormatError::Invalid(format!("the heading {} {cause}", quoted(&column.heading)))
            })?;
            columns.push((at, false));
        }
    }
    let mut survey = table.reopen()?;
    while !columns.is_empty() && survey.advance()? {
        for (at, is_text) in &mut columns {
            *is_text |= survey.is_text(*at)
                || matches!(survey.text(*at).as_bytes(), [b'0', b'0'..=b'9', ..]);
        }
    }
    Ok(columns)
}

fn attribute(
    table: &mut Table,
    column: usize,
    is_text: bool,
) -> Result<Option<Value>, FormatError> {
    if !is_text {
        return Ok(table.measurement(column, None)?.map(Value::from));
    }
    match table.text(column) {
        text if text.len() > MAX_ATTRIBUTE_BYTES || text.contains('\0') => Err(table.invalid(
            column,
            format_args!("is longer than {MAX_ATTRIBUTE_BYTES} bytes or holds a NUL character"),
        )),
        text => Ok((!text.is_empty()).then(|| text.into())),
    }
}
