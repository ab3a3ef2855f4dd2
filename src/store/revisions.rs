//! Invalidates readings, and lists uploads and the values that they replaced.

use std::ops::RangeInclusive;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use sqlx::PgExecutor;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{Store, StoreError, networks};

/// An upload of readings, or an invalidation.
#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct UploadRecord {
    #[sqlx(rename = "id")]
    pub upload: i32,
    pub received: DateTime<Utc>,
    /// Why readings were invalidated. Null for a file.
    pub reason: Option<String>,
    pub undone: Option<DateTime<Utc>>,
    /// The reply that it got.
    #[schema(value_type = Object)]
    pub report: Value,
}

/// A value that is no longer in force.
#[derive(Debug, sqlx::FromRow)]
pub struct Replaced {
    pub series: i32,
    pub start: i64,
    pub value: f64,
    pub status: i16,
    pub upload: i32,
    pub replaced_by: i32,
    pub replaced_at: i64,
    pub reason: Option<String>,
}

/// Newest first.
pub async fn uploads(
    db: impl PgExecutor<'_>,
    network: i32,
    below: i32,
    limit: usize,
) -> Result<Vec<UploadRecord>, StoreError> {
    let query = sqlx::query_as(
        "select id, received, reason, undone, report from uploads
         where network = $1 and id < $2 order by id desc limit $3",
    );
    Ok(query
        .bind(network)
        .bind(below)
        .bind(limit as i64)
        .fetch_all(db)
        .await?)
}

/// In order of series, start and upload, from just after one such triple.
pub async fn history(
    db: impl PgExecutor<'_>,
    series: &[i32],
    starts: RangeInclusive<i64>,
    after: (i32, i64, i32),
    limit: usize,
) -> Result<Vec<Replaced>, StoreError> {
    let query = sqlx::query_as(
        "select history.series, date_part('epoch', start)::int8 as start, value, status, upload, replaced_by,
             date_part('epoch', received)::int8 as replaced_at, reason
         from history join uploads on uploads.id = replaced_by
         where history.series = any($1) and start between to_timestamp($2::int8) and to_timestamp($3::int8)
             and (history.series, start, upload) > ($4, to_timestamp($5::int8), $6)
         order by history.series, history.start, upload limit $7",
    );
    let query = query.bind(series).bind(starts.start()).bind(starts.end());
    let query = query
        .bind(after.0)
        .bind(after.1.clamp(starts.start() - 1, starts.end() + 1))
        .bind(after.2);
    Ok(query.bind(limit as i64).fetch_all(db).await?)
}

/// Marks the readings that start in a range as invalid, and keeps `report(number, count)` as the record of it.
pub async fn invalidate<Report: Serialize + Sync>(
    store: &Store,
    network: &str,
    series: &[i32],
    starts: RangeInclusive<i64>,
    reason: &str,
    report: impl FnOnce(i32, u64) -> Report,
) -> Result<Report, StoreError> {
    let mut db = store.pool().begin().await?;
    let network = networks::lock(&mut db, network).await?.id;
    let record = sqlx::query_scalar(
        "insert into uploads (network, series, reason) values ($1, $2, $3) returning id",
    );
    let id: i32 = record
        .bind(network)
        .bind(series)
        .bind(reason)
        .fetch_one(&mut *db)
        .await?;
    let mark = sqlx::query(
        "with kept as (
             insert into history (start, value, series, upload, status, replaced_by)
             select start, value, series, upload, status, $4 from readings
             where series = any($1) and start between to_timestamp($2::int8) and to_timestamp($3::int8)
         )
         update readings set status = 2, upload = $4
         where series = any($1) and start between to_timestamp($2::int8) and to_timestamp($3::int8)",
    );
    let mark = mark.bind(series).bind(starts.start()).bind(starts.end());
    let count = mark.bind(id).execute(&mut *db).await?.rows_affected();
    if count == 0 {
        return Err(StoreError::Invalid(
            "no such reading starts between from and to".into(),
        ));
    }
    let report = report(id, count);
    let record = sqlx::query("update uploads set report = $2 where id = $1");
    record
        .bind(id)
        .bind(Json(&report))
        .execute(&mut *db)
        .await?;
    db.commit().await?;
    Ok(report)
}
