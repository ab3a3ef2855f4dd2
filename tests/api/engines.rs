//! `"engine": "nearest_neighbour"` on every route that uses a fit, held against the exact engine.

use std::fmt::Write;

use hazefield::stats::moments::mean_and_sd;
use hazefield::stats::random::{normal, stream};
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, request};
use crate::live::{LIVE, READINGS, define, until};

const EXACT: &str = "exact";
const NEAREST: &str = "nearest_neighbour";

/// More stations than a prediction has neighbours, over twelve days. Every fifth reports on every third day.
async fn start() -> TestApp {
    let mut stations = String::from("station,lon,lat\n");
    let mut readings = String::from("station,time,pm10\n");
    let mut random = stream(1, &[]);
    for station in 0..40 {
        let [east, north] = [0.618, 0.755].map(|rate| (f64::from(station) * rate).fract());
        writeln!(
            stations,
            "S{station},{},{}",
            8.0 + 3.0 * east,
            50.0 + 2.0 * north
        )
        .unwrap();
        let offset = normal(&mut random);
        for day in (1..=12).filter(|day| station % 5 != 0 || day % 3 == 0) {
            let wave = (0.7 * f64::from(day) + 3.0 * east + 2.0 * north).sin();
            let value = 30.0 + 6.0 * wave + offset + 1.5 * normal(&mut random);
            writeln!(readings, "S{station},2020-01-{day:02},{value:.2}").unwrap();
        }
    }
    let app = TestApp::start().await;
    app.put("/v1/networks/n", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    app.post_csv("/v1/networks/n/stations", stations).await.ok();
    app.post_csv(READINGS, readings).await.ok();
    app
}

fn pinned(engine: &str) -> Value {
    json!({"model": "multiscale", "engine": engine, "transform": "none", "target_ess": 100, "fixed": {
        "variance": 16, "range_km": 250, "rho": 0.7, "rho_2": -0.2, "site_variance": 0.3, "nugget": 2,
        "fast_variance": 1, "fast_range_km": 80, "anisotropy_east": 0, "anisotropy_northeast": 0,
        "lasting_variance": 1, "lasting_range_km": 100, "offset_variance": 1}})
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn rows(reply: &Value) -> &[Value] {
    reply["rows"].as_array().unwrap()
}

/// Each is a mean and a standard deviation.
#[track_caller]
fn assert_close(nearest: (f64, f64), exact: (f64, f64)) {
    assert!(
        (nearest.0 - exact.0).abs() < 0.25 * exact.1 && (nearest.1 / exact.1 - 1.0).abs() < 0.1,
        "{nearest:?} against {exact:?}"
    );
}

fn moments(row: &Value) -> (f64, f64) {
    (number(&row["mean"]), number(&row["sd"]))
}

#[track_caller]
fn assert_rows_close(nearest: &Value, exact: &Value) {
    assert!(!rows(exact).is_empty() && rows(nearest).len() == rows(exact).len());
    for (nearest, exact) in rows(nearest).iter().zip(rows(exact)) {
        assert_eq!(
            (&nearest["station"], &nearest["time"]),
            (&exact["station"], &exact["time"])
        );
        assert_close(moments(nearest), moments(exact));
    }
}

#[tokio::test]
async fn a_fit_names_its_engine_and_gives_the_exact_posterior_and_map() {
    let (app, mut outcomes) = (start().await, Vec::new());
    for (asked, ran) in [(json!(NEAREST), NEAREST), (Value::Null, EXACT)] {
        let mut changes = pinned(ran);
        changes["engine"] = asked;
        changes["fixed"].as_object_mut().unwrap().remove("nugget");
        let (path, result) = fit(&app, changes).await;
        assert!(
            result["details"]["engine"] == ran && result["converged"] == true,
            "{result}"
        );
        let map = format!("{path}/map?date=2020-01-07&bbox=8,50,11,52&nx=4&ny=3");
        outcomes.push((
            moments(&result["parameters"]["nugget"]),
            app.get(&map).await.ok(),
        ));
    }
    let [(nugget, map), (exact_nugget, exact_map)] = &outcomes[..] else {
        unreachable!()
    };
    assert!(
        (nugget.0 - exact_nugget.0).abs() < exact_nugget.1,
        "{nugget:?} against {exact_nugget:?}"
    );
    for (y, x) in (0..12).map(|cell| (cell / 4, cell % 4)) {
        let cell = |map: &Value| (number(&map["mean"][y][x]), number(&map["sd"][y][x]));
        assert_close(cell(map), cell(exact_map));
    }
}

#[tokio::test]
async fn predictions_and_their_joint_draws_agree() {
    let app = start().await;
    let targets = "station,lon,lat,time\n,9.5,51,2020-01-07\n,9.6,51,2020-01-07\n,9.5,51,2020-01-08\n\
        S5,,,2020-01-07\nS5,,,2020-01-08\nS1,,,2020-01-13\nS2,,,2020-01-13\n";
    let mut replies = Vec::new();
    for engine in [NEAREST, EXACT] {
        let (path, _) = fit(&app, pinned(engine)).await;
        let url = format!("{path}/predict?draws=2000&seed=1");
        replies.push(app.post_csv(&url, targets).await.ok());
    }
    assert_rows_close(&replies[0], &replies[1]);
    let sum = |reply: &Value, chosen: &[usize]| {
        let total = |draw| {
            chosen
                .iter()
                .map(move |&row| number(&reply["rows"][row]["draws"][draw]))
                .sum::<f64>()
        };
        mean_and_sd((0..2000usize).map(total))
    };
    for (at, row) in rows(&replies[0]).iter().enumerate() {
        assert_close(sum(&replies[0], &[at]), moments(row));
    }
    // The spread of a sum shows the covariance between places, between days, and between forecasts.
    for chosen in [
        &[0, 1][..],
        &[0, 2],
        &[3, 4],
        &[5, 6],
        &[0, 1, 2, 3, 4, 5, 6],
    ] {
        assert_close(sum(&replies[0], chosen), sum(&replies[1], chosen));
    }
}

#[tokio::test]
async fn validations_in_space_and_time_agree() {
    let app = start().await;
    for scheme in [
        json!({"kind": "holdout", "stations": ["S3", "S10", "S27"]}),
        json!({"kind": "leave_one_station_out"}),
        json!({"kind": "forecast", "from": "2020-01-11", "horizon": 2}),
    ] {
        let mut outcomes = Vec::new();
        for engine in [NEAREST, EXACT] {
            let mut request = request(pinned(engine));
            request["models"] = json!([request.as_object_mut().unwrap().remove("model")]);
            request["scheme"] = scheme.clone();
            let path = app.submit("/v1/validations", request).await;
            let crps = number(&app.wait_for(&path, "succeeded").await["scores"][0]["crps"]);
            outcomes.push((crps, app.get(&format!("{path}/predictions")).await.ok()));
        }
        let ratio = outcomes[0].0 / outcomes[1].0;
        assert!(
            ratio != 1.0 && (ratio - 1.0).abs() < 0.03,
            "{scheme}: {ratio}"
        );
        assert_rows_close(&outcomes[0].1, &outcomes[1].1);
    }
}

#[tokio::test]
async fn a_live_model_follows_an_upload_as_a_new_exact_fit_does() {
    let app = start().await;
    define(&app, pinned(NEAREST)).await;
    let state = until(&app, |state| !state["fit"].is_null()).await;
    let in_service = format!("/v1/fits/{}", state["fit"].as_str().unwrap());
    assert_eq!(
        app.get(&in_service).await.ok()["details"]["engine"],
        NEAREST
    );
    let forecast = format!("{LIVE}/forecast");
    let before = app.get(&forecast).await.ok();

    let day = (1..30).map(|station| format!("S{station},2020-01-13,{}\n", 39 + station % 3));
    let day = format!("station,time,pm10\n{}", String::from_iter(day));
    app.post_csv(READINGS, day).await.ok();
    let after = app.get(&forecast).await.ok();
    assert_eq!(
        (&after["fit"], &after["data_through"]),
        (&state["fit"], &json!("2020-01-13"))
    );
    assert!(number(&after["rows"][1]["mean"]) > number(&before["rows"][1]["mean"]) + 3.0);
    let (exact, _) = fit(&app, pinned(EXACT)).await;
    assert_rows_close(&after, &app.get(&format!("{exact}/forecast")).await.ok());
}
