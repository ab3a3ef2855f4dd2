//! Hourly fits, maps and predictions across a clock change.

use hazefield::models::dataset::CovariateValues;
use hazefield::store::snapshot;
use jiff::{Timestamp, ToSpan};
use serde_json::json;

use crate::app::TestApp;
use crate::fits::fit;

#[tokio::test]
async fn the_hour_that_the_clocks_repeat_is_two_steps() {
    let app = TestApp::start().await;
    app.put("/v1/networks/n", json!({"time_zone": "Europe/Berlin"}))
        .await
        .ok();
    let midnight: Timestamp = "2020-10-24T00:00+02:00".parse().unwrap();
    let [mut stations, mut hourly, mut daily] = [
        "station,lon,lat\n",
        "station,time,pm10\n",
        "station,time,heat\n",
    ]
    .map(String::from);
    for station in 0..6 {
        stations += &format!("S{station},8.{},50.{}\n", station % 3, station / 3);
        for hour in 0..73 {
            // The second 02:00 has a peak.
            let value = 20
                + hour * hour % 7
                + (station * 37 + hour * hour * station) % 5
                + if hour == 27 { 25 } else { 0 };
            hourly += &format!(
                "S{station},{},{value}\n",
                midnight.checked_add(hour.hours()).unwrap()
            );
        }
        for (day, heat) in [(24, 5), (25, 9), (26, 6)] {
            daily += &format!("S{station},2020-10-{day},{}\n", heat + station);
        }
    }
    for (route, body) in [
        ("stations", stations),
        ("readings", hourly),
        ("readings", daily),
    ] {
        app.post_csv(&format!("/v1/networks/n/{route}"), body)
            .await
            .ok();
    }
    let request =
        json!({"network": "n", "pollutant": "pm10", "step": "hour", "covariates": ["heat"]});
    let data = snapshot::load(
        &app.state.store,
        &serde_json::from_value(request.clone()).unwrap(),
    )
    .await
    .unwrap();
    let CovariateValues::Varying(heat) = &data.covariates[0].values else {
        panic!("heat varies")
    };
    let long_day: Vec<f64> = (24..49).map(|hour| heat[6 * hour]).collect();
    assert!((long_day.iter().sum::<f64>() / 25.0 - 9.0).abs() < 1e-9 && long_day[0] < 8.0);

    let (fit, result) = fit(&app, request).await;
    assert_eq!(result["readings"], 6 * 73);
    let mut means = Vec::new();
    for time in ["2020-10-25T02:00:00+02:00", "2020-10-25T02:00:00+01:00"] {
        let map = app
            .get(&format!(
                "{fit}/map?time={time}&nx=1&ny=1&covariates=interpolate"
            ))
            .await
            .ok();
        let row = json!([{"lon": map["lon"][0], "lat": map["lat"][0], "time": time}]);
        let row = app
            .post(&format!("{fit}/predict?covariates=interpolate"), row)
            .await
            .ok()["rows"][0]
            .take();
        assert_eq!((&map["time"], &row["time"]), (&json!(time), &json!(time)));
        means.push(row["mean"].as_f64().unwrap());
        assert!((map["mean"][0][0].as_f64().unwrap() - means[means.len() - 1]).abs() < 0.01);
    }
    assert!(means[1] > means[0] + 10.0, "{means:?}");
    app.get(&format!("{fit}/map?date=2020-10-25"))
        .await
        .refused(422, "time=");
}
