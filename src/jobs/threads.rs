//! The threads of one job. With a pool each, the system shares the cores evenly between jobs.

use thread_priority::ThreadPriority;

use super::{JobError, compute};
use crate::settings::WorkerSettings;
use crate::stats::pace;

#[derive(Clone, Copy, Debug)]
pub struct Threads {
    count: usize,
    low_priority: bool,
}

impl Threads {
    pub fn new(settings: &WorkerSettings) -> Self {
        Self {
            count: settings.threads.into(),
            low_priority: settings.low_priority,
        }
    }

    /// Runs the work, and all that it does in parallel, on a new pool.
    pub async fn compute<T: Send + 'static>(
        self,
        work: impl FnOnce() -> Result<T, JobError> + Send + 'static,
    ) -> Result<T, JobError> {
        compute(move || self.pool()?.install(work)).await
    }

    fn pool(self) -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.count)
            .thread_name(|index| format!("job-{index}"))
            .start_handler(move |_| {
                if !self.low_priority {
                    return;
                }
                pace::mark_thread_as_background();
                if let Err(error) = lower_priority() {
                    tracing::warn!(%error, "a job runs at normal priority");
                }
            })
            .build()
    }
}

/// Unlike a nice thread, an idle one gives up its core the moment another thread wakes.
#[cfg(target_os = "linux")]
fn lower_priority() -> Result<(), thread_priority::Error> {
    use thread_priority::{NormalThreadSchedulePolicy, ThreadSchedulePolicy};
    thread_priority::set_thread_priority_and_policy(
        thread_priority::thread_native_id(),
        ThreadPriority::Min,
        ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Idle),
    )
}

#[cfg(not(target_os = "linux"))]
fn lower_priority() -> Result<(), thread_priority::Error> {
    ThreadPriority::Min.set_for_current()
}
