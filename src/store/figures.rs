//! Figures about the whole database, for monitoring.

use super::{Store, StoreError};

#[derive(sqlx::FromRow)]
pub struct JobCount {
    pub kind: String,
    pub status: String,
    pub jobs: i64,
    /// Those whose chains did not settle.
    pub unconverged: i64,
    pub oldest_seconds: f64,
    /// Spent running, by those that have ended.
    pub run_seconds: f64,
}

pub async fn jobs(store: &Store) -> Result<Vec<JobCount>, StoreError> {
    let counts = sqlx::query_as(
        "select kind, status, count(*) as jobs,
                count(*) filter (where case when kind = 'fit' then result ->> 'converged' = 'false' end) as unconverged,
                extract(epoch from clock_timestamp() - min(created_at))::float8 as oldest_seconds,
                coalesce(extract(epoch from sum(finished_at - started_at)), 0)::float8 as run_seconds
         from jobs group by kind, status",
    );
    Ok(counts.fetch_all(&store.pool).await?)
}

/// The network, the variable, and the seconds since its newest valid reading ended. Forecasts of covariates do not count.
pub async fn data_ages(
    store: &Store,
    networks: &[i32],
) -> Result<Vec<(String, String, f64)>, StoreError> {
    let ages = sqlx::query_as(
        "select networks.name, variables.name,
                greatest(min(extract(epoch from now() - newest.start) - series.duration), 0)::float8
         from networks join variables on variables.network = networks.id join series on series.variable = variables.id,
              lateral (select start from readings where readings.series = series.id and start <= now() and status <> 2
                       order by start desc limit 1) as newest
         where networks.id = any($1) group by 1, 2",
    );
    Ok(ages.bind(networks).fetch_all(&store.pool).await?)
}
