//! Replies computed from fits, kept up to a bound on memory.

use std::sync::Arc;

use axum::http::{Method, Uri};
use axum::response::{IntoResponse, Response};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use uuid::Uuid;

use super::{CACHE_STATUS, HIT, Representation};
use crate::api::Problem;
use crate::api::access::Caller;
use crate::settings::{CacheSettings, MIB};

/// A finished job never changes, but it can be deleted or made private.
const FINISHED_MAX_AGE_SECONDS: u32 = 60;
const LIVE_MAX_AGE_SECONDS: u32 = 1;

/// Everything besides the URL that a reply depends on. Nothing is ever invalidated: a change gives a new version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version {
    pub job: Uuid,
    /// The network's data, for a live model.
    pub data: Option<i64>,
    /// The calendar's present step, which `now` and the data's age refer to.
    pub present: Option<i64>,
}

/// Callers with and without a key are kept apart, so that neither waits in the other's queue or gets the other's refusal.
type Key = (Version, bool, String);

#[derive(Clone)]
pub struct Results(Cache<Key, Arc<Representation>>);

impl Results {
    pub fn new(settings: &CacheSettings) -> Self {
        let weight = |(.., url): &Key, finished: &Arc<Representation>| {
            (url.len() + finished.memory_bytes())
                .try_into()
                .unwrap_or(u32::MAX)
        };
        let cache = Cache::builder()
            .max_capacity(u64::from(settings.results_mib) * MIB as u64)
            .weigher(weight)
            // The default policy would turn today's map away in favour of yesterday's.
            .eviction_policy(EvictionPolicy::lru());
        Self(cache.build())
    }

    /// Call it only once the caller is known to have access.
    pub fn slot(&self, version: Version, caller: &Caller, method: &Method, uri: &Uri) -> Slot {
        let is_read = method == Method::GET || method == Method::HEAD;
        Slot {
            results: self.clone(),
            key: is_read.then(|| (version, caller.has_key(), uri.to_string())),
        }
    }

    pub async fn memory_bytes(&self) -> u64 {
        self.0.run_pending_tasks().await;
        self.0.weighted_size()
    }
}

/// The place of one request's reply. A request with a body has none.
pub struct Slot {
    results: Results,
    key: Option<Key>,
}

impl Slot {
    /// Requests that arrive together share one computation. Errors are not kept.
    pub async fn once(
        self,
        work: impl Future<Output = Result<Response, Problem>>,
    ) -> Result<Response, Problem> {
        let Some(key) = self.key else {
            return work.await;
        };
        let max_age_seconds = match key.0.data {
            Some(_) => LIVE_MAX_AGE_SECONDS,
            None => FINISHED_MAX_AGE_SECONDS,
        };
        let finish = async {
            Representation::of(work.await?, max_age_seconds)
                .await
                .map(Arc::new)
        };
        let cache = &self.results.0;
        let entry = cache.entry(key).or_try_insert_with(Box::pin(finish)).await;
        let entry = entry.map_err(Arc::unwrap_or_clone)?;
        let outcome = match entry.is_fresh() {
            true => {
                // Left to itself the cache evicts late, and large replies would overshoot its bound.
                cache.run_pending_tasks().await;
                [(CACHE_STATUS, "hazefield; fwd=miss")]
            }
            false => [(CACHE_STATUS, HIT)],
        };
        Ok((outcome, entry.into_value().reply()).into_response())
    }
}
