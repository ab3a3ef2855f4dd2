//! `/v1/validations`, and the baselines that it brings.

use std::fmt::Write;

use hazefield::stats::random::{normal, stream};
use serde_json::{Value, json};

use crate::app::TestApp;

/// Sixteen stations over 56 days, which share a persistent regional signal. `change` takes a station and a day.
async fn network(app: &TestApp, name: &str, change: impl Fn(usize, usize) -> f64) {
    let (mut stations, mut readings) = (
        String::from("station,lon,lat,height\n"),
        String::from("station,time,pm10\n"),
    );
    for at in 0..16 {
        writeln!(
            stations,
            "s{at:02},{},{},{}",
            8 + at % 4,
            48 + at / 4,
            at * 7 % 5
        )
        .unwrap();
    }
    let (mut random, mut signal) = (stream(1, &[]), [0.0; 3]);
    for day in 0..56 {
        signal = signal.map(|last| 0.8 * last + normal(&mut random));
        for at in 0..16 {
            let regional =
                3.0 * signal[0] + 0.5 * (signal[1] * (at % 4) as f64 + signal[2] * (at / 4) as f64);
            let value =
                50.0 + regional + 0.3 * (at * 7 % 5) as f64 + normal(&mut random) + change(at, day);
            let date = jiff::civil::date(2020, 1, 1) + jiff::Span::new().days(day as i64);
            writeln!(readings, "s{at:02},{date},{value:.3}").unwrap();
        }
    }
    upload(app, name, stations, readings).await;
}

async fn upload(app: &TestApp, name: &str, stations: String, readings: String) {
    let path = format!("/v1/networks/{name}");
    app.put(&path, json!({"time_zone": "+00:00"})).await.ok();
    app.post_csv(&format!("{path}/stations"), stations)
        .await
        .ok();
    app.post_csv(&format!("{path}/readings"), readings)
        .await
        .ok();
}

fn request(changes: Value) -> Value {
    let mut request = json!({"network": "n", "pollutant": "pm10", "models": ["idw"], "transform": "none", "seed": 1,
        "target_ess": 100, "scheme": {"kind": "leave_one_station_out"}});
    request
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    request
}

/// The path, the report and every page of predictions.
async fn validate(app: &TestApp, changes: Value) -> (String, Value, Vec<Value>) {
    let path = app.submit("/v1/validations", request(changes)).await;
    let report = app.wait_for(&path, "succeeded").await;
    let (mut next, mut rows) = (json!(format!("{path}/predictions?limit=500")), Vec::new());
    while let Some(url) = next.as_str() {
        let mut page = app.get(url).await.ok();
        rows.append(page["rows"].as_array_mut().unwrap());
        next = page["next"].take();
    }
    (path, report, rows)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[tokio::test]
async fn a_report_ranks_models_matches_its_predictions_and_survives_a_failure() {
    let app = TestApp::start().await;
    network(&app, "n", |_, _| 0.0).await;
    for kind in ["k_fold", "spatial_blocks"] {
        let changes = json!({"models": ["regression", "persistence", "idw"], "scheme": {"kind": kind, "folds": 4}});
        let (path, report, rows) = validate(&app, changes).await;
        assert_eq!(report["ranking"], json!(["idw", "regression"]));
        assert_eq!(report["failures"][0]["model"], "persistence");
        assert_eq!(report["fairmode"]["series"], "PM10 daily");
        assert_eq!(rows.len(), 2 * 896);
        let squares = rows[..896]
            .iter()
            .map(|row| (number(&row["mean"]) - number(&row["observed"])).powi(2));
        assert!((squares.sum::<f64>() / 896.0 - number(&report["scores"][1]["mse"])).abs() < 1e-3);
        assert!(number(&report["comparisons"][0]["difference"]) < 0.0);
        let csv = app.get(&format!("{path}/predictions?format=csv")).await;
        assert_eq!(csv.text.lines().count(), 1 + rows.len());
        let months = app.get(&format!("{path}/scores?by=month")).await.ok();
        assert_eq!(
            (&months["rows"][1]["month"], &months["rows"][1]["n"]),
            (&json!("2020-02"), &json!(400))
        );
        assert_eq!(months["unit"], "µg/m³");
        let stations = app
            .get(&format!("{path}/scores?by=station&format=csv"))
            .await;
        assert_eq!(stations.text.lines().count(), 33);
        assert!(stations.text.starts_with("model,station,n,mse"));
    }
}

#[tokio::test]
async fn pages_of_many_predictions_join_into_the_whole_table() {
    let app = TestApp::start().await;
    network(&app, "n", |_, _| 0.0).await;
    let scheme = json!({"kind": "forecast", "from": "2020-01-25", "horizon": 20});
    let (path, report, rows) =
        validate(&app, json!({"models": ["persistence"], "scheme": scheme})).await;
    assert!(rows.len() > 5000 && report["scores"][0]["n"] == rows.len());
    let whole = app
        .get(&format!("{path}/predictions?limit=100000"))
        .await
        .ok();
    assert!(whole["rows"] == json!(rows) && whole["next"].is_null());
    for after in [rows.len(), usize::MAX] {
        let past = app
            .get(&format!("{path}/predictions?after={after}"))
            .await
            .ok();
        assert_eq!((&past["rows"], &past["next"]), (&json!([]), &Value::Null));
    }
}

#[tokio::test]
async fn kept_parameters_agree_with_true_refits() {
    let app = TestApp::start().await;
    network(&app, "n", |_, _| 0.0).await;
    let changes =
        |refit| json!({"models": ["ar1_field"], "covariates": ["height"], "refit": refit});
    let (_, kept, quick) = validate(&app, changes(false)).await;
    let (_, refitted, slow) = validate(&app, changes(true)).await;
    let (kept, refitted) = (&kept["scores"][0], &refitted["scores"][0]);
    assert_eq!(
        [&kept["method"], &refitted["method"]],
        ["kept_parameters", "refitted"]
    );
    for score in ["rmse", "crps", "width_95"] {
        assert!(
            (number(&kept[score]) / number(&refitted[score]) - 1.0).abs() < 0.02,
            "{score}: {} and {}",
            kept[score],
            refitted[score]
        );
    }
    for (quick, slow) in quick.iter().zip(&slow) {
        assert!((number(&quick["mean"]) - number(&slow["mean"])).abs() < 0.3 * number(&slow["sd"]));
    }
}

#[tokio::test]
async fn a_held_out_reading_never_informs_its_prediction() {
    let app = TestApp::start().await;
    network(&app, "n", |_, _| 0.0).await;
    network(&app, "station", |at, _| if at == 5 { 30.0 } else { 0.0 }).await;
    network(&app, "end", |_, day| if day == 55 { 30.0 } else { 0.0 }).await;
    let holdout = json!({"kind": "holdout", "stations": ["s05"]});
    let forecast = json!({"kind": "forecast", "from": "2020-02-16", "horizon": 2});
    let in_space = json!(["ar1_field", "gam", "idw"]);
    let in_time = json!([
        "multiscale",
        "ar1_field",
        "regression",
        "gp",
        "ar",
        "gam",
        "idw",
        "persistence"
    ]);
    for (changed, scheme, models, count) in [
        ("station", holdout, in_space, 3 * 56),
        ("end", forecast, in_time, 8 * 16 * 19),
    ] {
        let mut found = Vec::new();
        for name in ["n", changed] {
            let (_, report, mut rows) = validate(
                &app,
                json!({"network": name, "scheme": scheme, "models": models}),
            )
            .await;
            assert_eq!(rows.len(), count, "{}", report["failures"]);
            rows.sort_by_key(|row| row["model"].to_string());
            found.push(rows);
        }
        for (one, other) in found[0].iter().zip(&found[1]) {
            let same = |name: &str| (number(&one[name]) - number(&other[name])).abs() < 1e-3;
            assert!(same("mean") && same("upper"), "{one} and {other}");
        }
    }
}

#[tokio::test]
async fn baselines_are_calibrated_and_a_faulty_station_is_named() {
    let app = TestApp::start().await;
    network(&app, "n", |_, _| 0.0).await;
    let (_, report, _) = validate(&app, json!({})).await;
    assert!((0.91..0.98).contains(&number(&report["scores"][0]["coverage_95"])));
    assert_eq!(report["suspect_stations"], json!([]));

    let scheme = json!({"kind": "forecast", "from": "2020-02-16"});
    let (_, _, rows) = validate(&app, json!({"models": ["persistence"], "scheme": scheme})).await;
    assert!((number(&rows[1]["mean"]) - number(&rows[0]["observed"])).abs() < 1e-3);

    network(&app, "faulty", |at, _| if at == 5 { 15.0 } else { 0.0 }).await;
    let (_, report, _) = validate(&app, json!({"network": "faulty"})).await;
    let worst = &report["suspect_stations"][0];
    assert_eq!([&worst["station"], &worst["reason"]], ["s05", "reads_high"]);
}

#[tokio::test]
async fn idw_measures_distance_on_the_sphere() {
    let app = TestApp::start().await;
    for (name, target, east) in [("greenwich", 0.0, 1.0), ("dateline", 179.5, -179.5)] {
        let stations = format!("station,lon,lat\na,{east},60\nb,{target},60.5\n");
        upload(
            &app,
            name,
            stations,
            "station,time,pm10\na,2020-01-01,10\nb,2020-01-01,20\n".into(),
        )
        .await;
        let fit = app
            .submit(
                "/v1/fits",
                json!({"network": name, "pollutant": "pm10", "model": "idw"}),
            )
            .await;
        app.wait_for(&fit, "succeeded").await;
        let targets = json!([{"lon": target, "lat": 60, "time": "2020-01-01"}]);
        let row = &app.post(&format!("{fit}/predict"), targets).await.ok()["rows"][0];
        assert!(
            (number(&row["mean"]) - 15.0).abs() < 0.01 && number(&row["sd"]) > 1.0,
            "{row}"
        );
    }
}

#[tokio::test]
async fn a_plan_that_can_give_no_scores_is_refused() {
    let app = TestApp::builder().without_worker().start().await;
    network(&app, "n", |_, _| 0.0).await;
    let everyone: Vec<_> = (0..16).map(|at| format!("s{at:02}")).collect();
    for (changes, cause) in [
        (json!({"models": []}), "models is empty"),
        (json!({"models": ["idw", "idw"]}), "idw twice"),
        (json!({"model": "gp"}), "unknown field `model`"),
        (
            json!({"fixed": {"nugget": 1}}),
            "means nothing to the model idw",
        ),
        (
            json!({"scheme": {"kind": "holdout", "stations": ["nowhere"]}}),
            "nowhere",
        ),
        (
            json!({"scheme": {"kind": "holdout", "stations": []}}),
            "is empty",
        ),
        (
            json!({"scheme": {"kind": "holdout", "stations": everyone}}),
            "leaves none",
        ),
        (
            json!({"scheme": {"kind": "k_fold", "folds": 17}}),
            "a fold would be empty",
        ),
        (
            json!({"scheme": {"kind": "spatial_blocks", "folds": 1}}),
            "from 2 to 100",
        ),
        (
            json!({"scheme": {"kind": "leave_one_station_out", "folds": 3}}),
            "folds",
        ),
        (
            json!({"scheme": {"kind": "forecast", "from": "2021-01-01"}}),
            "2020-02-25",
        ),
        (
            json!({"scheme": {"kind": "forecast", "from": "2020-02-01", "horizon": 367}}),
            "from 1 to 366",
        ),
    ] {
        app.post("/v1/validations", request(changes))
            .await
            .refused(422, cause);
    }
}
