//! The list of standards.

use crate::app::TestApp;

#[tokio::test]
async fn anyone_can_list_a_pollutants_limits_in_their_own_unit() {
    let app = TestApp::builder().without_worker().start().await;
    let stranger = app.anonymous();
    let listing = stranger
        .get("/v1/standards?pollutant=NO2&unit=ppb")
        .await
        .ok();
    let rows = listing["rows"].as_array().unwrap();
    let eu = rows.iter().find(|row| row["name"] == "eu-2008").unwrap();
    let limits = eu["limits"].as_array().unwrap();
    assert!(limits.iter().all(|limit| limit["pollutant"] == "no2"));
    let hourly = limits.iter().find(|it| it["averaging"] == "hour").unwrap();
    // At 20 °C, 1 ppb of nitrogen dioxide is 1.9125 µg/m³.
    assert!((hourly["level"].as_f64().unwrap() - 200.0 / 1.9125).abs() < 0.1);

    let particles = stranger.get("/v1/standards?pollutant=pm10&unit=ppb").await;
    assert_eq!(particles.ok()["rows"], serde_json::json!([]));
}
