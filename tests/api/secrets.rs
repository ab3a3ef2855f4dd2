//! Keys, the database's password and people's addresses stay out of the binary's fullest log.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use sqlx::ConnectOptions;
use tokio::process::Command;

use crate::app::{KEY, Reply, TestApp};
use crate::fits::load_network;

const PASSWORD: &str = "31415926";

fn serve(url: &str, log: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hazefield"));
    command
        .args(["serve", "--no-worker"])
        .env_clear()
        .envs([
            ("DATABASE_URL", url),
            ("HAZEFIELD_API_KEY", KEY),
            ("RUST_LOG", "trace"),
        ])
        .env("HAZEFIELD_LISTEN", "127.0.0.1:0")
        .stderr(fs::File::create(log).unwrap())
        .kill_on_drop(true);
    command
}

/// The test's own database, by a URL that holds a password.
fn database_url(app: &TestApp) -> String {
    let options = (*app.state.store.pool().connect_options()).clone();
    options.password(PASSWORD).to_url_lossy().into()
}

#[tokio::test]
async fn requests_leave_no_secret_in_the_log() {
    let app = TestApp::builder().without_worker().start().await;
    load_network(&app).await;
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut server = serve(&database_url(&app), log.path()).spawn().unwrap();
    let mut client = app.clone();
    client.url = loop {
        let text = fs::read_to_string(&log).unwrap();
        if let Some((_, rest)) = text.split_once("listening on ")
            && let Some((url, _)) = rest.split_once(['\n', '"', ' '])
        {
            break url.into();
        }
        assert!(server.try_wait().unwrap().is_none(), "{text}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    };
    let made = client
        .post("/v1/keys", json!({"name": "k", "scopes": ["admin"]}))
        .await
        .ok();
    let (key, wrong) = (made["key"].as_str().unwrap(), "a-mistyped-key");
    let fit = format!("/v1/fits/{}", uuid::Uuid::nil());
    for caller in [&client, &client.with_key(key), &client.with_key(wrong)] {
        let replies: [Reply; 3] = [
            caller.get("/v1/networks/n").await,
            caller
                .get(&format!("{fit}/forecast?lon=9.87654321&lat=51"))
                .await,
            caller
                .post_csv(&format!("{fit}/predict"), "lon,lat\n9.87654321,51")
                .await,
        ];
        for reply in replies {
            assert!(
                [KEY, key, wrong]
                    .iter()
                    .all(|secret| !reply.text.contains(secret))
            );
        }
    }
    server.kill().await.unwrap();
    let log = fs::read_to_string(log).unwrap();
    assert!(log.contains("/forecast"), "the requests were not logged");
    for secret in [KEY, key, wrong, PASSWORD, "9.876543"] {
        let line = log.lines().find(|line| line.contains(secret));
        assert_eq!(line, None, "the log has {secret}");
    }
}

#[tokio::test]
async fn a_refused_database_url_is_not_repeated() {
    let app = TestApp::builder().without_worker().start().await;
    let url = database_url(&app);
    for url in [
        url.replace("/test_", "/missing_"),
        format!("{url}&pasword={PASSWORD}").replace("/test_", "/missing_"),
        format!("postgres://user:{PASSWORD}@[no host]/db"),
        format!("host=db password={PASSWORD}"),
    ] {
        let log = tempfile::NamedTempFile::new().unwrap();
        assert!(!serve(&url, log.path()).status().await.unwrap().success());
        let log = fs::read_to_string(log).unwrap();
        assert!(log.contains("Postgres") && !log.contains(PASSWORD), "{log}");
    }
}
