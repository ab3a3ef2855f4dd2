//! Lets a background computation give its core to waiting threads.
//!
//! Linux lets even a thread of the lowest priority run to the next timer tick, up to 4 ms, once it has a core.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Yielding at a fixed pace keeps jobs even with each other, however often they offer to.
const STRETCH: Duration = Duration::from_micros(500);

thread_local! {
    static LAST_YIELD: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub fn mark_thread_as_background() {
    LAST_YIELD.set(Some(Instant::now()));
}

/// Does nothing on other threads.
pub fn give_way() {
    if LAST_YIELD
        .get()
        .is_some_and(|last| last.elapsed() > STRETCH)
    {
        std::thread::yield_now();
        mark_thread_as_background();
    }
}
