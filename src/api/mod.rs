//! The HTTP interface. Each resource's file parses, authorises, calls and shapes the reply.

mod access;
mod base_map;
mod body;
mod cache;
mod compliance;
mod connections;
mod covariates;
mod coverage;
mod docs;
mod download;
mod episodes;
mod exceedance_maps;
mod exceedances;
mod export;
mod exposures;
pub mod extract;
mod fields;
mod fits;
mod flattened;
mod forecast;
mod front;
mod health;
mod indices;
mod jobs;
mod keys;
mod legend;
mod listing;
mod live;
mod long_work;
mod map;
mod metrics;
pub mod networks;
mod open_fits;
mod opened;
mod origin;
mod outage;
#[cfg(feature = "page")]
mod page;
mod predict;
pub mod problem;
mod readings;
mod realisations;
mod revisions;
mod simulations;
mod standards;
mod state;
mod stations;
mod submission;
pub mod table;
mod tiles;
mod upload;
mod validations;
mod variograms;

use axum::Router;
use axum::http::{Extensions, HeaderMap, HeaderName, Method, StatusCode, Uri, header};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use tower::Layer;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::{CompressionLayer, CompressionLevel, Predicate};
use tower_http::cors::{Any, CorsLayer};
use utoipa_axum::router::OpenApiRouter;

use access::slots::{compute, off_runtime};
pub use connections::serve;
pub use problem::Problem;
pub use state::AppState;

fn resources() -> OpenApiRouter<AppState> {
    OpenApiRouter::with_openapi(docs::outline())
        .merge(health::routes())
        .merge(metrics::routes())
        .merge(keys::routes())
        .merge(networks::routes())
        .merge(stations::routes())
        .merge(readings::routes())
        .merge(coverage::routes())
        .merge(compliance::routes())
        .merge(revisions::routes())
        .merge(indices::routes())
        .merge(standards::routes())
        .merge(base_map::routes())
        .merge(covariates::routes())
        .merge(episodes::routes())
        .merge(fits::routes())
        .merge(map::routes())
        .merge(tiles::routes())
        .merge(predict::routes())
        .merge(exposures::routes())
        .merge(realisations::routes())
        .merge(forecast::routes())
        .merge(live::routes())
        .merge(exceedances::routes())
        .merge(exceedance_maps::routes())
        .merge(simulations::routes())
        .merge(validations::routes())
        .merge(variograms::routes())
}

/// The description of every route.
pub fn openapi() -> utoipa::openapi::OpenApi {
    docs::with_problems(flattened::corrected(resources().into_openapi()))
}

pub fn router(state: AppState) -> Router {
    let gate = from_fn_with_state(state.clone(), access::gate);
    let routes = Router::from(resources()).route_layer(gate);
    #[cfg(feature = "page")]
    let routes = routes.merge(page::routes(&state.settings.page));
    let meters = state.meters.clone();
    let routes = routes
        .merge(docs::routes(openapi()))
        .fallback(unknown_route)
        .method_not_allowed_fallback(unknown_method)
        .layer(from_fn(cache::deliver))
        .layer(compress_streams())
        .layer(from_fn_with_state(
            state.probes.clone(),
            outage::unless_hung,
        ))
        .layer(CatchPanicLayer::custom(|_| {
            Problem::internal("a handler panicked").into_response()
        }))
        .layer(from_fn(front::name_route))
        .with_state(state);
    Router::new().fallback_service(cors().layer(front::before(routes, meters)))
}

/// Whole replies are compressed once, where they are cached. Only CSV is streamed.
fn compress_streams() -> CompressionLayer<impl Predicate> {
    let is_stream = |status: StatusCode, _, headers: &HeaderMap, extensions: &Extensions| {
        status == StatusCode::OK
            && !headers.contains_key(header::VARY)
            && extensions.get::<cache::LocalStream>().is_none()
    };
    CompressionLayer::new()
        .quality(CompressionLevel::Fastest)
        .compress_when(is_stream)
}

/// Any origin is safe: the key travels in a header that a page must set itself, never in a cookie.
fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(Any)
        .allow_methods(Any)
        .allow_headers([
            header::AUTHORIZATION,
            header::CONTENT_TYPE,
            header::CONTENT_ENCODING,
            header::RANGE,
            header::IF_RANGE,
            header::IF_NONE_MATCH,
            submission::IDEMPOTENCY_KEY,
            HeaderName::from_static("x-request-id"),
        ])
        .expose_headers(Any)
        .max_age(std::time::Duration::from_secs(3600))
}

async fn unknown_route(uri: Uri) -> Problem {
    Problem::not_found(format!(
        "there is no route {}: /docs lists them",
        uri.path()
    ))
}

async fn unknown_method(method: Method, uri: Uri) -> Problem {
    Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        format!("{} does not take {method}", uri.path()),
    )
}
