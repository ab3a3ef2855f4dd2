//! `hazefield backup` and `hazefield restore`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;

use super::client::say;
use super::process::{connect, stop_on_signal};
use crate::settings::Settings;
use crate::store::Store;
use crate::store::backup::{self, Archive, Client};
use crate::store::private::PrivatePostgres;

#[derive(Args)]
pub struct Backup {
    /// The file to write
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

impl Backup {
    pub async fn run(self, settings: Settings) -> anyhow::Result<()> {
        if settings.database.url.is_none() {
            let folder = settings.data_dir()?;
            ensure!(
                PrivatePostgres::exists_in(&folder)?,
                "there is no database in {folder:?}: set HAZEFIELD_DATA_DIR or DATABASE_URL as for the service"
            );
        }
        let bytes = with_database(settings, async |store, client| {
            backup::save(store, client, &self.file, self.overwrite).await
        })
        .await?;
        say(format!("Saved {} ({bytes} bytes).", self.file.display()))
    }
}

#[derive(Args)]
pub struct Restore {
    /// A file that `hazefield backup` wrote
    file: PathBuf,
    /// Delete what the database holds now. It stays if the restore fails
    #[arg(long)]
    replace: bool,
}

impl Restore {
    pub async fn run(self, settings: Settings) -> anyhow::Result<()> {
        with_database(settings, async |store, client| {
            let archive = Archive::open(client, &self.file).await?;
            backup::restore(store, client, &archive, self.replace).await
        })
        .await?;
        say(format!(
            "Restored {}. Stored keys are as they were then. The admin key is not part of a backup: \
             it is still HAZEFIELD_API_KEY, or the one in the data folder.",
            self.file.display()
        ))
    }
}

/// Leaves the tables as they are, so that a new version can back up an old one's. A signal tidies up.
async fn with_database<T>(
    mut settings: Settings,
    work: impl AsyncFnOnce(&Store, &Client) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    // Any other connection is then another process's.
    settings.database.max_connections = NonZeroU32::MIN;
    let whole = async {
        let (store, postgres) = connect(&settings).await?;
        let client = match (&postgres, &settings.database.url) {
            (Some(postgres), _) => Client::of_private(postgres)?,
            (None, url) => Client::of_url(&url.as_ref().context("there is no database")?.0)?,
        };
        let outcome = work(&store, &client).await;
        store.pool().close().await;
        outcome
    };
    let stop = stop_on_signal()?;
    stop.run_until_cancelled(whole)
        .await
        .context("interrupted")?
}
