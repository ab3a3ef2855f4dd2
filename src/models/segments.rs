//! Splits a fit's period into segments, such as years or ozone seasons, that each start afresh.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelError;
use super::dataset::Dataset;

pub const MAX_SEGMENTS: usize = 24;

/// `"year"`, or the date on which each segment begins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(
    untagged,
    expecting = "segments must be \"year\" or a list of start dates"
)]
pub enum Segments {
    Each(Period),
    Starts(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = SegmentPeriod)]
pub enum Period {
    Year,
}

/// The calendar step of each segment's first reading. A segment without readings is left out.
pub fn starts(segments: Option<&Segments>, data: &Dataset) -> Result<Vec<i64>, ModelError> {
    let invalid = |cause| ModelError::Invalid(format!("segments: {cause}"));
    let mut boundaries = Vec::new();
    if let Some(Segments::Starts(dates)) = segments {
        for date in dates {
            let step = data
                .calendar
                .parse(date)
                .map_err(|error| invalid(error.to_string()))?;
            if boundaries.last().is_some_and(|&last| last >= step) {
                return Err(invalid(format!("{date} is not after the date before it")));
            }
            boundaries.push(step);
        }
    }
    let segment = |step: &i64| match segments {
        Some(Segments::Each(Period::Year)) => data.calendar.local(*step).year() as usize,
        _ => boundaries.partition_point(|start| start <= step),
    };
    let with_readings = data.steps_with_readings();
    let mut starts: Vec<i64> = with_readings.map(|step| data.first + step as i64).collect();
    starts.dedup_by_key(|step| segment(step));
    match starts.len() {
        count if count > MAX_SEGMENTS => Err(invalid(format!(
            "there are {count}, but the limit is {MAX_SEGMENTS}"
        ))),
        _ => Ok(starts),
    }
}
