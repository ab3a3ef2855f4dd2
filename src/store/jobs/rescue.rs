//! Puts back in the queue whatever a crash dropped. The tables say what is owed, not the queue.

use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::queue;
use crate::store::{Store, StoreError, live};

/// Holds if the entry with this key is neither ready to be taken nor taken within `$1` seconds.
macro_rules! is_dropped {
    ($key:literal) => {
        concat!(
            $key,
            " not in (select key from graphile_worker.jobs where key is not null and coalesce(
                 locked_at > now() - make_interval(secs => $1), run_at <= now() and attempts < max_attempts))"
        )
    };
}

/// Counts an interruption against each running job that has not reported for this long, and queues it.
pub async fn silent_jobs(store: &Store, silence: Duration) -> Result<(), StoreError> {
    let mut db = store.pool.begin().await?;
    let silent = sqlx::query_scalar(
        "update jobs set status = 'queued', progress = 0, started_at = null, interruptions = interruptions + 1
         where id in (select id from jobs where status = 'running'
                      and reported_at < now() - make_interval(secs => $1) for no key update skip locked)
         returning id",
    );
    let silent: Vec<Uuid> = silent
        .bind(silence.as_secs_f64())
        .fetch_all(&mut *db)
        .await?;
    for job in silent {
        tracing::warn!(%job, "a job lost its worker");
        queue::add(store, &mut db, job).await?;
    }
    Ok(db.commit().await?)
}

/// Replaces the entries of queued jobs and overdue refits that a worker took and never acted on.
/// It takes a hundred of each at a time, to stay quick.
pub async fn dropped_entries(store: &Store, silence: Duration) -> Result<(), StoreError> {
    let mut db = store.pool.begin().await?;
    let jobs = sqlx::query_scalar(concat!(
        "select id from jobs where status = 'queued' and ",
        is_dropped!("'job:' || id"),
        " limit 100 for no key update skip locked"
    ));
    let jobs: Vec<Uuid> = jobs.bind(silence.as_secs_f64()).fetch_all(&mut *db).await?;
    for job in jobs {
        queue::add(store, &mut db, job).await?;
    }
    let ticks = sqlx::query_as(concat!(
        "select id, next_refit from live_models where next_refit < now() and ",
        is_dropped!("'refit:' || id"),
        " limit 100 for no key update skip locked"
    ));
    let ticks: Vec<(Uuid, DateTime<Utc>)> = ticks
        .bind(silence.as_secs_f64())
        .fetch_all(&mut *db)
        .await?;
    for (model, due) in ticks {
        live::schedule(store, &mut db, model, Some(due)).await?;
    }
    Ok(db.commit().await?)
}
