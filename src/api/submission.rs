//! The body of a request for a job, with its `Idempotency-Key`.

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use utoipa::IntoParams;

use super::access::Caller;
use super::extract::{Json, from_value};
use super::{AppState, Problem, compute, jobs};
use crate::store::jobs::Idempotency;

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_KEY_BYTES: usize = 255;

/// Describes the header in OpenAPI.
#[derive(IntoParams)]
#[into_params(parameter_in = Header, names("Idempotency-Key"))]
pub struct IdempotencyKey(
    /// Makes a retry safe. For 24 hours, the same caller, key, route and body get the same 202 and make no further job.
    /// With another route or body the key gets a 422.
    #[param(
        nullable = false,
        min_length = 1,
        max_length = 255,
        pattern = "^[!-~]+$"
    )]
    #[expect(dead_code)]
    Option<String>,
);

/// A retry is answered here, so it needs neither room in the queue nor the data that the job was made from.
pub struct Submission<T>(pub T, pub Option<Idempotency>);

impl<T: DeserializeOwned> FromRequest<AppState> for Submission<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Response> {
        let route = request.uri().path().to_owned();
        let refuse = Problem::into_response;
        let (body, once) = read(request, route.clone(), state).await.map_err(refuse)?;
        if let Some(once) = &once {
            let earlier = once.earlier_job(&state.store).await;
            if let Some(job) = earlier.map_err(|error| refuse(error.into()))? {
                return Err(jobs::accepted(&route, job));
            }
        }
        Ok(Self(from_value(body).map_err(refuse)?, once))
    }
}

async fn read(
    request: Request,
    route: String,
    state: &AppState,
) -> Result<(Value, Option<Idempotency>), Problem> {
    let (mut parts, body) = request.into_parts();
    let caller = Caller::from_request_parts(&mut parts, state).await?;
    let key = key_digest(&caller, &parts.headers)?;
    let request = Request::from_parts(parts, body);
    let Json(body) = Json::<Value>::from_request(request, state).await?;
    let Some(key) = key else {
        return Ok((body, None));
    };
    compute(move || {
        // A client may order and space the fields differently on a retry.
        let mut sorted = body.clone();
        sorted.sort_all_objects();
        let request = Sha256::digest(format!("{route} {sorted}")).into();
        Ok((body, Some(Idempotency { key, request })))
    })
    .await
}

/// The caller is part of the digest, so no two callers' keys can meet.
fn key_digest(caller: &Caller, headers: &HeaderMap) -> Result<Option<[u8; 32]>, Problem> {
    let mut values = headers.get_all(IDEMPOTENCY_KEY).iter();
    let Some(key) = values.next().map(|value| value.as_bytes()) else {
        return Ok(None);
    };
    if !(1..=MAX_KEY_BYTES).contains(&key.len())
        || !key.iter().all(u8::is_ascii_graphic)
        || values.next().is_some()
    {
        return Err(Problem::bad_request(format!(
            "the Idempotency-Key header must be one value of 1 to {MAX_KEY_BYTES} ASCII characters, without spaces"
        )));
    }
    // The admin key of the settings has no id, and takes the nil one.
    let scoped = [caller.key_id().unwrap_or_default().as_bytes(), key].concat();
    Ok(Some(Sha256::digest(scoped).into()))
}
