//! `/v1/keys`: making, listing and revoking keys.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::{Caller, KeyDigest, fresh_key};
use super::extract::{Json, NoParameters, Path, Query};
use super::table::Table;
use super::{AppState, Problem, networks};
use crate::store::keys::{self, Grant, KeyRecord, Scope};

const MAX_NAME_CHARS: usize = 200;
const MAX_NETWORKS: usize = 100;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(create_key, list_keys))
        .routes(routes!(revoke_key))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct KeyRequest {
    /// Who or what the key is for.
    name: String,
    scopes: Vec<Scope>,
    /// The default is every network, present and future.
    networks: Option<Vec<String>>,
    /// The default is when the caller's own key expires, if ever.
    expires_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, ToSchema)]
struct NewKey {
    /// The secret. It is not stored, so this is the only time that it is shown.
    key: String,
    #[serde(flatten)]
    record: KeyRecord,
}

/// Make a key
///
/// It can reach no network that the caller's key cannot, and cannot outlast it.
#[utoipa::path(post, path = "/v1/keys", tag = "keys", request_body = KeyRequest,
    responses((status = 201, description = "The key, shown this once", body = NewKey)))]
async fn create_key(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
    Json(mut request): Json<KeyRequest>,
) -> Result<Response, Problem> {
    let name = request.name.trim();
    let length = name.chars().count();
    if !(1..=MAX_NAME_CHARS).contains(&length) {
        return Err(Problem::invalid(format!(
            "name has {length} characters, but must have 1 to {MAX_NAME_CHARS}"
        )));
    }
    if request.scopes.is_empty() {
        return Err(Problem::invalid(
            "scopes must have one or more of read, write, compute and admin",
        ));
    }
    request.scopes.sort();
    request.scopes.dedup();
    let grant = Grant {
        id: Some(Uuid::new_v4()),
        scopes: request.scopes,
        networks: tie(&state, &caller, request.networks).await?,
        expires_at: expiry(&caller, request.expires_at)?,
    };
    let key = fresh_key().0;
    let record = keys::create(&state.store, name, &KeyDigest::of(&key).0, &grant).await?;
    tracing::info!(id = %record.id, "a key was made");
    let no_store = [(header::CACHE_CONTROL, "no-store")];
    Ok((StatusCode::CREATED, no_store, Json(NewKey { key, record })).into_response())
}

async fn tie(
    state: &AppState,
    caller: &Caller,
    names: Option<Vec<String>>,
) -> Result<Option<Vec<i32>>, Problem> {
    let Some(names) = names else {
        return match caller.visible().networks {
            None => Ok(None),
            Some(_) => Err(Problem::forbidden(
                "networks must be given, since a key that is tied to networks cannot make one for all",
            )),
        };
    };
    if !(1..=MAX_NETWORKS).contains(&names.len()) {
        return Err(Problem::invalid(format!(
            "networks has {} names, but must have 1 to {MAX_NETWORKS}: leave it out for every network",
            names.len()
        )));
    }
    let mut ids = Vec::new();
    for name in &names {
        ids.push(networks::readable(state, caller, name).await?.id);
    }
    Ok(Some(ids))
}

fn expiry(
    caller: &Caller,
    wanted: Option<DateTime<Utc>>,
) -> Result<Option<DateTime<Utc>>, Problem> {
    match (wanted, caller.expires_at()) {
        (Some(wanted), _) if wanted <= Utc::now() => Err(Problem::invalid(format!(
            "expires_at is {wanted}, which has passed"
        ))),
        (Some(wanted), Some(own)) if wanted > own => Err(Problem::forbidden(format!(
            "expires_at is {wanted}, but the key that makes it expires at {own}"
        ))),
        (wanted, own) => Ok(wanted.or(own)),
    }
}

/// List keys, without their secrets
#[utoipa::path(get, path = "/v1/keys", tag = "keys",
    responses((status = 200, description = "The keys that reach no further than the caller's, oldest first", body = Table<KeyRecord>)))]
async fn list_keys(
    State(state): State<AppState>,
    caller: Caller,
    _: Query<NoParameters>,
) -> Result<Json<Table<KeyRecord>>, Problem> {
    let rows = keys::list(&state.store, caller.visible().networks).await?;
    Ok(Json(Table::whole(rows)))
}

/// Revoke a key
///
/// Keys that were made with it stay valid.
#[utoipa::path(delete, path = "/v1/keys/{id}", tag = "keys", params(("id" = Uuid, Path)),
    responses((status = 204, description = "Revoked")))]
async fn revoke_key(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> Result<StatusCode, Problem> {
    keys::revoke(&state.store, id, caller.visible().networks).await?;
    tracing::info!(%id, "a key was revoked");
    Ok(StatusCode::NO_CONTENT)
}
