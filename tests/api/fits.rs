//! `/v1/fits`: requests, results, draws and access.

use serde_json::{Value, json};

use crate::app::TestApp;

/// Uploads network `n`: nine stations on a grid, with twenty days of a wave and a scatter.
pub async fn load_network(app: &TestApp) {
    let mut stations = String::from("station,lon,lat,altitude\n");
    let mut readings = String::from("station,time,pm10\n");
    for station in 0..9 {
        let (lon, lat) = (8 + station % 3, 50 + station / 3);
        stations += &format!("S{station},{lon},{lat},{}\n", station * station * 7);
        for day in 1..=20 {
            let wave = f64::from(day * 5 + lon + lat).sin();
            let scatter = f64::from((station * 37 + day * day * 11) % 13);
            readings += &format!(
                "S{station},2020-01-{day:02},{:.1}\n",
                25.0 + 10.0 * wave + scatter
            );
        }
    }
    app.put("/v1/networks/n", json!({"time_zone": "+01:00"}))
        .await
        .ok();
    app.post_csv("/v1/networks/n/stations", stations).await.ok();
    app.post_csv("/v1/networks/n/readings", readings).await.ok();
}

/// A fit of network `n`, with some fields added or replaced.
pub fn request(changes: Value) -> Value {
    let mut request = json!({"network": "n", "pollutant": "pm10", "model": "gp", "seed": 1});
    request
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    request
}

/// Runs a fit to its end. Returns its path and its result.
pub async fn fit(app: &TestApp, changes: Value) -> (String, Value) {
    let path = app.submit("/v1/fits", request(changes)).await;
    let result = app.wait_for(&path, "succeeded").await;
    (path, result)
}

#[tokio::test]
async fn a_fit_reports_its_data_and_draws_that_match_its_summary() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let reply = app
        .post(
            "/v1/fits",
            request(json!({"exclude_stations": ["S0"], "to": "2020-01-15"})),
        )
        .await;
    assert_eq!(reply.status, 202, "{}", reply.text);
    let path = reply.headers["location"].to_str().unwrap();
    let result = app.wait_for(path, "succeeded").await;
    assert_eq!(
        (&result["stations"], &result["readings"]),
        (&json!(8), &json!(120))
    );
    assert_eq!(
        (&result["to"], &result["progress"]),
        (&json!("2020-01-15"), &json!(1.0))
    );

    let listed = app.get("/v1/fits").await.ok()["rows"][0].take();
    assert!(listed["converged"] == result["converged"] && listed.get("parameters").is_none());
    let listed = app.get("/v1/fits?format=csv").await.text;
    assert!(
        listed.ends_with(&format!(",{}\n", result["converged"])),
        "{listed}"
    );

    let draws = app.get(&format!("{path}/draws")).await.ok();
    assert_eq!(
        (&draws["fit"], &draws["converged"]),
        (&result["id"], &result["converged"])
    );
    let rows = draws["rows"].as_array().unwrap();
    assert_eq!(rows.last().unwrap()["chain"], 4);
    let mean = rows
        .iter()
        .map(|row| row["nugget"].as_f64().unwrap())
        .sum::<f64>()
        / rows.len() as f64;
    assert!((mean - result["parameters"]["nugget"]["mean"].as_f64().unwrap()).abs() < 1e-9);
    let csv = app.get(&format!("{path}/draws?format=csv")).await.text;
    assert!(csv.starts_with("chain,draw,"));
    assert_eq!(csv.lines().count(), rows.len() + 1);
}

#[tokio::test]
async fn a_drawn_seed_is_reported_and_reproduces_the_fit() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (_, first) = fit(&app, json!({"seed": null})).await;
    let (_, again) = fit(&app, first["request"].clone()).await;
    let (_, other) = fit(&app, json!({"seed": first["seed"].as_u64().unwrap() + 1})).await;
    assert_eq!(first["parameters"], again["parameters"]);
    assert_ne!(first["parameters"], other["parameters"]);
}

#[tokio::test]
async fn data_are_frozen_when_a_fit_is_submitted() {
    let app = TestApp::builder().without_worker().start().await;
    load_network(&app).await;
    let waiting = app.submit("/v1/fits", request(json!({}))).await;
    app.post_csv(
        "/v1/networks/n/readings",
        "station,time,pm10\nS1,2020-01-21,90\n",
    )
    .await
    .ok();
    app.start_worker();
    assert_eq!(app.wait_for(&waiting, "succeeded").await["readings"], 180);
    assert_eq!(fit(&app, json!({})).await.1["readings"], 181);
}

#[tokio::test]
async fn a_fit_with_every_parameter_fixed_has_no_draws() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let fixed = json!({"intercept": 5, "variance": 1, "range_km": 100, "nugget": 0.2});
    let (path, _) = fit(&app, json!({"fixed": fixed})).await;
    assert_eq!(
        app.get(&format!("{path}/draws?format=csv")).await.text,
        "chain,draw\n"
    );
}

#[tokio::test]
async fn bad_requests_are_refused_by_name_and_queue_nothing() {
    let app = TestApp::start().await;
    load_network(&app).await;
    for (changes, status, cause) in [
        (json!({"modle": "gp"}), 422, "modle"),
        (json!({"model": "pg"}), 422, "model"),
        (json!({"seed": -1}), 422, "seed"),
        (
            json!({"model": "ar1_field", "fixed": {"rho": 1.5}}),
            422,
            "rho",
        ),
        (json!({"covariates": ["wind"]}), 422, "wind"),
        (json!({"network": "elsewhere"}), 404, "elsewhere"),
        (json!({"network": "n\0"}), 400, "NUL"),
    ] {
        app.post("/v1/fits", request(changes))
            .await
            .refused(status, cause);
    }
    app.post("/v1/fits", json!({"network": "n"}))
        .await
        .refused(422, "pollutant");
    app.post_csv("/v1/fits", "{").await.refused(400, "not JSON");
    app.get("/v1/fits?limit=many")
        .await
        .refused(400, "limit=\"many\"");
    app.get("/v1/fits/7").await.refused(400, "id");
    assert_eq!(app.get("/v1/fits").await.ok()["rows"], json!([]));
}

#[tokio::test]
async fn only_a_public_network_shows_its_fits_without_a_key() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (path, _) = fit(&app, json!({})).await;
    let reads =
        ["", "/draws", "/map?date=2020-01-05&nx=2&ny=2"].map(|rest| format!("{path}{rest}"));
    let stranger = app.anonymous();
    for read in &reads {
        app.get(read).await.ok();
        stranger.get(read).await.refused(401, "key");
    }
    let missing = format!("/v1/fits/{}", uuid::Uuid::nil());
    stranger.get(&missing).await.refused(401, "key");
    app.get(&missing).await.refused(404, "no fit");
    assert_eq!(stranger.get("/v1/fits").await.ok()["rows"], json!([]));

    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    for read in &reads {
        stranger.get(read).await.ok();
    }
    app.with_key("wrong")
        .get(&path)
        .await
        .refused(401, "not valid");
    stranger
        .post("/v1/fits", request(json!({})))
        .await
        .refused(401, "key");
    stranger.delete(&path).await.refused(401, "key");
}
