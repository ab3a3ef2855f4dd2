//! Cron schedules on a network's clock.

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::{Timestamp, ZonedDateTime};

use super::calendar::Zone;

const MAX_BYTES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum ScheduleError {
    #[error("the cron expression has {0} characters, but the limit is {MAX_BYTES}")]
    TooLong(usize),
    #[error("{0:?} is not a cron expression of five fields, such as \"0 3 * * *\": {1}")]
    Syntax(String, String),
    #[error("{0:?} names a time that never comes")]
    Never(String),
}

/// The first tick after an instant.
pub fn next_tick(cron: &str, zone: &Zone, after: Timestamp) -> Result<Timestamp, ScheduleError> {
    if cron.len() > MAX_BYTES {
        return Err(ScheduleError::TooLong(cron.len()));
    }
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .build();
    let schedule: Cron = parser
        .parse(cron)
        .map_err(|error| ScheduleError::Syntax(cron.into(), error.to_string()))?;
    let whole_second = Timestamp::from_second(after.as_second()).unwrap_or(after);
    schedule
        .find_next_occurrence(
            &ZonedDateTime::new(whole_second, zone.rules().clone()),
            false,
        )
        .map(|tick| tick.timestamp())
        .map_err(|_| ScheduleError::Never(cron.into()))
}
