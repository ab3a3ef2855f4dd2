//! Remembers which job a submission made, so that its retries make no other.

use sqlx::{PgTransaction, Postgres};
use uuid::Uuid;

use crate::store::{Store, StoreError};

/// Digests that tell a retry from a new submission.
#[derive(Clone, Copy, Debug)]
pub struct Idempotency {
    /// Of the caller and its key.
    pub key: [u8; 32],
    /// Of the route and the body.
    pub request: [u8; 32],
}

impl Idempotency {
    /// The job that this submission has made already.
    pub async fn earlier_job(&self, store: &Store) -> Result<Option<Uuid>, StoreError> {
        let earlier = sqlx::query_as(
            "select job_id, request = $2 from idempotency_keys where key = $1 and expires > now()",
        );
        let earlier = earlier.bind(self.key).bind(self.request);
        let earlier = earlier.fetch_optional(&store.pool).await?;
        earlier.map(if_same_request).transpose()
    }
}

/// Commits a new job with its key. If a simultaneous retry was first, rolls back and returns that one's job.
pub(super) async fn commit_once(
    mut transaction: PgTransaction<'_>,
    job: Uuid,
    once: Option<Idempotency>,
) -> Result<Uuid, StoreError> {
    if let Some(once) = once {
        // This waits for any other transaction with the key. The idle update makes it return that one's row.
        let claim = sqlx::query_as::<Postgres, _>(
            "insert into idempotency_keys as old (key, request, job_id) values ($1, $2, $3)
             on conflict (key) do update set
                 request = case when old.expires > now() then old.request else $2 end,
                 job_id = case when old.expires > now() then old.job_id else $3 end,
                 expires = case when old.expires > now() then old.expires else excluded.expires end
             returning job_id, request = $2",
        );
        let claim = claim.bind(once.key).bind(once.request).bind(job);
        let holder = if_same_request(claim.fetch_one(&mut *transaction).await?)?;
        if holder != job {
            transaction.rollback().await?;
            return Ok(holder);
        }
        sqlx::query(
            "delete from idempotency_keys where key in
             (select key from idempotency_keys where expires <= now() for update skip locked)",
        )
        .execute(&mut *transaction)
        .await?;
    }
    transaction.commit().await?;
    Ok(job)
}

fn if_same_request((job, same): (Uuid, bool)) -> Result<Uuid, StoreError> {
    same.then_some(job).ok_or_else(|| {
        StoreError::Invalid(
            "this Idempotency-Key was used with another body or route: give each new job a new key"
                .into(),
        )
    })
}
