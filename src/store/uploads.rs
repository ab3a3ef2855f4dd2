//! Stores an upload of readings in one transaction, writing only what it changes.

use std::collections::HashMap;

use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::networks::{self, Network};
use super::stations::{self, Counts};
use super::{Store, StoreError, merge, readings};
use crate::air::series::Series;
use crate::air::units::Unit;
use crate::formats::readings::{Known, Understood, Upload};

/// What an upload of readings did.
#[derive(Debug, Serialize, ToSchema)]
pub struct UploadReport {
    /// The upload's number. Null if nothing was stored.
    pub upload: Option<i32>,
    pub dry_run: bool,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub understood: Understood,
}

/// A turn at writing to a network. Dropping it stores nothing.
pub struct Writer {
    db: sqlx::PgTransaction<'static>,
    network: Network,
}

impl Writer {
    /// Waits for earlier uploads to the network, and returns what they left.
    pub async fn begin(store: &Store, network: &str) -> Result<(Self, Known), StoreError> {
        let mut db = store.pool().begin().await?;
        let network = networks::lock(&mut db, network).await?;
        let variables = networks::variables(&mut *db, network.id).await?.into_iter();
        let mut known = Known {
            zone: network.time_zone.clone(),
            stations: stations::keys(&mut *db, network.id).await?,
            units: variables
                .map(|variable| (variable.name, variable.unit.as_deref().map(Unit::parse)))
                .collect(),
            durations: HashMap::new(),
            latest_days: readings::latest_days(&mut *db, network.id).await?,
        };
        for series in readings::list_series(&mut *db, network.id, None, None).await? {
            let durations = known
                .durations
                .entry((series.station, series.variable))
                .or_default();
            if !durations.contains(&series.duration) {
                durations.push(series.duration);
            }
        }
        Ok((Self { db, network }, known))
    }

    pub async fn write(
        mut self,
        upload: Upload,
        dry_run: bool,
    ) -> Result<UploadReport, StoreError> {
        let Upload {
            series,
            stations: described,
            mut understood,
        } = upload;
        let (db, network) = (&mut *self.db, self.network.id);
        let record = sqlx::query_scalar("insert into uploads (network) values ($1) returning id");
        let id = record.bind(network).fetch_one(&mut *db).await?;
        let placed = stations::add(db, network, described).await?;
        let series_ids = register(db, network, &series, &understood).await?;
        let mut counts = merge::merge(
            db,
            series_ids.iter().copied().zip(series).collect(),
            id,
            dry_run,
        )
        .await?;
        understood.skip(
            "the stored reading is verified or was invalidated, and this one is no verified correction",
            counts.skipped,
        );
        counts.skipped = understood.skipped_because.values().sum();

        let is_kept = !dry_run && counts.inserted + counts.updated + placed > 0;
        let report = UploadReport {
            upload: is_kept.then_some(id),
            dry_run,
            counts,
            understood,
        };
        if is_kept {
            let record = sqlx::query("update uploads set report = $2, series = $3 where id = $1");
            record
                .bind(id)
                .bind(Json(&report))
                .bind(series_ids)
                .execute(db)
                .await?;
            self.db.commit().await?;
        } else {
            self.db.rollback().await?;
        }
        Ok(report)
    }
}

/// Adds the variables and series that are new, and returns every series' id.
async fn register(
    db: &mut PgConnection,
    network: i32,
    series: &[Series],
    understood: &Understood,
) -> Result<Vec<i32>, StoreError> {
    let text = |field: fn(&Series) -> &str| series.iter().map(field).collect::<Vec<_>>();
    let variables = text(|one| &one.variable);
    let held = understood
        .units
        .iter()
        .filter(|(name, _)| variables.contains(&name.as_str()));
    let (names, units): (Vec<_>, Vec<_>) = held
        .map(|(name, unit)| (name.as_str(), unit.as_deref()))
        .unzip();
    // Known rows are filtered out, not left to conflict, which would use up an id each time.
    sqlx::query(
        "with given (name, unit) as (select * from unnest($2::text[], $3::text[])),
         labelled as (
             update variables set unit = given.unit from given
             where network = $1 and variables.name = given.name and variables.unit is null and given.unit is not null
         )
         insert into variables (network, name, unit) select $1, name, unit from given
         where name not in (select name from variables where network = $1)",
    )
    .bind(network).bind(names).bind(units)
    .execute(&mut *db).await?;
    let ids = sqlx::query_scalar(
        "with given as materialized (
             select place, instrument, duration,
                 (select id from stations where network = $1 and code = given.station) as station,
                 (select id from variables where network = $1 and name = given.variable) as variable
             from unnest($2::text[], $3::text[], $4::text[], $5::int4[])
                 with ordinality as given (station, variable, instrument, duration, place)
         ),
         found as materialized (
             select *, (
                 select id from series
                 where (variable, station, instrument, duration) = (given.variable, given.station, given.instrument, given.duration)
             ) from given
         ),
         added as (
             insert into series (station, variable, instrument, duration)
             select station, variable, instrument, duration from found where id is null order by place
             returning *
         )
         select coalesce(found.id, added.id) from found
         full join added using (station, variable, instrument, duration) order by place",
    );
    let durations: Vec<_> = series.iter().map(|one| one.duration).collect();
    let ids = ids
        .bind(network)
        .bind(text(|one| &one.station))
        .bind(&variables)
        .bind(text(|one| &one.instrument))
        .bind(durations);
    Ok(ids.fetch_all(db).await?)
}
