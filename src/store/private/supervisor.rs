//! Keeps the private Postgres running for exactly as long as any process of the service does.

use std::fs::{File, TryLockError};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Context;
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
}

impl Supervisor {
    /// The process that holds the folder's lock runs the server. The others wait for the lock.
    pub fn start(cluster: Cluster) -> anyhow::Result<Self> {
        let lock = cluster.lock_file()?;
        match lock.try_lock() {
            Ok(()) => cluster.initialise()?,
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(error)) => {
                return Err(error).context("cannot lock the data folder");
            }
        }
        let (stop, stopped) = mpsc::channel();
        let exits = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&exits);
        // The parent-death signal follows the spawning thread, so that cannot be one of a pool.
        let thread = thread::Builder::new()
            .name("postgres".into())
            .spawn(move || supervise(&cluster, &lock, &stopped, &counter))?;
        Ok(Self {
            stop,
            thread: Some(thread),
            exits,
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

fn launch(cluster: &Cluster) -> anyhow::Result<Child> {
    cluster.initialise()?;
    let mut command = cluster.server_command()?;
    #[cfg(target_os = "linux")]
    {
        cluster.clear_leftovers();
        stop_with_parent(&mut command);
    }
    Ok(command.spawn()?)
}

fn supervise(cluster: &Cluster, lock: &File, stopped: &Receiver<()>, exits: &AtomicU32) {
    let goes_on = || stopped.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout);
    // Locking again succeeds at once if `start` got the lock.
    while lock.try_lock().is_err() {
        if !goes_on() {
            return;
        }
    }
    let mut server = launch(cluster);
    while goes_on() {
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
        server = launch(cluster);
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
