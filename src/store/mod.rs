//! All SQL, and the private Postgres that runs it when no other is given.

pub mod coverage;
mod error;
pub mod figures;
pub mod fits;
pub mod jobs;
pub mod live;
mod merge;
pub mod networks;
pub mod private;
pub mod readings;
pub mod revisions;
pub mod snapshot;
pub mod stations;
pub mod surfaces;
pub mod undo;
pub mod uploads;
mod versions;

use std::time::Duration;

use sqlx::PgPool;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};

pub use error::StoreError;

use crate::settings::DatabaseSettings;

pub const QUEUE_SCHEMA: &str = "graphile_worker";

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
            .acquire_timeout(Duration::from_secs(settings.wait_seconds.get().into()))
            .connect_with(options.application_name("hazefield"))
            .await?;
        Ok(Self { pool })
    }

    /// Brings the tables up to date. Several processes may do so at once.
    pub async fn migrate(&self) -> anyhow::Result<()> {
        sqlx::migrate!().run(&self.pool).await?;
        Ok(self.queue().migrate().await?)
    }

    pub fn pool(&self) -> &PgPool {
        &self.pool
    }

    pub async fn ping(&self) -> Result<(), StoreError> {
        sqlx::query("select 1").execute(&self.pool).await?;
        Ok(())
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
