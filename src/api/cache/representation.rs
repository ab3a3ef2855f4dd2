//! A finished reply, which any number of requests can be answered from.

use std::sync::Arc;

use axum::body::to_bytes;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use crate::api::origin::DataEnd;
use crate::api::{Problem, off_runtime};
use crate::formats::gzip;

/// Less than this fits in a packet anyway.
const MIN_GZIP_BYTES: usize = 1024;
/// More than this is hashed away from the async runtime.
const MAX_INLINE_BYTES: usize = 64 << 10;

pub struct Representation {
    pub headers: HeaderMap,
    pub plain: Encoded,
    gzipped: OnceCell<Encoded>,
    pub data_end: Option<DataEnd>,
    /// How long a client may use it without asking again.
    pub max_age_seconds: u32,
}

/// Each encoding has its own strong tag.
pub struct Encoded {
    pub bytes: Bytes,
    pub tag: HeaderValue,
}

impl Encoded {
    fn new(bytes: Bytes) -> Self {
        let digest = Sha256::digest(&bytes);
        let start = u128::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"));
        let tag = format!("\"{start:032x}\"").try_into();
        Self {
            tag: tag.expect("hexadecimal digits are valid in a header"),
            bytes,
        }
    }
}

impl Representation {
    pub async fn of(reply: Response, max_age_seconds: u32) -> Result<Self, Problem> {
        let (mut parts, body) = reply.into_parts();
        let bytes = to_bytes(body, usize::MAX)
            .await
            .map_err(Problem::internal)?;
        parts.headers.remove(header::CONTENT_LENGTH);
        Ok(Self {
            plain: match bytes.len() > MAX_INLINE_BYTES {
                true => off_runtime(|| Ok(Encoded::new(bytes))).await?,
                false => Encoded::new(bytes),
            },
            gzipped: OnceCell::new(),
            data_end: parts.extensions.remove(),
            headers: parts.headers,
            max_age_seconds,
        })
    }

    /// A file that is built into the program.
    #[cfg(feature = "page")]
    pub fn embedded(headers: HeaderMap, plain: &'static [u8], gzipped: &'static [u8]) -> Self {
        Self {
            headers,
            plain: Encoded::new(plain.into()),
            gzipped: Encoded::new(gzipped.into()).into(),
            data_end: None,
            max_age_seconds: 0,
        }
    }

    /// A reply without a body, which [`super::deliver`] completes.
    pub fn reply(self: Arc<Self>) -> Response {
        axum::Extension(self).into_response()
    }

    /// Nothing if compressing does not pay.
    pub async fn gzipped(&self) -> Result<Option<&Encoded>, Problem> {
        let kind = self.headers.get(header::CONTENT_TYPE);
        let is_packed = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"image/"));
        if is_packed || self.plain.bytes.len() < MIN_GZIP_BYTES {
            return Ok(self.gzipped.get());
        }
        let compress = || {
            let plain = self.plain.bytes.clone();
            off_runtime(move || {
                let packed = gzip::compress(&plain).map_err(Problem::internal)?;
                Ok(Encoded::new(packed.into_boxed_slice().into()))
            })
        };
        self.gzipped.get_or_try_init(compress).await.map(Some)
    }

    /// It allows for the compressed copy, and for the spare room of a buffer that grew by doubling.
    pub fn memory_bytes(&self) -> usize {
        let headers = self.headers.values().map(|value| value.len() + 128);
        1024 + headers.sum::<usize>() + 5 * self.plain.bytes.len() / 2
    }
}
