//! `/v1/fits/{id}/map` and `/v1/fits/{id}/predict`.

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network};

pub async fn fitted(changes: Value) -> (TestApp, String) {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (path, _) = fit(&app, changes).await;
    (app, path)
}

#[tokio::test]
async fn a_map_agrees_with_predictions_at_its_cells() {
    let (app, fit) = fitted(json!({"model": "ar1_field"})).await;
    let url = format!("{fit}/map?date=2020-01-07&bbox=8,50,11,52&nx=3&ny=2&threshold=30");
    let map = app.get(&url).await.ok();
    assert_eq!(
        (&map["lon"], &map["lat"]),
        (&json!([8.5, 9.5, 10.5]), &json!([50.5, 51.5]))
    );
    assert!(fit.ends_with(map["fit"].as_str().unwrap()) && map["converged"].is_boolean());

    let cell = json!([{"lon": 10.5, "lat": 50.5, "time": "2020-01-07"}]);
    let reply = app
        .post(&format!("{fit}/predict?threshold=30"), cell)
        .await
        .ok();
    for name in ["mean", "sd", "median", "lower", "upper", "p_exceed"] {
        let gap = map[name][0][2].as_f64().unwrap() - reply["rows"][0][name].as_f64().unwrap();
        assert!(gap.abs() < 0.01, "{name} differs by {gap}");
    }

    let csv = app.get(&format!("{url}&format=csv")).await;
    assert_eq!(
        csv.headers["hazefield-converged"],
        map["converged"].to_string()
    );
    let third = csv.text.lines().nth(3).unwrap();
    assert!(
        third.starts_with(&format!("10.5,50.5,2020-01-07,{},", map["mean"][0][2])),
        "{third}"
    );
}

#[tokio::test]
async fn predictions_keep_their_order_however_the_file_was_saved() {
    let (app, fit) = fitted(json!({})).await;
    let url = format!("{fit}/predict");
    let clean = "station,lon,lat,time\n,9.5,50.5,2020-01-19\nS4,,,2020-01-02\n";
    let saved =
        "Station;Longitude;Latitude;Date\r\n;9,5;50,5;19.01.2020\r\n\r\nS4;;;02.01.2020\r\n";
    let rows = app.post_csv(&url, clean).await.ok()["rows"].take();
    assert_eq!(
        (&rows[0]["station"], &rows[0]["time"]),
        (&Value::Null, &json!("2020-01-19"))
    );
    assert_eq!(
        (&rows[1]["station"], &rows[1]["lon"]),
        (&json!("S4"), &json!(9.0))
    );
    assert_eq!(app.post_csv(&url, saved).await.ok()["rows"], rows);
}

#[tokio::test]
async fn a_covariate_is_given_or_openly_interpolated() {
    let (app, fit) = fitted(json!({"covariates": ["altitude"]})).await;
    let map = format!("{fit}/map?date=2020-01-07&nx=2&ny=2");
    app.get(&map).await.refused(422, "altitude");
    let guessed = app.get(&format!("{map}&covariates=interpolate")).await;
    assert!(
        guessed.ok()["notes"][0]
            .as_str()
            .unwrap()
            .contains("altitude")
    );
    assert!(guessed.headers.contains_key("hazefield-notes"));
    let given = app
        .post_csv(
            &format!("{fit}/predict"),
            "lon,lat,time,altitude\n9.5,50.5,2020-01-07,100\n",
        )
        .await;
    assert_eq!(given.ok()["notes"], json!([]));
}

#[tokio::test]
async fn bad_targets_are_refused_with_the_cause() {
    let (app, fit) = fitted(json!({})).await;
    for (query, status, cause) in [
        ("", 422, "date"),
        ("date=2020-02-30", 422, "2020-02-30"),
        ("date=2019-01-01", 422, "before"),
        ("date=2020-01-07&nx=100000&ny=100000", 422, "cells"),
        ("date=2020-01-07&bbox=8,50,11", 422, "bbox"),
        ("date=2020-01-07&threshold=NaN", 422, "threshold"),
        ("date=2020-01-07&treshold=50", 400, "treshold"),
    ] {
        app.get(&format!("{fit}/map?{query}"))
            .await
            .refused(status, cause);
    }
    for (body, cause) in [
        ("station,time\nS99,2020-01-07\n", "S99"),
        ("lon,time\n9,2020-01-07\n", "lat"),
        ("lon,lat,time\n9,95,2020-01-07\n", "95"),
    ] {
        app.post_csv(&format!("{fit}/predict"), body)
            .await
            .refused(422, cause);
    }
}

#[tokio::test]
async fn a_removed_fit_is_not_served_from_memory() {
    let (app, fit) = fitted(json!({})).await;
    let map = format!("{fit}/map?date=2020-01-07&nx=2&ny=2");
    app.get(&map).await.ok();
    assert_eq!(app.delete(&fit).await.status, 204);
    app.get(&map).await.refused(404, "no fit");
}
