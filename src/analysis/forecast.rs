//! The places and steps of a forecast, as rows to predict.

use super::predict::{MAX_ROWS, Row};
use super::{Fitted, MAX_HORIZON_STEPS, check_range};
use crate::models::ModelError;
use crate::stats::sphere::Position;

/// Without a station or a position, it is for every station.
#[derive(Clone, Debug, PartialEq)]
pub struct ForecastRequest {
    pub station: Option<String>,
    pub position: Option<Position>,
    /// The calendar's number for the first step.
    pub first: i64,
    /// How many steps.
    pub horizon: i64,
}

/// Place by place, a row for each step.
pub fn rows(fitted: &Fitted, request: &ForecastRequest) -> Result<Vec<Row>, ModelError> {
    let (
        data,
        ForecastRequest {
            station,
            position,
            first,
            horizon,
        },
    ) = (fitted.data(), request.clone());
    check_range("horizon", horizon as f64, 1.0..=MAX_HORIZON_STEPS as f64)?;
    if first <= data.last() {
        return Err(ModelError::Invalid(format!(
            "from is {}, but must be after the data, which end at {}: predict answers for earlier times",
            data.calendar.label(first),
            data.calendar.label(data.last())
        )));
    }
    fitted.check_step(first + horizon - 1)?;
    let stations = if station.is_none() && position.is_none() {
        data.stations
            .iter()
            .map(|station| Some(station.id.clone()))
            .collect()
    } else {
        fitted.place(station.as_deref(), position)?;
        vec![station]
    };
    check_range(
        "stations times horizon",
        stations.len() as f64 * horizon as f64,
        1.0..=MAX_ROWS as f64,
    )?;
    let at_station = |station: Option<String>| {
        (first..first + horizon).map(move |step| Row {
            station: station.clone(),
            position,
            step,
            covariates: Vec::new(),
        })
    };
    Ok(stations.into_iter().flat_map(at_station).collect())
}
