//! What every kind of job shares: listing, cancelling, limits, and surviving its worker.

use std::num::NonZeroU16;
use std::time::Duration;

use hazefield::store::jobs::attempt::{Attempt, Output};
use hazefield::store::jobs::rescue;
use serde_json::json;
use sqlx::{AssertSqlSafe, Executor};

use crate::app::TestApp;
use crate::fits::{fit, load_network, request};

async fn queued_fit() -> (TestApp, String) {
    let app = TestApp::builder().without_worker().start().await;
    load_network(&app).await;
    let path = app.submit("/v1/fits", request(json!({}))).await;
    (app, path)
}

/// Takes a job as a worker would, and then does nothing with it.
async fn seize(app: &TestApp, path: &str) -> Attempt {
    let id = path.rsplit('/').next().unwrap().parse().unwrap();
    give_up_on_workers(app).await;
    Attempt::begin(&app.state.store, id).await.unwrap().unwrap()
}

async fn give_up_on_workers(app: &TestApp) {
    rescue::silent_jobs(&app.state.store, Duration::ZERO)
        .await
        .unwrap();
}

/// Makes these jobs long: they wait for their data until the transaction is dropped.
async fn stall_only(app: &TestApp, paths: &[&str]) -> sqlx::PgTransaction<'static> {
    let pool = app.state.store.pool();
    let view = format!(
        "alter table job_parts rename to all_parts;
         create view job_parts as select * from all_parts where case
             when strpos('{}', job_id::text) > 0 then pg_advisory_xact_lock_shared(1)::text = '' else true end",
        paths.concat()
    );
    sqlx::raw_sql(AssertSqlSafe(view))
        .execute(pool)
        .await
        .unwrap();
    let mut transaction = pool.begin().await.unwrap();
    transaction
        .execute("select pg_advisory_xact_lock(1)")
        .await
        .unwrap();
    transaction
}

async fn interruptions(app: &TestApp) -> i64 {
    let sum = sqlx::query_scalar("select sum(interruptions) from jobs");
    sum.fetch_one(app.state.store.pool()).await.unwrap()
}

/// Holds every job at the point where it reads its data, until the transaction is dropped.
async fn stall_jobs(app: &TestApp) -> sqlx::PgTransaction<'static> {
    let mut transaction = app.state.store.pool().begin().await.unwrap();
    sqlx::query("lock table job_parts")
        .execute(&mut *transaction)
        .await
        .unwrap();
    transaction
}

#[tokio::test]
async fn listings_page_from_the_newest() {
    let (app, oldest) = queued_fit().await;
    app.submit("/v1/fits", request(json!({}))).await;
    app.submit("/v1/fits", request(json!({}))).await;
    let first = app.get("/v1/fits?limit=2&status=queued").await.ok();
    let last = app.get(first["next"].as_str().unwrap()).await.ok();
    assert_eq!(first["rows"].as_array().unwrap().len(), 2);
    assert!(oldest.ends_with(last["rows"][0]["id"].as_str().unwrap()) && last["next"].is_null());
    assert_eq!(app.get("/v1/fits?format=csv").await.text.lines().count(), 4);
    assert_eq!(
        app.get("/v1/fits?network=other").await.ok()["rows"],
        json!([])
    );
}

#[tokio::test]
async fn delete_cancels_a_running_job_and_then_removes_it() {
    let (app, path) = queued_fit().await;
    let stall = stall_jobs(&app).await;
    app.start_worker();
    app.wait_for(&path, "running").await;
    app.get(&format!("{path}/draws"))
        .await
        .refused(409, "not finished");
    assert_eq!(app.delete(&path).await.ok()["status"], "cancelled");
    drop(stall);
    fit(&app, json!({})).await;
    app.get(&format!("{path}/draws"))
        .await
        .refused(409, "cancelled");
    assert_eq!(app.delete(&path).await.status, 204);
    app.get(&path).await.refused(404, "no fit");
}

#[tokio::test]
async fn a_stopping_worker_hands_its_job_back() {
    let (app, path) = queued_fit().await;
    let stall = stall_jobs(&app).await;
    let stop = app.start_worker();
    app.wait_for(&path, "running").await;
    stop.cancel();
    app.wait_for(&path, "queued").await;
    drop(stall);
    app.start_worker();
    app.wait_for(&path, "succeeded").await;
    assert_eq!(interruptions(&app).await, 0);
}

#[tokio::test]
async fn a_short_job_passes_long_ones_that_hold_every_slot() {
    let builder = TestApp::builder().settings(|settings| {
        settings.worker.concurrency = NonZeroU16::MIN;
        settings.worker.short_job_seconds = 4;
    });
    let app = builder.without_worker().start().await;
    load_network(&app).await;
    let first = app.submit("/v1/fits", request(json!({}))).await;
    let second = app.submit("/v1/fits", request(json!({}))).await;
    let stall = stall_only(&app, &[&first, &second]).await;
    app.start_worker();
    fit(&app, json!({"model": "idw"})).await;
    assert_eq!(app.get(&first).await.ok()["status"], "running");
    assert_eq!(app.get(&second).await.ok()["status"], "queued");
    drop(stall);
    app.wait_for(&second, "succeeded").await;
    assert_eq!(interruptions(&app).await, 0);
}

#[tokio::test]
async fn last_attempts_do_not_share_a_process() {
    let (app, first) = queued_fit().await;
    let second = app.submit("/v1/fits", request(json!({}))).await;
    app.state
        .store
        .pool()
        .execute("update jobs set interruptions = 2")
        .await
        .unwrap();
    let stall = stall_jobs(&app).await;
    app.start_worker();
    let running = async || {
        app.get("/v1/fits?status=running").await.ok()["rows"]
            .as_array()
            .unwrap()
            .len()
    };
    while running().await == 0 {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(running().await, 1);
    drop(stall);
    app.wait_for(&first, "succeeded").await;
    app.wait_for(&second, "succeeded").await;
}

#[tokio::test]
async fn a_job_whose_queue_entry_is_lost_still_runs() {
    let (app, path) = queued_fit().await;
    app.state
        .store
        .pool()
        .execute("delete from graphile_worker._private_jobs")
        .await
        .unwrap();
    app.start_worker();
    app.wait_for(&path, "succeeded").await;
}

#[tokio::test]
async fn a_worker_given_up_for_dead_cannot_write() {
    let (app, path) = queued_fit().await;
    let store = &app.state.store;
    let (stale, _newer) = (seize(&app, &path).await, seize(&app, &path).await);
    let output = Output {
        result: json!({"stale": true}),
        parts: Vec::new(),
    };
    assert!(!stale.report(store, 0.5).await.unwrap());
    stale.succeed(store, &output).await.unwrap();
    stale.fail(store, "stale").await.unwrap();
    assert_eq!(app.get(&path).await.ok()["status"], "running");
    give_up_on_workers(&app).await;
    app.start_worker();
    assert!(app.wait_for(&path, "succeeded").await["stale"].is_null());
}

#[tokio::test]
async fn a_job_that_keeps_losing_its_worker_fails() {
    let (app, path) = queued_fit().await;
    for _ in 0..app.state.settings.worker.max_attempts.get() {
        seize(&app, &path).await;
    }
    give_up_on_workers(&app).await;
    app.start_worker();
    let error = app.wait_for(&path, "failed").await["error"].to_string();
    assert!(error.contains("3 times"), "{error}");
}

#[tokio::test]
async fn a_dead_workers_job_runs_again() {
    let builder = TestApp::builder()
        .settings(|settings| settings.worker.silence_seconds = NonZeroU16::new(2).unwrap());
    let app = builder.without_worker().start().await;
    load_network(&app).await;
    let path = app.submit("/v1/fits", request(json!({}))).await;
    seize(&app, &path).await;
    sqlx::query(
        "update graphile_worker._private_jobs set locked_by = 'a dead worker', locked_at = now()",
    )
    .execute(app.state.store.pool())
    .await
    .unwrap();
    app.start_worker();
    let recovered = app.wait_for(&path, "succeeded").await;
    assert_eq!(
        recovered["parameters"],
        fit(&app, json!({})).await.1["parameters"]
    );
}

#[tokio::test]
async fn a_full_queue_and_a_large_body_are_refused() {
    let builder = TestApp::builder().settings(|settings| {
        settings.limits.queued_jobs = 1;
        settings.limits.json_mib = 1;
    });
    let app = builder.without_worker().start().await;
    load_network(&app).await;
    app.submit("/v1/fits", request(json!({}))).await;
    app.post("/v1/fits", request(json!({})))
        .await
        .refused(429, "limit of 1");
    app.post("/v1/fits", json!({"network": "n".repeat(1 << 20)}))
        .await
        .refused(413, "1 MiB");
}

#[tokio::test]
async fn a_fit_in_a_newer_format_is_refused() {
    let (app, path) = queued_fit().await;
    app.start_worker();
    app.wait_for(&path, "succeeded").await;
    sqlx::query("update job_parts set format = 999")
        .execute(app.state.store.pool())
        .await
        .unwrap();
    app.get(&format!("{path}/draws"))
        .await
        .refused(409, "format 999");
}
