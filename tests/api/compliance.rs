//! Stations' verdicts under standards. The figures are worked by hand.

use crate::app::TestApp;
use crate::averages::{days, hours, runs};
use crate::networks::with_network;

const COMPLIANCE: &str = "/v1/networks/n/compliance";
const GAP: f64 = f64::NAN;

/// Per row: station, year, averaging, statistic, lower bound, coverage and verdict.
async fn verdicts(app: &TestApp, query: &str) -> Vec<String> {
    let reply = app.get(&format!("{COMPLIANCE}?{query}")).await.ok();
    let line = |row: &serde_json::Value| {
        let fields = [
            "station",
            "year",
            "averaging",
            "statistic",
            "lower_bound",
            "coverage",
            "verdict",
        ];
        let show = |name| match row[name].as_f64() {
            Some(number) => ((number * 100.0).round() / 100.0).to_string(),
            None => row[name].as_str().unwrap_or("-").to_owned(),
        };
        fields.map(show).join(" ")
    };
    reply["rows"].as_array().unwrap().iter().map(line).collect()
}

#[tokio::test]
async fn thin_data_can_prove_a_breach_but_not_compliance() {
    let app = with_network("Europe/Madrid").await;
    // Days at the level itself do not count, and 35 above it are allowed.
    days(
        &app,
        "007",
        "pm10",
        "2021-01-01",
        runs(&[(35, 51.0), (38, 50.0), (292, 10.0)]),
    )
    .await;
    days(
        &app,
        "A",
        "pm10",
        "2021-01-01",
        runs(&[(36, 100.0), (37, 27.0)]),
    )
    .await;
    days(
        &app,
        "B",
        "pm10",
        "2021-01-01",
        runs(&[(35, 500.0), (330, GAP), (320, 10.0)]),
    )
    .await;
    assert_eq!(
        verdicts(&app, "pollutant=PM10&standard=eu-2008").await,
        [
            "007 2021 year 18.1 18.1 1 met",
            "007 2021 day 35 35 1 met",
            "A 2021 year 63 12.6 0.2 undetermined",
            "A 2021 day 36 36 0.2 exceeded",
            "B 2021 year 500 47.95 0.1 exceeded",
            "B 2021 day 35 35 0.1 undetermined",
            "B 2022 year 10 8.77 0.88 undetermined",
            "B 2022 day 0 0 0.88 undetermined",
        ]
    );
    // From 2030, 85% of a year is enough.
    assert_eq!(
        verdicts(&app, "pollutant=pm10&standard=eu-2030&year=2022").await[2..],
        [
            "A 2022 year - 0 0 undetermined",
            "A 2022 day - 0 0 undetermined",
            "B 2022 year 10 8.77 0.88 met",
            "B 2022 day 0 0 0.88 met"
        ]
    );
    // China asks for 27 days of every month.
    assert_eq!(
        verdicts(&app, "pollutant=pm10&standard=cn-2012&year=2022").await[4],
        "B 2022 year 10 8.77 0.88 undetermined"
    );
}

#[tokio::test]
async fn percentiles_are_averaged_over_three_years() {
    let app = with_network("-05:00").await;
    // The 98th percentile of 365 days is the 8th highest: 30, 33 and 42.
    let year = |eighth| runs(&[(7, 90.0), (1, eighth), (357, 5.0)]);
    days(
        &app,
        "A",
        "pm25",
        "2021-01-01",
        [30.0, 33.0, 42.0].into_iter().flat_map(year),
    )
    .await;
    // Of 50 days it is the highest, but the 8th highest is all that they prove.
    days(
        &app,
        "B",
        "pm25",
        "2023-01-01",
        runs(&[(1, 200.0), (6, 150.0), (43, 108.0)]),
    )
    .await;
    let found = verdicts(&app, "pollutant=pm25&standard=us-naaqs&year=2023").await;
    assert_eq!(found[1], "A 2023 day 35 35 1 met");
    assert_eq!(found[3], "B 2023 day 200 36 0 exceeded");
    // First quarters average 1075 / 90, and the other quarters 5.
    assert_eq!(found[0], "A 2023 year 6.74 6.71 1 met");
    let earlier = verdicts(&app, "pollutant=pm25&standard=us-naaqs&year=2022").await;
    assert_eq!(earlier[1], "A 2022 day 31.5 21 0 undetermined");
}

#[tokio::test]
async fn ozone_is_judged_on_daily_maxima_in_the_unit_of_the_readings() {
    let app = with_network("+00:00").await;
    // 0.07 ppm is the US level, and 139.7 µg/m³ in the EU.
    let ozone =
        |days: usize| (0..days * 24).map(|hour| if hour % 24 / 8 == 1 { 0.07 } else { 0.01 });
    hours(&app, "A", "o3 (ppm)", "2021-01-01T00:00Z", ozone(1095)).await;
    hours(&app, "B", "o3 (ppm)", "2023-05-01T00:00Z", ozone(75)).await;
    hours(&app, "007", "o3 (ppm)", "2023-05-01T00:00Z", ozone(76)).await;
    assert_eq!(
        verdicts(&app, "pollutant=o3&standard=eu-2008&year=2023").await,
        [
            "007 2023 daily_max_8h 76 25.33 0 exceeded",
            "A 2023 daily_max_8h 365 365 1 exceeded",
            "B 2023 daily_max_8h 75 25 0 undetermined"
        ]
    );
    let us = "pollutant=o3&standard=us-naaqs&year=2023";
    assert_eq!(
        verdicts(&app, us).await[1],
        "A 2023 daily_max_8h 0.07 0.07 1 met"
    );
    let csv = app.get(&format!("{COMPLIANCE}?{us}&format=csv")).await.text;
    assert!(csv.contains(",rank,,,4,3,0.07,"), "{csv}");
}

#[tokio::test]
async fn daily_values_leave_an_hourly_limit_open_and_bad_requests_name_the_cause() {
    let app = with_network("+00:00").await;
    days(&app, "A", "no2", "2021-01-01", runs(&[(365, 40.0)])).await;
    days(&app, "A", "wind", "2021-01-01", [3.0]).await;
    let query = "pollutant=no2&standard=eu-2008";
    assert_eq!(
        verdicts(&app, query).await,
        ["A 2021 year 40 40 1 met", "A 2021 hour - 0 0 undetermined"]
    );
    app.anonymous()
        .get(&format!("{COMPLIANCE}?{query}"))
        .await
        .refused(401, "key");
    for (query, cause) in [
        ("pollutant=no2&standard=eu", "must be one of"),
        (
            "pollutant=no2&standard=eu-2008&year=21",
            "from 1900 to 2200",
        ),
        ("pollutant=wind&standard=eu-2008", "no limit for wind"),
    ] {
        app.get(&format!("{COMPLIANCE}?{query}"))
            .await
            .refused(422, cause);
    }
}
