//! Why the store could not do what was asked.

use sqlx::postgres::{PgDatabaseError, PgSeverity};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The text is a whole sentence for the user, as in the next two.
    #[error("{0}")]
    NotFound(String),
    /// The request cannot be met with these data.
    #[error("{0}")]
    Invalid(String),
    /// The request contradicts what is stored.
    #[error("{0}")]
    Conflict(String),
    #[error("stored data cannot be read: {0}")]
    Corrupt(String),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Queue(#[from] graphile_worker::errors::GraphileWorkerError),
}

impl StoreError {
    pub fn is_disk_full(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.code().as_deref() == Some("53100"))
    }

    /// Whether the same request may succeed later: the database is away, full or in a deadlock.
    pub fn is_transient(&self) -> bool {
        // SQLSTATE classes: connection, rollback, resources, operator intervention, system.
        // Then read-only, as a server is during a failover, and a hosted one when it is full.
        const CLASSES: [&str; 6] = ["08", "40", "53", "57", "58", "25006"];
        match self {
            Self::Database(sqlx::Error::Database(error)) => {
                // On a full disk, a new session can end with an error of no particular class.
                let severity = error.try_downcast_ref().map(PgDatabaseError::severity);
                matches!(severity, Some(PgSeverity::Fatal | PgSeverity::Panic))
                    || error
                        .code()
                        .is_some_and(|code| CLASSES.iter().any(|class| code.starts_with(class)))
            }
            Self::Database(
                sqlx::Error::Io(_)
                | sqlx::Error::Tls(_)
                | sqlx::Error::PoolTimedOut
                | sqlx::Error::PoolClosed,
            ) => true,
            Self::Queue(_) => true,
            _ => false,
        }
    }
}
