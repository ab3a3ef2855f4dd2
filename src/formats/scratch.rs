//! Temporary files, locked while in use so that those of a killed process can be told apart.

use std::fs::{self, DirEntry, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = "hazefield-scratch-";

pub fn create() -> io::Result<NamedTempFile> {
    let file = NamedTempFile::with_prefix(PREFIX)?;
    file.as_file().lock()?;
    Ok(file)
}

/// Removes this user's scratch files that no process holds.
pub fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) {
            // Another process may be doing the same.
            let _ = remove_if_abandoned(&entry);
        }
    }
}

fn remove_if_abandoned(entry: &DirEntry) -> io::Result<()> {
    let about = entry.metadata()?;
    // An empty file may be one that is about to be locked.
    if about.is_file() && about.len() > 0 && about.uid() == nix::unistd::geteuid().as_raw() {
        File::open(entry.path())?.try_lock()?;
        fs::remove_file(entry.path())?;
    }
    Ok(())
}
