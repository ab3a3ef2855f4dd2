//! Decides which columns of a table hold what.

use super::{Understood, UploadOptions};
use crate::air::pollutants::Pollutant;
use crate::formats::columns::{Column, END, END_DATE};
use crate::formats::error::{FormatError, quoted};
use crate::formats::table::Table;

/// The rows that show whether an unfamiliar column holds numbers. More are read while it is blank.
const SURVEY_ROWS: usize = 1000;

pub struct Layout {
    pub station: Option<usize>,
    pub time: usize,
    /// Present in the long form, which has one column of values.
    pub variable: Option<usize>,
    pub values: Vec<usize>,
    pub unit: Option<usize>,
    pub instrument: Option<usize>,
    pub duration: Option<usize>,
    pub status: Option<usize>,
    pub end: Option<usize>,
    /// Longitude and latitude.
    pub position: Option<(usize, usize)>,
    pub station_name: Option<usize>,
    /// Where a description gives its reason to leave a value out.
    pub skip: Option<usize>,
    pub is_agency: bool,
}

impl Layout {
    /// Beside other columns of values, `unit` and `unit=` speak of the pollutants alone.
    pub fn has_one_value(&self) -> bool {
        self.values.len() == 1
    }

    pub fn of(
        table: &Table,
        options: &UploadOptions,
        understood: &mut Understood,
    ) -> Result<Self, FormatError> {
        let advise =
            |error: FormatError, advice: &str| FormatError::Invalid(format!("{error}; {advice}"));
        let station = match options.station {
            Some(_) if table.find("station").is_some() => {
                let cause = "station= is for files without a station column; drop it, or set columns=ignore:HEADING";
                return Err(FormatError::Invalid(cause.into()));
            }
            Some(_) => None,
            None => Some(
                table
                    .require("station")
                    .map_err(|error| advise(error, "set station=ID, or columns=station:HEADING, or variable=NAME if each column is a station"))?,
            ),
        };
        let time = table
            .time_column()
            .map_err(|error| advise(error, "set columns=time:HEADING"))?;
        let variable = table.find("variable");
        let values = match (variable, table.find("value")) {
            (Some(_), _) => vec![table.require("value")?],
            (None, Some(_)) => {
                let cause = "a column of values needs a column named variable, or a name of its own, as in columns=pm10:value";
                return Err(FormatError::Invalid(cause.into()));
            }
            (None, None) => numeric_columns(table)?,
        };
        let [unit, instrument, duration, status] =
            ["unit", "instrument", "duration", "status"].map(|name| table.find(name));
        let [end, lon, lat, station_name] =
            [END, "lon", "lat", "station_name"].map(|name| table.find(name));
        let position = lon.zip(lat);
        let roles = [
            end,
            lon,
            lat,
            station_name,
            station,
            Some(time),
            table.find("date"),
            table.find(END_DATE),
            variable,
            unit,
            instrument,
            duration,
            status,
        ];
        for (at, column) in table
            .columns()
            .iter()
            .enumerate()
            .filter(|(_, column)| !column.heading.is_empty())
        {
            let is_used = roles.contains(&Some(at)) || values.contains(&at);
            understood
                .columns
                .insert(column.heading.clone(), is_used.then(|| column.name.clone()));
            if !is_used {
                understood.notes.extend(caution(column, options));
            }
        }
        Ok(Self {
            station,
            time,
            variable,
            values,
            unit,
            instrument,
            duration,
            status,
            end,
            position,
            station_name,
            skip: table.shape().and(table.find("skip_because")),
            is_agency: table
                .shape()
                .is_some_and(|shape| shape.description.is_agency()),
        })
    }
}

/// A note on a column that is passed over, though it may bear on when the readings were taken.
fn caution(column: &Column, options: &UploadOptions) -> Option<String> {
    let is_zone = ["timezone", "time_zone", "tz"].contains(&column.name.as_str());
    (is_zone && options.time_zone.is_none()).then(|| {
        format!(
            "the column {} was not used; if it names the clock of times without an offset, set time_zone",
            quoted(&column.heading)
        )
    })
}

/// The pollutants, and other columns unless they hold mostly text.
fn numeric_columns(table: &Table) -> Result<Vec<usize>, FormatError> {
    let columns = table.columns();
    let candidates = (0..columns.len()).filter(|&at| {
        !["", END, END_DATE].contains(&columns[at].name.as_str()) && !columns[at].has_role()
    });
    let mut leads: Vec<(usize, i32)> = candidates.map(|at| (at, 0)).collect();
    let mut survey = table.reopen()?;
    let is_pollutant = |at: usize| Pollutant::parse(&columns[at].name).is_some();
    for row in 0.. {
        let is_open = row < SURVEY_ROWS
            || leads
                .iter()
                .any(|&(at, lead)| lead == 0 && !is_pollutant(at));
        if !is_open || !survey.advance()? {
            break;
        }
        for (at, lead) in leads.iter_mut().filter(|(at, _)| !survey.is_missing(*at)) {
            *lead += if survey.is_text(*at) { -1 } else { 1 };
        }
    }
    leads.retain(|&(at, lead)| lead >= 0 || is_pollutant(at));
    if leads.is_empty() {
        let cause = "no column holds readings; add a column of numbers such as pm10, or the columns variable and value";
        return Err(FormatError::Invalid(cause.into()));
    }
    Ok(leads.into_iter().map(|(at, _)| at).collect())
}
