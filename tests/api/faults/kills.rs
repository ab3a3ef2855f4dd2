//! Random kills under uploads and jobs. `FAULT_KILLS` sets how many, and `FAULT_SEED` which.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::deployment::{Deployment, Process, until};
use crate::fits::request;

const COMMANDS: [&str; 3] = ["serve --no-worker", "worker", "worker"];
/// Here every job is innocent, however often its worker is killed.
const SETTINGS: [(&str, &str); 2] = [
    ("HAZEFIELD_WORKER__MAX_ATTEMPTS", "1000"),
    ("HAZEFIELD_WORKER__THREADS", "1"),
];
const SEEDS: usize = 3;
const ROWS: usize = 9 * 24;
const UPLOADS: &str = "/v1/networks/uploads/readings";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Each upload has a day of its own, and its number as every value.
fn upload(number: usize) -> Value {
    let day =
        chrono::NaiveDate::from_ymd_opt(1990, 1, 1).unwrap() + chrono::Days::new(number as u64);
    let rows = (0..ROWS).map(|row| {
        let (station, hour) = (row / 24, row % 24);
        format!("S{station},{day}T{hour:02}:00:00Z,{number}\n")
    });
    format!("station,time,counter\n{}", rows.collect::<String>()).into()
}

fn fit(number: usize) -> Value {
    request(json!({"seed": number % SEEDS, "target_ess": 100}))
}

/// Posts one body after another, once each. Returns the numbers and replies of those acknowledged.
async fn keep_posting(
    service: &Deployment,
    path: &str,
    body: fn(usize) -> Value,
    pause: Duration,
    is_over: &Cell<bool>,
) -> Vec<(usize, Value)> {
    let mut acknowledged = Vec::new();
    for number in (0..).take_while(|_| !is_over.get()) {
        match service.send(Method::POST, path, &body(number)).await {
            Some(reply) if ![429, 503].contains(&reply.status) => {
                acknowledged.push((number, reply.ok()))
            }
            _ => {}
        }
        sleep(pause).await;
    }
    acknowledged
}

/// Starts again whatever has ended, as a process manager would.
fn revive(service: &Deployment, processes: &mut [Process; 3]) {
    for (process, command) in processes.iter_mut().zip(COMMANDS) {
        if process.0.try_wait().unwrap().is_some() {
            *process = service.start(command, &SETTINGS);
        }
    }
}

async fn kill_at_random(service: &Deployment, processes: &mut [Process; 3], kills: u64) {
    let mut random = StdRng::seed_from_u64(setting("FAULT_SEED", 1));
    for _ in 0..kills {
        // Most kills hit a service that works. The others hit one that is still recovering.
        if random.random_bool(0.7) {
            until("the service to recover", async || {
                revive(service, processes);
                let reply = service
                    .send(Method::GET, "/v1/networks/n", &Value::Null)
                    .await?;
                (reply.status == 200).then_some(())
            })
            .await;
        }
        sleep(Duration::from_millis(random.random_range(0..1000))).await;
        revive(service, processes);
        match random.random_range(0..5) {
            index @ 0..3 => {
                processes[index] = {
                    processes[index].0.kill().unwrap();
                    processes[index].0.wait().unwrap();
                    service.start(COMMANDS[index], &SETTINGS)
                }
            }
            choice => {
                let postgres = until("Postgres", async || {
                    Some(service.postgres()).filter(|pids| !pids.is_empty())
                })
                .await;
                let victim = if choice == 3 {
                    0
                } else {
                    random.random_range(0..postgres.len())
                };
                let _ = kill(postgres[victim], Signal::SIGKILL);
            }
        }
    }
}

async fn all_rows(service: &Deployment, path: &str) -> Vec<Value> {
    let (mut rows, mut next) = (Vec::new(), Value::from(path));
    while let Some(path) = next.as_str() {
        let mut page = service.get(path).await;
        rows.append(page["rows"].as_array_mut().unwrap());
        next = page["next"].take();
    }
    rows
}

#[tokio::test]
async fn random_kills_lose_nothing_acknowledged_and_every_job_ends_the_same() {
    let service = Deployment::new();
    let mut processes = COMMANDS.map(|command| service.start(command, &SETTINGS));
    service.load_network("n").await;
    service.load_network("uploads").await;
    let mut undisturbed = Vec::new();
    for seed in 0..SEEDS {
        let job = service.submit(fit(seed)).await;
        service.wait_for(&job, "succeeded").await;
        undisturbed.push(service.get(&format!("{job}/draws")).await["rows"].take());
    }

    let (kills, is_over) = (setting("FAULT_KILLS", 8), Cell::new(false));
    let (uploads, jobs, ()) = tokio::join!(
        keep_posting(
            &service,
            UPLOADS,
            upload,
            Duration::from_millis(40),
            &is_over
        ),
        keep_posting(
            &service,
            "/v1/fits",
            fit,
            Duration::from_millis(600),
            &is_over
        ),
        async {
            kill_at_random(&service, &mut processes, kills).await;
            is_over.set(true);
        }
    );
    assert!(!uploads.is_empty() && !jobs.is_empty());

    let check = async {
        let mut stored = HashMap::new();
        for row in all_rows(&service, &format!("{UPLOADS}?pollutant=counter")).await {
            *stored
                .entry(row["value"].as_f64().unwrap() as usize)
                .or_insert(0) += 1;
        }
        assert!(
            stored.values().all(|&rows| rows == ROWS),
            "half stored: {stored:?}"
        );
        for (number, _) in &uploads {
            assert!(stored.contains_key(number), "upload {number} is lost");
        }
        let listed = all_rows(&service, "/v1/fits").await;
        for (_, job) in &jobs {
            assert!(
                listed.iter().any(|row| row["id"] == job["id"]),
                "{job} is lost"
            );
        }
        for row in &listed {
            let job = format!("/v1/fits/{}", row["id"].as_str().unwrap());
            let seed = service.wait_for(&job, "succeeded").await["seed"]
                .as_u64()
                .unwrap();
            let draws = service.get(&format!("{job}/draws")).await;
            assert!(
                draws["rows"] == undisturbed[seed as usize],
                "{job} has other draws"
            );
        }
        println!(
            "{kills} kills: {} uploads acknowledged and {} stored, {} jobs acknowledged and {} finished",
            uploads.len(),
            stored.len(),
            jobs.len(),
            listed.len() - SEEDS
        );
    };
    let manage = async {
        loop {
            revive(&service, &mut processes);
            sleep(Duration::from_millis(200)).await;
        }
    };
    tokio::select! {
        () = check => {}
        () = manage => {}
    }
}
