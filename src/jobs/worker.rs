//! Takes jobs from the queue until told to stop.

use std::time::Duration;

use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext, WorkerOptions};
use tokio_util::sync::CancellationToken;

use super::lifecycle::{RETRY_PAUSE, Runner};
use super::refit;
use crate::settings::WorkerSettings;
use crate::store::jobs::Ticket;
use crate::store::live::Tick;
use crate::store::{QUEUE_SCHEMA, Store};

/// New jobs arrive by notification. Polling only finds those recovered from dead workers.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const HEARTBEATS_PER_SILENCE: u32 = 4;

impl TaskHandler for Ticket {
    const IDENTIFIER: &'static str = Self::TASK;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        runner(&context).see_through(self.job).await
    }
}

impl TaskHandler for Tick {
    const IDENTIFIER: &'static str = Self::TASK;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        refit::on_tick(&runner(&context).store, self).await
    }
}

fn runner(context: &WorkerContext) -> &Runner {
    context
        .get_ext()
        .expect("the worker was built with a runner")
}

/// Returns once `stop` is cancelled and running jobs are handed back. It outlasts database outages.
pub async fn run(store: Store, settings: WorkerSettings, stop: CancellationToken) {
    while !stop.is_cancelled() {
        if let Err(error) = work(&store, &settings, &stop).await {
            tracing::warn!(%error, "the worker lost its queue, and will start again");
            stop.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE))
                .await;
        }
    }
}

async fn work(
    store: &Store,
    settings: &WorkerSettings,
    stop: &CancellationToken,
) -> anyhow::Result<()> {
    let silence = Duration::from_secs(settings.silence_seconds.get().into());
    let worker = WorkerOptions::default()
        .pg_pool(store.pool().clone())
        .schema(QUEUE_SCHEMA)
        .concurrency(settings.concurrency.get().into())
        .poll_interval(POLL_INTERVAL)
        .heartbeat_interval(silence / HEARTBEATS_PER_SILENCE)
        .sweep_interval(silence / HEARTBEATS_PER_SILENCE)
        .sweep_threshold(silence)
        .recovery_delay(Duration::ZERO)
        .listen_os_shutdown_signals(false)
        .shutdown_signal(stop.clone().cancelled_owned())
        .shutdown_interrupted_job_retry_delay(Duration::ZERO)
        .add_extension(Runner {
            store: store.clone(),
            max_attempts: settings.max_attempts.get().into(),
            stop: stop.clone(),
        })
        .define_job::<Ticket>()
        .define_job::<Tick>()
        .init()
        .await?;
    Ok(worker.run().await?)
}
