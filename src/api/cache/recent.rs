//! Repeats an answer to the same key and URL for under a second, without asking the database.
//!
//! That bounds how late another process's upload or revoked key takes effect, and needs no message between processes.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Response};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use sha2::{Digest, Sha256};

use super::{CACHE_STATUS, HIT, Representation, Wishes};

const LIFETIME: Duration = Duration::from_millis(800);
/// From this age, one request goes on to check while the others are still answered.
const RENEWAL: Duration = Duration::from_millis(400);
const MAX_ANSWERS: u64 = 20_000;

struct Answer {
    /// The cache of results owns it, and bounds its memory.
    finished: Weak<Representation>,
    route: MatchedPath,
    /// When, and after how many writes, the request that earned it arrived.
    asked: Instant,
    writes: u64,
    is_renewing: AtomicBool,
}

/// Marks a repeated reply.
#[derive(Clone, Copy)]
pub struct Repeated;

pub struct Recent {
    answers: Cache<[u8; 32], Arc<Answer>>,
    /// Writes through this process take effect at once.
    writes: AtomicU64,
}

impl Default for Recent {
    fn default() -> Self {
        let answers = Cache::builder()
            .max_capacity(MAX_ANSWERS)
            .eviction_policy(EvictionPolicy::lru());
        Self {
            answers: answers.build(),
            writes: AtomicU64::new(0),
        }
    }
}

impl Recent {
    pub async fn answer<Reply: Future<Output = Response>>(
        &self,
        request: Request,
        routes: impl FnOnce(Request) -> Reply,
    ) -> Response {
        let key = request.headers().get(header::AUTHORIZATION);
        if request.method() != Method::GET {
            let may_write = key.is_some() && !request.method().is_safe();
            let reply = routes(request).await;
            self.writes
                .fetch_add(u64::from(may_write && reply.status().is_success()), SeqCst);
            return reply;
        }
        let url = request
            .uri()
            .path_and_query()
            .map_or("", |url| url.as_str());
        // Neither part can hold a line break, so no two requests share a digest.
        let mut digest = Sha256::new_with_prefix(url);
        if let Some(key) = key {
            digest = digest.chain_update("\n").chain_update(key);
        }
        let digest = digest.finalize().into();
        let (asked, writes) = (Instant::now(), self.writes.load(SeqCst));
        if let Some(answer) = self.answers.get(&digest)
            && answer.writes == writes
            && answer.is_usable(asked)
            && let Some(finished) = answer.finished.upgrade()
        {
            let wishes = Wishes::of(&request);
            let mut reply = wishes.answer(&finished).await.into_response();
            reply
                .headers_mut()
                .insert(CACHE_STATUS, HeaderValue::from_static(HIT));
            reply
                .extensions_mut()
                .insert((answer.route.clone(), Repeated));
            return reply;
        }
        let reply = routes(request).await;
        let finished = reply.extensions().get::<Arc<Representation>>();
        let finished = finished.filter(|finished| finished.max_age_seconds > 0);
        if let (Some(finished), Some(route)) = (finished, reply.extensions().get::<MatchedPath>()) {
            let answer = Answer {
                finished: Arc::downgrade(finished),
                route: route.clone(),
                is_renewing: AtomicBool::new(false),
                asked,
                writes,
            };
            self.answers.insert(digest, Arc::new(answer));
        }
        reply
    }
}

impl Answer {
    fn is_usable(&self, now: Instant) -> bool {
        let age = now - self.asked;
        age < RENEWAL || (age < LIFETIME && self.is_renewing.swap(true, SeqCst))
    }
}
