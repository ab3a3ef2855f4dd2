//! Indices of readings, and the probabilities of their categories in predictions.

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network, request};

async fn with_readings(readings: &str) -> TestApp {
    let app = TestApp::start().await;
    app.put("/v1/networks/n", json!({"time_zone": "+01:00"}))
        .await
        .ok();
    app.post_csv(
        "/v1/networks/n/stations",
        "station,lon,lat\nA,8,50\nB,9,50\nC,9,51\n",
    )
    .await
    .ok();
    app.post_csv("/v1/networks/n/readings", readings.to_owned())
        .await
        .ok();
    app
}

/// Some columns of every row, following the links to further pages.
async fn rated(app: &TestApp, query: &str, columns: &[&str]) -> Value {
    let (mut next, mut rows) = (json!(format!("/v1/networks/n/indices?{query}")), Vec::new());
    while let Some(path) = next.as_str() {
        let page = app.get(path).await.ok();
        for row in page["rows"].as_array().unwrap() {
            rows.push(Value::from_iter(
                columns.iter().map(|&name| row[name].clone()),
            ));
        }
        next = page["next"].clone();
    }
    rows.into()
}

#[tokio::test]
async fn daily_values_between_bands_and_off_the_table() {
    let mut readings = String::from("station,time,pm25\n");
    for (day, value) in (1..).zip([9.05, 9.1, 35.45, 35.5, 40.0, 325.4, 600.0, -1.0]) {
        readings += &format!("A,2024-06-0{day},{value}\n");
    }
    let app = with_readings(&readings).await;
    let values = rated(&app, "index=us-aqi", &["value"]).await;
    assert_eq!(
        values,
        json!([[50], [51], [100], [101], [112], [500], [1047], [0]])
    );
    let worst = rated(
        &app,
        "index=US-AQI&from=2024-06-07&to=2024-06-07",
        &["category", "colour"],
    )
    .await;
    assert_eq!(worst, json!([["Hazardous", "#7E0023"]]));
    for (query, cause) in [
        ("index=caqi", "us-aqi"),
        ("index=eu-aqi&step=day", "must be hour"),
        ("index=us-aqi&station=Z", "no station"),
        ("index=us-aqi&after=x", "next link"),
    ] {
        app.get(&format!("/v1/networks/n/indices?{query}"))
            .await
            .refused(422, cause);
    }
    assert_eq!(
        app.anonymous()
            .get("/v1/networks/n/indices?index=us-aqi")
            .await
            .status,
        401
    );
    let listed = app.anonymous().get("/v1/indices").await.ok();
    assert_eq!(
        listed["rows"][3]["categories"][0],
        json!({"name": "Good", "colour": "#00E400"})
    );
}

#[tokio::test]
async fn each_pollutant_has_its_own_average_and_the_worst_leads() {
    let mut readings = String::from("station,time,pm25,no2,o3\n");
    for hour in 0..24 {
        // At 25 °C, 154 µg/m³ of ozone are 78 ppb, and 100 of NO2 are 53.
        let ozone = if (10..18).contains(&hour) { 154 } else { 20 };
        let no2 = if hour == 8 { 100 } else { 10 };
        readings += &format!("A,2024-06-01T{hour:02}:00,9.1,{no2},{ozone}\n");
        // In the US, a day's last windows run into the next morning.
        if hour < 7 {
            readings += &format!("A,2024-06-02T{hour:02}:00,,,20\n");
        }
        if hour < 19 {
            readings += &format!("B,2024-06-01T{hour:02}:00,40,,\n");
        }
    }
    let app = with_readings(&readings).await;
    let columns = ["pollutant", "averaging", "concentration", "value"];
    let expected = json!([
        ["no2", "daily_max_hour", 53.0, 50],
        ["o3", "daily_max_8h", 78.0, 126],
        ["pm25", "day", 9.1, 51],
        ["pm25", "day", 40.0, 112]
    ]);
    for limit in 1..=4 {
        assert_eq!(
            rated(&app, &format!("index=us-aqi&limit={limit}"), &columns).await,
            expected
        );
    }
    let overall = ["station", "pollutant", "value", "pollutants"];
    assert_eq!(
        rated(&app, "index=us-aqi&overall=true", &overall).await,
        json!([["A", "o3", 126, 3], ["B", "pm25", 112, 1]])
    );
    // China asks for 20 hours.
    assert_eq!(
        rated(&app, "index=cn-aqi-2026&overall=true", &overall).await,
        json!([["A", "o3", 95, 3]])
    );
    let csv = app.get("/v1/networks/n/indices?index=eu-aqi&overall=true&station=A&from=2024-06-01T08:00&to=2024-06-01T08:00&format=csv").await;
    assert_eq!(
        csv.text.lines().skip(1).collect::<Vec<_>>(),
        ["A,2024-06-01T08:00:00+01:00,4,Poor,#FF5050,no2,hour,100.0,µg/m³,3"]
    );
    let hourly = |limit| format!("index=us-aqi&step=hour&limit={limit}");
    assert_eq!(
        rated(&app, &hourly(7), &columns).await,
        rated(&app, &hourly(1000), &columns).await
    );
}

#[tokio::test]
async fn hourly_particles_use_the_nowcast_of_hours_before_the_period() {
    let mut readings = String::from("station,time,pm25\n");
    for (station, hour, value) in [
        ("A", 11, 18),
        ("A", 12, 20),
        ("B", 10, 10),
        ("B", 11, 20),
        ("B", 12, 30),
        ("C", 9, 18),
        ("C", 12, 20),
    ] {
        readings += &format!("{station},2024-06-01T{hour:02}:00,{value}\n");
    }
    let app = with_readings(&readings).await;
    let query = "index=us-aqi&step=hour&from=2024-06-01T12:00&to=2024-06-01T12:00";
    assert_eq!(
        rated(&app, query, &["station", "averaging", "concentration"]).await,
        json!([["A", "nowcast", 19.0], ["B", "nowcast", 24.2]])
    );
}

#[tokio::test]
async fn category_probabilities_are_those_of_exceeding_the_boundaries() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let wide = json!({"transform": "log", "fixed": {"intercept": 4.0, "variance": 1.0, "range_km": 100, "nugget": 0.2}});
    let (path, _) = fit(&app, wide.clone()).await;
    app.put("/v1/live/now", json!({"fit": request(wide)}))
        .await
        .ok();
    let columns = [
        "p_good",
        "p_moderate",
        "p_unhealthy_for_sensitive_groups",
        "p_unhealthy",
        "p_very_unhealthy",
        "p_hazardous",
    ];
    let number = |value: &Value| value.as_f64().unwrap();
    // Truncation keeps 54.9 in the band that ends at 54.
    for (first, boundary) in (1..).zip([55, 155, 255, 355, 425]) {
        let query = format!("index=us-aqi&threshold={boundary}");
        let forecast = app
            .get(&format!("{path}/forecast?station=S1&{query}"))
            .await
            .ok();
        let place = json!([{"lon": 6, "lat": 50, "time": "2020-01-05"}]);
        let predicted = app
            .post(&format!("{path}/predict?{query}"), place)
            .await
            .ok();
        let map = app
            .get(&format!("{path}/map?date=2020-01-21&nx=2&ny=2&{query}"))
            .await
            .ok();
        let cell = columns
            .iter()
            .chain(&["p_exceed"])
            .map(|&name| (name, map[name][1][0].clone()))
            .collect();
        for row in [&forecast["rows"][0], &predicted["rows"][0], &cell] {
            let sum = |from: usize| {
                columns[from..]
                    .iter()
                    .map(|&name| number(&row[name]))
                    .sum::<f64>()
            };
            assert!(number(&row["p_exceed"]) > 1e-3, "{row}");
            assert!(
                (sum(first) - number(&row["p_exceed"])).abs() < 1e-5,
                "{row}"
            );
            assert!((sum(0) - 1.0).abs() < 1e-6, "{row}");
        }
    }
    app.get(&format!("{path}/forecast?index=eu-aqi"))
        .await
        .refused(422, "rates pm10 by hour");

    for _ in 0..1200 {
        if !app.get("/v1/live/now").await.ok()["fit"].is_null() {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    let live = app
        .get("/v1/live/now/forecast?index=cn-aqi-2026&threshold=50")
        .await
        .ok();
    let row = &live["rows"][0];
    assert!(
        (number(&row["p_excellent"]) + number(&row["p_exceed"]) - 1.0).abs() < 1e-5,
        "{row}"
    );
}
