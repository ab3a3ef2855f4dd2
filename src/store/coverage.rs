//! Counts how much of each step a station's valid readings cover, without fetching them.

use std::ops::RangeInclusive;

use sqlx::PgExecutor;

use super::StoreError;
use super::readings::StoredSeries;
use crate::air::series::DAY;

fn ids(series: &[StoredSeries]) -> Vec<i32> {
    series.iter().map(|one| one.id).collect()
}

/// The first and last of the readings' starts that lie in a range of seconds.
pub async fn span(
    db: impl PgExecutor<'_>,
    series: &[StoredSeries],
    starts: RangeInclusive<i64>,
) -> Result<Option<(i64, i64)>, StoreError> {
    let query = sqlx::query_as(
        "select date_part('epoch', min(first))::int8, date_part('epoch', max(last))::int8
         from unnest($1::int4[]) as wanted (id), lateral (
             select min(start), max(start) from readings
             where series = wanted.id and start between to_timestamp($2::int8) and to_timestamp($3::int8)
         ) as found (first, last)",
    );
    let query = query
        .bind(ids(series))
        .bind(starts.start())
        .bind(starts.end());
    let (first, last): (Option<i64>, Option<i64>) = query.fetch_one(db).await?;
    Ok(first.zip(last))
}

/// For each series, the percentage of each step that it covers. The steps lie between consecutive `edges`, in seconds.
pub async fn percentages(
    db: impl PgExecutor<'_>,
    series: &[StoredSeries],
    edges: &[i64],
) -> Result<Vec<Vec<u8>>, StoreError> {
    let query = sqlx::query_as(
        "with steps (edges) as materialized (select array(select to_timestamp(edge) from unnest($2::int8[]) as edge))
         select coalesce(places, '{}'), coalesce(counts, '{}')
         from steps, unnest($1::int4[]) with ordinality as wanted (id, rank), lateral (
             select array_agg(place), array_agg(count) from (
                 select width_bucket(start, edges) - 1 as place, count(*) from readings
                 where series = wanted.id and status <> 2 and start >= edges[1] and start < edges[cardinality(edges)]
                 group by 1
             ) as counted
         ) as found (places, counts)
         order by rank",
    );
    let rows: Vec<(Vec<i32>, Vec<i64>)> = query.bind(ids(series)).bind(edges).fetch_all(db).await?;
    let shares = series.iter().zip(rows).map(|(one, (places, counts))| {
        let mut shares = vec![0; edges.len() - 1];
        for (place, count) in places.into_iter().map(|place| place as usize).zip(counts) {
            let room = (edges[place + 1] - edges[place]) as f64 / f64::from(one.duration);
            // A daily reading fills its day, also one of 23 or 25 hours.
            let room = if one.duration == DAY {
                room.round()
            } else {
                room
            };
            // Rounded so that 0 means none, and 100 all.
            shares[place] = (100.0 * count as f64 / room).clamp(1.0, 100.0) as u8;
        }
        shares
    });
    Ok(shares.collect())
}
