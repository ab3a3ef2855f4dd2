//! The summary of gaps.

use serde_json::json;

use crate::networks::{READINGS, with_network};

const COVERAGE: &str = "/v1/networks/n/coverage?pollutant=PM10";

#[tokio::test]
async fn daily_readings_fill_their_days_and_invalid_ones_are_gaps() {
    let app = with_network("Europe/Berlin").await;
    // 27 October has 25 hours.
    let rows = "station,time,pm10,status\nA,2024-10-26,1,\nA,2024-10-27,2,\nA,2024-10-28,3,invalid\nB,2024-10-29,4,\n";
    app.post_csv(READINGS, rows).await.ok();
    assert_eq!(
        app.get(COVERAGE).await.ok(),
        json!({"step": "day", "times": ["2024-10-26", "2024-10-27", "2024-10-28", "2024-10-29"], "rows": [
            {"station": "A", "percent": [100, 100, 0, 0]}, {"station": "B", "percent": [0, 0, 0, 100]}]})
    );

    app.post_csv(READINGS, "station,time,pm10\nB,2020-01-01,5\n")
        .await
        .ok();
    let months = app.get(COVERAGE).await.ok();
    assert_eq!(months["step"], "month");
    assert_eq!(months["rows"][0]["percent"][57], 100 * 2 / 31);

    let empty = app.get(&format!("{COVERAGE}&from=2025-01-01")).await.ok();
    assert_eq!(empty["rows"], json!([]));
    app.get("/v1/networks/n/coverage?pollutant=no2")
        .await
        .refused(422, "no2");
    app.anonymous().get(COVERAGE).await.refused(401, "key");
}

#[tokio::test]
async fn hours_become_days_over_a_long_period_and_the_best_instrument_counts() {
    let app = with_network("+01:00").await;
    let mut rows = String::from("station,time,pm10,instrument\nA,2024-06-01T00:00,1,x\n");
    for (instrument, hours) in [("x", 0..6), ("y", 3..15)] {
        rows.extend(hours.map(|hour| format!("A,2024-01-01T{hour:02}:00,1,{instrument}\n")));
    }
    app.post_csv(READINGS, rows).await.ok();

    let days = app.get(COVERAGE).await.ok();
    assert_eq!(days["step"], "day");
    assert_eq!(days["rows"][0]["percent"][0], 50);
    let hours = app.get(&format!("{COVERAGE}&to=2024-01-31")).await.ok();
    assert_eq!(hours["step"], "hour");
    assert_eq!(
        hours["rows"],
        json!([{"station": "A", "percent": vec![100; 15]}])
    );
}
