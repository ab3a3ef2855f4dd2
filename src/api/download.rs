//! Replies that are files: named, tagged by their content, and served in ranges.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_range_header::{RangeUnsatisfiableError, parse_range_header};
use sha2::{Digest, Sha256};

use super::Problem;

#[derive(Clone, Copy)]
pub enum FileType {
    Csv,
    GeoJson,
    GeoTiff,
    Png,
}

/// Marks the replies of [`file`].
#[derive(Clone)]
struct Ranged;

/// It hashes the bytes, so it belongs off the async runtime.
pub fn file(name: &str, kind: FileType, bytes: Vec<u8>) -> Response {
    let (disposition, extension, content_type) = match kind {
        FileType::Csv => ("attachment", "csv", "text/csv; charset=utf-8"),
        FileType::GeoJson => ("attachment", "geojson", "application/geo+json"),
        FileType::GeoTiff => ("attachment", "tif", "image/tiff; application=geotiff"),
        FileType::Png => ("inline", "png", "image/png"),
    };
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let digest = Sha256::digest(&bytes);
    let tag: String = digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let headers = [
        (header::CONTENT_TYPE, content_type.into()),
        (
            header::CONTENT_DISPOSITION,
            format!("{disposition}; filename=\"{name}.{extension}\""),
        ),
        (header::ETAG, format!("\"{tag}\"")),
        (header::ACCEPT_RANGES, "bytes".into()),
    ];
    (headers, axum::Extension(Ranged), bytes).into_response()
}

/// Middleware that applies `If-None-Match`, `Range` and `If-Range` to files.
pub async fn ranges(request: Request, next: Next) -> Result<Response, Problem> {
    let [range, if_range, if_none_match] = [header::RANGE, header::IF_RANGE, header::IF_NONE_MATCH]
        .map(|name| Some(request.headers().get(name)?.to_str().ok()?.to_owned()));
    let method = request.method().clone();
    let mut reply = next.run(request).await;
    if method == Method::POST || reply.extensions().get::<Ranged>().is_none() {
        return Ok(reply);
    }
    let tag = &reply.headers()[header::ETAG];
    let is_current = |held: &str| held == "*" || tag == held.trim_start_matches("W/");
    if if_none_match.is_some_and(|held| held.split(',').map(str::trim).any(is_current)) {
        *reply.status_mut() = StatusCode::NOT_MODIFIED;
        return Ok(reply);
    }
    // RFC 9110 lets a server send the whole file for a malformed range, or for several.
    let range = range
        .filter(|_| method == Method::GET && if_range.is_none_or(|held| *tag == held))
        .and_then(|text| parse_range_header(&text).ok())
        .filter(|ranges| ranges.len() == 1);
    let Some(range) = range else { return Ok(reply) };
    let (mut parts, body) = reply.into_parts();
    let bytes = to_bytes(body, usize::MAX)
        .await
        .map_err(Problem::internal)?;
    let length = bytes.len();
    Ok(match range.validate(length as u64).as_deref() {
        Ok([span]) => {
            let (first, last) = (*span.start() as usize, *span.end() as usize);
            parts.status = StatusCode::PARTIAL_CONTENT;
            parts.headers.remove(header::CONTENT_LENGTH);
            let span = [(
                header::CONTENT_RANGE,
                format!("bytes {first}-{last}/{length}"),
            )];
            (parts, span, Body::from(bytes.slice(first..=last))).into_response()
        }
        Err(RangeUnsatisfiableError::Unsatisfiable) => {
            let detail = format!("the range lies outside the file's {length} bytes");
            let problem = Problem::new(StatusCode::RANGE_NOT_SATISFIABLE, detail);
            (
                [(header::CONTENT_RANGE, format!("bytes */{length}"))],
                problem,
            )
                .into_response()
        }
        _ => Response::from_parts(parts, bytes.into()),
    })
}
