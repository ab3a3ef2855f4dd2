//! One fault at a time: a frozen database, full disks, SIGTERM, and the death of Postgres under a job.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Executor, PgConnection};

use super::deployment::{Deployment, until};
use crate::app::Reply;
use crate::fits::request;

const READINGS: &str = "/v1/networks/n/readings";

fn reading() -> Value {
    "station,time,pm10\nS0,2020-01-21,30\n".into()
}

/// Holds everything that needs this table, until the connection is dropped.
async fn lock(service: &Deployment, statement: &'static str) -> PgConnection {
    let options = PgConnectOptions::new_without_pgpass()
        .socket(service.path("data/postgres"))
        .port(5432)
        .username("hazefield")
        .database("postgres");
    let mut connection = options.connect().await.unwrap();
    connection.execute("begin").await.unwrap();
    connection.execute(statement).await.unwrap();
    connection
}

async fn until_one_waits(connection: &mut PgConnection) {
    until("a request to wait", async || {
        let waiting = connection.fetch_optional("select from pg_locks where not granted");
        waiting.await.unwrap()
    })
    .await;
}

async fn until_unready(service: &Deployment) -> Reply {
    until("/readyz to refuse", async || {
        let reply = service.send(Method::GET, "/readyz", &Value::Null).await;
        reply.filter(|reply| reply.status != 200)
    })
    .await
}

#[tokio::test]
async fn a_frozen_database_gives_503_to_new_and_open_requests() {
    let service = Deployment::new();
    let _process = service.start("serve", &[("HAZEFIELD_DATABASE__WAIT_SECONDS", "2")]);
    service.load_network("n").await;
    let (mut holder, body) = (lock(&service, "lock table uploads").await, reading());
    let (open, ()) = tokio::join!(service.send(Method::POST, READINGS, &body), async {
        until_one_waits(&mut holder).await;
        service.signal_postgres(Signal::SIGSTOP);
    });
    open.unwrap().refused(503, "does not answer");
    let new = service.send(Method::POST, READINGS, &body).await;
    new.unwrap().refused(503, "database");
    until_unready(&service).await.refused(503, "database");

    service.signal_postgres(Signal::SIGCONT);
    drop(holder);
    service.get("/readyz").await;
    assert_eq!(
        service.insist(Method::POST, READINGS, body).await["inserted"],
        1
    );
    service
        .wait_for(&service.submit(request(json!({}))).await, "succeeded")
        .await;
}

/// A file system in memory, until this is dropped.
struct SmallDisk(PathBuf);

impl SmallDisk {
    fn mount(folder: PathBuf, size: &str) -> Option<Self> {
        let options = format!("size={size},mode=755");
        let mount = Command::new("mount")
            .args(["-t", "tmpfs", "-o", &options, "tmpfs"])
            .arg(&folder)
            .output();
        mount.ok()?.status.success().then(|| Self(folder))
    }

    fn fill(&self) {
        let mut filler = fs::File::options()
            .create(true)
            .append(true)
            .open(self.0.join("filler"))
            .unwrap();
        std::io::copy(&mut std::io::repeat(0), &mut filler).unwrap_err();
    }

    fn free(&self) {
        fs::remove_file(self.0.join("filler")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[tokio::test]
async fn full_disks_give_503_until_they_have_room() {
    let service = Deployment::new();
    let disks = [("data", "128m"), ("tmp", "8m")]
        .map(|(name, size)| SmallDisk::mount(service.path(name), size));
    let [Some(data), Some(temporary)] = disks else {
        return eprintln!("skipped: mounting a small disk needs root");
    };
    let _process = service.start("serve", &[]);
    service.load_network("n").await;
    for (disk, variable, cause) in [
        (&temporary, "a", "temporary files is full"),
        (&data, "b", "database's disk is full"),
    ] {
        let rows =
            (1000..3000).map(|day| format!("S0,{}-01-{:02},1\n", 1900 + day / 28, 1 + day % 28));
        let body = Value::from(format!(
            "station,time,{variable}\n{}",
            rows.collect::<String>()
        ));
        disk.fill();
        until_unready(&service).await.refused(503, cause);
        service
            .send(Method::POST, READINGS, &body)
            .await
            .unwrap()
            .refused(503, "full");
        disk.free();
        service.get("/readyz").await;
        assert_eq!(
            service.insist(Method::POST, READINGS, body).await["inserted"],
            2000
        );
    }
    service
        .wait_for(&service.submit(request(json!({}))).await, "succeeded")
        .await;
}

#[tokio::test]
async fn postgres_that_dies_on_a_full_disk_comes_back_when_there_is_room() {
    let service = Deployment::new();
    let Some(disk) = SmallDisk::mount(service.path("data"), "128m") else {
        return eprintln!("skipped: mounting a small disk needs root");
    };
    let _process = service.start("serve", &[]);
    service.load_network("n").await;
    let before = service.get(READINGS).await;
    service.signal_postgres(Signal::SIGKILL);
    // Filling again takes up what the failed starts release.
    for _ in 0..10 {
        disk.fill();
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    until_unready(&service).await.refused(503, "database");
    disk.free();
    service.get("/readyz").await;
    assert_eq!(service.get(READINGS).await, before);
    let stored = service.insist(Method::POST, READINGS, reading()).await;
    assert_eq!(stored["inserted"], 1);
}

#[tokio::test]
async fn a_start_removes_the_temporary_files_of_killed_processes_only() {
    let service = Deployment::new();
    let first = service.start("serve --no-worker", &[]);
    service.load_network("n").await;
    let files = || fs::read_dir(service.path("tmp")).unwrap().count();
    let (mut holder, body) = (lock(&service, "lock table series").await, reading());
    let (open, _worker) = tokio::join!(service.send(Method::POST, READINGS, &body), async {
        until_one_waits(&mut holder).await;
        let worker = service.start("worker", &[]);
        let listening = "select from pg_stat_activity where query ilike 'listen%'";
        until("the worker", async || {
            holder
                .execute("select pg_stat_clear_snapshot()")
                .await
                .unwrap();
            holder.fetch_optional(listening).await.unwrap()
        })
        .await;
        drop(first);
        worker
    });
    assert!(open.is_none());
    assert_eq!(files(), 1);
    let _second = service.start("serve --no-worker", &[]);
    service.get("/healthz").await;
    assert_eq!(files(), 0);
}

#[tokio::test]
async fn sigterm_lets_a_request_end_and_leaves_postgres_to_the_other_process() {
    let service = Deployment::new();
    let mut first = service.start("serve --no-worker", &[]);
    service.load_network("n").await;
    let _worker = service.start("worker", &[]);
    service
        .wait_for(&service.submit(request(json!({}))).await, "succeeded")
        .await;
    let (mut holder, body) = (lock(&service, "lock table uploads").await, reading());
    let server = service.postgres()[0];
    let (open, ()) = tokio::join!(service.send(Method::POST, READINGS, &body), async {
        until_one_waits(&mut holder).await;
        kill(first.pid(), Signal::SIGTERM).unwrap();
        tokio::time::sleep(Duration::from_millis(300)).await;
        drop(holder);
    });
    assert_eq!(open.unwrap().ok()["inserted"], 1);
    let status = until("the exit", async || first.0.try_wait().unwrap()).await;
    assert!(status.success());
    until("the worker to run Postgres", async || {
        service
            .postgres()
            .into_iter()
            .next()
            .filter(|&pid| pid != server)
    })
    .await;
    let _second = service.start("serve --no-worker", &[]);
    service
        .wait_for(&service.submit(request(json!({}))).await, "succeeded")
        .await;
}

#[tokio::test]
async fn a_running_job_outlasts_postgres_without_losing_its_only_attempt() {
    let service = Deployment::new();
    let _api = service.start("serve --no-worker", &[]);
    service.load_network("n").await;
    let job = service.submit(request(json!({}))).await;
    let _holder = lock(&service, "lock table job_parts").await;
    let settings = [
        ("HAZEFIELD_WORKER__MAX_ATTEMPTS", "1"),
        ("HAZEFIELD_WORKER__SILENCE_SECONDS", "10"),
    ];
    let _worker = service.start("worker", &settings);
    let running = service.wait_for(&job, "running").await;
    // A stopped backend stands for one too busy to notice that its server has died.
    let postgres = service.postgres();
    kill(postgres[1], Signal::SIGSTOP).unwrap();
    kill(postgres[0], Signal::SIGKILL).unwrap();
    let done = service.wait_for(&job, "succeeded").await;
    assert_eq!(done["started_at"], running["started_at"]);
}

#[tokio::test]
async fn jobs_compute_on_idle_threads_and_nothing_else_does() {
    const SCHED_IDLE: &str = "5";
    let service = Deployment::new();
    let process = service.start("serve", &[("HAZEFIELD_WORKER__LOW_PRIORITY", "true")]);
    service.load_network("n").await;
    service
        .submit(request(json!({"model": "ar1_field", "target_ess": 20_000})))
        .await;
    let idle = until("an idle thread", async || {
        let threads = fs::read_dir(format!("/proc/{}/task", process.pid())).unwrap();
        let idle: Vec<_> = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("stat")).ok())
            .filter(|stat| stat.split(' ').nth(40) == Some(SCHED_IDLE))
            .collect();
        (!idle.is_empty()).then_some(idle)
    })
    .await;
    assert!(idle.iter().all(|stat| stat.contains("(job-")), "{idle:?}");
}
