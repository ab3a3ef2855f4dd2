//! The binary itself: the demo, from an empty folder and again after being killed.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::app::Reply;

/// Returns the process, and the URL of the fit that it printed.
async fn start_demo(folder: &Path) -> (Child, String) {
    start_logging_demo(folder, "error", Stdio::inherit()).await
}

async fn start_logging_demo(folder: &Path, level: &str, log: Stdio) -> (Child, String) {
    let mut demo = Command::new(env!("CARGO_BIN_EXE_hazefield"))
        .arg("demo")
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HAZEFIELD_DATA_DIR", folder)
        .env("HAZEFIELD_LISTEN", "127.0.0.1:0")
        .env("RUST_LOG", level)
        .stderr(log)
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(demo.stdout.as_mut().unwrap()).lines();
    let fit = loop {
        let line = tokio::time::timeout(Duration::from_secs(300), lines.next_line()).await;
        let line = line.unwrap().unwrap().expect("the demo ended early");
        if let Some(url) = line.trim().strip_prefix("FIT=") {
            break url.to_owned();
        }
    };
    (demo, fit)
}

async fn smog_map(folder: &Path, fit: &str) -> serde_json::Value {
    let key = fs::read_to_string(folder.join("api-key")).unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = http.get(format!("{fit}/map?date=2005-02-09&threshold=50&nx=4&ny=4"));
    Reply::to(request.bearer_auth(key.trim())).await.ok()
}

#[tokio::test]
async fn the_demo_serves_the_same_map_after_a_kill_and_takes_postgres_with_it() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();

    let (mut demo, fit) = start_demo(folder).await;
    let before = smog_map(folder, &fit).await;
    assert_eq!(before["converged"], true);
    demo.kill().await.unwrap();

    let (mut demo, fit) = start_demo(folder).await;
    assert_eq!(smog_map(folder, &fit).await, before);
    kill(
        Pid::from_raw(demo.id().unwrap().cast_signed()),
        Signal::SIGTERM,
    )
    .unwrap();
    assert!(demo.wait().await.unwrap().success());
    assert!(!folder.join("postgres/data/postmaster.pid").exists());
}

#[tokio::test]
async fn exposures_leave_no_address_in_the_fullest_log() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::set_permissions(folder, Permissions::from_mode(0o755)).unwrap();
    let log = tempfile::NamedTempFile::new().unwrap();
    let (mut demo, fit) = start_logging_demo(folder, "trace", log.reopen().unwrap().into()).await;
    let key = fs::read_to_string(folder.join("api-key")).unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    for (row, status) in [
        ("9.87654321,51.2345678,2005-02-01,2005-02-09", 200),
        ("9.87654321,51.2345678,1999-02-01,2005-02-09", 422),
        ("9.87654321,151.2345678,2005-02-01,2005-02-09", 422),
    ] {
        let request = http.post(format!("{fit}/exposures?covariates=interpolate"));
        let body = format!("id,lon,lat,from,to\npatient-x,{row}\n");
        let reply = Reply::to(request.bearer_auth(key.trim()).body(body)).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }
    demo.kill().await.unwrap();
    let log = fs::read_to_string(log.path()).unwrap();
    assert!(log.contains("/exposures"), "the requests were not logged");
    for secret in ["patient-x", "9.876543", "51.23456"] {
        assert!(!log.contains(secret), "the log has {secret}");
    }
}
