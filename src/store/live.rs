//! Live models: their definitions, which of their fits is in service, and their next refit.

use chrono::{DateTime, Utc};
use graphile_worker::JobSpec;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::PgConnection;
use uuid::Uuid;

use super::jobs::{self, JobStatus, NewJob};
use super::owners::{Owner, Visible};
use super::{Store, StoreError, networks};
use crate::air::calendar::Zone;
use crate::formats::error::quoted;

pub const MAX_LIVE_MODELS: i64 = 1000;

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct LiveModel {
    pub id: Uuid,
    pub name: String,
    pub network: String,
    #[sqlx(flatten)]
    pub owner: Owner,
    #[sqlx(try_from = "String")]
    pub time_zone: Zone,
    pub data_version: i64,
    pub definition: Value,
    pub fit: Option<Uuid>,
    pub previous_fit: Option<Uuid>,
    pub latest_fit: Option<Uuid>,
    pub latest_status: Option<JobStatus>,
    pub latest_error: Option<String>,
    pub next_refit: Option<DateTime<Utc>>,
    pub refusal: Option<String>,
}

/// The queue's entry for a live model's next refit.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tick {
    pub live: Uuid,
    pub due: DateTime<Utc>,
}

impl Tick {
    pub const TASK: &str = "refit";

    /// With one key per live model, a new tick replaces the one that waits.
    fn key(live: Uuid) -> String {
        format!("refit:{live}")
    }
}

macro_rules! select_live {
    ($rest:literal) => {
        sqlx::query_as(concat!(
            "select live.*, networks.name as network, public, time_zone, data_version,
                    jobs.status as latest_status, jobs.error as latest_error
             from live_models live join networks on networks.id = live.network_id
             left join jobs on jobs.id = latest_fit ",
            $rest
        ))
    };
}

pub fn unknown(name: &str) -> StoreError {
    StoreError::NotFound(format!("there is no live model {}", quoted(name)))
}

pub async fn find(store: &Store, name: &str) -> Result<Option<LiveModel>, StoreError> {
    Ok(select_live!("where live.name = $1")
        .bind(name)
        .fetch_optional(store.pool())
        .await?)
}

/// Nothing if the tick has been served or replaced.
pub async fn awaiting(store: &Store, tick: Tick) -> Result<Option<LiveModel>, StoreError> {
    let query = select_live!("where live.id = $1 and next_refit = $2");
    Ok(query
        .bind(tick.live)
        .bind(tick.due)
        .fetch_optional(store.pool())
        .await?)
}

pub async fn list(store: &Store, visible: Visible<'_>) -> Result<Vec<LiveModel>, StoreError> {
    let query = select_live!(
        "where public or $1::integer[] is null or networks.id = any($1) order by live.name"
    );
    Ok(query.bind(visible.networks).fetch_all(store.pool()).await?)
}

/// Creates or redefines a live model and queues its fit, all or nothing. Says whether it is new.
pub async fn put(
    store: &Store,
    name: &str,
    definition: &Value,
    fit: NewJob<'_>,
    next_refit: Option<DateTime<Utc>>,
) -> Result<bool, StoreError> {
    let mut db = store.pool().begin().await?;
    let network = networks::get(&mut *db, fit.network).await?;
    let fresh = Uuid::new_v4();
    let upsert = sqlx::query_scalar(
        "insert into live_models as old (id, name, network_id, definition) values ($1, $2, $3, $4::text::json)
         on conflict (name) do update set definition = excluded.definition
         where old.network_id = excluded.network_id
           and old.definition #>> '{fit,pollutant}' = excluded.definition #>> '{fit,pollutant}'
           and old.definition #>> '{fit,step}' = excluded.definition #>> '{fit,step}'
         returning id",
    );
    let upsert = upsert
        .bind(fresh)
        .bind(name)
        .bind(network.id)
        .bind(definition.to_string());
    let id: Uuid = upsert.fetch_optional(&mut *db).await?.ok_or_else(|| {
        StoreError::Conflict(format!(
            "live model {} has another network, pollutant or step, and those cannot change: delete it first",
            quoted(name)
        ))
    })?;
    let count: i64 = sqlx::query_scalar("select count(*) from live_models")
        .fetch_one(&mut *db)
        .await?;
    if id == fresh && count > MAX_LIVE_MODELS {
        return Err(StoreError::Invalid(format!(
            "the limit of {MAX_LIVE_MODELS} live models is reached: delete some"
        )));
    }
    start_fit(store, &mut db, id, fit).await?;
    schedule(store, &mut db, id, next_refit).await?;
    db.commit().await?;
    Ok(id == fresh)
}

/// Queues a tick's refit, or records why there is none, and queues the next tick. A tick does so only once.
pub async fn serve_tick(
    store: &Store,
    tick: Tick,
    definition: &Value,
    fit: Result<NewJob<'_>, String>,
    next_refit: Option<DateTime<Utc>>,
) -> Result<(), StoreError> {
    let mut db = store.pool().begin().await?;
    let claim = sqlx::query(
        "update live_models set refusal = $4
         where id = $1 and next_refit = $2 and definition::jsonb = $3::text::jsonb",
    );
    let claim = claim
        .bind(tick.live)
        .bind(tick.due)
        .bind(definition.to_string())
        .bind(fit.as_ref().err().cloned());
    if claim.execute(&mut *db).await?.rows_affected() == 0 {
        return Ok(());
    }
    if let Ok(fit) = fit {
        start_fit(store, &mut db, tick.live, fit).await?;
    }
    schedule(store, &mut db, tick.live, next_refit).await?;
    Ok(db.commit().await?)
}

async fn start_fit(
    store: &Store,
    db: &mut PgConnection,
    live: Uuid,
    fit: NewJob<'_>,
) -> Result<(), StoreError> {
    let job = jobs::insert(store, db, fit).await?;
    let adopt = sqlx::query(
        "with owned as (update jobs set live_id = $1 where id = $2)
         update live_models set latest_fit = $2, refusal = null where id = $1",
    );
    adopt.bind(live).bind(job).execute(&mut *db).await?;
    prune(db, live).await
}

pub(super) async fn schedule(
    store: &Store,
    db: &mut PgConnection,
    live: Uuid,
    due: Option<DateTime<Utc>>,
) -> Result<(), StoreError> {
    let update = sqlx::query("update live_models set next_refit = $2 where id = $1");
    update.bind(live).bind(due).execute(&mut *db).await?;
    let mut queue = store.queue().with_executor(db);
    let Some(due) = due else {
        return Ok(queue.remove_job(&Tick::key(live)).await?);
    };
    let spec = JobSpec {
        run_at: Some(due),
        job_key: Some(Tick::key(live)),
        ..JobSpec::default()
    };
    queue
        .add_raw_job(Tick::TASK, Tick { live, due }, spec)
        .await?;
    Ok(())
}

/// Locks the live model that waits for this job, if any. Every writer takes this lock before a job's.
pub(super) async fn lock_owner(
    db: &mut PgConnection,
    job: Uuid,
) -> Result<Option<Uuid>, StoreError> {
    let query =
        sqlx::query_scalar("select id from live_models where latest_fit = $1 for no key update");
    Ok(query.bind(job).fetch_optional(db).await?)
}

/// Puts the latest fit, which has just succeeded, in service. An unconverged fit never replaces a converged one.
pub(super) async fn promote(db: &mut PgConnection, live: Uuid) -> Result<(), StoreError> {
    let update = sqlx::query(
        "update live_models set previous_fit = fit, fit = latest_fit
         where id = $1 and ((select result ->> 'converged' from jobs where id = latest_fit) = 'true'
            or (select result ->> 'converged' from jobs where id = fit) is distinct from 'true')",
    );
    update.bind(live).execute(&mut *db).await?;
    prune(db, live).await
}

/// Keeps the fit in service, the one that it replaced, and the latest attempt.
async fn prune(db: &mut PgConnection, live: Uuid) -> Result<(), StoreError> {
    let delete = sqlx::query(
        "delete from jobs using live_models live where live.id = $1 and live_id = $1
         and (jobs.id in (fit, previous_fit, latest_fit)) is not true",
    );
    delete.bind(live).execute(db).await?;
    Ok(())
}

/// Removes a live model with its fits and its schedule.
pub async fn delete(store: &Store, name: &str) -> Result<(), StoreError> {
    let mut db = store.pool().begin().await?;
    let delete = sqlx::query_scalar("delete from live_models where name = $1 returning id");
    let id = delete
        .bind(name)
        .fetch_optional(&mut *db)
        .await?
        .ok_or_else(|| unknown(name))?;
    schedule(store, &mut db, id, None).await?;
    Ok(db.commit().await?)
}
