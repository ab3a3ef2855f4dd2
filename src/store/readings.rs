//! Finds stored series and fetches their readings.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use sqlx::PgExecutor;

use super::{Store, StoreError, networks, stations};
use crate::air::averaging::{StepMean, average};
use crate::air::calendar::{Calendar, CalendarError, Step};
use crate::air::completeness::{Completeness, WINDOW_HOURS};
use crate::air::series::{DAY, HOUR, Reading, Series, Status};

/// Bounds the raw readings that are in memory at once.
pub const STATIONS_PER_QUERY: usize = 16;
/// Seconds since 1970 that enclose all supported years.
const ALL_TIME: RangeInclusive<i64> = -(1 << 32)..=1 << 33;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredSeries {
    pub id: i32,
    pub station: String,
    pub variable: String,
    pub unit: Option<String>,
    pub instrument: String,
    pub duration: i32,
}

/// The steps of a calendar between a request's `from` and `to`.
#[derive(Clone, Debug)]
pub struct Period {
    pub calendar: Calendar,
    completeness: Completeness,
    first: Option<i64>,
    last: Option<i64>,
}

impl Period {
    pub fn between(calendar: Calendar, first: i64, last: i64) -> Self {
        Self {
            calendar,
            completeness: Completeness::default(),
            first: Some(first),
            last: Some(last),
        }
    }

    pub fn parse(
        calendar: Calendar,
        from: Option<&str>,
        to: Option<&str>,
    ) -> Result<Self, StoreError> {
        let span = |field: &str, text: Option<&str>| {
            let invalid = |error: CalendarError| StoreError::Invalid(format!("{field}: {error}"));
            text.map(|text| calendar.parse_span(text).map_err(invalid))
                .transpose()
        };
        let first = span("from", from)?.map(|span| *span.start());
        let last = span("to", to)?.map(|span| *span.end());
        if let (Some(from), Some(to)) = (from, to)
            && first > last
        {
            return Err(StoreError::Invalid(format!(
                "from ({from}) is after to ({to})"
            )));
        }
        Ok(Self {
            calendar,
            completeness: Completeness::default(),
            first,
            last,
        })
    }

    /// The same steps, averaged under a regime's rules.
    pub fn under(self, completeness: Completeness) -> Self {
        Self {
            completeness,
            ..self
        }
    }

    /// The same steps, with means in place of daily maxima.
    pub fn of_means(&self) -> Self {
        Self {
            calendar: self.calendar.with_step(self.calendar.step.of_means()),
            ..*self
        }
    }

    /// The seconds that the steps cover.
    pub fn seconds(&self) -> RangeInclusive<i64> {
        let start = |step| self.calendar.start(step).as_second();
        self.first.map_or(*ALL_TIME.start(), start)
            ..=self
                .last
                .map_or(*ALL_TIME.end(), |last| start(last + 1) - 1)
    }

    /// The starts that [`Period::means`] needs: a reading may begin before the step it counts in.
    pub fn starts(&self) -> RangeInclusive<i64> {
        let seconds = self.seconds();
        // In the US, a day's last windows run into the next morning.
        let hours_after = if self.calendar.step == Step::DailyMax8h {
            WINDOW_HOURS
        } else {
            0
        };
        seconds.start() - i64::from(DAY)..=seconds.end() + hours_after * i64::from(HOUR)
    }

    /// The complete steps of one variable at one station.
    pub fn means(&self, series: &[Series]) -> Vec<StepMean> {
        let mut means = average(series, &self.calendar, self.completeness);
        let steps = self.first.unwrap_or(i64::MIN)..=self.last.unwrap_or(i64::MAX);
        means.retain(|(step, _)| steps.contains(step));
        means
    }
}

/// In order of station, variable, instrument and duration.
pub async fn list_series(
    db: impl PgExecutor<'_>,
    network: i32,
    variable: Option<&str>,
    station: Option<&str>,
) -> Result<Vec<StoredSeries>, StoreError> {
    let query = sqlx::query_as(
        "select series.id, code as station, name as variable, unit, instrument, duration
         from series
         join variables on variables.id = series.variable
         join stations on stations.id = series.station
         where variables.network = $1 and ($2::text is null or name = $2) and ($3::text is null or code = $3)
         order by code, name, instrument, duration",
    );
    Ok(query
        .bind(network)
        .bind(variable)
        .bind(station)
        .fetch_all(db)
        .await?)
}

/// The series of a variable and a station as a user names them, or an error if the network lacks either.
pub async fn select(
    store: &Store,
    network: i32,
    variable: Option<&str>,
    station: Option<&str>,
) -> Result<(Option<networks::Variable>, Vec<StoredSeries>), StoreError> {
    let db = store.pool();
    let variables = networks::variables(db, network).await?;
    let variable = variable
        .map(|name| networks::pick(&variables, name))
        .transpose()?;
    stations::check_filter(db, network, station).await?;
    let name = variable.map(|one| one.name.as_str());
    Ok((
        variable.cloned(),
        list_series(db, network, name, station).await?,
    ))
}

/// The start of the newest valid reading at a station with a position. Readings dated in the future do not count.
pub async fn newest(
    db: impl PgExecutor<'_>,
    network: &str,
    variable: &str,
    excluded_stations: &[String],
) -> Result<Option<Timestamp>, StoreError> {
    let query = sqlx::query_scalar(
        "select date_part('epoch', max((
             select max(start) from readings where readings.series = series.id and status <> 2 and start <= now()
         )))::int8
         from series
         join variables on variables.id = series.variable
         join stations on stations.id = series.station
         join networks on networks.id = variables.network
         where networks.name = $1 and variables.name = $2 and lon is not null and code <> all($3)",
    );
    let second: Option<i64> = query
        .bind(network)
        .bind(variable)
        .bind(excluded_stations)
        .fetch_one(db)
        .await?;
    Ok(second.and_then(|second| Timestamp::from_second(second).ok()))
}

/// The series with those of their readings that start in a range of seconds.
pub async fn load(
    db: impl PgExecutor<'_>,
    series: &[StoredSeries],
    starts: RangeInclusive<i64>,
) -> Result<Vec<Series>, StoreError> {
    let windows: Vec<_> = series.iter().map(|one| (one.id, starts.clone())).collect();
    let filled = series
        .iter()
        .zip(fetch(db, &windows).await?)
        .map(|(one, readings)| Series {
            station: one.station.clone(),
            variable: one.variable.clone(),
            instrument: one.instrument.clone(),
            duration: one.duration,
            readings,
        });
    Ok(filled.collect())
}

/// Whether the series have more than `most` readings that start in the period. It stops counting there.
pub async fn exceed(
    db: impl PgExecutor<'_>,
    series: &[StoredSeries],
    starts: RangeInclusive<i64>,
    most: usize,
) -> Result<bool, StoreError> {
    let query = sqlx::query_scalar(
        "select exists (select from readings
         where series = any($1) and start between to_timestamp($2) and to_timestamp($3) offset $4)",
    );
    let ids: Vec<_> = series.iter().map(|one| one.id).collect();
    let query = query.bind(ids).bind(starts.start()).bind(starts.end());
    Ok(query.bind(most as i64).fetch_one(db).await?)
}

/// The readings in each window on a series, in order of time.
pub(super) async fn fetch(
    db: impl PgExecutor<'_>,
    windows: &[(i32, RangeInclusive<i64>)],
) -> Result<Vec<Vec<Reading>>, StoreError> {
    // Arrays cost far less than rows to send and decode.
    let query = sqlx::query_as(
        "select coalesce(starts, '{}'), coalesce(amounts, '{}'), coalesce(statuses, '{}')
         from unnest($1::int4[], $2::int8[], $3::int8[]) with ordinality as wanted (id, low, high, place),
         lateral (
             select array_agg(date_part('epoch', start)::int8), array_agg(value), array_agg(status)
             from readings where series = wanted.id and start between to_timestamp(low) and to_timestamp(high)
         ) as found (starts, amounts, statuses)
         order by place",
    );
    let (ids, (lows, highs)): (Vec<_>, (Vec<_>, Vec<_>)) = windows
        .iter()
        .map(|(id, starts)| (*id, (*starts.start(), *starts.end())))
        .unzip();
    let rows: Vec<(Vec<i64>, Vec<f64>, Vec<i16>)> =
        query.bind(ids).bind(lows).bind(highs).fetch_all(db).await?;
    let series = rows.into_iter().map(|(starts, values, statuses)| {
        let mut readings: Vec<_> = (0..starts.len())
            .map(|at| Reading {
                start: starts[at],
                value: values[at],
                status: Status::from_code(statuses[at]),
            })
            .collect();
        readings.sort_unstable_by_key(|reading| reading.start);
        readings
    });
    Ok(series.collect())
}

/// The start of the latest reading that lasts a day, by station and variable.
pub async fn latest_days(
    db: impl PgExecutor<'_>,
    network: i32,
) -> Result<HashMap<(String, String), i64>, StoreError> {
    let query = sqlx::query_as(
        "select code, name, extract(epoch from max(latest.start))::bigint
         from series
         join variables on variables.id = series.variable
         join stations on stations.id = series.station
         cross join lateral (select start from readings where readings.series = series.id order by start desc limit 1) latest
         where variables.network = $1 and duration = $2
         group by code, name",
    );
    let rows: Vec<(String, String, i64)> = query.bind(network).bind(DAY).fetch_all(db).await?;
    let keyed = |(station, variable, start)| ((station, variable), start);
    Ok(rows.into_iter().map(keyed).collect())
}
