//! A network's surfaces, each stored whole under its name.

use sqlx::PgExecutor;
use sqlx::types::Json;

use super::networks::{self, Network};
use super::{Store, StoreError, blocking};
use crate::air::units::{Unit, Units};
use crate::formats::error::quoted;
use crate::formats::surfaces::{MAX_SURFACES, Summary};
use crate::models::surface::Surface;

const FORMAT: i32 = 1;

pub fn unknown(name: &str) -> StoreError {
    StoreError::NotFound(format!("the network has no surface {}", quoted(name)))
}

/// Stores surfaces that were read on the clock of `network`, and returns their summaries and the names that they replace.
pub async fn upload(
    store: &Store,
    network: &Network,
    surfaces: Vec<(Summary, Surface)>,
    dry_run: bool,
) -> Result<(Vec<Summary>, Vec<String>), StoreError> {
    let mut db = store.pool().begin().await?;
    let locked = networks::lock(&mut db, &network.name).await?;
    if locked.time_zone != network.time_zone {
        return Err(StoreError::Conflict(
            "the network's time_zone changed during the upload; send it again".into(),
        ));
    }
    let units = networks::units(&mut db, locked.id).await?;
    let earlier = list(&mut *db, locked.id).await?;
    let (mut summaries, mut replaced) = (Vec::new(), Vec::new());
    for (mut summary, surface) in surfaces {
        if summary.unit.is_none() {
            let same = earlier.iter().find(|one| one.name == summary.name);
            summary.unit = same.and_then(|one| one.unit.clone());
        }
        factor(&summary, &units)?;
        if remove(&mut *db, locked.id, &summary.name).await? {
            replaced.push(summary.name.clone());
        }
        let bytes =
            blocking(move || postcard::to_vec(&surface).expect("surfaces have known lengths"))
                .await;
        sqlx::query("insert into surfaces (network, name, summary, format, bytes) values ($1, $2, $3, $4, $5)")
            .bind(locked.id).bind(&summary.name).bind(Json(&summary)).bind(FORMAT).bind(bytes)
            .execute(&mut *db).await?;
        summaries.push(summary);
    }
    let count = list(&mut *db, locked.id).await?.len();
    if count > MAX_SURFACES {
        return Err(StoreError::Invalid(format!(
            "the network would have {count} surfaces, but the limit is {MAX_SURFACES}"
        )));
    }
    if !dry_run {
        db.commit().await?;
    }
    Ok((summaries, replaced))
}

/// What takes a surface's values to the unit that its covariate has at the stations.
pub(super) fn factor(surface: &Summary, units: &Units) -> Result<f64, StoreError> {
    let Some((own, stored)) = surface.unit.as_ref().zip(units.get(&surface.name)) else {
        return Ok(1.0);
    };
    let factor = Unit::parse(own).factor_to_stored(&surface.name, stored);
    factor.map_err(|cause| {
        StoreError::Invalid(format!("{cause}; upload its surface in the stations' unit"))
    })
}

pub(super) fn scaled(surface: Surface, factor: f64) -> Surface {
    if factor == 1.0 {
        return surface;
    }
    let values = surface.values().iter();
    let values = values.map(|&value| (f64::from(value) * factor) as f32);
    Surface::new(
        surface.nodes().clone(),
        surface.intervals().to_vec(),
        values.collect(),
    )
}

/// In order of name.
pub async fn list(db: impl PgExecutor<'_>, network: i32) -> Result<Vec<Summary>, StoreError> {
    let query = sqlx::query_scalar("select summary from surfaces where network = $1 order by name");
    let rows: Vec<Json<Summary>> = query.bind(network).fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}

pub async fn load(
    db: impl PgExecutor<'_>,
    network: i32,
    name: &str,
) -> Result<Option<Surface>, StoreError> {
    let query =
        sqlx::query_as("select format, bytes from surfaces where network = $1 and name = $2");
    let row: Option<(i32, Vec<u8>)> = query.bind(network).bind(name).fetch_optional(db).await?;
    match row {
        None => Ok(None),
        Some((FORMAT, bytes)) => blocking(move || postcard::from_bytes_exact(&bytes).map(Some))
            .await
            .map_err(|error| StoreError::Corrupt(format!("surface {}: {error}", quoted(name)))),
        Some((format, _)) => Err(StoreError::Conflict(format!(
            "surface {} has format {format}, but this version reads {FORMAT}; upload it again",
            quoted(name)
        ))),
    }
}

/// Says whether there was one.
pub async fn remove(db: impl PgExecutor<'_>, network: i32, name: &str) -> Result<bool, StoreError> {
    let query = sqlx::query("with changed as (update networks set data_version = data_version + 1 where id = $1 returning id)
         delete from surfaces where network = (select id from changed) and name = $2");
    Ok(query
        .bind(network)
        .bind(name)
        .execute(db)
        .await?
        .rows_affected()
        > 0)
}
