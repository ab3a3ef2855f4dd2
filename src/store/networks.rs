//! Networks: named sets of stations that share a clock.

use serde::Serialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use super::owners::{Owner, Visible};
use super::{Store, StoreError};
use crate::air::calendar::Zone;
use crate::air::units::Units;
use crate::formats::columns::variable_name;
use crate::formats::error::quoted;

#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Network {
    #[serde(skip)]
    pub id: i32,
    pub name: String,
    /// Fixes where days begin, and how stamps without an offset are read.
    #[sqlx(try_from = "String")]
    #[schema(value_type = String)]
    pub time_zone: Zone,
    /// Whether its data and results can be read without a key.
    pub public: bool,
}

impl Network {
    pub fn owner(&self) -> Owner {
        Owner {
            network_id: Some(self.id),
            public: self.public,
            created_by: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Variable {
    pub name: String,
    pub unit: Option<String>,
}

pub fn unknown(name: &str) -> StoreError {
    StoreError::NotFound(format!("there is no network {}", quoted(name)))
}

pub async fn find(db: impl PgExecutor<'_>, name: &str) -> Result<Option<Network>, StoreError> {
    let query = sqlx::query_as("select * from networks where name = $1");
    Ok(query.bind(name).fetch_optional(db).await?)
}

/// As [`find`], for a network that must exist.
pub async fn get(db: impl PgExecutor<'_>, name: &str) -> Result<Network, StoreError> {
    find(db, name).await?.ok_or_else(|| unknown(name))
}

/// Waits for the network's other writers, and keeps them out until the transaction ends.
/// Committing raises the data version, by which live models learn of the change.
pub(super) async fn lock(db: &mut PgConnection, name: &str) -> Result<Network, StoreError> {
    let query = sqlx::query_as(
        "update networks set data_version = data_version + 1 where name = $1 returning *",
    );
    query
        .bind(name)
        .fetch_optional(db)
        .await?
        .ok_or_else(|| unknown(name))
}

pub async fn list(store: &Store, visible: Visible<'_>) -> Result<Vec<Network>, StoreError> {
    let query = sqlx::query_as(
        "select * from networks where public or $1::integer[] is null or id = any($1) order by name",
    );
    Ok(query.bind(visible.networks).fetch_all(store.pool()).await?)
}

/// Creates or changes a network, and says whether it is new.
pub async fn put(
    store: &Store,
    name: &str,
    time_zone: Zone,
    public: bool,
) -> Result<(Network, bool), StoreError> {
    let zone = String::from(time_zone.clone());
    let mut db = store.pool().begin().await?;
    let insert = sqlx::query(
        "insert into networks (name, time_zone) values ($1, $2) on conflict do nothing",
    );
    let is_new = insert
        .bind(name)
        .bind(&zone)
        .execute(&mut *db)
        .await?
        .rows_affected()
        == 1;
    let old = lock(&mut db, name).await?;
    let old_zone = String::from(old.time_zone.clone());
    if old_zone != zone && !variables(&mut *db, old.id).await?.is_empty() {
        return Err(StoreError::Conflict(format!(
            "time_zone cannot change from {old_zone} to {zone}, since the network has readings"
        )));
    }
    let surfaces = super::surfaces::list(&mut *db, old.id).await?;
    if old_zone != zone && surfaces.iter().any(|surface| surface.times > 0) {
        return Err(StoreError::Conflict(format!(
            "time_zone cannot change from {old_zone} to {zone}, since the network has surfaces by time"
        )));
    }
    let update = sqlx::query("update networks set time_zone = $2, public = $3 where id = $1");
    update
        .bind(old.id)
        .bind(zone)
        .bind(public)
        .execute(&mut *db)
        .await?;
    db.commit().await?;
    Ok((
        Network {
            time_zone,
            public,
            ..old
        },
        is_new,
    ))
}

/// Removes a network with everything in it.
pub async fn delete(store: &Store, name: &str) -> Result<(), StoreError> {
    let query = sqlx::query("delete from networks where name = $1");
    match query
        .bind(name)
        .execute(store.pool())
        .await?
        .rows_affected()
    {
        0 => Err(unknown(name)),
        _ => Ok(()),
    }
}

pub async fn variables(db: impl PgExecutor<'_>, network: i32) -> Result<Vec<Variable>, StoreError> {
    let query = sqlx::query_as("select name, unit from variables where network = $1 order by name");
    Ok(query.bind(network).fetch_all(db).await?)
}

/// The variable that a user means by this name, such as `pm25` for `PM2.5`, or an error that lists those there are.
pub fn pick<'a>(variables: &'a [Variable], written: &str) -> Result<&'a Variable, StoreError> {
    let name = variable_name(written);
    variables
        .iter()
        .find(|variable| variable.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = variables
                .iter()
                .map(|variable| variable.name.as_str())
                .collect();
            let held = if names.is_empty() {
                "none at all".into()
            } else {
                names.join(", ")
            };
            StoreError::Invalid(format!(
                "the network has no readings of {}; it has {held}",
                quoted(&name)
            ))
        })
}

pub(super) async fn attribute_units(
    db: impl PgExecutor<'_>,
    network: i32,
) -> Result<Units, StoreError> {
    let query = sqlx::query_scalar("select attribute_units from networks where id = $1");
    let Json(units) = query.bind(network).fetch_one(db).await?;
    Ok(units)
}

/// The units of what is known at the stations. A variable hides an attribute of its name.
pub(super) async fn units(db: &mut PgConnection, network: i32) -> Result<Units, StoreError> {
    let mut units = attribute_units(&mut *db, network).await?;
    for Variable { name, unit } in variables(db, network).await? {
        units.remove(&name);
        units.extend(unit.map(|unit| (name, unit)));
    }
    Ok(units)
}
