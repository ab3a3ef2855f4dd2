//! Checks a backup and its destination, then loads it in one transaction.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, bail, ensure};
use tokio::io::AsyncWriteExt;
use tokio::process::Child;

use super::client::{self, Client};
use crate::store::{MIGRATIONS, QUEUE_SCHEMA, Store};

/// Drops the tables and functions of any version. An extension's are not ours.
const DROP_OWN_OBJECTS: &str = "
do $$ declare statement text; begin
    for statement in
        select format('drop %s if exists %s cascade', type, identity)
        from pg_depend own, pg_identify_object(classid, objid, 0)
        where refclassid = 'pg_namespace'::regclass and refobjid = current_schema()::regnamespace
          and type in ('table', 'view', 'function', 'type')
          and not exists (select from pg_depend where (classid, objid, deptype) = (own.classid, own.objid, 'e'))
    loop execute statement; end loop;
end $$;";

/// A backup that this version can open.
pub struct Archive(PathBuf);

impl Archive {
    pub async fn open(client: &Client, file: &Path) -> anyhow::Result<Self> {
        ensure!(file.is_file(), "there is no file {file:?}");
        let archive = Self(file.into());
        let rows = archive.script(client, &["--data-only", "--table=_sqlx_migrations"])?;
        let rows = client::finish(rows)
            .await
            .with_context(|| format!("{file:?} is not a backup that this Postgres can read"))?;
        check_migrations(&String::from_utf8_lossy(&rows))
            .with_context(|| format!("cannot restore {file:?}"))?;
        Ok(archive)
    }

    /// Starts turning the backup into SQL.
    fn script(&self, client: &Client, options: &[&str]) -> anyhow::Result<Child> {
        let file = File::open(&self.0).with_context(|| format!("cannot read {:?}", self.0))?;
        let mut command = client.command("pg_restore");
        client::start(command.arg("--file=-").args(options).stdin(file))
    }
}

/// Reads the rows of a `COPY`: version, description, time, success, checksum and duration.
fn check_migrations(script: &str) -> anyhow::Result<()> {
    let applied: Vec<(i64, &str)> = script
        .lines()
        .filter_map(|row| {
            let mut fields = row.split('\t');
            Some((fields.next()?.parse().ok()?, fields.nth(3)?))
        })
        .collect();
    ensure!(!applied.is_empty(), "it is not a backup of hazefield");
    let this = env!("CARGO_PKG_VERSION");
    for (version, checksum) in applied {
        let Some(known) = MIGRATIONS.iter().find(|known| known.version == version) else {
            bail!(
                "it comes from a newer hazefield: it has migration {version}, which {this} does not know. Upgrade first"
            );
        };
        let expected: String = known
            .checksum
            .iter()
            .map(|it| format!("{it:02x}"))
            .collect();
        ensure!(
            checksum.ends_with(&expected),
            "its migration {version} differs from that of hazefield {this}, so another build or program made it"
        );
    }
    Ok(())
}

/// `store` must be the caller's only connection to the database.
pub async fn restore(
    store: &Store,
    client: &Client,
    archive: &Archive,
    replace: bool,
) -> anyhow::Result<()> {
    let occupied = check_destination(store, replace).await?;
    load(client, archive, occupied)
        .await
        .context("nothing was restored, and the database is as it was")?;
    store.migrate().await.context(
        "the backup is restored, but its tables are not up to date: `hazefield serve` will try again",
    )?;
    // The queue recovers these as it does a dead worker's. This keeps that from counting against them.
    sqlx::query(
        "update jobs set status = 'queued', progress = 0, started_at = null where status = 'running'",
    )
    .execute(&store.pool)
    .await?;
    // A backup has no statistics for the planner.
    sqlx::query("analyze readings, history, series, stations, jobs")
        .execute(&store.pool)
        .await?;
    Ok(())
}

/// Says whether there are tables to replace.
async fn check_destination(store: &Store, replace: bool) -> anyhow::Result<bool> {
    let (in_use, occupied): (bool, bool) = sqlx::query_as(
        "select exists (select from pg_stat_activity where datname = current_database()
                        and application_name like 'hazefield%' and pid <> pg_backend_pid()),
                exists (select from pg_class where relnamespace = current_schema()::regnamespace and relkind = 'r'
                        and not exists (select from pg_depend where objid = pg_class.oid and deptype = 'e'))",
    )
    .fetch_one(&store.pool)
    .await?;
    ensure!(
        !in_use,
        "hazefield is using the database: stop every service and worker first"
    );
    if occupied {
        ensure!(
            super::is_ours(store).await?,
            "the database holds another program's tables: restore into an empty one"
        );
        ensure!(
            replace,
            "the database is not empty: restore into a new one, or give --replace to delete what it holds"
        );
    }
    Ok(occupied)
}

/// pg_restore alone cannot drop a later version's tables in its transaction, so its script goes through psql.
async fn load(client: &Client, archive: &Archive, occupied: bool) -> anyhow::Result<()> {
    let mut opening = String::from("begin; set client_min_messages = warning;\n");
    if occupied {
        opening += &format!("drop schema if exists {QUEUE_SCHEMA} cascade; {DROP_OWN_OBJECTS}\n");
    }
    let portable = [
        "--no-owner",
        "--no-privileges",
        "--no-comments",
        "--no-tablespaces",
    ];
    let mut script = archive.script(client, &portable)?;
    let mut psql = client.connected("psql");
    psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]);
    let mut psql = client::start(psql.stdin(Stdio::piped()).stdout(Stdio::null()))?;
    let mut input = psql.stdin.take().expect("it is piped");
    let feed = async move {
        let mut sql = script.stdout.take().expect("it is piped");
        input.write_all(opening.as_bytes()).await?;
        tokio::io::copy(&mut sql, &mut input).await?;
        client::finish(script)
            .await
            .context("the backup is damaged")?;
        // Input that ends in any other way rolls back.
        anyhow::Ok(input.write_all(b"commit;\n").await?)
    };
    match tokio::join!(feed, client::finish(psql)) {
        // A broken pipe only echoes psql's own failure.
        (Err(error), Err(cause)) if error.is::<std::io::Error>() => Err(cause),
        (fed, loaded) => fed.and(loaded.map(drop)),
    }
}
