//! Writes readings that replace others, the replaced ones, and those sent without effect.

use sqlx::PgConnection;

use super::StoreError;
use crate::air::series::Reading;

/// About how many readings go into one statement.
pub const BATCH_READINGS: usize = 50_000;

/// A series, an upload, and what that upload sent.
pub type Sent = (i32, i32, Reading);

/// Runs a statement on each batch, with the starts, values, series, uploads and statuses as five arrays.
async fn write(db: &mut PgConnection, sql: &'static str, rows: &[Sent]) -> Result<(), StoreError> {
    for rows in rows.chunks(BATCH_READINGS) {
        sqlx::query(sql)
            .bind(Vec::from_iter(rows.iter().map(|row| row.2.start)))
            .bind(Vec::from_iter(rows.iter().map(|row| row.2.value)))
            .bind(Vec::from_iter(rows.iter().map(|row| row.0)))
            .bind(Vec::from_iter(rows.iter().map(|row| row.1)))
            .bind(Vec::from_iter(rows.iter().map(|row| row.2.status as i16)))
            .execute(&mut *db)
            .await?;
    }
    Ok(())
}

macro_rules! put_in_force {
    ($also:literal) => {
        concat!(
            "with given as (
                 select to_timestamp(start) as start, value, series, upload, status
                 from unnest($1::int8[], $2::float8[], $3::int4[], $4::int4[], $5::int2[]) as sent (start, value, series, upload, status)
             )",
            $also,
            " insert into readings (start, value, series, upload, status) select * from given
             on conflict (series, start) do update
             set value = excluded.value, upload = excluded.upload, status = excluded.status"
        )
    };
}

/// Puts readings in force, each interval at most once, and moves what they replace to the history.
pub async fn replace(db: &mut PgConnection, rows: &[Sent]) -> Result<(), StoreError> {
    // Unlike a join, a conflict or a limited subquery always uses the index, however stale the statistics.
    const SQL: &str = put_in_force!(
        ", kept as (
            insert into history (start, value, series, upload, status, replaced_by)
            select old.start, old.value, old.series, old.upload, old.status, given.upload
            from given, lateral (select * from readings where series = given.series and start = given.start limit 1) as old
        )"
    );
    write(db, SQL, rows).await
}

/// As [`replace`], but what they replace is lost.
pub async fn overwrite(db: &mut PgConnection, rows: &[Sent]) -> Result<(), StoreError> {
    write(db, put_in_force!(""), rows).await
}

/// Remembers readings that had no effect.
pub async fn offer(db: &mut PgConnection, rows: &[Sent]) -> Result<(), StoreError> {
    const SQL: &str = "
        insert into offers (series, upload, starts, amounts, statuses)
        select series, upload, array_agg(start), array_agg(value), array_agg(status)
        from unnest($1::int8[], $2::float8[], $3::int4[], $4::int4[], $5::int2[]) as sent (start, value, series, upload, status)
        group by series, upload";
    write(db, SQL, rows).await
}
