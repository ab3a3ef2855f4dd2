//! Receives a request's body within limits on its size and its pace.

use std::time::Duration;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::time::{Instant, timeout_at};

use super::Problem;
use crate::settings::Limits;

/// Far below any real line, but it stops a sender from holding a connection with a byte now and then.
const MIN_BYTES_PER_SECOND: u32 = 1024;

pub async fn read_body(request: Request, limit: usize, limits: &Limits) -> Result<Bytes, Problem> {
    let (mut body, mut chunks) = (Vec::new(), body_chunks(request, limit, limits)?);
    while let Some(chunk) = chunks.try_next().await? {
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

/// A body's pieces as they arrive, up to `limit` bytes in all.
pub fn body_chunks(
    request: Request,
    limit: usize,
    limits: &Limits,
) -> Result<BoxStream<'static, Result<Bytes, Problem>>, Problem> {
    let declared = request.headers().get(header::CONTENT_LENGTH);
    let declared = declared
        .and_then(|length| length.to_str().ok()?.parse().ok())
        .unwrap_or(0);
    if declared > limit {
        return Err(Problem::too_large(limit));
    }
    let stall = Duration::from_secs(limits.stall_seconds.get().into());
    let (start, body) = (Instant::now(), request.into_body().into_data_stream());
    let chunks = stream::try_unfold((body, 0), move |(mut body, received)| async move {
        let earned = Duration::from_secs(received as u64) / MIN_BYTES_PER_SECOND;
        let deadline = Instant::now().min(start + earned) + stall;
        let chunk = timeout_at(deadline, body.try_next())
            .await
            .map_err(|_| too_slow(stall))?
            .map_err(|error| Problem::bad_request(format!("the body broke off: {error}")))?;
        match chunk.map(|chunk| (received + chunk.len(), chunk)) {
            Some((received, _)) if received > limit => Err(Problem::too_large(limit)),
            Some((received, chunk)) => Ok(Some((chunk, (body, received)))),
            None => Ok(None),
        }
    });
    Ok(chunks.boxed())
}

fn too_slow(stall: Duration) -> Problem {
    let detail = format!(
        "the body stood still for {} seconds, or fell that far behind {MIN_BYTES_PER_SECOND} bytes a second",
        stall.as_secs()
    );
    Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
}
