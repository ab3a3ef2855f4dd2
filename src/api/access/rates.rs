//! Rate limits for keys, for anonymous addresses and for wrong keys, in bounded memory.

use std::hash::Hash;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use moka::policy::EvictionPolicy;
use moka::sync::{Cache, CacheBuilder};

use super::KeyDigest;
use crate::api::Problem;
use crate::settings::Limits;

/// Past this, the one that has been quiet longest is forgotten, and starts afresh.
const MAX_CLIENTS: u64 = 50_000;
/// A burst is this many seconds' worth of requests.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::new(20).unwrap();
const WRONG_KEYS_PER_SECOND: NonZeroU32 = NonZeroU32::MIN;

pub(super) fn per_client<K, V>() -> CacheBuilder<K, V, Cache<K, V>>
where
    K: Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    // The default policy would turn newcomers away, which leaves them unlimited.
    CacheBuilder::new(MAX_CLIENTS).eviction_policy(EvictionPolicy::lru())
}

struct Buckets<K> {
    per_second: NonZeroU32,
    buckets: Cache<K, Arc<DefaultDirectRateLimiter>>,
}

impl<K: Hash + Eq + Send + Sync + 'static> Buckets<K> {
    fn new(per_second: NonZeroU32) -> Self {
        Self {
            per_second,
            buckets: per_client().build(),
        }
    }

    fn of(&self, client: K) -> Arc<DefaultDirectRateLimiter> {
        self.buckets.get_with(client, || {
            let burst = self.per_second.saturating_mul(BURST_SECONDS);
            let quota = Quota::per_second(self.per_second).allow_burst(burst);
            Arc::new(RateLimiter::direct(quota))
        })
    }

    fn count(&self, client: K, what: &str) -> Result<(), Problem> {
        self.of(client).check().map_err(|_| self.refusal(what))
    }

    fn refusal(&self, what: &str) -> Problem {
        let detail = format!("too many {what}: the limit is {} a second", self.per_second);
        Problem::new(StatusCode::TOO_MANY_REQUESTS, detail)
    }
}

pub(super) struct Rates {
    keys: Buckets<KeyDigest>,
    anonymous: Buckets<IpAddr>,
    wrong_keys: Buckets<IpAddr>,
    /// Addresses that have just run out of wrong keys.
    guessing: Cache<IpAddr, ()>,
}

const WRONG_KEYS: &str = "wrong keys from this address";

impl Rates {
    pub fn new(limits: &Limits) -> Self {
        Self {
            keys: Buckets::new(limits.key_requests_per_second),
            anonymous: Buckets::new(limits.anonymous_requests_per_second),
            wrong_keys: Buckets::new(WRONG_KEYS_PER_SECOND),
            guessing: per_client().time_to_live(Duration::from_secs(1)).build(),
        }
    }

    pub fn count_key(&self, key: KeyDigest) -> Result<(), Problem> {
        self.keys.count(key, "requests with this key")
    }

    pub fn count_anonymous(&self, address: IpAddr) -> Result<(), Problem> {
        let what = "requests without a key from this address";
        self.anonymous.count(address, what)
    }

    pub fn count_wrong_key(&self, address: IpAddr) -> Result<(), Problem> {
        let outcome = self.wrong_keys.count(address, WRONG_KEYS);
        outcome.inspect_err(|_| self.guessing.insert(address, ()))
    }

    /// An address that is guessing learns nothing of its keys, and costs no query.
    /// Keys that have worked before are still tried, so that it cannot lock out its neighbours.
    pub fn check_may_try(&self, address: IpAddr, key: KeyDigest) -> Result<(), Problem> {
        match self.guessing.contains_key(&address) && !self.keys.buckets.contains_key(&key) {
            true => Err(self.wrong_keys.refusal(WRONG_KEYS)),
            false => Ok(()),
        }
    }

    pub fn remember_key(&self, key: KeyDigest) {
        self.keys.of(key);
    }

    pub fn forget_key(&self, key: KeyDigest) {
        self.keys.buckets.invalidate(&key);
    }
}
