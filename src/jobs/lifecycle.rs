//! Takes one job from its start to its end: progress, cancellation, failure and hand-back.

use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::JobError;
use crate::models::progress::Progress;
use crate::store::jobs::attempt::Attempt;
use crate::store::{Store, StoreError};

/// How often a running job writes its progress and learns whether it was cancelled.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);
pub const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Runner {
    pub store: Store,
    pub max_attempts: i32,
    pub stop: CancellationToken,
}

/// Stops the computation's threads however the attempt ends.
struct CancelOnDrop(Progress);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Runner {
    /// An error means that the job's row could not be written, and makes the queue try again.
    pub async fn see_through(&self, job: Uuid) -> Result<(), StoreError> {
        let Some(attempt) = patiently(|| Attempt::begin(&self.store, job)).await? else {
            return Ok(());
        };
        if attempt.interruptions >= self.max_attempts {
            let reason = format!(
                "the job's worker died or lost the database {} times while running it; it may need more memory",
                attempt.interruptions
            );
            return self.fail(&attempt, &reason).await;
        }
        let progress = CancelOnDrop(Progress::default());
        tokio::select! {
            outcome = self.complete(&attempt, &progress.0) => match outcome {
                Ok(()) => Ok(()),
                Err(JobError::Store(error)) if error.is_transient() => Err(error),
                Err(error) => self.fail(&attempt, &error.to_string()).await,
            },
            () = self.report_while_held(&attempt, &progress.0) => Ok(()),
            () = self.stop.cancelled() => attempt.hand_back(&self.store).await,
        }
    }

    async fn complete(&self, attempt: &Attempt, progress: &Progress) -> Result<(), JobError> {
        let output = super::run(&self.store, attempt, progress.clone()).await?;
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
            if let Ok(false) = attempt.report(&self.store, progress.fraction()).await {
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
