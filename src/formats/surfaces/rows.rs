//! Reads surfaces from rows of `lon`, `lat`, perhaps `time`, and a column for each.

use indexmap::IndexSet;

use super::{Labelled, Span, check_size, invalid, times};
use crate::air::calendar::Zone;
use crate::air::pollutants::Pollutant;
use crate::air::units::Unit;
use crate::formats::error::FormatError;
use crate::formats::table::Table;
use crate::models::surface::{MAX_SURFACE_VALUES, Nodes, Surface};
use crate::stats::sphere::Position;

const MAX_PLACES: usize = 4_000_000;
/// Positions are rounded to about 10 cm, so that noise in the last digits does not break up a grid.
const PER_DEGREE: f64 = 1e6;

pub(super) fn read(
    mut table: Table,
    mut span: Option<Span>,
    zone: &Zone,
) -> Result<Vec<Labelled>, FormatError> {
    let (lon, lat, time) = (
        table.require("lon")?,
        table.require("lat")?,
        table.time_column().ok(),
    );
    let columns = table.columns().iter().enumerate();
    let columns: Vec<_> = columns
        .filter(|(_, column)| {
            !column.name.is_empty() && (!column.has_role() || column.name == "value")
        })
        .map(|(at, column)| (at, column.name.clone()))
        .collect();
    if columns.is_empty() || table.find("variable").is_some() {
        return Err(invalid(
            "the table needs a column for each covariate, beside lon, lat and time",
        ));
    }
    if span.is_some() && time.is_none() {
        return Err(invalid("step is set, but the table has no time column"));
    }
    let mut units: Vec<_> = (columns.iter())
        .map(|(at, _)| table.columns()[*at].unit.clone())
        .collect();
    // As with readings, a column of units speaks of the pollutants, or of a table's only covariate.
    let unit_columns: Vec<_> = (columns.iter())
        .map(|(_, name)| {
            let is_meant = columns.len() == 1 || Pollutant::parse(name).is_some();
            table.find("unit").filter(|_| is_meant)
        })
        .collect();
    let (mut places, mut seconds) = (IndexSet::new(), IndexSet::new());
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    while table.advance()? {
        let at = table
            .position(lon, lat)?
            .ok_or_else(|| table.invalid_row("lon and lat are blank"))?;
        let stamp = match time.map(|column| (column, times::month(table.text(column)))) {
            Some((column, None)) => Some(table.stamp(column)?),
            Some((_, month)) => {
                span.get_or_insert(Span::Month);
                month
            }
            None => None,
        };
        if let (Some(column), true) = (time, stamp.is_some_and(|stamp| stamp.is_end_of_day)) {
            return Err(table.invalid(column, "ends an interval, but a surface's times are starts"));
        }
        let place = places
            .insert_full([at.lon, at.lat].map(|degrees| (degrees * PER_DEGREE).round() as i32))
            .0;
        let layer = seconds
            .insert_full(stamp.map_or(0, |stamp| stamp.instant(zone).as_second()))
            .0;
        check_size(places.len(), seconds.len(), columns.len())?;
        if places.len() > MAX_PLACES || cells.len() >= MAX_SURFACE_VALUES {
            return Err(FormatError::TooLarge(format!(
                "the table has more than {MAX_PLACES} places or {MAX_SURFACE_VALUES} values"
            )));
        }
        rows.push([place as u32, layer as u32, table.place().1 as u32]);
        for (index, (column, name)) in columns.iter().enumerate() {
            let mut number = table.measurement(*column, None)?;
            let stated = unit_columns[index].filter(|&at| !table.is_missing(at));
            if let Some((value, at)) = number.as_mut().zip(stated) {
                let stated = Unit::parse(table.text(at));
                let unit = units[index].get_or_insert_with(|| stated.clone());
                if stated != *unit {
                    let is_headed = table.columns()[*column].unit.is_some();
                    let factor = stated.factor_to_stored(name, &unit.to_string()).ok();
                    *value *= factor
                        .filter(|&it| it == 1.0 || !is_headed)
                        .ok_or_else(|| {
                            let unit = unit.to_string();
                            table.invalid(
                                at,
                                format_args!(
                                    "differs from {unit:.60}, the unit of {name:.60} above it"
                                ),
                            )
                        })?;
                }
            }
            cells.push(number.map_or(f32::NAN, |value| value as f32));
        }
    }
    if rows.is_empty() {
        return Err(invalid("the table has no rows"));
    }

    // Sorting makes the result independent of the order of the rows.
    let (mut sorted_places, mut sorted_seconds) = (places.clone(), seconds.clone());
    sorted_places.sort_unstable();
    sorted_seconds.sort_unstable();
    let position = |at: &[i32; 2]| Position {
        lon: f64::from(at[0]) / PER_DEGREE,
        lat: f64::from(at[1]) / PER_DEGREE,
    };
    let (nodes, order) = Nodes::arrange(sorted_places.iter().map(position).collect());
    check_size(nodes.count(), seconds.len(), columns.len())?;
    let node_of: Vec<_> = places
        .iter()
        .filter_map(|place| Some(order[sorted_places.get_index_of(place)?]))
        .collect();
    let layer_of: Vec<_> = seconds
        .iter()
        .filter_map(|second| sorted_seconds.get_index_of(second))
        .collect();
    let intervals = match time {
        Some(_) => times::intervals(&Vec::from_iter(sorted_seconds), span, zone)?,
        None => Vec::new(),
    };
    let mut surfaces = Vec::new();
    for (index, (_, name)) in columns.iter().enumerate() {
        let mut values = vec![f32::NAN; nodes.count() * seconds.len()];
        let given = rows
            .iter()
            .zip(cells[index..].iter().step_by(columns.len()));
        for (&[place, layer, number], &value) in given.filter(|(_, value)| !value.is_nan()) {
            let slot =
                &mut values[layer_of[layer as usize] * nodes.count() + node_of[place as usize]];
            if !slot.is_nan() && *slot != value {
                return Err(invalid(format!(
                    "{} {number}: {name:.60} is {value}, but an earlier row has {slot} at that place and time; an hour that the clocks repeat needs its offset",
                    table.place().0
                )));
            }
            *slot = value;
        }
        surfaces.push((
            name.clone(),
            units[index].take(),
            Surface::new(nodes.clone(), intervals.clone(), values),
        ));
    }
    Ok(surfaces)
}
