//! Whom networks, jobs and live models belong to.

use uuid::Uuid;

use super::jobs::JobKind;
use super::{Store, StoreError};

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Owner {
    pub network_id: Option<i32>,
    pub public: bool,
    /// The key that a job without a network belongs to.
    #[sqlx(default)]
    pub created_by: Option<Uuid>,
}

/// What a listing may show, besides what is public.
#[derive(Clone, Copy, Debug)]
pub struct Visible<'a> {
    /// Nothing for every network.
    pub networks: Option<&'a [i32]>,
    /// Jobs without a network: all of them, or else those of one key.
    pub every_creator: bool,
    pub creator: Option<Uuid>,
}

pub async fn of_network(store: &Store, name: &str) -> Result<Option<Owner>, StoreError> {
    let query = sqlx::query_as("select id as network_id, public from networks where name = $1");
    Ok(query.bind(name).fetch_optional(store.pool()).await?)
}

pub async fn of_job(store: &Store, kind: JobKind, id: Uuid) -> Result<Option<Owner>, StoreError> {
    let query = sqlx::query_as(
        "select network_id, public is true as public, created_by
         from jobs left join networks on networks.id = network_id where kind = $1 and jobs.id = $2",
    );
    let query = query.bind(kind).bind(id);
    Ok(query.fetch_optional(store.pool()).await?)
}

pub async fn of_live(store: &Store, name: &str) -> Result<Option<Owner>, StoreError> {
    let query = sqlx::query_as(
        "select network_id, public
         from live_models live join networks on networks.id = network_id where live.name = $1",
    );
    Ok(query.bind(name).fetch_optional(store.pool()).await?)
}
