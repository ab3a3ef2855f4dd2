//! Keeps the private Postgres running for exactly as long as the service does.

use std::fs::File;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::cluster::Cluster;

/// Postgres's fast shutdown: roll back, write a checkpoint, exit.
const STOP: Signal = Signal::SIGINT;
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

pub struct Supervisor {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
    exits: Arc<AtomicU32>,
    _lock: File,
}

impl Supervisor {
    pub fn start(cluster: Cluster, lock: File) -> anyhow::Result<Self> {
        cluster.initialise()?;
        let mut command = cluster.server_command()?;
        #[cfg(target_os = "linux")]
        stop_with_parent(&mut command);
        let (stop, stopped) = mpsc::channel();
        let exits = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&exits);
        // The parent-death signal follows the spawning thread, so that cannot be one of a pool.
        let thread = thread::Builder::new()
            .name("postgres".into())
            .spawn(move || supervise(command, &stopped, &counter))?;
        Ok(Self {
            stop,
            thread: Some(thread),
            exits,
            _lock: lock,
        })
    }

    /// How often the server has ended without being asked to.
    pub fn exits(&self) -> u32 {
        self.exits.load(Relaxed)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        self.thread.take().map(JoinHandle::join);
    }
}

fn supervise(mut command: Command, stopped: &Receiver<()>, exits: &AtomicU32) {
    let mut server = command.spawn();
    while stopped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let cause = match server.as_mut().map(Child::try_wait) {
            Ok(Ok(None)) => continue,
            Ok(Ok(Some(status))) => status.to_string(),
            Ok(Err(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        exits.fetch_add(1, Relaxed);
        tracing::warn!(
            cause,
            "the private Postgres is not running; starting it again"
        );
        server = command.spawn();
    }
    if let Ok(mut server) = server {
        let _ = kill(Pid::from_raw(server.id().cast_signed()), STOP);
        let _ = server.wait();
    }
}

/// Stops the server even when the service is killed outright.
#[cfg(target_os = "linux")]
fn stop_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: the closure makes one system call and allocates nothing, as is required after a fork.
    unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(STOP)?)) };
}
