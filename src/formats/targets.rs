//! Reads the places and times at which a user wants predictions.

use super::error::{FormatError, quoted};
use super::table::Table;
use crate::air::calendar::Step;
use crate::air::pollutants::Pollutant;
use crate::air::units::Units;
use crate::analysis::predict::{MAX_ROWS, Row};
use crate::models::dataset::Dataset;

/// Columns that the fit has no use for are passed over.
pub fn read(mut table: Table, data: &Dataset, units: &Units) -> Result<Vec<Row>, FormatError> {
    let (station, time) = (table.find("station"), table.time_column()?);
    let position = match (station, table.find("lon"), table.find("lat")) {
        (Some(_), None, None) => None,
        _ => Some((table.require("lon")?, table.require("lat")?)),
    };
    let covariates = CovariateColumns::find(&table, data, units)?;
    let mut rows = Vec::new();
    while table.advance()? {
        check_room(rows.len())?;
        let stamp = table.stamp(time)?;
        if data.calendar.step == Step::Hour && !stamp.has_time {
            return Err(table.invalid(time, "has no hour, but the fit is hourly"));
        }
        if stamp.is_end_of_day {
            return Err(table.invalid(time, "ends a step, but a time here must lie within the step to predict; give each step's start"));
        }
        let named = station.filter(|&column| !table.text(column).is_empty());
        rows.push(Row {
            station: named
                .map(|column| table.name(column).map(str::to_owned))
                .transpose()?,
            position: position.map_or(Ok(None), |(lon, lat)| table.position(lon, lat))?,
            step: data.calendar.index(stamp.instant(&data.calendar.zone)),
            covariates: covariates.read(&mut table)?,
        });
    }
    Ok(rows)
}

pub(super) fn check_room(rows_so_far: usize) -> Result<(), FormatError> {
    match rows_so_far < MAX_ROWS {
        true => Ok(()),
        false => Err(FormatError::TooLarge(format!(
            "the table has more than {MAX_ROWS} rows"
        ))),
    }
}

/// The column of each of a fit's covariates, where the table has one.
pub(super) struct CovariateColumns(Vec<Option<CovariateColumn>>);

struct CovariateColumn {
    at: usize,
    pollutant: Option<Pollutant>,
    /// From the heading's unit to the fit's.
    factor: f64,
}

impl CovariateColumns {
    pub fn find(table: &Table, data: &Dataset, units: &Units) -> Result<Self, FormatError> {
        let column = |name: &str, at: usize| {
            let column = &table.columns()[at];
            let factor = match (&column.unit, units.get(name)) {
                (Some(stated), Some(stored)) => stated.factor_to_stored(name, stored),
                _ => Ok(1.0),
            };
            let factor = factor.map_err(|cause| {
                FormatError::Invalid(format!("the heading {}: {cause}", quoted(&column.heading)))
            })?;
            let pollutant = Pollutant::parse(name);
            Ok(CovariateColumn {
                at,
                pollutant,
                factor,
            })
        };
        let columns = (data.covariates.iter()).map(|one| {
            table
                .find(&one.name)
                .map(|at| column(&one.name, at))
                .transpose()
        });
        columns.collect::<Result<_, _>>().map(Self)
    }

    pub fn read(&self, table: &mut Table) -> Result<Vec<Option<f64>>, FormatError> {
        let read = |column: &Option<CovariateColumn>| match column {
            Some(column) => {
                let value = table.measurement(column.at, column.pollutant)?;
                Ok(value.map(|value| value * column.factor))
            }
            None => Ok(None),
        };
        self.0.iter().map(read).collect()
    }
}
