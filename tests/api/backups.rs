//! `hazefield backup` and `hazefield restore`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hazefield::store::Store;
use hazefield::store::private::PrivatePostgres;
use serde_json::json;
use sqlx::ConnectOptions;
use tempfile::TempDir;
use tokio::process::Command;

use crate::app::{TestApp, create_database, database_url};
use crate::fits::{fit, load_network, request};

const MAP: &str = "map?date=2020-01-10&nx=3&ny=3&threshold=30";

/// Runs the binary in a folder, on a test's database or else on that folder's private one.
pub async fn run(folder: &Path, database: Option<&str>, arguments: &str) -> Result<(), String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hazefield"));
    command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    match database {
        Some(name) => command.env("DATABASE_URL", database_url(name).await),
        None => command.env("HAZEFIELD_DATA_DIR", folder),
    };
    let output = command.output().await.unwrap();
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[track_caller]
fn refused(outcome: Result<(), String>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.contains(cause), "{error}");
}

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    folder
}

async fn execute(app: &TestApp, sql: &'static str) {
    let pool = app.state.store.pool();
    sqlx::raw_sql(sql).execute(pool).await.unwrap();
}

#[tokio::test]
async fn a_backup_gives_the_same_maps_after_a_trip_through_a_private_database() {
    let source = create_database("migrated").await;
    let app = TestApp::builder().database(&source).start().await;
    load_network(&app).await;
    let map = format!("{}/{MAP}", fit(&app, json!({"target_ess": 100})).await.0);
    let folder = folder();
    let here = folder.path();
    run(here, Some(&source), "backup first").await.unwrap();
    let mode = here.join("first").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    refused(
        run(here, Some(&source), "backup first").await,
        "--overwrite",
    );
    let in_use = run(here, Some(&source), "restore first --replace").await;
    refused(in_use, "stop every service");

    refused(run(here, None, "backup second").await, "no database in");
    run(here, None, "restore first").await.unwrap();
    run(here, None, "backup second").await.unwrap();
    let running = PrivatePostgres::start(here).await.unwrap();
    let options = running.connect_options();
    let _service = Store::connect(options, &app.state.settings.database)
        .await
        .unwrap();
    run(here, None, "backup second --overwrite").await.unwrap();
    refused(
        run(here, None, "restore first --replace").await,
        "stop every",
    );
    drop(running);

    let target = create_database("migrated").await;
    refused(
        run(here, Some(&target), "restore second").await,
        "--replace",
    );
    run(here, Some(&target), "restore second --replace")
        .await
        .unwrap();
    let restored = TestApp::builder().database(&target).start().await;
    assert_eq!(restored.get(&map).await.ok(), app.get(&map).await.ok());
    let reading = "station,time,pm10\nS1,2020-01-21,20\n";
    restored
        .post_csv("/v1/networks/n/readings", reading)
        .await
        .ok();
}

#[tokio::test]
async fn unfinished_jobs_and_schedules_carry_on() {
    let source = create_database("migrated").await;
    let app = TestApp::builder()
        .database(&source)
        .without_worker()
        .start()
        .await;
    load_network(&app).await;
    let idw = request(json!({"model": "idw"}));
    let running = app.submit("/v1/fits", idw.clone()).await;
    // What a worker leaves in the tables while it runs a job.
    execute(
        &app,
        "update jobs set status = 'running', attempt = 1;
         insert into graphile_worker._private_workers (id, last_heartbeat_at) values ('gone', now() - interval '1 minute');
         update graphile_worker._private_jobs set locked_by = 'gone', locked_at = now() - interval '1 minute', attempts = 1",
    )
    .await;
    let queued = app.submit("/v1/fits", idw.clone()).await;
    let live = json!({"fit": idw, "refit": "0 3 1 1 *"});
    let first = app.put("/v1/live/l", live).await.ok()["latest_fit"].take();
    // The tick falls due while the backup lies on its shelf.
    execute(
        &app,
        "update graphile_worker._private_jobs set run_at = now()",
    )
    .await;
    let (folder, target) = (folder(), create_database("template0").await);
    run(folder.path(), Some(&source), "backup b").await.unwrap();
    run(folder.path(), Some(&target), "restore b")
        .await
        .unwrap();

    let restored = TestApp::builder()
        .database(&target)
        .without_worker()
        .start()
        .await;
    let due = restored.get("/v1/live/l").await.ok()["next_refit"].take();
    restored.start_worker();
    for job in [
        running,
        queued,
        format!("/v1/fits/{}", first.as_str().unwrap()),
    ] {
        restored.wait_for(&job, "succeeded").await;
    }
    let tick = async {
        while restored.get("/v1/live/l").await.ok()["next_refit"] == due {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    let limit = std::time::Duration::from_secs(60);
    tokio::time::timeout(limit, tick).await.unwrap();
}

#[tokio::test]
async fn a_damaged_or_newer_backup_changes_nothing() {
    let source = create_database("migrated").await;
    let app = TestApp::builder()
        .database(&source)
        .without_worker()
        .start()
        .await;
    load_network(&app).await;
    let folder = folder();
    let here = folder.path();
    run(here, Some(&source), "backup whole").await.unwrap();
    let whole = fs::read(here.join("whole")).unwrap();
    fs::write(here.join("cut"), &whole[..whole.len() - 200]).unwrap();
    fs::write(here.join("text"), "station,time,pm10\n").unwrap();
    execute(
        &app,
        "insert into _sqlx_migrations values (9999, 'later', now(), true, '', 0)",
    )
    .await;
    run(here, Some(&source), "backup newer").await.unwrap();

    let target = create_database("template0").await;
    refused(
        run(here, Some(&target), "backup empty").await,
        "nothing to back up",
    );
    run(here, Some(&target), "restore whole").await.unwrap();
    for (file, cause) in [
        ("cut", "the backup is damaged"),
        ("text", "is not a backup"),
        ("newer", "newer hazefield"),
        ("absent", "there is no file"),
    ] {
        let command = format!("restore {file} --replace");
        refused(run(here, Some(&target), &command).await, cause);
    }
    let kept = TestApp::builder()
        .database(&target)
        .without_worker()
        .start()
        .await;
    let readings = "/v1/networks/n/readings";
    assert_eq!(kept.get(readings).await.ok(), app.get(readings).await.ok());
}

#[tokio::test]
async fn an_older_backup_is_migrated_and_replaces_later_tables() {
    let source = create_database("template0").await;
    let options: sqlx::postgres::PgConnectOptions = database_url(&source).await.parse().unwrap();
    let mut connection = options.connect().await.unwrap();
    sqlx::migrate!().run_to(2, &mut connection).await.unwrap();
    let insert = sqlx::query("insert into networks (name, time_zone) values ('old', '+01:00')");
    insert.execute(&mut connection).await.unwrap();
    let (folder, target) = (folder(), create_database("migrated").await);
    run(folder.path(), Some(&source), "backup b").await.unwrap();
    run(folder.path(), Some(&target), "restore b --replace")
        .await
        .unwrap();
    let app = TestApp::builder()
        .database(&target)
        .without_worker()
        .start()
        .await;
    app.get("/v1/networks/old/covariates").await.ok();
}
