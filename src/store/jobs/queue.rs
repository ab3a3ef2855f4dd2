//! The queue's entries, each of which only points at a row of `jobs`. A spare one does nothing.

use chrono::{DateTime, Utc};
use graphile_worker::JobSpec;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::store::{Store, StoreError};

#[derive(Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub job: Uuid,
}

impl Ticket {
    pub const TASK: &str = "job";
    /// The flag of a job that proved too long for the slot that is kept for short ones.
    pub const LONG: &str = "long";
}

/// Workers are notified when the transaction commits.
pub(super) async fn add(
    store: &Store,
    transaction: &mut PgConnection,
    job: Uuid,
) -> Result<(), StoreError> {
    add_flagged(store, transaction, job, None).await
}

/// A job that is queued again keeps its place.
pub(super) async fn add_flagged(
    store: &Store,
    transaction: &mut PgConnection,
    job: Uuid,
    flag: Option<&str>,
) -> Result<(), StoreError> {
    let place: DateTime<Utc> = sqlx::query_scalar("select created_at from jobs where id = $1")
        .bind(job)
        .fetch_one(&mut *transaction)
        .await?;
    let spec = JobSpec {
        run_at: Some(place),
        job_key: Some(format!("{}:{job}", Ticket::TASK)),
        flags: flag.map(|flag| vec![flag.into()]),
        ..JobSpec::default()
    };
    let mut queue = store.queue().with_executor(transaction);
    queue
        .add_raw_job(Ticket::TASK, Ticket { job }, spec)
        .await?;
    Ok(())
}

/// Makes idle workers look at the queue. The library takes one entry per notification or poll,
/// so without this a backlog would move at the pace of the polls.
pub async fn wake_workers(store: &Store) -> Result<(), StoreError> {
    sqlx::query("select pg_notify('jobs:insert', '')")
        .execute(&store.pool)
        .await?;
    Ok(())
}
