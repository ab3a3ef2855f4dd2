//! Reads the places and times at which a user wants predictions.

use super::error::FormatError;
use super::table::Table;
use crate::air::calendar::Step;
use crate::analysis::predict::{MAX_ROWS, Row};
use crate::models::dataset::Dataset;

/// Columns that the fit has no use for are passed over.
pub fn read(mut table: Table, data: &Dataset) -> Result<Vec<Row>, FormatError> {
    let (station, time) = (table.find("station"), table.time_column()?);
    let position = match (station, table.find("lon"), table.find("lat")) {
        (Some(_), None, None) => None,
        _ => Some((table.require("lon")?, table.require("lat")?)),
    };
    let covariates: Vec<_> = data
        .covariates
        .iter()
        .map(|covariate| table.find(&covariate.name))
        .collect();
    let mut rows = Vec::new();
    while table.advance()? {
        if rows.len() == MAX_ROWS {
            return Err(FormatError::TooLarge(format!(
                "the table has more than {MAX_ROWS} rows"
            )));
        }
        let stamp = table.stamp(time)?;
        if data.calendar.step == Step::Hour && !stamp.has_time {
            return Err(table.invalid(time, "has no hour, but the fit is hourly"));
        }
        let named = station.filter(|&column| !table.text(column).is_empty());
        rows.push(Row {
            station: named
                .map(|column| table.name(column).map(str::to_owned))
                .transpose()?,
            position: position.map_or(Ok(None), |(lon, lat)| table.position(lon, lat))?,
            step: data.calendar.index(stamp.instant(&data.calendar.zone)),
            covariates: covariates
                .iter()
                .map(|column| column.map_or(Ok(None), |column| table.number(column)))
                .collect::<Result<_, _>>()?,
        });
    }
    Ok(rows)
}
