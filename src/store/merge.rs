//! Compares incoming readings with stored ones, copies in the new and updates the changed.

use std::collections::HashSet;

use sqlx::PgConnection;

use super::stations::Counts;
use super::{StoreError, readings, versions};
use crate::air::revision::{Verdict, judge};
use crate::air::series::{Reading, Series, Status};

const BATCH_READINGS: i64 = versions::BATCH_READINGS as i64;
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
    let (mut counts, mut idle) = (Counts::default(), Vec::new());
    for batch in batches(&series) {
        let windows: Vec<_> = batch
            .iter()
            .map(|(id, run)| (*id, run[0].start..=run[run.len() - 1].start))
            .collect();
        let stored = readings::fetch(&mut *db, &windows).await?;
        let invalidated = invalidated(db, &batch, &stored).await?;
        let (mut new, mut changed) = (Vec::new(), Vec::new());
        for ((id, run), stored) in batch.into_iter().zip(stored) {
            let mut stored = stored.into_iter().peekable();
            for reading in run {
                while stored.next_if(|old| old.start < reading.start).is_some() {}
                let Some(old) = stored.next_if(|old| old.start == reading.start) else {
                    new.push((id, *reading));
                    continue;
                };
                match judge(&old, invalidated.contains(&(id, old.start)), reading) {
                    Verdict::Repeats => counts.unchanged += 1,
                    Verdict::Yields => counts.skipped += 1,
                    Verdict::Replaces => {
                        changed.push((id, upload, *reading));
                        continue;
                    }
                }
                idle.push((id, reading));
            }
        }
        counts.inserted += new.len();
        counts.updated += changed.len();
        if !dry_run && !new.is_empty() {
            insert(db, &new, upload).await?;
        }
        if !dry_run {
            versions::replace(db, &changed).await?;
        }
    }
    // An upload that changes nothing leaves no trace.
    if !dry_run && counts.inserted + counts.updated > 0 {
        for chunk in idle.chunks(versions::BATCH_READINGS) {
            let rows = chunk.iter().map(|&(id, reading)| (id, upload, *reading));
            versions::offer(db, &rows.collect::<Vec<_>>()).await?;
        }
    }
    Ok(counts)
}

/// The series and starts of the stored readings that a person, not a file, marked as invalid.
async fn invalidated(
    db: &mut PgConnection,
    batch: &[(i32, &[Reading])],
    stored: &[Vec<Reading>],
) -> Result<HashSet<(i32, i64)>, StoreError> {
    let (ids, starts): (Vec<_>, Vec<_>) = batch
        .iter()
        .zip(stored)
        .flat_map(|((id, _), stored)| stored.iter().map(move |old| (*id, old)))
        .filter(|(_, old)| old.status == Status::Invalid)
        .map(|(id, old)| (id, old.start))
        .unzip();
    if ids.is_empty() {
        return Ok(HashSet::new());
    }
    let query = sqlx::query_as(
        "select * from unnest($1::int4[], $2::int8[]) as given (id, at)
         where (
             select reason is not null from uploads
             where uploads.id = (select upload from readings where series = given.id and start = to_timestamp(given.at))
         )",
    );
    let found = query.bind(ids).bind(starts).fetch_all(db).await?;
    Ok(found.into_iter().collect())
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
