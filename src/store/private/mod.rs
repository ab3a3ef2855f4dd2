//! A Postgres of the service's own, run from the installed binaries inside the data folder.

mod cluster;
#[cfg(target_os = "linux")]
mod leftovers;
mod supervisor;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection};

use cluster::Cluster;
use supervisor::Supervisor;

/// Replaying the log after a crash in a large upload can take minutes.
const START_TIMEOUT: Duration = Duration::from_secs(300);
/// A server left by a killed service needs a moment to stop, and until then ours exits at once.
const FAILED_STARTS: u32 = 60;

/// The running server. If this process runs it, dropping this stops it.
pub struct PrivatePostgres {
    options: PgConnectOptions,
    programs: PathBuf,
    supervisor: Supervisor,
}

impl PrivatePostgres {
    /// Starts the folder's server, or joins it if another process already runs it, and takes over when that ends.
    pub async fn start(data_dir: &Path) -> anyhow::Result<Self> {
        let cluster = Cluster::prepare(data_dir)?;
        let supervised = cluster.clone();
        let supervisor = tokio::task::spawn_blocking(|| Supervisor::start(supervised)).await??;
        let server = Self {
            options: cluster.connect_options(),
            programs: cluster.programs.clone(),
            supervisor,
        };
        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            let refusal = match server.options.connect().await {
                Ok(connection) => break connection.close().await?,
                Err(refusal) => refusal,
            };
            let exits = server.supervisor.exits();
            if exits >= FAILED_STARTS || Instant::now() > deadline {
                bail!(
                    "the private Postgres did not start ({refusal}). Its log ends:\n{}",
                    cluster.log_tail()
                );
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        Ok(server)
    }

    pub fn exists_in(data_dir: &Path) -> anyhow::Result<bool> {
        let data = data_dir.join("postgres/data");
        data.try_exists()
            .with_context(|| format!("cannot look at {data:?}: run this as the service's user"))
    }

    /// The folder of the programs that match the server.
    pub fn programs(&self) -> &Path {
        &self.programs
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        self.options.clone()
    }
}
