//! Undoes an upload or an invalidation by replaying what the others sent for the same intervals.

use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::versions::{self, Sent};
use super::{Store, StoreError, blocking, networks};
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
    let revised: Vec<i32> = revised.bind(&series).fetch_all(&mut *db).await?;
    for &one in &revised {
        replay_series(&mut db, one, upload, &mut report).await?;
    }
    let rest = sqlx::query(
        "delete from readings where series = any(array(select unnest($1::int4[]) except select unnest($3::int4[]))) and upload = $2",
    );
    report.removed += rest
        .bind(&series)
        .bind(upload)
        .bind(revised)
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

/// What one upload sent for a series: either what took effect, or what it offered.
#[derive(sqlx::FromRow)]
struct Run {
    upload: i32,
    is_invalidation: bool,
    is_offer: bool,
    starts: Vec<i64>,
    amounts: Vec<f64>,
    statuses: Vec<i16>,
}

impl Run {
    /// Each with whether it is an offer.
    fn versions(&self) -> impl Iterator<Item = (Version, bool)> {
        (0..self.starts.len()).map(|at| {
            let version = Version {
                reading: Reading {
                    start: self.starts[at],
                    value: self.amounts[at],
                    status: Status::from_code(self.statuses[at]),
                },
                upload: self.upload,
                is_invalidation: self.is_invalidation,
            };
            (version, self.is_offer)
        })
    }
}

/// The intervals of a series that an upload had set, as they would be without it.
#[derive(Default)]
struct Replayed {
    touched: Vec<i64>,
    /// Those that are left with no reading.
    emptied: Vec<i64>,
    unchanged: usize,
    /// Each interval's first version in effect, then each one's second, and so on.
    layers: Vec<Vec<Sent>>,
    /// Versions that lose their effect.
    idle: Vec<Sent>,
}

impl Replayed {
    fn without(upload: i32, series: i32, runs: &[Run]) -> Self {
        let mut all: Vec<_> = runs.iter().flat_map(Run::versions).collect();
        // An offer that has since taken effect is stored twice, and counts as the offer.
        all.sort_by_key(|(one, is_offer)| (one.reading.start, one.upload, !is_offer));
        all.dedup_by_key(|(one, _)| (one.reading.start, one.upload));
        let sent = |version: &Version| (series, version.upload, version.reading);
        let mut replayed = Self::default();
        let intervals = all.chunk_by(|a, b| a.0.reading.start == b.0.reading.start);
        for interval in intervals.filter(|all| all.iter().any(|(one, _)| one.upload == upload)) {
            let start = interval[0].0.reading.start;
            let others = interval.iter().filter(|(one, _)| one.upload != upload);
            let effective = replay(others.clone().map(|(one, _)| *one));
            let before = replay(interval.iter().map(|(one, _)| *one));
            replayed.touched.push(start);
            match effective.last() {
                None => replayed.emptied.push(start),
                now => replayed.unchanged += usize::from(now == before.last()),
            }
            let idle = others.filter(|(one, is_offer)| {
                let kept = effective.binary_search_by_key(&one.upload, |kept| kept.upload);
                !is_offer && kept.is_err()
            });
            replayed.idle.extend(idle.map(|(one, _)| sent(one)));
            let layers = &mut replayed.layers;
            layers.resize_with(layers.len().max(effective.len()), Vec::new);
            for (layer, version) in layers.iter_mut().zip(&effective) {
                layer.push(sent(version));
            }
        }
        replayed
    }
}

async fn replay_series(
    db: &mut PgConnection,
    series: i32,
    upload: i32,
    report: &mut UndoReport,
) -> Result<(), StoreError> {
    let span = sqlx::query_as(
        "select date_part('epoch', min(start))::int8, date_part('epoch', max(start))::int8 from (
             select start from readings where series = $1 and upload = $2
             union all
             select start from history where series = $1 and upload = $2
         ) as touched",
    );
    let span = span.bind(series).bind(upload).fetch_one(&mut *db).await?;
    let (Some(first), Some(last)): (Option<i64>, Option<i64>) = span else {
        return Ok(());
    };
    let runs = sqlx::query_as(
        "select runs.*, (select reason is not null from uploads where id = upload) as is_invalidation from (
             select upload, false as is_offer,
                 array_agg(date_part('epoch', start)::int8) as starts, array_agg(value) as amounts, array_agg(status) as statuses
             from (
                 select series, start, value, status, upload from readings
                 union all
                 select series, start, value, status, upload from history
             ) as stored
             where series = $1 and start between to_timestamp($2::int8) and to_timestamp($3::int8) group by upload
             union all
             select upload, true, starts, amounts, statuses from offers
             where series = $1 and $2 <= any(starts) and $3 >= any(starts)
         ) as runs",
    );
    let runs: Vec<Run> = runs
        .bind(series)
        .bind(first)
        .bind(last)
        .fetch_all(&mut *db)
        .await?;
    let replayed = blocking(move || Replayed::without(upload, series, &runs)).await;
    report.removed += replayed.emptied.len() as u64;
    report.unchanged += replayed.unchanged as u64;
    report.restored +=
        (replayed.touched.len() - replayed.emptied.len() - replayed.unchanged) as u64;
    sqlx::query(
        "with forgotten as (delete from history where series = $1 and start = any(array(select to_timestamp(unnest($2::int8[])))))
         delete from readings where series = $1 and start = any(array(select to_timestamp(unnest($3::int8[]))))",
    )
    .bind(series).bind(replayed.touched).bind(replayed.emptied).execute(&mut *db).await?;
    // Writing the versions in their order rebuilds the history too.
    if let Some((oldest, later)) = replayed.layers.split_first() {
        versions::overwrite(db, oldest).await?;
        for layer in later {
            versions::replace(db, layer).await?;
        }
    }
    versions::offer(db, &replayed.idle).await
}
