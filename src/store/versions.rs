//! Writes readings that replace others, the replaced ones, and those sent without effect.

use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{PgConnection, Postgres};

use super::StoreError;
use crate::air::series::Reading;

/// About how many readings go into one statement.
pub const BATCH_READINGS: usize = 50_000;

/// A series, an upload, and what that upload sent.
pub type Sent = (i32, i32, Reading);

/// Binds the starts, values, series, uploads and statuses as five arrays.
fn with_arrays(sql: &'static str, rows: &[Sent]) -> Query<'static, Postgres, PgArguments> {
    sqlx::query(sql)
        .bind(rows.iter().map(|row| row.2.start).collect::<Vec<_>>())
        .bind(rows.iter().map(|row| row.2.value).collect::<Vec<_>>())
        .bind(rows.iter().map(|row| row.0).collect::<Vec<_>>())
        .bind(rows.iter().map(|row| row.1).collect::<Vec<_>>())
        .bind(
            rows.iter()
                .map(|row| row.2.status as i16)
                .collect::<Vec<_>>(),
        )
}

/// Puts readings in force, each interval at most once, and moves what they replace to the history.
pub async fn replace(db: &mut PgConnection, rows: &[Sent]) -> Result<(), StoreError> {
    // Unlike a join, a conflict or a limited subquery always uses the index, however stale the statistics.
    const SQL: &str = "
        with given as (
            select to_timestamp(start) as start, value, series, upload, status
            from unnest($1::int8[], $2::float8[], $3::int4[], $4::int4[], $5::int2[]) as sent (start, value, series, upload, status)
        ),
        kept as (
            insert into history (start, value, series, upload, status, replaced_by)
            select old.start, old.value, old.series, old.upload, old.status, given.upload
            from given, lateral (select * from readings where series = given.series and start = given.start limit 1) as old
        )
        insert into readings (start, value, series, upload, status) select * from given
        on conflict (series, start) do update
        set value = excluded.value, upload = excluded.upload, status = excluded.status";
    for rows in rows.chunks(BATCH_READINGS) {
        with_arrays(SQL, rows).execute(&mut *db).await?;
    }
    Ok(())
}

/// Remembers readings that had no effect.
pub async fn offer(db: &mut PgConnection, rows: &[Sent]) -> Result<(), StoreError> {
    const SQL: &str = "
        insert into offers (series, upload, starts, amounts, statuses)
        select series, upload, array_agg(start), array_agg(value), array_agg(status)
        from unnest($1::int8[], $2::float8[], $3::int4[], $4::int4[], $5::int2[]) as sent (start, value, series, upload, status)
        group by series, upload";
    for rows in rows.chunks(BATCH_READINGS) {
        with_arrays(SQL, rows).execute(&mut *db).await?;
    }
    Ok(())
}
