//! What every request passes first: it gets an id, may be answered at once, and is counted and logged.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tower::{Service, ServiceExt, service_fn};
use tracing::Instrument;

use super::cache::{Recent, Repeated};
use super::metrics::Meters;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_ID_BYTES: usize = 64;
/// Machines ask for these all day.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

struct Front {
    routes: Router,
    recent: Recent,
    meters: Arc<Meters>,
}

pub fn before(
    routes: Router,
    meters: Arc<Meters>,
) -> impl Service<Request, Response = Response, Error = Infallible, Future: Send> + Clone + Send + Sync
{
    let front = Arc::new(Front {
        routes,
        recent: Recent::default(),
        meters,
    });
    service_fn(move |request| {
        let front = Arc::clone(&front);
        async move { Ok(front.serve(request).await) }
    })
}

/// Middleware that tells the front which route answered.
pub async fn name_route(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut reply = next.run(request).await;
    if let Some(route) = route {
        reply.extensions_mut().insert(route);
    }
    reply
}

impl Front {
    async fn serve(&self, request: Request) -> Response {
        let (start, id) = (Instant::now(), request_id(&request));
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let text = id.to_str().unwrap_or_default();
        let route = |request| {
            // Boxed, so that the future of a repeated answer stays small.
            let reply = Box::pin(self.routes.clone().oneshot(request));
            async { reply.await.unwrap_or_else(|never| match never {}) }
                .instrument(tracing::warn_span!("request", request_id = text))
        };
        let mut reply = self.recent.answer(request, route).await;
        let repeated = reply.extensions().get::<(MatchedPath, Repeated)>();
        let route = repeated
            .map(|(route, _)| route)
            .or(reply.extensions().get());
        let (status, seconds) = (reply.status(), start.elapsed().as_secs_f64());
        self.meters.count(&method, route, &reply, seconds);
        // The query is left out: it can hold somebody's address.
        let path = route.map_or("unknown", |_| uri.path());
        if repeated.is_none() && (!PROBES.contains(&path) || status.is_server_error()) {
            let (status, milliseconds) = (status.as_u16(), (seconds * 1e4).round() / 10.0);
            tracing::info!(request_id = text, %method, path, status, milliseconds, "answered");
        }
        reply.headers_mut().insert(REQUEST_ID, id);
        reply
    }
}

/// A proxy's own id is kept, if it is safe to write into a log.
fn request_id(request: &Request) -> HeaderValue {
    let is_plain = |id: &&HeaderValue| {
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.".contains(byte);
        (1..=MAX_ID_BYTES).contains(&id.len()) && id.as_bytes().iter().all(is_allowed)
    };
    let given = request.headers().get(REQUEST_ID).filter(is_plain);
    given
        .cloned()
        .unwrap_or_else(|| rand::random::<u64>().into())
}
