//! Which jobs a process is running, and whether one of them has it to itself.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};
use uuid::Uuid;

#[derive(Debug)]
pub struct Slots {
    count: usize,
    held_since: Mutex<HashMap<Uuid, Instant>>,
    process: RwLock<()>,
}

/// A job's place in the process, until this is dropped.
pub struct Seat<'a> {
    slots: &'a Slots,
    id: Uuid,
    _shared: Option<RwLockReadGuard<'a, ()>>,
    _alone: Option<RwLockWriteGuard<'a, ()>>,
}

impl Slots {
    pub fn new(count: usize) -> Self {
        Self {
            count,
            held_since: Mutex::default(),
            process: RwLock::default(),
        }
    }

    /// A job that must run alone waits for the running ones to end, and later ones wait for it.
    pub async fn take(&self, alone: bool) -> Seat<'_> {
        let (_shared, _alone) = match alone {
            true => (None, Some(self.process.write().await)),
            false => (Some(self.process.read().await), None),
        };
        let id = Uuid::new_v4();
        self.held().insert(id, Instant::now());
        Seat {
            slots: self,
            id,
            _shared,
            _alone,
        }
    }

    pub fn all_held_for(&self, time: Duration) -> bool {
        let held = self.held();
        held.values()
            .filter(|since| since.elapsed() >= time)
            .count()
            >= self.count
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Uuid, Instant>> {
        self.held_since.lock().expect("no holder panics")
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.slots.held().remove(&self.id);
    }
}
