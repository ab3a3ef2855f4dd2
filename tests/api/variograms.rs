//! `/v1/variograms`, and kriging with `stok`.

use hazefield::stats::linalg::{Matrix, cholesky, inverse};
use hazefield::stats::sphere::Position;
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network};

const READINGS: [[f64; 3]; 3] = [[10.0, 14.0, 19.0], [12.0, 11.0, 25.0], [17.0, 16.0, 21.0]];

/// Stations at 9°, 10° and 11° east, on three days.
async fn load_three(app: &TestApp) {
    app.put("/v1/networks/n", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    let stations = "station,lon,lat\nS0,9,50\nS1,10,50\nS2,11,50\n";
    app.post_csv("/v1/networks/n/stations", stations).await.ok();
    let row = |i: usize| {
        format!(
            "S{},2020-01-0{},{}\n",
            i % 3,
            i / 3 + 1,
            READINGS[i / 3][i % 3]
        )
    };
    let rows = format!("station,time,pm10\n{}", (0..9).map(row).collect::<String>());
    app.post_csv("/v1/networks/n/readings", rows).await.ok();
}

fn request(mut options: Value) -> Value {
    (options["network"], options["pollutant"]) = (json!("n"), json!("pm10"));
    options
}

#[tokio::test]
async fn variograms_equal_sums_by_hand_and_bad_options_are_refused() {
    let app = TestApp::start().await;
    load_three(&app).await;
    let options = json!({"transform": "none", "max_km": 100, "bins": 1, "max_lag": 1});
    let reply = app.post("/v1/variograms", request(options)).await.ok();
    let bins = &reply["variograms"][0]["bins"];
    assert_eq!(
        (&bins[0]["pairs"], &bins[0]["gamma"]),
        (&json!(6), &json!(22.0))
    );
    assert_eq!(
        (&bins[1]["to_km"], &bins[1]["gamma"]),
        (&json!(0.0), &json!(115.0 / 12.0))
    );
    assert!(bins[2]["fitted"].is_f64(), "{reply}");

    let options = json!({"cutoffs": [15, 99], "max_km": 100, "bins": 1, "max_lag": 0});
    let reply = app.post("/v1/variograms", request(options)).await.ok();
    assert_eq!(reply["variograms"][0]["bins"][0]["gamma"], json!(1.0 / 6.0));
    assert!(reply["variograms"][1]["model"].is_null());

    let negative = json!({"family": "separable", "variance": 1, "range_km": -1, "range_steps": 1});
    for (path, options, cause) in [
        ("/v1/variograms", json!({"bins": 0}), "bins is 0"),
        ("/v1/variograms", json!({"max_lag": 49}), "from 0 to 48"),
        (
            "/v1/fits",
            json!({"model": "gp", "neighbours": 9}),
            "only the models stok",
        ),
        (
            "/v1/fits",
            json!({"model": "stok", "neighbours": 0}),
            "neighbours is 0",
        ),
        (
            "/v1/fits",
            json!({"model": "stok", "variogram": negative}),
            "range_km is -1",
        ),
    ] {
        app.post(path, request(options)).await.refused(422, cause);
    }
    assert_eq!(
        app.anonymous()
            .post("/v1/variograms", request(json!({})))
            .await
            .status,
        401
    );
}

#[tokio::test]
async fn stok_equals_dense_ordinary_kriging() {
    let app = TestApp::start().await;
    load_three(&app).await;
    let variogram = json!({"family": "separable", "variance": 9, "nugget": 1, "range_km": 100, "range_steps": 2});
    let (fit, _) = fit(
        &app,
        json!({"model": "stok", "transform": "none", "variogram": variogram}),
    )
    .await;
    let target = json!([{"lon": 9.4, "lat": 50, "time": "2020-01-02"}]);
    let reply = app.post(&format!("{fit}/predict"), target).await.ok();

    let node = |i: usize| {
        if i == 9 {
            (9.4, 1.0)
        } else {
            (9.0 + (i % 3) as f64, (i / 3) as f64)
        }
    };
    let covariance = |a: usize, b: usize| {
        let [here, there] = [a, b].map(|i| Position {
            lon: node(i).0,
            lat: 50.0,
        });
        9.0 * (-here.distance_km(there) / 100.0 - (node(a).1 - node(b).1).abs() / 2.0).exp()
            + f64::from(a == b)
    };
    // An unknown mean is the limit of a shared variance that grows without bound.
    let precision =
        inverse(&cholesky(Matrix::from_fn(10, 10, |a, b| covariance(a, b) + 1e7)).unwrap());
    let mean = -(0..9)
        .map(|i| precision[(9, i)] * READINGS[i / 3][i % 3])
        .sum::<f64>()
        / precision[(9, 9)];
    for (name, expected) in [("mean", mean), ("sd", precision[(9, 9)].powf(-0.5))] {
        assert!(
            (reply["rows"][0][name].as_f64().unwrap() - expected).abs() < 2e-3,
            "{expected}: {reply}"
        );
    }
}

#[tokio::test]
async fn stok_fits_its_variogram_forecasts_and_is_validated() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, result) = fit(&app, json!({"model": "stok"})).await;
    assert!(
        result["details"]["variogram"]["range_km"].is_f64(),
        "{result}"
    );
    let forecast = app.get(&format!("{fit}/forecast?station=S4")).await.ok();
    assert!(forecast["rows"][0]["sd"].as_f64().unwrap() > 0.0);

    let options = json!({"models": ["stok"], "scheme": {"kind": "leave_one_station_out"}});
    let validation = app.submit("/v1/validations", request(options)).await;
    app.wait_for(&validation, "succeeded").await;
}
