//! Long computations within a request: a few at a time, and stopped when the client goes away.

use tokio::sync::Semaphore;

use super::{Problem, compute};
use crate::models::progress::Progress;

/// Each may hold hundreds of megabytes.
static TURNS: Semaphore = Semaphore::const_new(2);

struct CancelOnDrop(Progress);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// The server drops a handler whose connection closes, and that cancels the work's `Progress`.
pub async fn compute_while_awaited<T: Send + 'static>(
    work: impl FnOnce(&Progress) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let turn = TURNS.acquire().await.map_err(Problem::internal)?;
    let progress = Progress::default();
    let _guard = CancelOnDrop(progress.clone());
    compute(move || {
        let _turn = turn;
        work(&progress)
    })
    .await
}
