//! Errors as RFC 9457 `application/problem+json`.

use std::fmt::Display;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::formats::error::FormatError;
use crate::jobs::JobError;
use crate::models::ModelError;
use crate::store::StoreError;

pub const CONTENT_TYPE: &str = "application/problem+json";
/// Details quote the user's values, which can be of any length.
const MAX_DETAIL_BYTES: usize = 2000;

/// Why a request was not carried out.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    /// The name of the HTTP status.
    title: &'static str,
    status: u16,
    /// The cause: the field or row, the value and the bound.
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        let mut detail = detail.to_string();
        if detail.len() > MAX_DETAIL_BYTES {
            detail.truncate(detail.floor_char_boundary(MAX_DETAIL_BYTES));
            detail.push('…');
        }
        Self {
            title: status.canonical_reason().unwrap_or("Error"),
            status: status.as_u16(),
            detail,
        }
    }

    /// 400: the request cannot be parsed.
    pub fn bad_request(detail: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// 422: the request parses, but a value in it cannot be used.
    pub fn invalid(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn forbidden(detail: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub fn not_found(detail: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub fn conflict(detail: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub fn too_large(limit_bytes: usize) -> Self {
        let limit = limit_bytes / crate::settings::MIB;
        Self::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over the limit of {limit} MiB"),
        )
    }

    pub fn is_server_error(&self) -> bool {
        self.status >= 500
    }

    /// 503 if there is no room for the temporary file, and otherwise 500.
    pub fn temporary_file(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{QuotaExceeded, StorageFull};
        if !matches!(error.kind(), StorageFull | QuotaExceeded) {
            return Self::internal(error);
        }
        tracing::warn!(%error, "there is no room for temporary files");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the disk for temporary files is full: try again when it has room",
        )
    }

    /// 500. The cause goes to the log, not to the caller.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the service failed; its log has the cause",
        )
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.detail)
    }
}

impl std::error::Error for Problem {}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).expect("the number came from a status");
        let mut reply = (
            status,
            [(header::CONTENT_TYPE, CONTENT_TYPE)],
            axum::Json(self),
        )
            .into_response();
        let (name, value) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                (header::RETRY_AFTER, "5")
            }
            _ => return reply,
        };
        reply
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
        reply
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NotFound(detail) => Self::not_found(detail),
            StoreError::Invalid(detail) => Self::invalid(detail),
            StoreError::Conflict(detail) => Self::conflict(detail),
            error if error.is_disk_full() => {
                tracing::warn!(%error, "the database's disk is full");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database's disk is full: try again when it has room",
                )
            }
            error if error.is_transient() => {
                tracing::warn!(%error, "the database is unavailable");
                Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "the database is unavailable, busy or full: try again shortly",
                )
            }
            error => Self::internal(error),
        }
    }
}

impl From<FormatError> for Problem {
    fn from(error: FormatError) -> Self {
        match error {
            FormatError::Invalid(_) => Self::invalid(error),
            FormatError::TooLarge(_) => Self::new(StatusCode::PAYLOAD_TOO_LARGE, error),
            FormatError::Io(error) => Self::temporary_file(error),
        }
    }
}

impl From<JobError> for Problem {
    fn from(error: JobError) -> Self {
        match error {
            JobError::Store(error) => error.into(),
            JobError::Model(error) => error.into(),
            JobError::Panic(_) | JobError::Threads(_) => Self::internal(error),
        }
    }
}

impl From<ModelError> for Problem {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Invalid(_) | ModelError::Numerical(_) => Self::invalid(error),
            ModelError::Cancelled | ModelError::Format { .. } => Self::conflict(error),
        }
    }
}
