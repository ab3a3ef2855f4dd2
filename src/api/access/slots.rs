//! Slots for computing within a request. Callers without a key have their own, so they never take the others'.

use std::net::IpAddr;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use moka::sync::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::rates::per_client;
use crate::api::Problem;
use crate::settings::Limits;

tokio::task_local! {
    /// The gate sets this around each handler, so that no computation can forget to take a slot.
    static SHARE: Share;
}

pub(super) struct Slots {
    keyed: Arc<Semaphore>,
    anonymous: Arc<Semaphore>,
    anonymous_count: usize,
    /// An address queues here first, so that its backlog does not stand in front of other addresses.
    addresses: Cache<IpAddr, Arc<Semaphore>>,
    wait: Duration,
}

impl Slots {
    pub fn new(limits: &Limits) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let count = |setting: u16, per_core: usize| match setting {
            0 => per_core * cores.max(2),
            given => given.into(),
        };
        let anonymous_count = count(limits.anonymous_slots, 1);
        Self {
            keyed: Arc::new(Semaphore::new(count(limits.key_slots, 4))),
            anonymous: Arc::new(Semaphore::new(anonymous_count)),
            anonymous_count,
            addresses: per_client().build(),
            wait: Duration::from_secs(limits.slot_wait_seconds.into()),
        }
    }

    pub fn for_key(&self) -> Share {
        Share {
            own: None,
            common: self.keyed.clone(),
            wait: self.wait,
        }
    }

    pub fn for_address(&self, address: IpAddr) -> Share {
        let fresh = || Arc::new(Semaphore::new(self.anonymous_count));
        Share {
            own: Some(self.addresses.get_with(address, fresh)),
            common: self.anonymous.clone(),
            wait: self.wait,
        }
    }
}

/// The slots that one caller may use.
#[derive(Clone)]
pub struct Share {
    own: Option<Arc<Semaphore>>,
    common: Arc<Semaphore>,
    wait: Duration,
}

impl Share {
    /// That of the request being handled. Work that outlives the handler's task carries it along with [`Self::scope`].
    pub fn current() -> Result<Self, Problem> {
        SHARE.try_with(Self::clone).map_err(Problem::internal)
    }

    /// For a streamed reply, which can no longer be refused once it has begun.
    pub fn patient(self) -> Self {
        Self {
            wait: Duration::MAX,
            ..self
        }
    }

    pub fn scope<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        SHARE.scope(self, work)
    }

    pub fn is_anonymous(&self) -> bool {
        self.own.is_some()
    }

    pub async fn slot(&self) -> Result<Vec<OwnedSemaphorePermit>, Problem> {
        self.enter(self.own.iter().chain([&self.common]).collect())
            .await
    }

    /// Waits for a permit of each queue in turn, within the one time limit.
    pub async fn enter(
        &self,
        queues: Vec<&Arc<Semaphore>>,
    ) -> Result<Vec<OwnedSemaphorePermit>, Problem> {
        let permits = async {
            let mut permits = Vec::new();
            for queue in queues {
                permits.push(
                    queue
                        .clone()
                        .acquire_owned()
                        .await
                        .map_err(Problem::internal)?,
                );
            }
            Ok(permits)
        };
        let outcome = tokio::time::timeout(self.wait, permits).await;
        outcome.unwrap_or_else(|_| {
            Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the service is busy with other computations: try again shortly",
            ))
        })
    }
}

/// Runs a computation away from the async runtime, in one of the caller's slots.
pub async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let slot = Share::current()?.slot().await?;
    off_runtime(move || {
        // The work runs on if the client goes away, so it is the work that holds the slot.
        let _slot = slot;
        work()
    })
    .await
}

/// Takes no slot. For work that is done once for every caller, and so must not wait in the queue of one.
pub async fn off_runtime<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let request = tracing::Span::current();
    let outcome = tokio::task::spawn_blocking(move || request.in_scope(work)).await;
    outcome.map_err(Problem::internal)?
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use axum::response::IntoResponse;
    use tokio::sync::oneshot;

    use super::*;
    use crate::settings::Settings;

    #[tokio::test]
    async fn abandoned_anonymous_work_keeps_its_slot_and_leaves_room_for_keys() {
        let slots = Slots::new(&Limits {
            anonymous_slots: 1,
            slot_wait_seconds: 0,
            ..Settings::default().limits
        });
        let stranger = |last| slots.for_address([192, 0, 2, last].into());
        let ((started, has_started), (finish, may_finish)) = (oneshot::channel(), mpsc::channel());
        let request = tokio::spawn(stranger(1).scope(compute(move || {
            started.send(()).unwrap();
            may_finish.recv().map_err(Problem::internal)
        })));
        has_started.await.unwrap();
        request.abort();
        assert!(request.await.is_err());

        let quick = || compute(|| Ok(()));
        let refusal = stranger(2).scope(quick()).await.into_response();
        assert_eq!(refusal.status(), 503);
        assert!(refusal.headers().contains_key("retry-after"));
        slots.for_key().scope(quick()).await.unwrap();
        finish.send(()).unwrap();
        stranger(2).patient().scope(quick()).await.unwrap();
    }
}
