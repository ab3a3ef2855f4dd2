//! A worker's hold on a job. Its writes do nothing once the job is cancelled or taken over.

use serde_json::Value;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{PgConnection, Postgres};
use uuid::Uuid;

use super::parts::{self, Part};
use super::{JobKind, queue};
use crate::store::{Store, StoreError, live};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Attempt {
    pub job: Uuid,
    pub kind: JobKind,
    pub request: Value,
    number: i32,
}

/// What a job that succeeded leaves behind.
pub struct Output {
    /// A JSON object, whose fields are shown beside the job's own.
    pub result: Value,
    pub parts: Vec<Part>,
}

macro_rules! update_if_held {
    ($changes:literal) => {
        sqlx::query(concat!(
            "update jobs set ",
            $changes,
            " where id = $1 and attempt = $2 and status = 'running'"
        ))
    };
}

/// How many of a job's attempts lost their worker. Returns nothing unless the job is queued.
pub async fn interruptions(store: &Store, job: Uuid) -> Result<Option<i32>, StoreError> {
    let count =
        sqlx::query_scalar("select interruptions from jobs where id = $1 and status = 'queued'");
    Ok(count.bind(job).fetch_optional(&store.pool).await?)
}

/// Leaves a job that was not begun to another worker.
pub async fn pass_on(store: &Store, job: Uuid) -> Result<(), StoreError> {
    queue::add(store, &mut *store.pool.acquire().await?, job).await
}

impl Attempt {
    /// Takes the job, if it is queued.
    pub async fn begin(store: &Store, job: Uuid) -> Result<Option<Self>, StoreError> {
        let claim = sqlx::query_as(
            "update jobs set status = 'running', started_at = now(), reported_at = now(), attempt = attempt + 1
             where id = $1 and status = 'queued'
             returning id as job, kind, request, attempt as number",
        );
        Ok(claim.bind(job).fetch_optional(&store.pool).await?)
    }

    /// Returns whether the job is still this attempt's to finish.
    pub async fn report(&self, store: &Store, progress: f64) -> Result<bool, StoreError> {
        let update = self
            .held(update_if_held!("progress = $3, reported_at = now()"))
            .bind(progress);
        changed(update, &mut *store.pool.acquire().await?).await
    }

    pub async fn succeed(&self, store: &Store, output: &Output) -> Result<(), StoreError> {
        let update = update_if_held!(
            "status = 'succeeded', progress = 1, finished_at = now(), result = $3::text::json"
        );
        let mut transaction = store.pool.begin().await?;
        let owner = live::lock_owner(&mut transaction, self.job).await?;
        if changed(
            self.held(update).bind(output.result.to_string()),
            &mut transaction,
        )
        .await?
        {
            parts::insert(&mut transaction, self.job, &output.parts).await?;
            if let Some(owner) = owner {
                live::promote(&mut transaction, owner).await?;
            }
        }
        Ok(transaction.commit().await?)
    }

    pub async fn fail(&self, store: &Store, reason: &str) -> Result<(), StoreError> {
        let update = update_if_held!("status = 'failed', finished_at = now(), error = $3");
        self.held(update).bind(reason).execute(&store.pool).await?;
        Ok(())
    }

    /// Queues the job again, without counting an interruption against it.
    pub async fn hand_back(&self, store: &Store, flag: Option<&str>) -> Result<(), StoreError> {
        let update = update_if_held!("status = 'queued', progress = 0, started_at = null");
        let mut transaction = store.pool.begin().await?;
        if changed(self.held(update), &mut transaction).await? {
            queue::add_flagged(store, &mut transaction, self.job, flag).await?;
        }
        Ok(transaction.commit().await?)
    }

    fn held<'q>(&self, update: Update<'q>) -> Update<'q> {
        update.bind(self.job).bind(self.number)
    }
}

type Update<'q> = Query<'q, Postgres, PgArguments>;

async fn changed(update: Update<'_>, connection: &mut PgConnection) -> Result<bool, StoreError> {
    Ok(update.execute(connection).await?.rows_affected() > 0)
}
