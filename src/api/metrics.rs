//! `/metrics`: this process's requests, and the database's jobs and data ages, for Prometheus.

use std::fmt::{self, Write};
use std::sync::atomic::AtomicU64;

use axum::extract::{MatchedPath, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::{EncodeLabelSet, EncodeLabelValue, LabelValueEncoder, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::cache::{CACHE_STATUS, HIT};
use super::{AppState, Problem};
use crate::store::{StoreError, figures, networks};

const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(get_metrics))
}

/// A route's template, so that users' names and ids never become labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Route {
    method: &'static str,
    route: Label,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    status: u16,
    #[prometheus(flatten)]
    route: Route,
}

/// The library writes a label's text as it is, so it is escaped here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Label(String);

impl EncodeLabelValue for Label {
    fn encode(&self, out: &mut LabelValueEncoder) -> fmt::Result {
        out.write_str(
            &self
                .0
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n"),
        )
    }
}

pub struct Meters {
    requests: Family<Outcome, Counter>,
    seconds: Family<Route, Histogram>,
    hits: Counter,
    misses: Counter,
}

impl Default for Meters {
    fn default() -> Self {
        Self {
            requests: Family::default(),
            seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.001, 4.0, 9))
            }),
            hits: Counter::default(),
            misses: Counter::default(),
        }
    }
}

impl Meters {
    pub fn count(
        &self,
        method: &Method,
        route: Option<&MatchedPath>,
        reply: &Response,
        seconds: f64,
    ) {
        // A client can make up any number of methods.
        let known = ["GET", "HEAD", "POST", "PUT", "DELETE"]
            .into_iter()
            .find(|&name| method == name);
        let route = Route {
            method: known.unwrap_or("other"),
            route: Label(route.map_or("unknown", MatchedPath::as_str).into()),
        };
        self.seconds.get_or_create(&route).observe(seconds);
        self.requests
            .get_or_create(&Outcome {
                status: reply.status().as_u16(),
                route,
            })
            .inc();
        if let Some(outcome) = reply.headers().get(CACHE_STATUS) {
            if outcome == HIT {
                &self.hits
            } else {
                &self.misses
            }
            .inc();
        }
    }
}

type Reading = Gauge<f64, AtomicU64>;

fn gauge(registry: &mut Registry, name: &str, help: &str, value: f64) {
    let gauge = Reading::default();
    gauge.set(value);
    registry.register(name, help, gauge);
}

fn gauges<'a>(
    registry: &mut Registry,
    (name, help): (&str, &str),
    labels: [&'static str; 2],
    rows: impl Iterator<Item = ([&'a str; 2], f64)>,
) {
    let family = Family::<[(&str, Label); 2], Reading>::default();
    for (values, value) in rows {
        family
            .get_or_create(&[0, 1].map(|at| (labels[at], Label(values[at].into()))))
            .set(value);
    }
    registry.register(name, help, family);
}

async fn register_database(
    registry: &mut Registry,
    state: &AppState,
    caller: Caller,
) -> Result<(), StoreError> {
    let store = &state.store;
    let visible: Vec<_> = networks::list(store, caller.visible())
        .await?
        .iter()
        .map(|network| network.id)
        .collect();
    let (jobs, ages) = tokio::try_join!(figures::jobs(store), figures::data_ages(store, &visible))?;
    let each = |value: fn(&figures::JobCount) -> f64| {
        jobs.iter()
            .map(move |count| ([&*count.kind, &*count.status], value(count)))
    };
    let labels = ["kind", "status"];
    gauges(
        registry,
        ("jobs", "Stored jobs"),
        labels,
        each(|count| count.jobs as f64),
    );
    let help = "Time that stored jobs took, from their last start to their end";
    gauges(
        registry,
        ("job_run_seconds", help),
        labels,
        each(|count| count.run_seconds),
    );
    let queued = jobs.iter().filter(|count| count.status == "queued");
    let wait = queued.map(|count| count.oldest_seconds).fold(0.0, f64::max);
    gauge(
        registry,
        "queue_wait_seconds",
        "Age of the oldest queued job",
        wait,
    );
    let unconverged = jobs.iter().map(|count| count.unconverged).sum::<i64>();
    gauge(
        registry,
        "fits_unconverged",
        "Stored fits whose chains did not settle",
        unconverged as f64,
    );
    let ages = ages
        .iter()
        .map(|(network, variable, age)| ([&**network, &**variable], *age));
    let help = "Time since the newest reading ended";
    gauges(
        registry,
        ("data_age_seconds", help),
        ["network", "variable"],
        ages,
    );
    Ok(())
}

/// Get the metrics, for Prometheus
///
/// Data ages cover the networks that the caller may read. The other figures name no network.
#[utoipa::path(get, path = "/metrics", tag = "service",
    responses((status = 200, description = "OpenMetrics text", content((String = "application/openmetrics-text")))))]
async fn get_metrics(
    State(state): State<AppState>,
    caller: Caller,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (mut registry, meters) = (Registry::with_prefix("hazefield"), &state.meters);
    registry.register("requests", "Requests answered", meters.requests.clone());
    registry.register(
        "request_seconds",
        "Time until a reply begins",
        meters.seconds.clone(),
    );
    registry.register(
        "cache_hits",
        "Results served from memory",
        meters.hits.clone(),
    );
    registry.register("cache_misses", "Results computed", meters.misses.clone());
    let held = state.results.memory_bytes().await;
    gauge(
        &mut registry,
        "cache_bytes",
        "Memory counted against cache.results_mib",
        held as f64,
    );
    // The gate lets a key that it could not check pass as none. One wait for the database is enough.
    let is_unchecked = headers.contains_key(header::AUTHORIZATION) && !caller.has_key();
    let is_up = !is_unchecked
        && register_database(&mut registry, &state, caller)
            .await
            .is_ok();
    gauge(
        &mut registry,
        "database_up",
        "Whether the database answered this scrape",
        is_up.into(),
    );
    let mut page = String::new();
    text::encode(&mut page, &registry).map_err(Problem::internal)?;
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], page).into_response())
}
