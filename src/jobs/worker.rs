//! Takes jobs from the queue until told to stop, and rescues those of workers that died.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext, WorkerOptions};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::lifecycle::{RETRY_PAUSE, Runner};
use super::refit;
use crate::settings::WorkerSettings;
use crate::store::jobs::{self, Ticket, rescue};
use crate::store::live::Tick;
use crate::store::{QUEUE_SCHEMA, Store, StoreError};

/// Jobs arrive by notification. Polling finds refits that fall due, and covers for a lost notification.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// The library never listens again once it has lost its connection, so a slot starts anew this often, between jobs.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(30);
const CHECKS_PER_SILENCE: u32 = 4;
/// Connections for reports, results and the queue, beside the one on which each slot listens.
const SPARE_CONNECTIONS: u32 = 3;
/// The slot for short jobs opens once every other has been held for this share of a short job's time.
const HELD_PER_SHORT_JOB: u32 = 4;
const SHORT_SLOT_INTERVAL: Duration = Duration::from_millis(250);

impl TaskHandler for Ticket {
    const IDENTIFIER: &'static str = Self::TASK;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let runner = runner(&context);
        runner.see_through(self.job).await?;
        jobs::wake_workers(&runner.store).await
    }
}

impl TaskHandler for Tick {
    const IDENTIFIER: &'static str = Self::TASK;

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let store = &runner(&context).store;
        refit::on_tick(store, self).await?;
        jobs::wake_workers(store).await
    }
}

fn runner(context: &WorkerContext) -> &Runner {
    context
        .get_ext()
        .expect("the worker was built with a runner")
}

/// Returns once `stop` is cancelled and running jobs are handed back. It outlasts database outages.
pub async fn run(store: Store, settings: WorkerSettings, stop: CancellationToken) {
    let slots = settings.concurrency.get();
    // With connections of its own, a flood of requests cannot make the worker look dead.
    let store = store.with_own_pool(2 * u32::from(slots) + SPARE_CONNECTIONS);
    let runner = Runner::new(store, settings, stop);
    tokio::join!(
        join_all((0..slots).map(|_| keep_running(&runner.stop, || run_slot(&runner)))),
        keep_running(&runner.stop, || run_short_jobs(&runner)),
        runner.stop.run_until_cancelled(keep_rescuing(&runner)),
    );
}

async fn keep_running<Work>(stop: &CancellationToken, work: impl Fn() -> Work)
where
    Work: Future<Output = anyhow::Result<()>>,
{
    while !stop.is_cancelled() {
        if let Err(error) = work().await {
            tracing::warn!(%error, "the worker lost its queue, and will start again");
            stop.run_until_cancelled(sleep(RETRY_PAUSE)).await;
        }
    }
}

fn options(runner: &Runner) -> WorkerOptions {
    let silence = runner.settings.silence();
    WorkerOptions::default()
        .pg_pool(runner.store.pool().clone())
        .schema(QUEUE_SCHEMA)
        .concurrency(1)
        .poll_interval(POLL_INTERVAL)
        .heartbeat_interval(silence / CHECKS_PER_SILENCE)
        .sweep_interval(silence)
        .sweep_threshold(silence)
        .recovery_delay(Duration::ZERO)
        .listen_os_shutdown_signals(false)
        // A job watches `stop` itself, and must outlast the renewal of its slot.
        .shutdown_grace_period(Duration::MAX)
        .shutdown_interrupted_job_retry_delay(Duration::ZERO)
        .add_extension(runner.clone())
        .define_job::<Ticket>()
        .define_job::<Tick>()
}

/// The library stops all of a worker's jobs when one of them loses the database, so each slot is its own worker.
async fn run_slot(runner: &Runner) -> anyhow::Result<()> {
    let stop = runner.stop.clone().cancelled_owned();
    let options = options(runner).shutdown_signal(async {
        let _ = timeout(RENEWAL_INTERVAL, stop).await;
    });
    Ok(options.init().await?.run().await?)
}

/// While long jobs hold every slot, gives each waiting job one short turn. That needs no guess at its cost.
async fn run_short_jobs(runner: &Runner) -> anyhow::Result<()> {
    let turn = Duration::from_secs(runner.settings.short_job_seconds.into());
    let mut worker = None;
    let pause = || runner.stop.run_until_cancelled(sleep(SHORT_SLOT_INTERVAL));
    while pause().await.is_some() {
        if !turn.is_zero() && runner.slots.all_held_for(turn / HELD_PER_SHORT_JOB) {
            let worker = match &mut worker {
                Some(worker) => worker,
                none => {
                    let options = options(&runner.limited_to(turn))
                        .shutdown_signal(runner.stop.clone().cancelled_owned());
                    none.insert(options.add_forbidden_flag(Ticket::LONG).init().await?)
                }
            };
            worker.run_once().await?;
        }
    }
    Ok(())
}

async fn keep_rescuing(runner: &Runner) {
    let (store, silence) = (&runner.store, runner.settings.silence());
    let mut in_touch_since = Instant::now();
    loop {
        sleep(silence / CHECKS_PER_SILENCE).await;
        let round = async {
            rescue::dropped_entries(store, silence).await?;
            // Nobody can report during an outage, so silence counts only from its end.
            if in_touch_since.elapsed() >= silence {
                rescue::silent_jobs(store, silence).await?;
            }
            Ok::<_, StoreError>(())
        };
        match timeout(silence / 2, round).await {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => tracing::warn!(%error, "cannot look for interrupted jobs"),
            Err(_) => tracing::warn!("the database is too slow to look for interrupted jobs"),
        }
        in_touch_since = Instant::now();
    }
}
