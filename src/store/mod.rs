//! All SQL, and the private Postgres that runs it when no other is given.

pub mod backup;
pub mod coverage;
mod error;
pub mod figures;
pub mod fits;
mod health;
pub mod jobs;
pub mod keys;
pub mod live;
mod merge;
pub mod networks;
pub mod owners;
pub mod private;
pub mod readings;
pub mod revisions;
pub mod snapshot;
pub mod stations;
pub mod surfaces;
pub mod undo;
pub mod uploads;
mod versions;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Executor, PgPool};

pub use error::StoreError;

use crate::settings::DatabaseSettings;

pub const QUEUE_SCHEMA: &str = "graphile_worker";
static MIGRATIONS: sqlx::migrate::Migrator = sqlx::migrate!();

/// Whatever the server's defaults: a commit is on disk before it is acknowledged, a writer sees what
/// the one before it left, and the locks of a machine that vanished are freed within a minute.
const SESSION_SETTINGS: &str = "
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';
    set default_transaction_isolation = 'read committed';
    set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3";

/// A pool of connections to the database. Clones share it.
#[derive(Clone, Debug)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    pub async fn connect(
        options: PgConnectOptions,
        settings: &DatabaseSettings,
    ) -> Result<Self, StoreError> {
        let pool = PgPoolOptions::new()
            .max_connections(settings.max_connections.get())
            .acquire_timeout(settings.wait())
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute(SESSION_SETTINGS).await.map(drop) })
            })
            .connect_with(options.application_name("hazefield"))
            .await?;
        let fsync: String = sqlx::query_scalar("show fsync").fetch_one(&pool).await?;
        if fsync == "off" {
            tracing::warn!("Postgres runs with fsync off, so a power cut can lose or corrupt data");
        }
        Ok(Self { pool })
    }

    /// The same database, through connections that this store's users cannot use up.
    pub fn with_own_pool(&self, connections: u32) -> Self {
        let options = self.pool.options().clone().max_connections(connections);
        Self {
            pool: options.connect_lazy_with((*self.pool.connect_options()).clone()),
        }
    }

    /// Brings the tables up to date. Several processes may do so at once.
    pub async fn migrate(&self) -> anyhow::Result<()> {
        MIGRATIONS.run(&self.pool).await?;
        Ok(self.queue().migrate().await?)
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    fn queue(&self) -> graphile_worker::WorkerUtils {
        graphile_worker::WorkerUtils::new(&self.pool, QUEUE_SCHEMA)
    }
}

/// Runs work on many rows away from the async runtime.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) => std::panic::resume_unwind(error.into_panic()),
    }
}
