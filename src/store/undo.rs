//! Undoes an upload or an invalidation by replaying what the others sent for the same intervals.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{Store, StoreError, networks, versions};
use crate::air::revision::{Version, replay};
use crate::air::series::{Reading, Status};

/// What undoing did to the readings that the upload had set.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct UndoReport {
    /// No other upload had sent them.
    pub removed: u64,
    /// They now hold what another upload sent.
    pub restored: u64,
    /// A later upload had replaced them, and still stands.
    pub unchanged: u64,
}

pub async fn undo(store: &Store, network: &str, upload: i32) -> Result<UndoReport, StoreError> {
    let mut db = store.pool().begin().await?;
    let network = networks::lock(&mut db, network).await?.id;
    let find = sqlx::query_as(
        "select series, undone is not null from uploads where network = $1 and id = $2",
    );
    let found = find
        .bind(network)
        .bind(upload)
        .fetch_optional(&mut *db)
        .await?;
    let series: Vec<i32> = match found {
        Some((series, false)) => series,
        Some(_) => {
            return Err(StoreError::Conflict(format!(
                "upload {upload} is already undone"
            )));
        }
        None => {
            return Err(StoreError::NotFound(format!(
                "the network has no upload {upload}"
            )));
        }
    };
    sqlx::query("delete from offers where series = any($1) and upload = $2")
        .bind(&series)
        .bind(upload)
        .execute(&mut *db)
        .await?;
    let revised = sqlx::query_scalar(
        "select id from unnest($1::int4[]) as id
         where exists (select from history where series = id) or exists (select from offers where series = id)",
    );
    let mut report = UndoReport::default();
    for one in revised.bind(&series).fetch_all(&mut *db).await? {
        replay_series(&mut db, one, upload, &mut report).await?;
    }
    let rest = sqlx::query("delete from readings where series = any($1) and upload = $2");
    report.removed += rest
        .bind(&series)
        .bind(upload)
        .execute(&mut *db)
        .await?
        .rows_affected();
    // A variable left without readings gives up its unit, which may have been the mistake.
    sqlx::query("delete from series where id = any($1) and not exists (select from readings where readings.series = series.id)")
        .bind(&series).execute(&mut *db).await?;
    sqlx::query("delete from variables where network = $1 and not exists (select from series where variable = variables.id)")
        .bind(network).execute(&mut *db).await?;
    sqlx::query("update uploads set undone = now(), series = '{}' where id = $1")
        .bind(upload)
        .execute(&mut *db)
        .await?;
    db.commit().await?;
    Ok(report)
}

#[derive(sqlx::FromRow)]
struct Stored {
    start: i64,
    value: f64,
    status: i16,
    upload: i32,
    is_invalidation: bool,
    is_offer: bool,
}

impl Stored {
    fn version(&self) -> Version {
        Version {
            reading: Reading {
                start: self.start,
                value: self.value,
                status: Status::from_code(self.status),
            },
            upload: self.upload,
            is_invalidation: self.is_invalidation,
        }
    }
}

async fn replay_series(
    db: &mut PgConnection,
    series: i32,
    upload: i32,
    report: &mut UndoReport,
) -> Result<(), StoreError> {
    let query = sqlx::query_as(
        "with sent (start, value, status, upload, is_offer) as (
             select date_part('epoch', start)::int8, value, status, upload, false from readings where series = $1
             union all
             select date_part('epoch', start)::int8, value, status, upload, false from history where series = $1
             union all
             select unnest(starts), unnest(amounts), unnest(statuses), upload, true from offers where series = $1
         )
         select start, value, status, upload, bool_or(is_offer) as is_offer,
             (select reason is not null from uploads where id = upload) as is_invalidation
         from (select *, bool_or(upload = $2) over (partition by start) as is_touched from sent) as marked
         where is_touched group by start, upload, value, status order by start, upload",
    );
    let stored: Vec<Stored> = query.bind(series).bind(upload).fetch_all(&mut *db).await?;
    let (mut starts, mut layers, mut idle) = (Vec::new(), Vec::<Vec<_>>::new(), Vec::new());
    let sent = |version: &Version| (series, version.upload, version.reading);
    for interval in stored.chunk_by(|a, b| a.start == b.start) {
        let mut others: Vec<_> = interval.iter().filter(|one| one.upload != upload).collect();
        others.dedup_by_key(|one| one.upload);
        let effective = replay(others.iter().map(|one| one.version()));
        match effective.last() {
            None => report.removed += 1,
            now if now == replay(interval.iter().map(Stored::version)).last() => {
                report.unchanged += 1
            }
            _ => report.restored += 1,
        }
        others.retain(|one| {
            !one.is_offer
                && effective
                    .binary_search_by_key(&one.upload, |kept| kept.upload)
                    .is_err()
        });
        idle.extend(others.iter().map(|one| sent(&one.version())));
        layers.resize_with(layers.len().max(effective.len()), Vec::new);
        for (layer, version) in layers.iter_mut().zip(&effective) {
            layer.push(sent(version));
        }
        starts.push(interval[0].start);
    }
    sqlx::query(
        "with forgotten as (delete from history where series = $1 and start = any(array(select to_timestamp(unnest($2::int8[])))))
         delete from readings where series = $1 and start = any(array(select to_timestamp(unnest($2::int8[]))))",
    )
    .bind(series).bind(starts).execute(&mut *db).await?;
    // Writing the versions in their order rebuilds the history too.
    for layer in layers {
        versions::replace(db, &layer).await?;
    }
    versions::offer(db, &idle).await
}
