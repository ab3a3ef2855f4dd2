//! How a long computation reports progress and learns that it should stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use super::ModelError;

#[derive(Debug, Default)]
struct Shared {
    millionths: AtomicU32,
    cancelled: AtomicBool,
}

/// A cheap handle shared by the computation and whoever watches it.
#[derive(Clone, Debug)]
pub struct Progress {
    shared: Arc<Shared>,
    start: f64,
    width: f64,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            shared: Arc::default(),
            start: 0.0,
            width: 1.0,
        }
    }
}

impl Progress {
    /// A handle for the stage that spans `from` to `to` of this one.
    pub fn stage(&self, from: f64, to: f64) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            start: self.start + from * self.width,
            width: (to - from) * self.width,
        }
    }

    /// Records the share of this stage that is done. Progress never moves back.
    pub fn report(&self, done: f64) -> Result<(), ModelError> {
        let overall = self.start + done.clamp(0.0, 1.0) * self.width;
        self.shared
            .millionths
            .fetch_max((overall * 1e6) as u32, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<(), ModelError> {
        crate::stats::pace::give_way();
        match self.shared.cancelled.load(Relaxed) {
            true => Err(ModelError::Cancelled),
            false => Ok(()),
        }
    }

    /// The share of the whole computation that is done.
    pub fn fraction(&self) -> f64 {
        f64::from(self.shared.millionths.load(Relaxed)) / 1e6
    }

    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }
}

/// Stops the computation's threads however the wait for it ends.
pub struct CancelOnDrop(pub Progress);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
