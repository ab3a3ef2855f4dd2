//! Long computations within a request: a few at a time, and stopped when the client goes away.

use std::sync::{Arc, LazyLock};

use tokio::sync::Semaphore;

use super::access::slots::Share;
use super::{Problem, compute};
use crate::models::progress::{CancelOnDrop, Progress};

/// Each may hold hundreds of megabytes.
static TURNS: LazyLock<Arc<Semaphore>> = LazyLock::new(|| Arc::new(Semaphore::new(2)));

/// The server drops a handler whose connection closes, and that cancels the work's `Progress`.
pub async fn compute_while_awaited<T: Send + 'static>(
    work: impl FnOnce(&Progress) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let share = Share::current()?;
    // Work without a key is kept small, and must not take these turns.
    let turn = match share.is_anonymous() {
        true => Vec::new(),
        false => share.enter(vec![&TURNS]).await?,
    };
    let progress = Progress::default();
    let _guard = CancelOnDrop(progress.clone());
    compute(move || {
        let _turn = turn;
        work(&progress)
    })
    .await
}
