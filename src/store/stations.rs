//! A network's stations, with their positions and attributes.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Map, Value};
use sqlx::PgExecutor;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::{Store, StoreError, networks};
use crate::air::units::{Unit, Units};
use crate::formats::error::quoted;
use crate::formats::stations::{MAX_STATIONS, Station, StationList};
use crate::stats::sphere::Position;

/// Every listing has a column for each name, and every fit loads all the values.
const MAX_ATTRIBUTE_NAMES: usize = 2000;
const MAX_ATTRIBUTE_VALUES: usize = 5_000_000;

/// What an upload did to each of its stations or readings.
#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Counts {
    pub inserted: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub skipped: usize,
}

pub fn unknown(id: &str) -> StoreError {
    StoreError::Invalid(format!("the network has no station {}", quoted(id)))
}

/// Refuses a filter that names a station which the network does not have.
pub async fn check_filter(
    db: impl PgExecutor<'_>,
    network: i32,
    id: Option<&str>,
) -> Result<(), StoreError> {
    let Some(id) = id else {
        return Ok(());
    };
    let query = sqlx::query("select from stations where network = $1 and code = $2");
    let found = query.bind(network).bind(id).fetch_optional(db).await?;
    found.map(drop).ok_or_else(|| unknown(id))
}

/// In order of id.
pub async fn list(db: impl PgExecutor<'_>, network: i32) -> Result<Vec<Station>, StoreError> {
    type Row = (String, Option<f64>, Option<f64>, Json<Map<String, Value>>);
    let query = sqlx::query_as(
        "select code, lon, lat, attributes from stations where network = $1 order by code",
    );
    let station = |(id, lon, lat, Json(attributes)): Row| Station {
        id,
        position: lon.zip(lat).map(|(lon, lat)| Position { lon, lat }),
        attributes,
    };
    Ok(query
        .bind(network)
        .fetch_all(db)
        .await?
        .into_iter()
        .map(station)
        .collect())
}

/// Each station's row, by its id.
pub async fn keys(
    db: impl PgExecutor<'_>,
    network: i32,
) -> Result<HashMap<String, i32>, StoreError> {
    let query = sqlx::query_as("select code, id from stations where network = $1");
    Ok(query
        .bind(network)
        .fetch_all(db)
        .await?
        .into_iter()
        .collect())
}

/// Adds the stations of a file of readings, and gives a position to known ones that lack it.
pub async fn add(
    db: &mut sqlx::PgConnection,
    network: i32,
    stations: Vec<Station>,
) -> Result<usize, StoreError> {
    if stations.is_empty() {
        return Ok(0);
    }
    let axis = |of: fn(Position) -> f64| {
        stations
            .iter()
            .map(|one| one.position.map(of))
            .collect::<Vec<_>>()
    };
    let ids: Vec<_> = stations.iter().map(|one| one.id.as_str()).collect();
    let attributes: Vec<_> = stations.iter().map(|one| Json(&one.attributes)).collect();
    // Placed stations are filtered out, not left to conflict, which would use up an id each time.
    let query = sqlx::query(
        "insert into stations (network, code, lon, lat, attributes)
         select $1, * from unnest($2::text[], $3::float8[], $4::float8[], $5::jsonb[]) as given (code)
         where code not in (select code from stations where network = $1 and lon is not null)
         on conflict (network, code) do update set lon = excluded.lon, lat = excluded.lat",
    );
    let query = query
        .bind(network)
        .bind(ids)
        .bind(axis(|at| at.lon))
        .bind(axis(|at| at.lat))
        .bind(attributes);
    Ok(query.execute(db).await?.rows_affected() as usize)
}

/// Adds stations and updates known ones. What an upload leaves blank stays as it was.
pub async fn upload(
    store: &Store,
    network: &str,
    given: StationList,
    dry_run: bool,
) -> Result<Counts, StoreError> {
    let mut db = store.pool().begin().await?;
    let network = networks::lock(&mut db, network).await?;
    let stored = list(&mut *db, network.id).await?;
    let mut stations = given.stations;
    check_attributes(&stored, &stations)?;
    let earlier_units = networks::attribute_units(&mut *db, network.id).await?;
    let units = settle_units(&stored, &earlier_units, &mut stations, given.units)?;
    let mut counts = Counts {
        skipped: given.repeated,
        ..Counts::default()
    };
    let (mut ids, mut lons, mut lats, mut attributes) = (vec![], vec![], vec![], vec![]);
    for mut station in stations {
        if let Ok(at) = stored.binary_search_by(|old| old.id.cmp(&station.id)) {
            let mut merged = stored[at].clone();
            merged.position = station.position.or(merged.position);
            merged.attributes.extend(station.attributes);
            if merged == stored[at] {
                counts.unchanged += 1;
                continue;
            }
            counts.updated += 1;
            station = merged;
        } else {
            counts.inserted += 1;
        }
        ids.push(station.id);
        lons.push(station.position.map(|position| position.lon));
        lats.push(station.position.map(|position| position.lat));
        attributes.push(Value::Object(station.attributes));
    }
    let total = stored.len() + counts.inserted;
    if total > MAX_STATIONS {
        return Err(StoreError::Invalid(format!(
            "the network would have {total} stations, but the limit is {MAX_STATIONS}"
        )));
    }
    // Committing would make live models take up their data anew.
    if !dry_run && (!ids.is_empty() || units != earlier_units) {
        sqlx::query("update networks set attribute_units = $2 where id = $1")
            .bind(network.id)
            .bind(Json(units))
            .execute(&mut *db)
            .await?;
        sqlx::query(
            "insert into stations (network, code, lon, lat, attributes)
             select $1, * from unnest($2::text[], $3::float8[], $4::float8[], $5::jsonb[])
             on conflict (network, code) do update
             set lon = excluded.lon, lat = excluded.lat, attributes = excluded.attributes",
        )
        .bind(network.id)
        .bind(ids)
        .bind(lons)
        .bind(lats)
        .bind(attributes)
        .execute(&mut *db)
        .await?;
        db.commit().await?;
    }
    Ok(counts)
}

/// Converts attributes to their stored units, and returns the network's units. Both lists are in order of id.
///
/// An attribute cannot be removed, so an upload that replaces all its values may also change its unit.
fn settle_units(
    stored: &[Station],
    earlier: &Units,
    given: &mut [Station],
    stated: Units,
) -> Result<Units, StoreError> {
    let mut units = earlier.clone();
    for (name, unit) in stated {
        let has = |station: &Station| station.attributes.contains_key(&name);
        if !given.iter().any(has) {
            continue;
        }
        let is_replaced = |old: &Station| {
            let new = given.binary_search_by(|new| new.id.cmp(&old.id));
            new.is_ok_and(|at| has(&given[at]))
        };
        let factor = (earlier.get(&name)).map(|to| Unit::parse(&unit).factor_to_stored(&name, to));
        match factor {
            Some(Ok(1.0)) => {}
            Some(Ok(factor)) => {
                for value in given
                    .iter_mut()
                    .filter_map(|one| one.attributes.get_mut(&name))
                {
                    *value = value.as_f64().map(|number| number * factor).into();
                }
            }
            Some(Err(cause)) if !stored.iter().filter(|old| has(old)).all(is_replaced) => {
                return Err(StoreError::Invalid(format!(
                    "{cause}; to change its unit, send it for every station that has it"
                )));
            }
            _ => drop(units.insert(name, unit)),
        }
    }
    Ok(units)
}

/// Attributes add up over uploads, so the limits of one file do not bound them. `stored` is in order of id.
fn check_attributes(stored: &[Station], given: &[Station]) -> Result<(), StoreError> {
    let all = stored.iter().chain(given);
    let names: HashSet<_> = all.flat_map(|one| one.attributes.keys()).collect();
    let added = given.iter().map(|station| {
        let old = stored.binary_search_by(|old| old.id.cmp(&station.id));
        let is_held = |name: &String| old.is_ok_and(|at| stored[at].attributes.contains_key(name));
        station
            .attributes
            .keys()
            .filter(|name| !is_held(name))
            .count()
    });
    let values = stored
        .iter()
        .map(|one| one.attributes.len())
        .chain(added)
        .sum();
    for (what, count, limit) in [
        ("names", names.len(), MAX_ATTRIBUTE_NAMES),
        ("values", values, MAX_ATTRIBUTE_VALUES),
    ] {
        if count > limit {
            return Err(StoreError::Invalid(format!(
                "the network's stations would have {count} attribute {what}, but the limit is {limit}"
            )));
        }
    }
    Ok(())
}
