//! `/v1/fits/{id}/forecast`.

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network};

/// Uploads `wind` and `rain` at every station for these days of January 2020.
pub async fn load_weather(app: &TestApp, days: std::ops::RangeInclusive<i32>) {
    let mut rows = String::from("station,time,wind,rain\n");
    for day in days {
        for station in 0..9 {
            rows += &format!(
                "S{station},2020-01-{day:02},{},{}\n",
                (day * 3 + station) % 7,
                (day + station * station) % 5
            );
        }
    }
    app.post_csv("/v1/networks/n/readings", rows).await.ok();
}

#[tokio::test]
async fn a_forecast_is_the_prediction_for_the_next_steps_and_widens() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(
        &app,
        json!({"model": "ar1_field", "transform": "none", "fixed": {"rho": 0.8}}),
    )
    .await;
    let reply = app
        .get(&format!("{fit}/forecast?station=S4&horizon=3&threshold=30"))
        .await
        .ok();
    let targets =
        [21, 22, 23].map(|day| json!({"station": "S4", "time": format!("2020-01-{day}")}));
    assert_eq!(
        reply,
        app.post(&format!("{fit}/predict?threshold=30"), json!(targets))
            .await
            .ok()
    );
    let sd = |row: usize| reply["rows"][row]["sd"].as_f64().unwrap();
    assert!(sd(0) < sd(1) && sd(1) < sd(2), "{reply}");
    assert_eq!(reply["notes"], json!([]));

    let all = app.get(&format!("{fit}/forecast?horizon=2")).await.ok();
    assert_eq!(all["rows"].as_array().unwrap().len(), 18);
    let point = app
        .get(&format!("{fit}/forecast?lon=9.5&lat=51&from=2020-02-01"))
        .await
        .ok();
    assert_eq!(
        (&point["rows"][0]["time"], &point["rows"][0]["station"]),
        (&json!("2020-02-01"), &Value::Null)
    );

    for (query, cause) in [
        ("horizon=1000000000", "from 1 to 366"),
        ("horizon=0", "horizon is 0"),
        ("station=nowhere", "\"nowhere\" is not in this fit"),
        ("lon=9", "both lon and lat"),
        ("from=2020-01-20", "must be after the data"),
        ("from=now", "at most 366 steps"),
    ] {
        app.get(&format!("{fit}/forecast?{query}"))
            .await
            .refused(422, cause);
    }
}

#[tokio::test]
async fn future_covariates_are_those_that_the_fit_froze() {
    let app = TestApp::start().await;
    load_network(&app).await;
    load_weather(&app, 1..=21).await;
    let (fit, _) = fit(&app, json!({"covariates": ["wind", "rain"]})).await;
    load_weather(&app, 22..=22).await;

    let reply = app.get(&format!("{fit}/forecast?station=S1")).await.ok();
    let given = json!([{"station": "S1", "time": "2020-01-21", "wind": 1, "rain": 2}]);
    assert_eq!(reply, app.post(&format!("{fit}/predict"), given).await.ok());
    assert!(reply["notes"][0].as_str().unwrap().contains("climatology"));
    let refusal = app.get(&format!("{fit}/forecast?horizon=2")).await;
    for cause in ["\"wind\"", "\"rain\"", "2020-01-22"] {
        refusal.refused(422, cause);
    }
    let point = format!("{fit}/forecast?lon=9.5&lat=51");
    app.get(&point).await.refused(422, "\"wind\"");
    let guessed = app
        .get(&format!("{point}&covariates=interpolate"))
        .await
        .ok()["notes"]
        .to_string();
    assert!(
        guessed.contains("inverse distance") && !guessed.contains("held at"),
        "{guessed}"
    );
}
