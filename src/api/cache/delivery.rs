//! Answers a request from a finished reply: validators, ranges, compression and how long to keep it (RFC 9110, 9111).

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_range_header::{RangeUnsatisfiableError, parse_range_header};

use super::representation::Encoded;
use super::{CACHE_STATUS, Representation};
use crate::api::Problem;
use crate::api::origin::DataEnd;

/// Where no network is crossed, packing and unpacking more than this is a wait that users notice.
const MAX_LOCAL_GZIP_BYTES: usize = 1 << 20;

/// Marks a reply of unknown length that crosses no network, and so goes plain like other large ones.
#[derive(Clone, Copy)]
pub struct LocalStream;

/// What a request's headers ask of the reply's form.
pub struct Wishes {
    is_read: bool,
    has_key: bool,
    takes_gzip: bool,
    /// The client is on this machine, and not a proxy.
    is_local: bool,
    held_tags: Vec<String>,
    range: Option<String>,
    if_range: Option<HeaderValue>,
}

/// Middleware for every route. Streams and errors pass as they are, and are never to be stored.
pub async fn deliver(request: Request, next: Next) -> Result<Response, Problem> {
    let wishes = Wishes::of(&request);
    let mut reply = next.run(request).await;
    let outcome = reply.headers().get(CACHE_STATUS).cloned();
    let is_whole = reply.status() == StatusCode::OK && reply.body().size_hint().exact().is_some();
    let finished = match reply.extensions_mut().remove() {
        Some(finished) => finished,
        None if is_whole && !reply.headers().contains_key(header::ETAG) => {
            Arc::new(Representation::of(reply, 0).await?)
        }
        None => {
            let control = reply.headers_mut().entry(header::CACHE_CONTROL);
            control.or_insert(HeaderValue::from_static("no-store"));
            if wishes.is_local && !is_whole {
                reply.extensions_mut().insert(LocalStream);
            }
            return Ok(reply);
        }
    };
    let mut reply = wishes.answer(&finished).await?;
    reply
        .headers_mut()
        .extend(outcome.map(|outcome| (CACHE_STATUS, outcome)));
    reply.extensions_mut().insert(finished);
    Ok(reply)
}

impl Wishes {
    pub fn of(request: &Request) -> Self {
        let (headers, method) = (request.headers(), request.method());
        let range = headers.get(header::RANGE).filter(|_| method == Method::GET);
        let peer = request.extensions().get::<ConnectInfo<SocketAddr>>();
        // A proxy that recompresses a reply marks its tag as weak.
        let held = |tag: &str| tag.trim_start_matches("W/").to_owned();
        Self {
            is_read: method == Method::GET || method == Method::HEAD,
            has_key: headers.contains_key(header::AUTHORIZATION),
            // A reader of ranges, such as GDAL, learns the length from HEAD and wants the file's own bytes.
            takes_gzip: range.is_none()
                && method != Method::HEAD
                && listed(headers, header::ACCEPT_ENCODING).any(accepts_gzip),
            is_local: !headers.contains_key("x-forwarded-for")
                && peer.is_some_and(|peer| peer.ip().to_canonical().is_loopback()),
            held_tags: listed(headers, header::IF_NONE_MATCH).map(held).collect(),
            range: range
                .and_then(|range| range.to_str().ok())
                .map(str::to_owned),
            if_range: headers.get(header::IF_RANGE).cloned(),
        }
    }

    pub async fn answer(&self, finished: &Representation) -> Result<Response, Problem> {
        let is_slower = self.is_local && finished.plain.bytes.len() > MAX_LOCAL_GZIP_BYTES;
        let gzipped = match self.takes_gzip && !is_slower {
            true => finished.gzipped().await?,
            false => None,
        };
        let encoded = gzipped.unwrap_or(&finished.plain);
        let mut headers = HeaderMap::with_capacity(finished.headers.len() + 12);
        headers.extend(
            finished
                .headers
                .iter()
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        headers.insert(
            header::CACHE_CONTROL,
            self.cache_control(finished.max_age_seconds),
        );
        headers.insert(
            header::VARY,
            HeaderValue::from_static("authorization, accept-encoding"),
        );
        headers.extend(finished.data_end.map(DataEnd::age_header));
        if gzipped.is_some() {
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let (mut status, mut body) = (StatusCode::OK, encoded.bytes.clone());
        if self.is_read {
            headers.insert(header::ETAG, encoded.tag.clone());
            headers.insert(header::ACCEPT_RANGES, HeaderValue::from_static("bytes"));
            if self
                .held_tags
                .iter()
                .any(|held| held == "*" || encoded.tag == held)
            {
                // The body stays, so that Content-Length is the full reply's. A 304's is never sent.
                status = StatusCode::NOT_MODIFIED;
            } else if let Some(span) = self.span(encoded) {
                let length = body.len();
                let Some((first, last)) = span else {
                    return Ok(unsatisfiable(length));
                };
                let span = format!("bytes {first}-{last}/{length}").try_into();
                headers.insert(header::CONTENT_RANGE, span.map_err(Problem::internal)?);
                (status, body) = (StatusCode::PARTIAL_CONTENT, body.slice(first..=last));
            }
        }
        let mut reply = Response::new(Body::from(body));
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        Ok(reply)
    }

    /// What needed no key may sit in a shared cache.
    fn cache_control(&self, max_age_seconds: u32) -> HeaderValue {
        let audience = if self.has_key { "private" } else { "public" };
        let text = match (self.is_read, max_age_seconds) {
            (false, _) => "no-store".into(),
            (true, 0) => format!("{audience}, no-cache"),
            (true, seconds) => format!("{audience}, max-age={seconds}"),
        };
        text.try_into().expect("the text is ASCII")
    }

    /// The first and last byte asked for, or `Some(None)` if they lie outside. A malformed range, or several, may be ignored.
    fn span(&self, encoded: &Encoded) -> Option<Option<(usize, usize)>> {
        let is_current = self
            .if_range
            .as_ref()
            .is_none_or(|held| *held == encoded.tag);
        let ranges = parse_range_header(self.range.as_ref().filter(|_| is_current)?).ok()?;
        match ranges.validate(encoded.bytes.len() as u64).as_deref() {
            Ok([span]) => Some(Some((*span.start() as usize, *span.end() as usize))),
            Err(RangeUnsatisfiableError::Unsatisfiable) => Some(None),
            _ => None,
        }
    }
}

fn unsatisfiable(length: usize) -> Response {
    let detail = format!("the range lies outside the file's {length} bytes");
    let problem = Problem::new(StatusCode::RANGE_NOT_SATISFIABLE, detail);
    (
        [(header::CONTENT_RANGE, format!("bytes */{length}"))],
        problem,
    )
        .into_response()
}

fn listed(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter();
    lines
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(',').map(str::trim))
}

fn accepts_gzip(item: &str) -> bool {
    let (coding, weight) = item.split_once(';').unwrap_or((item, "q=1"));
    let weight = weight.trim().trim_start_matches("q=").parse::<f32>();
    coding.trim().eq_ignore_ascii_case("gzip") && weight.is_ok_and(|weight| weight > 0.0)
}
