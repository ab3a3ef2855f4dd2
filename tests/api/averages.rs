//! Hours, days, daily maxima, months and years, in listings and in fits. The figures are worked by hand.

use jiff::{Timestamp, ToSpan, civil::Date};
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::fit;
use crate::networks::{READINGS, STATIONS, with_network};

/// Uploads a station's successive hours. NaN leaves one out.
pub async fn hours(
    app: &TestApp,
    station: &str,
    heading: &str,
    from: &str,
    values: impl IntoIterator<Item = f64>,
) {
    let from: Timestamp = from.parse().unwrap();
    let times = (0..).map(|hour: i64| from.checked_add(hour.hours()).unwrap().to_string());
    upload(app, station, heading, times.zip(values)).await;
}

/// Uploads a station's successive days. NaN leaves one out.
pub async fn days(
    app: &TestApp,
    station: &str,
    heading: &str,
    from: &str,
    values: impl IntoIterator<Item = f64>,
) {
    let from: Date = from.parse().unwrap();
    let times = from.series(1.day()).map(|day| day.to_string());
    upload(app, station, heading, times.zip(values)).await;
}

async fn upload(
    app: &TestApp,
    station: &str,
    heading: &str,
    rows: impl Iterator<Item = (String, f64)>,
) {
    let mut body = format!("station,time,{heading}\n");
    for (time, value) in rows.filter(|(_, value)| !value.is_nan()) {
        body += &format!("{station},{time},{value}\n");
    }
    app.post_csv(READINGS, body).await.ok();
}

/// Each value as many times as its count.
pub fn runs(runs: &[(usize, f64)]) -> Vec<f64> {
    runs.iter()
        .flat_map(|&(count, value)| vec![value; count])
        .collect()
}

/// Follows pages of one row, so that each step is also computed from a cursor.
async fn listed(app: &TestApp, query: &str) -> String {
    let (mut next, mut found) = (Some(format!("{READINGS}?limit=1&{query}")), Vec::new());
    while let Some(path) = next {
        let page = app.get(&path).await.ok();
        for row in page["rows"].as_array().unwrap() {
            let value = (row["value"].as_f64().unwrap() * 1e6).round() / 1e6;
            found.push(format!("{} {value}", row["time"].as_str().unwrap()));
        }
        next = page["next"].as_str().map(str::to_owned);
    }
    found.join(", ")
}

#[tokio::test]
async fn each_regime_gives_a_night_of_ozone_to_its_own_day() {
    let app = with_network("+00:00").await;
    // From 20:00 on the first day to 04:00 on the second.
    hours(
        &app,
        "A",
        "o3",
        "2021-07-01T00:00Z",
        runs(&[(20, 0.0), (8, 80.0), (44, 0.0)]),
    )
    .await;
    for (query, expected) in [
        ("", "2021-07-01 40, 2021-07-02 80, 2021-07-03 0"),
        ("&from=2021-07-02&to=2021-07-02", "2021-07-02 80"),
        // The third day has only 12 of its 17 windows.
        ("&completeness=us", "2021-07-01 80, 2021-07-02 0"),
        ("&completeness=us&to=2021-07-01", "2021-07-01 80"),
        (
            "&completeness=china",
            "2021-07-01 40, 2021-07-02 40, 2021-07-03 0",
        ),
    ] {
        assert_eq!(
            listed(&app, &format!("step=daily_max_8h{query}")).await,
            expected,
            "{query}"
        );
    }
    assert_eq!(
        listed(&app, "step=daily_max_hour").await,
        "2021-07-01 80, 2021-07-02 80, 2021-07-03 0"
    );
    app.get(&format!("{READINGS}?completeness=us"))
        .await
        .refused(422, "give step");
}

#[tokio::test]
async fn a_day_needs_18_hours_or_20_in_china_even_when_clocks_change() {
    let app = with_network("America/Los_Angeles").await;
    let values = [
        (17, 1.0),
        (7, f64::NAN),
        (18, 2.0),
        (6, f64::NAN),
        (20, 9.1),
    ];
    hours(&app, "A", "pm25", "2019-01-01T00:00-08:00", runs(&values)).await;
    hours(
        &app,
        "A",
        "pm25",
        "2019-03-10T00:00-08:00",
        runs(&[(22, 1.0), (1, 24.0)]),
    )
    .await;
    hours(
        &app,
        "A",
        "pm25",
        "2019-11-03T00:00-07:00",
        runs(&[(24, 2.0), (1, 27.0)]),
    )
    .await;
    let full = "2019-01-03 9.1, 2019-03-10 2, 2019-11-03 3";
    assert_eq!(listed(&app, "step=day&completeness=china").await, full);
    assert_eq!(
        listed(&app, "step=day&completeness=us").await,
        format!("2019-01-02 2, {full}")
    );
}

#[tokio::test]
async fn sentinels_end_stamps_and_short_samples_average_as_written() {
    let app = with_network("+01:00").await;
    let mut ending = String::from("station,time,pm10\n");
    for hour in 1..=24 {
        ending += &format!(
            "A,2021-05-01 {hour:02}:00,{}\n",
            if hour == 24 { 34 } else { 10 }
        );
    }
    app.post_csv(READINGS, ending).await.ok();
    assert_eq!(listed(&app, "station=A&step=day").await, "2021-05-01 11");
    // From 00:01:23 to 01:39:23: the second hour has 40 minutes.
    let mut samples = String::from("station,time,pm10\n");
    for minute in (1..100).step_by(2) {
        let value = [10.0, -0.4, 10.0, -0.4, -999.0][minute / 2 % 5];
        samples += &format!(
            "B,2021-05-01 {:02}:{:02}:23,{value}\n",
            minute / 60,
            minute % 60
        );
    }
    app.post_csv(READINGS, samples).await.ok();
    assert_eq!(
        listed(&app, "station=B&step=hour").await,
        "2021-05-01T00:00:00+01:00 4.8"
    );
    // From 00:21:23 to 01:59:23: now the first hour has 40 minutes.
    let mut late = String::from("station,time,pm10\n");
    for minute in (21..120).step_by(2) {
        late += &format!("A,2021-06-01 {:02}:{:02}:23,7\n", minute / 60, minute % 60);
    }
    app.post_csv(READINGS, late).await.ok();
    assert_eq!(
        listed(&app, "station=A&step=hour&from=2021-06-01").await,
        "2021-06-01T01:00:00+01:00 7"
    );
}

#[tokio::test]
async fn months_and_years_follow_each_regime() {
    let app = with_network("+01:00").await;
    // 558 hours are 75% of January, but make only 23 days.
    hours(
        &app,
        "A",
        "no2",
        "2021-01-01T00:00+01:00",
        runs(&[(552, 10.0), (6, 103.0)]),
    )
    .await;
    hours(
        &app,
        "A",
        "no2",
        "2021-05-01T00:00+01:00",
        runs(&[(557, 10.0)]),
    )
    .await;
    assert_eq!(
        listed(&app, "station=A&step=month&to=2021-06-02").await,
        "2021-01-01 11"
    );
    assert_eq!(
        listed(&app, "station=A&step=month&completeness=us").await,
        ""
    );

    // 2022 lacks 23 days of its first quarter.
    let values = [(90, 10.0), (275, 83.0), (23, f64::NAN), (342, 5.0)];
    days(&app, "B", "no2", "2021-01-01", runs(&values)).await;
    for (query, expected) in [
        ("step=year", "2021-01-01 65, 2022-01-01 5"),
        ("step=year&completeness=us", "2021-01-01 64.75"),
        ("step=year&completeness=china", "2021-01-01 65"),
        (
            "step=month&from=2021-03-20&to=2021-04-02",
            "2021-03-01 10, 2021-04-01 83",
        ),
    ] {
        assert_eq!(
            listed(&app, &format!("station=B&{query}")).await,
            expected,
            "{query}"
        );
    }

    // Daily samples until 14 March, then an hourly monitor.
    days(&app, "007", "no2", "2021-01-01", runs(&[(73, 10.0)])).await;
    hours(
        &app,
        "007",
        "no2",
        "2021-03-15T00:00+01:00",
        runs(&[(292 * 24, 20.0)]),
    )
    .await;
    assert_eq!(listed(&app, "station=007&step=year").await, "2021-01-01 18");
}

async fn with_six_stations() -> TestApp {
    let app = with_network("+01:00").await;
    let station = |n: usize| json!({"station": format!("S{n}"), "lon": 8.0 + 0.1 * (n % 3) as f64, "lat": 50.0 + 0.1 * (n / 3) as f64});
    app.post(STATIONS, (0..6).map(station).collect()).await.ok();
    app
}

fn scatter(station: usize, step: usize) -> f64 {
    (step * step % 7 + (station * 37 + step * step * (station + 1)) % 11) as f64
}

#[tokio::test]
async fn a_fit_of_daily_maxima_judges_ozone() {
    let app = with_six_stations().await;
    for station in 0..6 {
        let value = |hour: usize| {
            if hour % 24 / 8 == 1 {
                150.0 + scatter(station, hour / 24)
            } else {
                20.0
            }
        };
        hours(
            &app,
            &format!("S{station}"),
            "o3",
            "2020-12-17T00:00+01:00",
            (0..15 * 24).map(value),
        )
        .await;
    }
    let (_, result) = fit(&app, json!({"pollutant": "o3", "step": "daily_max_8h"})).await;
    assert_eq!(
        (&result["readings"], &result["to"]),
        (&json!(90), &json!("2020-12-31"))
    );
    let request = json!({"fit": result["id"], "standard": "who-2021", "from": "2021-01-01", "to": "2021-12-31", "nx": 2, "ny": 1, "realisations": 100});
    let path = app.submit("/v1/exceedances", request).await;
    let report = app.wait_for(&path, "succeeded").await;
    // Daily means, near 66, would never pass the level of 100.
    assert_eq!(
        report["standard"]["limits"][0]["p_broken"],
        json!([[1.0, 1.0]])
    );
}

#[tokio::test]
async fn a_monthly_fit_forecasts_and_averages_months() {
    let app = with_six_stations().await;
    for station in 0..6 {
        let value = |day: usize| 20.0 + scatter(station, day / 30);
        days(
            &app,
            &format!("S{station}"),
            "pm10",
            "2020-01-01",
            (0..366).map(value),
        )
        .await;
    }
    let (path, result) = fit(&app, json!({"step": "month", "completeness": "china"})).await;
    assert_eq!(
        (&result["readings"], &result["to"]),
        (&json!(72), &json!("2020-12-01"))
    );
    let ahead = app
        .get(&format!("{path}/forecast?station=S0&horizon=366"))
        .await
        .ok();
    assert_eq!(
        [&ahead["rows"][0]["time"], &ahead["rows"][365]["time"]],
        ["2021-01-01", "2051-06-01"]
    );
    let stay =
        json!([{"id": "x", "lon": 8.05, "lat": 50.05, "from": "2020-03-05", "to": "2020-03-20"}]);
    let exposure: Value = app.post(&format!("{path}/exposures"), stay).await.ok();
    assert!((15.0..45.0).contains(&exposure["rows"][0]["mean"].as_f64().unwrap()));
    let yearly = json!({"fit": result["id"], "standard": "eu-2030", "from": "2020-01-01", "to": "2020-12-31"});
    app.post("/v1/exceedances", yearly)
        .await
        .refused(422, "step hour, day or year");
}
