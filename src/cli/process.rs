//! What every long-running command needs: threads, a migrated database, and a signal to stop.

use std::time::Duration;

use anyhow::Context;
use sqlx::postgres::PgConnectOptions;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::formats::scratch;
use crate::jobs::worker;
use crate::settings::Settings;
use crate::store::Store;
use crate::store::private::PrivatePostgres;

/// How long requests and jobs get to end after a signal to stop.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Process {
    pub settings: Settings,
    pub store: Store,
    /// Cancelled by SIGTERM or Ctrl-C.
    pub stop: CancellationToken,
    _postgres: Option<PrivatePostgres>,
}

impl Process {
    pub fn run(
        settings: Settings,
        command: impl AsyncFnOnce(&Self) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        scratch::remove_abandoned(&std::env::temp_dir());
        rayon::ThreadPoolBuilder::new()
            .num_threads(settings.worker.threads.into())
            .build_global()?;
        let runtime = tokio::runtime::Runtime::new()?;
        let outcome = runtime.block_on(async {
            let stop = stop_on_signal()?;
            let Some(process) = stop
                .run_until_cancelled(Self::start(settings, stop.clone()))
                .await
            else {
                return Ok(());
            };
            let process = process?;
            let deadline = async {
                stop.cancelled().await;
                tokio::time::sleep(DRAIN_TIMEOUT).await;
                tracing::warn!("stopping with requests still open");
            };
            tokio::select! {
                outcome = command(&process) => outcome,
                () = deadline => Ok(()),
            }
        });
        // Nobody is left to receive what is still being computed.
        runtime.shutdown_background();
        outcome
    }

    async fn start(settings: Settings, stop: CancellationToken) -> anyhow::Result<Self> {
        let (store, postgres) = connect(&settings).await?;
        store
            .migrate()
            .await
            .context("cannot bring the database's tables up to date")?;
        Ok(Self {
            settings,
            store,
            stop,
            _postgres: postgres,
        })
    }

    pub async fn work(&self) {
        tracing::info!(threads = rayon::current_num_threads(), "worker started");
        worker::run(
            self.store.clone(),
            self.settings.worker.clone(),
            self.stop.clone(),
        )
        .await;
    }
}

/// Reaches `DATABASE_URL`, or else the private Postgres, which lasts until it is dropped.
pub async fn connect(settings: &Settings) -> anyhow::Result<(Store, Option<PrivatePostgres>)> {
    let (options, postgres) = match &settings.database.url {
        Some(url) => (
            url.0
                .parse::<PgConnectOptions>()
                .context("DATABASE_URL is not a Postgres URL")?,
            None,
        ),
        None => {
            let postgres = PrivatePostgres::start(&settings.data_dir()?).await?;
            (postgres.connect_options(), Some(postgres))
        }
    };
    let place = format!("{}:{}", options.get_host(), options.get_port());
    let store = Store::connect(options, &settings.database)
        .await
        .with_context(|| format!("cannot connect to Postgres at {place}"))?;
    Ok((store, postgres))
}

pub fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    let stop = CancellationToken::new();
    let trigger = stop.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => trigger.cancel(),
            _ = interrupt.recv() => trigger.cancel(),
        }
    });
    Ok(stop)
}
