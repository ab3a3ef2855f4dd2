//! Reads the addresses and date ranges of a health study.

use jiff::ToSpan;

use super::error::FormatError;
use super::table::Table;
use super::targets::{CovariateColumns, check_room};
use crate::air::calendar::instant;
use crate::air::units::Units;
use crate::analysis::exposure::Stay;
use crate::models::dataset::Dataset;

/// Columns that the fit has no use for are passed over.
pub fn read(mut table: Table, data: &Dataset, units: &Units) -> Result<Vec<Stay>, FormatError> {
    let (id, lon, lat) = (
        table.require("id")?,
        table.require("lon")?,
        table.require("lat")?,
    );
    let (from, to) = (table.require("from")?, table.require("to")?);
    let covariates = CovariateColumns::find(&table, data, units)?;
    let calendar = &data.calendar;
    let mut stays = Vec::new();
    while table.advance()? {
        check_room(stays.len())?;
        let (first, mut last) = (table.stamp(from)?, table.stamp(to)?);
        // A date includes its last hour, and like 24:00 nothing of the next day.
        let is_date = !last.has_time;
        if is_date {
            last.clock = last.clock.saturating_add(1.day());
        }
        let end =
            last.instant(&calendar.zone).as_second() - i64::from(is_date || last.is_end_of_day);
        let [first, last] =
            [first.instant(&calendar.zone), instant(end)].map(|at| calendar.index(at));
        stays.push(Stay {
            id: table.name(id)?.to_owned(),
            position: table
                .position(lon, lat)?
                .ok_or_else(|| table.invalid_row("lon and lat are blank"))?,
            steps: first..=last,
            covariates: covariates.read(&mut table)?,
        });
    }
    Ok(stays)
}
