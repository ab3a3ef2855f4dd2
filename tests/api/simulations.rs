//! `/v1/simulations`: requests, tables that upload unchanged, and recovery by a fit.

use reqwest::Method;
use serde_json::{Value, json};

use crate::app::{Reply, TestApp};

fn request(changes: Value) -> Value {
    let mut request = json!({"model": "gp", "sites": 60, "bbox": [6, 47, 15, 55], "steps": 8, "seed": 1,
        "parameters": {"intercept": 20, "variance": 4, "range_km": 200, "nugget": 0.5}});
    let changes = changes.as_object().unwrap().clone();
    request.as_object_mut().unwrap().extend(changes);
    request
}

/// Simulates, and uploads the tables to a new network. Returns the simulation's path.
async fn load(app: &TestApp, network: &str, request: Value, format: &str) -> String {
    let path = app.submit("/v1/simulations", request).await;
    let result = app.wait_for(&path, "succeeded").await;
    let network = format!("/v1/networks/{network}");
    app.put(
        &network,
        json!({"time_zone": result["request"]["time_zone"]}),
    )
    .await
    .ok();
    for table in ["stations", "readings"] {
        let reply = app.get(&format!("{path}/{table}?format={format}")).await;
        let upload = app.request(Method::POST, &format!("{network}/{table}"));
        let upload = upload.header("content-type", &reply.headers["content-type"]);
        let body = if format == "json" {
            reply.ok()["rows"].to_string()
        } else {
            reply.text
        };
        assert_eq!(
            Reply::to(upload.body(body)).await.ok()["inserted"],
            result[table]
        );
    }
    path
}

#[tokio::test]
async fn a_fit_of_each_field_recovers_its_parameters() {
    let app = TestApp::start().await;
    for (model, format) in [("gp", "csv"), ("ar1_field", "json"), ("rw_field", "csv")] {
        let mut request = request(json!({"model": model, "steps": 30, "gap_share": 0.05}));
        if model == "ar1_field" {
            request["parameters"]["rho"] = json!(0.7);
        }
        load(&app, model, request.clone(), format).await;
        let fit = json!({"network": model, "pollutant": "pm10", "model": model, "transform": "none", "seed": 1});
        let fit = app
            .wait_for(&app.submit("/v1/fits", fit).await, "succeeded")
            .await;
        assert_eq!(fit["converged"], true);
        for (name, truth) in request["parameters"].as_object().unwrap() {
            let [mean, sd] =
                ["mean", "sd"].map(|key| fit["parameters"][name][key].as_f64().unwrap());
            let truth = truth.as_f64().unwrap();
            assert!(
                (mean - truth).abs() < 3.0 * sd && sd < 0.6 * truth,
                "{model} {name}: {mean} ± {sd}"
            );
        }
    }
}

#[tokio::test]
async fn hours_at_given_stations_upload_repeat_and_are_removed() {
    let app = TestApp::start().await;
    let stations = json!([{"station": "007", "lon": -3.7, "lat": 40.4}, {"station": "=a, b", "lon": -3.6, "lat": 40.5}]);
    let request = request(
        json!({"stations": stations, "sites": null, "bbox": null, "pollutant": "no2",
        "step": "hour", "steps": 30, "from": "2021-10-31", "time_zone": "Europe/Madrid"}),
    );
    let path = load(&app, "n", request.clone(), "csv").await;
    assert_eq!(app.get(&path).await.ok()["to"], "2021-11-01T04:00:00+01:00");
    assert_eq!(
        app.get(&format!("{path}/stations")).await.ok()["rows"],
        stations
    );
    let again = load(&app, "m", request, "json").await;
    let readings = async |path: &str| app.get(&format!("{path}/readings")).await.ok();
    assert_eq!(readings(&path).await, readings(&again).await);

    let fit = json!({"network": "n", "pollutant": "no2", "step": "hour", "model": "gam"});
    let fit = app.submit("/v1/fits", fit).await;
    assert_eq!(app.wait_for(&fit, "succeeded").await["readings"], 60);
    assert_eq!(
        app.get(&format!("{fit}/draws")).await.ok()["rows"],
        json!([])
    );

    assert_eq!(app.anonymous().get(&path).await.status, 401);
    assert_eq!(app.delete(&path).await.status, 204);
    let listed = app.get("/v1/simulations").await.ok();
    assert_eq!(listed["rows"].as_array().unwrap().len(), 1);
    assert_eq!(listed["rows"][0]["network"], Value::Null);
}

#[tokio::test]
async fn senseless_requests_are_refused_with_the_cause() {
    let app = TestApp::start().await;
    for (changes, cause) in [
        (json!({"sites": 4001}), "1 to 4000"),
        (json!({"steps": 40_000}), "at most 2000000"),
        (json!({"sites": 2, "steps": 90_000}), "past the year 2200"),
        (json!({"bbox": null}), "both sites and bbox"),
        (json!({"model": "ar1_field"}), "parameters.rho is missing"),
        (
            json!({"covariance": "matern"}),
            "parameters.smoothness is missing",
        ),
        (
            json!({"parameters": {"variance": -1, "range_km": 1}}),
            "parameters.variance is -1",
        ),
        (json!({"gap_share": 1}), "gap_share is 1"),
        (json!({"transform": "auto"}), "transform is auto"),
        (json!({"from": "soon"}), "from:"),
    ] {
        app.post("/v1/simulations", request(changes))
            .await
            .refused(422, cause);
    }
    let wild = request(json!({"parameters": {"variance": 1e6, "range_km": 1}}));
    let failed = app
        .wait_for(&app.submit("/v1/simulations", wild).await, "failed")
        .await;
    assert!(
        failed["error"]
            .as_str()
            .unwrap()
            .contains("an upload would not keep")
    );
}
