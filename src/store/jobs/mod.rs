//! Jobs of every kind as their submitters see them: queued, read, listed, cancelled and removed.

pub mod attempt;
mod idempotency;
pub mod parts;
mod queue;
pub mod rescue;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

pub use idempotency::Idempotency;
pub use queue::{Ticket, wake_workers};

use super::owners::{Owner, Visible};
use super::{Store, StoreError, networks};
use parts::Part;

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobKind {
    Exceedance,
    Fit,
    Simulation,
    Validation,
}

impl JobKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exceedance => "exceedance",
            Self::Fit => "fit",
            Self::Simulation => "simulation",
            Self::Validation => "validation",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

/// What every job reports, whatever it computes.
#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Job {
    pub id: Uuid,
    /// Null for a simulation.
    pub network: Option<String>,
    #[serde(skip)]
    #[sqlx(flatten)]
    pub owner: Owner,
    pub status: JobStatus,
    /// From 0 to 1.
    pub progress: f64,
    /// Why the job failed.
    pub error: Option<String>,
    /// The request, with its defaults and seed filled in.
    #[schema(value_type = Object)]
    pub request: Value,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    /// Stands beside the other fields once the job has succeeded. Listings keep only a fit's `converged`.
    #[serde(flatten)]
    #[schema(ignore, value_type = Object)]
    pub result: Option<Value>,
}

impl Job {
    /// Whether it has a result that says so.
    pub fn converged(&self) -> bool {
        (self.result.as_ref()).is_some_and(|result| result["converged"] == true)
    }
}

pub struct NewJob<'a> {
    pub kind: JobKind,
    pub network: &'a str,
    pub request: Value,
    pub inputs: Vec<Part>,
}

/// Which jobs to list, newest first.
pub struct Listing<'a> {
    pub kind: JobKind,
    pub network: Option<&'a str>,
    pub status: Option<JobStatus>,
    pub visible: Visible<'a>,
    /// The `created_at` and id of the previous page's last job.
    pub after: Option<(DateTime<Utc>, Uuid)>,
    pub limit: Option<usize>,
}

macro_rules! select_jobs {
    ($result:literal, $rest:literal) => {
        concat!(
            "select jobs.id, networks.name as network, networks.public is true as public, network_id, created_by,
                    status, progress, error, request, jobs.created_at, started_at, finished_at, ",
            $result,
            " as result from jobs left join networks on networks.id = network_id ",
            $rest
        )
    };
}

/// Stores a job with its inputs and queues it, all or nothing.
pub async fn submit(
    store: &Store,
    job: NewJob<'_>,
    once: Option<Idempotency>,
) -> Result<Uuid, StoreError> {
    let mut transaction = store.pool.begin().await?;
    let id = insert(store, &mut transaction, job).await?;
    idempotency::commit_once(transaction, id, once).await
}

pub(super) async fn insert(
    store: &Store,
    transaction: &mut PgConnection,
    job: NewJob<'_>,
) -> Result<Uuid, StoreError> {
    let id = Uuid::new_v4();
    let inserted = sqlx::query(
        "insert into jobs (id, kind, network_id, request)
         select $1, $2, id, $4::text::json from networks where name = $3 for key share",
    )
    .bind(id)
    .bind(job.kind)
    .bind(job.network)
    .bind(job.request.to_string())
    .execute(&mut *transaction)
    .await?;
    if inserted.rows_affected() == 0 {
        return Err(networks::unknown(job.network));
    }
    parts::insert(transaction, id, &job.inputs).await?;
    queue::add(store, transaction, id).await?;
    Ok(id)
}

/// Stores and queues a job whose request is its only input.
pub async fn submit_without_network(
    store: &Store,
    kind: JobKind,
    request: &Value,
    creator: Option<Uuid>,
    once: Option<Idempotency>,
) -> Result<Uuid, StoreError> {
    let id = Uuid::new_v4();
    let mut transaction = store.pool.begin().await?;
    sqlx::query(
        "insert into jobs (id, kind, request, created_by) values ($1, $2, $3::text::json, $4)",
    )
    .bind(id)
    .bind(kind)
    .bind(request.to_string())
    .bind(creator)
    .execute(&mut *transaction)
    .await?;
    queue::add(store, &mut transaction, id).await?;
    idempotency::commit_once(transaction, id, once).await
}

pub async fn count_unfinished(store: &Store) -> Result<i64, StoreError> {
    let count =
        sqlx::query_scalar("select count(*) from jobs where status in ('queued', 'running')");
    Ok(count.fetch_one(&store.pool).await?)
}

pub fn unknown(kind: JobKind, id: Uuid) -> StoreError {
    StoreError::NotFound(format!("there is no {} {id}", kind.name()))
}

pub async fn find(store: &Store, kind: JobKind, id: Uuid) -> Result<Option<Job>, StoreError> {
    let job = sqlx::query_as(select_jobs!("result", "where kind = $1 and jobs.id = $2"));
    Ok(job.bind(kind).bind(id).fetch_optional(&store.pool).await?)
}

pub async fn list(store: &Store, listing: &Listing<'_>) -> Result<Vec<Job>, StoreError> {
    let (before, before_id) = listing.after.unzip();
    let jobs = sqlx::query_as(select_jobs!(
        "case when kind = 'fit' and result is not null then json_build_object('converged', result -> 'converged') end",
        "where kind = $1
           and case when network_id is null then $8 or created_by = $9
               else networks.public or $2::integer[] is null or network_id = any($2) end
           and ($3::text is null or networks.name = $3)
           and ($4::text is null or status = $4)
           and ($5::timestamptz is null or (jobs.created_at, jobs.id) < ($5, $6))
         order by jobs.created_at desc, jobs.id desc limit $7"
    ))
    .bind(listing.kind)
    .bind(listing.visible.networks)
    .bind(listing.network)
    .bind(listing.status)
    .bind(before)
    .bind(before_id)
    .bind(listing.limit.map(|rows| rows as i64))
    .bind(listing.visible.every_creator)
    .bind(listing.visible.creator);
    Ok(jobs.fetch_all(&store.pool).await?)
}

/// Returns false if the job had already ended. Its worker notices at its next report.
pub async fn cancel(store: &Store, id: Uuid) -> Result<bool, StoreError> {
    let update = sqlx::query(
        "update jobs set status = 'cancelled', finished_at = now()
         where id = $1 and status in ('queued', 'running')",
    );
    Ok(update.bind(id).execute(&store.pool).await?.rows_affected() > 0)
}

pub async fn remove(store: &Store, id: Uuid) -> Result<(), StoreError> {
    let delete = sqlx::query("delete from jobs where id = $1").bind(id);
    match delete.execute(&store.pool).await {
        Err(sqlx::Error::Database(error)) if error.constraint() == Some("live_models_fit_fkey") => {
            Err(StoreError::Conflict(format!(
                "fit {id} is in service in a live model: delete that instead"
            )))
        }
        outcome => Ok(outcome.map(drop)?),
    }
}
