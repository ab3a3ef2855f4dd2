//! Tells a database that works from one that hangs or has no room.

use std::time::Duration;

use sqlx::{ConnectOptions, Connection};
use tokio::time::timeout;

use super::{Store, StoreError};

impl Store {
    fn patience(&self) -> Duration {
        self.pool.options().get_acquire_timeout()
    }

    /// Asks on a new connection, since a busy pool is no sign of a hang.
    pub async fn is_hung(&self) -> bool {
        let greet = async { self.pool.connect_options().connect().await?.close().await };
        timeout(self.patience(), greet).await.is_err()
    }

    /// Fails unless the database takes writes and its disk has a free mebibyte.
    pub async fn check_writable(&self) -> Result<(), StoreError> {
        // A small write would fit in a page that exists. Rows that overflow `work_mem` need a
        // new file, and leave nothing behind in the tables or the log.
        let probe = sqlx::raw_sql(
            "set local work_mem = '64kB';
             select from networks where false for key share;
             select count(*) from unnest(array_fill(repeat('x', 1024), array[1024]))",
        );
        timeout(self.patience(), probe.execute(&self.pool))
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)??;
        Ok(())
    }
}
