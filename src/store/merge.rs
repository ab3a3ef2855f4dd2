//! Compares incoming readings with stored ones, copies in the new and updates the changed.

use sqlx::PgConnection;

use super::stations::Counts;
use super::{StoreError, readings};
use crate::air::series::{Reading, Series, Status};

/// About how many stored readings are compared at a time.
const BATCH_READINGS: i64 = 50_000;
/// Postgres counts microseconds from the year 2000.
const POSTGRES_EPOCH: i64 = 946_684_800;
/// The signature of binary COPY, no flags, and no extension.
const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

/// The caller holds the network's lock, so nothing changes between comparing and writing.
pub async fn merge(
    db: &mut PgConnection,
    mut series: Vec<(i32, Series)>,
    upload: i32,
    dry_run: bool,
) -> Result<Counts, StoreError> {
    // In the order of the key, the index grows at one end instead of splitting everywhere.
    series.sort_unstable_by_key(|(id, _)| *id);
    let mut counts = Counts::default();
    for batch in batches(&series) {
        let windows: Vec<_> = batch
            .iter()
            .map(|(id, run)| (*id, run[0].start..=run[run.len() - 1].start))
            .collect();
        let stored = readings::fetch(&mut *db, &windows).await?;
        let (mut new, mut changed) = (Vec::new(), Vec::new());
        for ((id, run), stored) in batch.into_iter().zip(stored) {
            let mut stored = stored.into_iter().peekable();
            for &reading in run {
                while stored.next_if(|old| old.start < reading.start).is_some() {}
                let is_provisional = reading.status == Status::Provisional;
                match stored.next_if(|old| old.start == reading.start) {
                    None => new.push((id, reading)),
                    Some(old)
                        if old.value == reading.value
                            && (old.status == reading.status || is_provisional) =>
                    {
                        counts.unchanged += 1
                    }
                    Some(old) if old.status == Status::Verified && is_provisional => {
                        counts.skipped += 1
                    }
                    Some(_) => changed.push((id, reading)),
                }
            }
        }
        counts.inserted += new.len();
        counts.updated += changed.len();
        if !dry_run && !new.is_empty() {
            insert(db, &new, upload).await?;
        }
        if !dry_run && !changed.is_empty() {
            update(db, &changed, upload).await?;
        }
    }
    Ok(counts)
}

/// Runs are weighed by the readings that their span could hold, which bounds what is fetched.
fn batches(series: &[(i32, Series)]) -> Vec<Vec<(i32, &[Reading])>> {
    let (mut batches, mut batch, mut weight) = (Vec::new(), Vec::new(), 0);
    for (id, one) in series {
        let slot = |reading: &Reading| reading.start.div_euclid(one.duration.into());
        let mut rest = &one.readings[..];
        while let Some(first) = rest.first().map(slot) {
            let run;
            (run, rest) = rest
                .split_at(rest.partition_point(|reading| slot(reading) < first + BATCH_READINGS));
            batch.push((*id, run));
            weight += slot(&run[run.len() - 1]) - first + 1;
            if weight >= BATCH_READINGS {
                batches.push(std::mem::take(&mut batch));
                weight = 0;
            }
        }
    }
    batches.extend((!batch.is_empty()).then_some(batch));
    batches
}

async fn insert(
    db: &mut PgConnection,
    readings: &[(i32, Reading)],
    upload: i32,
) -> Result<(), StoreError> {
    let mut data = COPY_HEADER.to_vec();
    for (series, reading) in readings {
        let fields: [&[u8]; 5] = [
            &((reading.start - POSTGRES_EPOCH) * 1_000_000).to_be_bytes(),
            &reading.value.to_be_bytes(),
            &series.to_be_bytes(),
            &upload.to_be_bytes(),
            &(reading.status as i16).to_be_bytes(),
        ];
        data.extend((fields.len() as i16).to_be_bytes());
        for field in fields {
            data.extend((field.len() as i32).to_be_bytes());
            data.extend(field);
        }
    }
    data.extend((-1_i16).to_be_bytes());
    let mut copy = db
        .copy_in_raw(
            "copy readings (start, value, series, upload, status) from stdin (format binary)",
        )
        .await?;
    copy.send(data).await?;
    copy.finish().await?;
    Ok(())
}

async fn update(
    db: &mut PgConnection,
    readings: &[(i32, Reading)],
    upload: i32,
) -> Result<(), StoreError> {
    // Unlike a join, a conflict is always found through the index, however stale the statistics.
    sqlx::query(
        "insert into readings (start, value, series, upload, status)
         select to_timestamp(start), value, series, $5, status
         from unnest($1::int8[], $2::float8[], $3::int4[], $4::int2[]) as given (start, value, series, status)
         on conflict (series, start) do update
         set value = excluded.value, upload = excluded.upload, status = excluded.status",
    )
    .bind(readings.iter().map(|(_, reading)| reading.start).collect::<Vec<_>>())
    .bind(readings.iter().map(|(_, reading)| reading.value).collect::<Vec<_>>())
    .bind(readings.iter().map(|(series, _)| *series).collect::<Vec<_>>())
    .bind(readings.iter().map(|(_, reading)| reading.status as i16).collect::<Vec<_>>())
    .bind(upload)
    .execute(db).await?;
    Ok(())
}
