//! Clears away what a killed Postgres leaves behind, and would refuse to start beside.

use std::fs;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// Only for the holder of the folder's lock. Postgres still refuses to start while any process is
/// attached to the old server's memory, so a leftover that is missed here does no harm to the data.
pub fn clear(data: &Path, socket_lock: &Path) {
    let pid_file = data.join("postmaster.pid");
    let Ok(text) = fs::read_to_string(&pid_file) else {
        return;
    };
    // Backends notice their server's death only when they next wait for something. A server whose
    // service was killed as it started can miss the signal to stop, and never serve or end.
    for orphan in working_in(data).filter(|&pid| is_postgres(pid)) {
        let _ = kill(Pid::from_raw(orphan), Signal::SIGKILL);
    }
    // Postgres itself takes a zombie, or a stranger with the same number, for a running server.
    let server = text.lines().next().and_then(|pid| pid.parse().ok());
    if server.is_some_and(is_postgres) {
        return;
    }
    let _ = fs::remove_file(socket_lock);
    let _ = fs::remove_file(pid_file);
}

/// A zombie keeps its name, but has no command line.
fn is_postgres(pid: i32) -> bool {
    let read = |file| fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    read("comm") == b"postgres\n" && !read("cmdline").is_empty()
}

fn working_in(folder: &Path) -> impl Iterator<Item = i32> {
    let folder = folder.canonicalize().ok();
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(move |process| {
        let pid = process.file_name().to_str()?.parse().ok()?;
        (fs::read_link(process.path().join("cwd")).ok()? == *folder.as_ref()?).then_some(pid)
    })
}
