//! The queue's entries, each of which only points at a row of `jobs`.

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
}

/// Workers are notified when the transaction commits.
pub(super) async fn add(
    store: &Store,
    transaction: &mut PgConnection,
    job: Uuid,
) -> Result<(), StoreError> {
    let mut queue = store.queue().with_executor(transaction);
    queue
        .add_raw_job(Ticket::TASK, Ticket { job }, JobSpec::default())
        .await?;
    Ok(())
}
