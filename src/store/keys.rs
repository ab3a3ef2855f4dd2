//! Keys, of which only digests are stored.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Store, StoreError};

pub const MAX_KEYS: i64 = 10_000;

/// What a key may do. `admin` includes the others, which include nothing else.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Scope {
    Read,
    Write,
    Compute,
    Admin,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Compute => "compute",
            Self::Admin => "admin",
        }
    }
}

/// What a valid key allows.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Grant {
    /// Nothing for the admin key of the settings, which is not stored.
    pub id: Option<Uuid>,
    pub scopes: Vec<Scope>,
    /// Nothing for every network.
    pub networks: Option<Vec<i32>>,
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct KeyRecord {
    pub id: Uuid,
    pub name: String,
    pub scopes: Vec<Scope>,
    /// Null for every network. Deleted ones are left out.
    pub networks: Option<Vec<String>>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub revoked_at: Option<DateTime<Utc>>,
}

macro_rules! with_record {
    ($before:literal, $after:literal) => {
        sqlx::query_as(concat!(
            $before,
            " id, name, scopes, created_at, expires_at, revoked_at,
              case when keys.networks is not null then array(
                  select one.name from networks one where one.id = any(keys.networks) order by 1
              ) end as networks ",
            $after
        ))
    };
}

/// Nothing for a key that is unknown, revoked or expired.
pub async fn grant(store: &Store, digest: &[u8]) -> Result<Option<Grant>, StoreError> {
    let query = sqlx::query_as(
        "select id, scopes, networks, expires_at from keys
         where digest = $1 and revoked_at is null and (expires_at > now()) is not false",
    );
    Ok(query.bind(digest).fetch_optional(store.pool()).await?)
}

pub async fn create(
    store: &Store,
    name: &str,
    digest: &[u8],
    grant: &Grant,
) -> Result<KeyRecord, StoreError> {
    let insert = with_record!(
        "insert into keys (id, name, digest, scopes, networks, expires_at)
         select $1, $2, $3, $4, $5, $6
         where (select count(*) from keys where revoked_at is null) < $7 returning",
        ""
    );
    let insert = insert
        .bind(grant.id)
        .bind(name)
        .bind(digest)
        .bind(&grant.scopes)
        .bind(&grant.networks)
        .bind(grant.expires_at)
        .bind(MAX_KEYS);
    insert.fetch_optional(store.pool()).await?.ok_or_else(|| {
        StoreError::Invalid(format!(
            "the limit of {MAX_KEYS} keys is reached: revoke some"
        ))
    })
}

/// Oldest first. With `within`, only the keys that reach no other network.
pub async fn list(store: &Store, within: Option<&[i32]>) -> Result<Vec<KeyRecord>, StoreError> {
    let query = with_record!(
        "select",
        "from keys where $1::integer[] is null or keys.networks <@ $1 order by created_at"
    );
    Ok(query.bind(within).fetch_all(store.pool()).await?)
}

/// Revokes one of the keys that [`list`] gives. Doing so again changes nothing.
pub async fn revoke(store: &Store, id: Uuid, within: Option<&[i32]>) -> Result<(), StoreError> {
    let update = sqlx::query(
        "update keys set revoked_at = coalesce(revoked_at, now())
         where id = $1 and ($2::integer[] is null or networks <@ $2)",
    );
    let outcome = update.bind(id).bind(within).execute(store.pool()).await?;
    match outcome.rows_affected() {
        0 => Err(StoreError::NotFound(format!("there is no key {id}"))),
        _ => Ok(()),
    }
}
