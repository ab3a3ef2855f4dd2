//! Takes one job from its start to its end: progress, cancellation, failure and hand-back.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::JobError;
use super::slots::Slots;
use super::threads::Threads;
use crate::models::progress::{CancelOnDrop, Progress};
use crate::settings::WorkerSettings;
use crate::store::jobs::Ticket;
use crate::store::jobs::attempt::{self, Attempt};
use crate::store::{Store, StoreError};

/// How often a running job writes its progress and learns whether it was cancelled.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);
pub const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Runner {
    pub store: Store,
    pub settings: WorkerSettings,
    pub stop: CancellationToken,
    pub slots: Arc<Slots>,
    /// A job that takes longer goes back to the queue, marked as long.
    turn: Duration,
}

impl Runner {
    pub fn new(store: Store, settings: WorkerSettings, stop: CancellationToken) -> Self {
        Self {
            slots: Arc::new(Slots::new(settings.concurrency.get().into())),
            turn: Duration::MAX,
            store,
            settings,
            stop,
        }
    }

    pub fn limited_to(&self, turn: Duration) -> Self {
        Self {
            turn,
            ..self.clone()
        }
    }

    /// An error means that the job's row could not be written, and makes the queue try again.
    pub async fn see_through(&self, job: Uuid) -> Result<(), StoreError> {
        let store = &self.store;
        let Some(interruptions) = patiently(|| attempt::interruptions(store, job)).await? else {
            return Ok(());
        };
        let attempts_left = i32::from(self.settings.max_attempts.get()) - interruptions;
        // The last attempt runs alone, so that no job fails for its neighbour's crashes.
        let seat = self.slots.take(interruptions > 0 && attempts_left == 1);
        let Some(_seat) = self.stop.run_until_cancelled(seat).await else {
            return attempt::pass_on(store, job).await;
        };
        let Some(attempt) = patiently(|| Attempt::begin(store, job)).await? else {
            return Ok(());
        };
        if attempts_left <= 0 {
            let reason = format!(
                "the job's worker died {interruptions} times while running it; it may need more memory"
            );
            return self.fail(&attempt, &reason).await;
        }
        let progress = CancelOnDrop(Progress::default());
        let flag = tokio::select! {
            outcome = self.complete(&attempt, &progress.0) => return match outcome {
                Ok(()) => Ok(()),
                Err(error) => self.fail(&attempt, &error.to_string()).await,
            },
            () = self.report_while_held(&attempt, &progress.0) => return Ok(()),
            () = sleep(self.turn) => Some(Ticket::LONG),
            () = self.stop.cancelled() => None,
        };
        drop(progress);
        patiently(|| attempt.hand_back(store, flag)).await
    }

    async fn complete(&self, attempt: &Attempt, progress: &Progress) -> Result<(), JobError> {
        let threads = Threads::new(&self.settings);
        let output = patiently(|| async {
            match super::run(&self.store, attempt, threads, progress.clone()).await {
                Err(JobError::Store(error)) => Err(error),
                outcome => Ok(outcome),
            }
        })
        .await??;
        patiently(|| attempt.succeed(&self.store, &output)).await?;
        tracing::info!(job = %attempt.job, kind = attempt.kind.name(), "job finished");
        Ok(())
    }

    async fn fail(&self, attempt: &Attempt, reason: &str) -> Result<(), StoreError> {
        tracing::warn!(job = %attempt.job, kind = attempt.kind.name(), reason, "job failed");
        patiently(|| attempt.fail(&self.store, reason)).await
    }

    async fn report_while_held(&self, attempt: &Attempt, progress: &Progress) {
        loop {
            sleep(REPORT_INTERVAL).await;
            // The computation goes on through an outage.
            let report = attempt.report(&self.store, progress.fraction());
            if let Ok(Ok(false)) = timeout(self.settings.silence(), report).await {
                return;
            }
        }
    }
}

/// Waits out a database outage, so that finished work is not thrown away.
async fn patiently<T, Write>(write: impl Fn() -> Write) -> Result<T, StoreError>
where
    Write: Future<Output = Result<T, StoreError>>,
{
    loop {
        match write().await {
            Err(error) if error.is_transient() => {
                tracing::warn!(%error, "a job waits for the database")
            }
            outcome => return outcome,
        }
        sleep(RETRY_PAUSE).await;
    }
}
