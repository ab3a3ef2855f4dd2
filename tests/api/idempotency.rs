//! `Idempotency-Key` on the requests that make jobs.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{Reply, TestApp, create_database};
use crate::fits::{fit, load_network, request};

async fn post(app: &TestApp, route: &str, key: &str, body: &Value) -> Reply {
    let request = app.request(Method::POST, route).json(body);
    Reply::to(request.header("Idempotency-Key", key)).await
}

async fn count(app: &TestApp, route: &str) -> usize {
    app.get(route).await.ok()["rows"].as_array().unwrap().len()
}

fn simulation(steps: u32) -> Value {
    json!({"model": "gp", "sites": 5, "bbox": [6, 47, 15, 55], "steps": steps,
        "parameters": {"variance": 4, "range_km": 150}})
}

#[tokio::test]
async fn simultaneous_retries_to_two_services_make_one_job_of_each_kind() {
    let database = create_database("migrated").await;
    let first = TestApp::builder().database(&database).start().await;
    let second = TestApp::builder()
        .database(&database)
        .without_worker()
        .start()
        .await;
    load_network(&first).await;
    let fitted = fit(&first, json!({"target_ess": 100})).await.1["id"].take();
    let validation = json!({"network": "n", "pollutant": "pm10", "models": ["idw"], "scheme": {"kind": "k_fold"}});
    let exceedance = json!({"fit": fitted, "threshold": 30, "nx": 2, "ny": 2, "realisations": 10});
    for (route, body) in [
        ("/v1/fits", request(json!({"model": "idw"}))),
        ("/v1/validations", validation),
        ("/v1/exceedances", exceedance),
        ("/v1/simulations", simulation(2)),
    ] {
        let before = count(&first, route).await;
        let services = [&first, &second, &first, &second];
        let mut replies = join_all(services.map(|app| post(app, route, route, &body))).await;
        replies.push(post(&second, route, route, &body).await);
        let location = format!("{route}/{}", replies[0].ok()["id"].as_str().unwrap());
        for reply in &replies {
            assert_eq!((reply.status, &reply.text), (202, &replies[0].text));
            assert_eq!(reply.headers["location"], location);
        }
        assert_eq!(count(&first, route).await, before + 1);
    }
}

#[tokio::test]
async fn a_key_names_one_request_of_one_caller_until_it_expires() {
    const ROUTE: &str = "/v1/simulations";
    let app = TestApp::builder().without_worker().start().await;
    let body = simulation(2);
    // A refused request does not use up its key.
    assert_eq!(post(&app, ROUTE, "k", &simulation(0)).await.status, 422);
    let job = post(&app, ROUTE, "k", &body).await.ok();
    let reordered = body
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .rev()
        .collect();
    assert_eq!(
        post(&app, ROUTE, "k", &Value::Object(reordered)).await.ok(),
        job
    );
    post(&app, ROUTE, "k", &simulation(3))
        .await
        .refused(422, "another body or route");
    post(&app, "/v1/fits", "k", &body)
        .await
        .refused(422, "another body or route");
    assert_eq!(post(&app.anonymous(), ROUTE, "k", &body).await.status, 401);
    for key in ["", "a b", &"k".repeat(256)] {
        post(&app, ROUTE, key, &body).await.refused(400, "1 to 255");
    }

    let other = json!({"name": "other", "scopes": ["read", "compute"]});
    let other = app.post("/v1/keys", other).await.ok()["key"].take();
    let other = app.with_key(other.as_str().unwrap());
    assert_ne!(post(&other, ROUTE, "k", &body).await.ok(), job);

    let pool = app.state.store.pool();
    let expire = sqlx::query("update idempotency_keys set expires = now()");
    expire.execute(pool).await.unwrap();
    let later = post(&app, ROUTE, "k", &simulation(3)).await.ok();
    assert_ne!(later, job);
    assert_eq!(post(&app, ROUTE, "k", &simulation(3)).await.ok(), later);
    let kept = sqlx::query_scalar::<_, i64>("select count(*) from idempotency_keys");
    assert_eq!(kept.fetch_one(pool).await.unwrap(), 1);
}

#[tokio::test]
async fn a_retry_needs_no_room_in_the_queue() {
    let app = TestApp::builder().settings(|it| it.limits.queued_jobs = 1);
    let (app, body) = (app.without_worker().start().await, simulation(2));
    let job = post(&app, "/v1/simulations", "a", &body).await.ok();
    assert_eq!(post(&app, "/v1/simulations", "b", &body).await.status, 429);
    assert_eq!(post(&app, "/v1/simulations", "a", &body).await.ok(), job);
}
