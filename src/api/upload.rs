//! Receives an uploaded file without holding it in memory.

use std::sync::Arc;

use axum::extract::{FromRequest, Request};
use futures_util::TryStreamExt;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::body::body_chunks;
use super::{AppState, Problem};
use crate::formats::scratch;
use crate::formats::source::Source;

/// Each upload in progress holds its readings in memory, and a database connection.
static TURNS: Semaphore = Semaphore::const_new(2);

/// A body that has arrived whole, so that a slow sender never keeps a network locked.
pub struct Upload {
    pub source: Source,
    /// Keep this until the upload is stored.
    pub turn: SemaphorePermit<'static>,
}

impl FromRequest<AppState> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &AppState) -> Result<Self, Problem> {
        let limits = &state.settings.limits;
        let mut chunks = body_chunks(request, limits.upload_bytes(), limits)?;
        let file = scratch::create().map_err(Problem::temporary_file)?;
        let mut writer = tokio::fs::File::from_std(file.reopen().map_err(Problem::temporary_file)?);
        while let Some(chunk) = chunks.try_next().await? {
            writer
                .write_all(&chunk)
                .await
                .map_err(Problem::temporary_file)?;
        }
        writer.flush().await.map_err(Problem::temporary_file)?;
        let turn = TURNS.acquire().await.map_err(Problem::internal)?;
        Ok(Self {
            source: Source::File(Arc::new(file)),
            turn,
        })
    }
}
