//! Extractors that refuse bad input with a problem naming the field.
//!
//! Give each query and body type `#[serde(deny_unknown_fields)]`.

use std::error::Error;
use std::ops::RangeInclusive;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{header, request::Parts};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::access::Caller;
use super::body::read_body;
use super::{AppState, Problem};
use crate::air::calendar::Calendar;
use crate::formats::error::quoted;

const MAX_NAME_BYTES: usize = 64;

pub struct Query<T>(pub T);

/// The query of a route that takes no parameters.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = parts.uri.query().unwrap_or_default();
        if query.contains("%00") {
            return Err(nul_in("the query"));
        }
        let rejection = match axum::extract::Query::try_from_uri(&parts.uri) {
            Ok(parsed) => return Ok(Self(parsed.0)),
            Err(rejection) => rejection,
        };
        // The cause reads "name: reason". The value is added from the query.
        let cause = rejection.source().unwrap_or(&rejection).to_string();
        let pairs: Vec<(String, String)> = serde_urlencoded::from_str(query).unwrap_or_default();
        let detail = pairs.iter().find_map(|(name, value)| {
            let reason = cause.strip_prefix(name.as_str())?.strip_prefix(": ")?;
            Some(format!("parameter {name}={value:?}: {reason}"))
        });
        Err(Problem::bad_request(
            detail.unwrap_or(format!("in the query: {cause}")),
        ))
    }
}

/// The steps that a query's date or time covers.
pub fn parse_span(
    calendar: &Calendar,
    parameter: &str,
    text: &str,
) -> Result<RangeInclusive<i64>, Problem> {
    calendar
        .parse_span(text)
        .map_err(|error| Problem::invalid(format!("{parameter}: {error}")))
}

/// Refuses a name that would be awkward in a URL.
pub fn check_name(kind: &str, name: &str) -> Result<(), Problem> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    if name.len() > MAX_NAME_BYTES || name.starts_with('.') || !name.chars().all(is_allowed) {
        return Err(Problem::invalid(format!(
            "{kind} name {} must be at most {MAX_NAME_BYTES} of A-Z, a-z, 0-9, '-', '_' and '.', and not begin with a dot",
            quoted(name)
        )));
    }
    Ok(())
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        if parts.uri.path().contains("%00") {
            return Err(nul_in("the path"));
        }
        axum::extract::Path::from_request_parts(parts, state)
            .await
            .map(|parsed| Self(parsed.0))
            .map_err(|rejection| Problem::new(rejection.status(), rejection.body_text()))
    }
}

/// A JSON body or reply. A body's Content-Type is ignored, since `curl -d` sends a wrong one.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromRequest<AppState> for Json<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Problem> {
        let limits = &state.settings.limits;
        let body = read_body(request, limits.json_bytes(), limits).await?;
        from_value(json_object(&body)?).map(Self)
    }
}

pub(super) fn json_object(body: &[u8]) -> Result<Value, Problem> {
    let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let value: Value = serde_json::from_slice(text)
        .map_err(|error| Problem::bad_request(format!("the body is not JSON: {error}")))?;
    if !value.is_object() {
        return Err(Problem::invalid("the body must be a JSON object"));
    }
    if has_nul(&value) {
        return Err(nul_in("the body"));
    }
    Ok(value)
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_vec(&self.0) {
            Ok(body) => ([(header::CONTENT_TYPE, "application/json")], body).into_response(),
            Err(error) => Problem::internal(error).into_response(),
        }
    }
}

/// Reads a type from part of a body, naming the field at fault.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(Problem::invalid)
}

/// A whole table in memory, within the upload limit, or that of JSON for a caller without a key.
pub struct TableBody(pub Bytes);

impl FromRequest<AppState> for TableBody {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Problem> {
        let limits = &state.settings.limits;
        let limit = match request.extensions().get().is_some_and(Caller::has_key) {
            true => limits.held_table_bytes(),
            false => limits.json_bytes(),
        };
        read_body(request, limit, limits).await.map(Self)
    }
}

fn has_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(has_nul),
        Value::Object(fields) => fields
            .iter()
            .any(|(name, item)| name.contains('\0') || has_nul(item)),
        _ => false,
    }
}

/// Postgres cannot hold the character in text.
fn nul_in(place: &str) -> Problem {
    Problem::bad_request(format!("{place} contains a NUL character"))
}
