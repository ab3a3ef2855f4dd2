//! Copies the whole database to a file, and back, with Postgres's own programs.

mod client;
mod restore;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, ensure};

pub use client::Client;
pub use restore::{Archive, restore};

use super::Store;

/// Writes one consistent snapshot, and returns its size. The file appears only once it is whole.
pub async fn save(
    store: &Store,
    client: &Client,
    file: &Path,
    overwrite: bool,
) -> anyhow::Result<u64> {
    ensure!(
        overwrite || !file.exists(),
        "{file:?} exists: choose another name, or give --overwrite"
    );
    ensure!(
        file.is_file() || !file.exists(),
        "{file:?} is not an ordinary file"
    );
    ensure!(
        is_ours(store).await?,
        "the database has none of hazefield's tables, so there is nothing to back up"
    );
    let file = std::path::absolute(file)?;
    let folder = file.parent().context("the backup needs a file's name")?;
    // A temporary file has mode 0600, and goes when dropped.
    let draft = tempfile::Builder::new()
        .prefix(".hazefield-backup-")
        .tempfile_in(folder)
        .with_context(|| format!("cannot write in {folder:?}"))?;
    let mut dump = client.connected("pg_dump");
    // At its default level, compression takes most of the time.
    dump.args(["--format=custom", "--compress=1"])
        .stdout(draft.reopen()?);
    client::finish(client::start(&mut dump)?).await?;
    draft.as_file().sync_all()?;
    let saved = match overwrite {
        true => draft.persist(&file),
        false => draft.persist_noclobber(&file),
    };
    let saved = saved.with_context(|| format!("cannot create {file:?}"))?;
    File::open(folder)?.sync_all()?;
    Ok(saved.metadata()?.len())
}

async fn is_ours(store: &Store) -> sqlx::Result<bool> {
    sqlx::query_scalar(
        "select to_regclass('_sqlx_migrations') is not null and to_regclass('job_parts') is not null",
    )
    .fetch_one(&store.pool)
    .await
}
