//! `/v1/fits/{id}/exposures` and `/v1/fits/{id}/realisations/{number}`.

use std::time::Duration;

use hazefield::stats::moments::mean_and_sd;
use reqwest::Method;
use serde_json::{Value, json};

use crate::predictions::fitted;

const HISTORY: &str = "id,lon,lat,from,to
007,9.5,50.5,2020-01-01,2020-01-12
b,9.52,50.5,2020-01-04,2020-01-09
007,8.4,51.6,2020-01-13,2020-01-16
c,9.5,50.5,2020-01-01,2020-01-12
";

fn numbers(value: &Value) -> Vec<f64> {
    match value.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![value.as_f64().unwrap()],
    }
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() <= tolerance,
        "{value} is not {expected}"
    );
}

#[tokio::test]
async fn exposures_agree_with_daily_predictions_and_their_joint_draws() {
    const DRAWS: usize = 4000;
    let (app, fit) = fitted(json!({"model": "ar1_field"})).await;
    let mut days = String::from("lon,lat,time\n");
    for (place, range) in [
        ("9.5,50.5", 1..=12),
        ("8.4,51.6", 13..=16),
        ("9.52,50.5", 4..=9),
    ] {
        days.extend(range.map(|day| format!("{place},2020-01-{day:02}\n")));
    }
    let url = format!("{fit}/predict?target=true&draws={DRAWS}&seed=9");
    let daily = app.post_csv(&url, days).await.ok()["rows"].take();
    let daily = daily.as_array().unwrap();
    let averaged = |rows: &[Value]| -> Vec<f64> {
        let draws: Vec<_> = rows.iter().map(|row| numbers(&row["draws"])).collect();
        (0..DRAWS)
            .map(|k| mean_and_sd(draws.iter().map(|day| day[k])).0)
            .collect()
    };

    let url = format!("{fit}/exposures?realisations={DRAWS}");
    let rows = app.post_csv(&url, HISTORY).await.ok()["rows"].take();
    let ids = app.post_csv(&format!("{url}&by=id"), HISTORY).await.ok()["rows"].take();
    for (found, days) in [
        (&rows[0], 0..12),
        (&rows[2], 12..16),
        (&rows[1], 16..22),
        (&ids[0], 0..16),
    ] {
        assert_eq!(found["steps"], days.len());
        let exact = mean_and_sd(
            daily[days.clone()]
                .iter()
                .map(|day| day["mean"].as_f64().unwrap()),
        )
        .0;
        let mut draws = averaged(&daily[days]);
        let sd = mean_and_sd(draws.iter().copied()).1;
        draws.sort_by(f64::total_cmp);
        assert_near(&found["mean"], exact, 4.0 * found["se"].as_f64().unwrap());
        assert_near(&found["sd"], sd, 0.08 * sd);
        assert_near(&found["lower"], draws[DRAWS / 40], 0.3 * sd);
        assert_near(&found["upper"], draws[DRAWS - DRAWS / 40], 0.3 * sd);
    }
    assert_eq!(
        (&ids[0]["id"], &ids[0]["mean"]),
        (&json!("007"), &rows[2]["history_mean"])
    );

    let drawn = app
        .post_csv(&format!("{fit}/exposures?draws={DRAWS}"), HISTORY)
        .await
        .ok()["rows"]
        .take();
    assert_eq!(drawn[0]["draws"], drawn[3]["draws"], "housemates");
    let gap = |a: Vec<f64>, b: Vec<f64>| mean_and_sd(a.iter().zip(b).map(|(a, b)| a - b)).1;
    let expected = gap(averaged(&daily[..12]), averaged(&daily[16..]));
    let found = gap(numbers(&drawn[0]["draws"]), numbers(&drawn[1]["draws"]));
    assert_near(&json!(found), expected, 0.08 * expected);
}

#[tokio::test]
async fn exposures_keep_their_rows_across_chunks() {
    let (app, fit) = fitted(json!({})).await;
    let mut body = String::from("id,lon,lat,from,to\n");
    // Two addresses and days in turn, so that a misplaced row shows.
    let stays = ["9,51,2020-01-07,2020-01-07", "8,50,2020-01-02,2020-01-02"];
    body.extend((0..9000).map(|row| format!("p{row},{}\n", stays[row % 2])));
    let rows = app.post_csv(&format!("{fit}/exposures"), body).await.ok()["rows"].take();
    let days = "lon,lat,time\n9,51,2020-01-07\n8,50,2020-01-02\n";
    let exact = app
        .post_csv(&format!("{fit}/predict?target=true"), days)
        .await
        .ok()["rows"]
        .take();
    for row in 0..9000 {
        assert_eq!(rows[row]["id"], format!("p{row}"));
        let se = rows[row]["se"].as_f64().unwrap();
        assert_near(
            &rows[row]["mean"],
            exact[row % 2]["mean"].as_f64().unwrap(),
            4.0 * se,
        );
    }
}

#[tokio::test]
async fn exposures_need_a_key_and_usable_rows() {
    let (app, fit) = fitted(json!({"covariates": ["altitude"]})).await;
    let url = format!("{fit}/exposures");
    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    app.anonymous().get(&fit).await.ok();
    app.anonymous()
        .post_csv(&url, HISTORY)
        .await
        .refused(401, "key");
    app.post_csv(&url, HISTORY).await.refused(422, "altitude");

    let clean = json!([{"id": "a", "lon": 9.5, "lat": 50.5, "from": "2020-01-02", "to": "2020-01-19", "altitude": 90}]);
    let saved = "ID;Longitude;Latitude;From;To;Altitude\r\na;9,5;50,5;02.01.2020;19.01.2020;90\r\n";
    assert_eq!(
        app.post(&url, clean).await.ok(),
        app.post_csv(&url, saved).await.ok()
    );
    let csv = app
        .post_csv(&format!("{url}?format=csv&draws=2"), saved)
        .await;
    assert_eq!(csv.headers["cache-control"], "no-store");
    assert!(
        csv.text
            .contains("history_sd,draw_1,draw_2\na,2020-01-02,2020-01-19,18,")
    );

    let row = "a,9,51,2020-01-01,2020-01-05\n";
    for (query, rows, cause) in [
        ("", "a,9,51,2020-01-05,2020-01-04\n".into(), "row 1: from"),
        ("", "a,9,51,2019-01-05,2020-01-04\n".into(), "before"),
        ("", "a,9,51,2020-01-05,2030-01-04\n".into(), "366"),
        ("", "a,,,2020-01-01,2020-01-04\n".into(), "blank"),
        ("", row.repeat(2001), "2000"),
        ("draws=0", row.into(), "draws"),
        ("realisations=1", row.into(), "realisations"),
        ("draws=10000", row.repeat(2001), "rows times draws"),
    ] {
        let body = format!("id,lon,lat,from,to\n{rows}");
        app.post_csv(&format!("{url}?{query}"), body)
            .await
            .refused(422, cause);
    }
}

#[tokio::test]
async fn abandoned_exposures_give_up_their_turn() {
    let (app, fit) = fitted(json!({})).await;
    let mut body = String::from("id,lon,lat,from,to\n");
    body.extend((0..25_000).map(|row| format!("p{row},9.{row:05},51,2020-01-01,2020-12-31\n")));
    // Either would hold one of the two turns for many minutes.
    for _ in 0..2 {
        let request = app.request(Method::POST, &format!("{fit}/exposures?realisations=10000"));
        let sent = request
            .body(body.clone())
            .timeout(Duration::from_secs(1))
            .send();
        assert!(sent.await.unwrap_err().is_timeout());
    }
    let url = format!("{fit}/exposures");
    let next = tokio::time::timeout(Duration::from_secs(60), app.post_csv(&url, HISTORY));
    next.await.unwrap().ok();
}

#[tokio::test]
async fn a_realisation_repeats_and_is_summarised_beside_the_data_and_the_mean() {
    let (app, fit) = fitted(json!({"model": "ar1_field"})).await;
    let grid = "bbox=8,50,10,52&nx=6&ny=5";
    let url = |number| format!("{fit}/realisations/{number}?from=2020-01-07&to=2020-01-08&{grid}");
    let drawn = app.get(&url(3)).await.ok();
    assert_eq!(app.get(&url(3)).await.ok(), drawn);
    for other in [url(4), url(3) + "&seed=1"] {
        assert_ne!(app.get(&other).await.ok()["values"], drawn["values"]);
    }
    let csv = app.get(&(url(3) + "&format=csv")).await.text;
    let last = format!("2020-01-08,{}\n", drawn["values"][1][4][5]);
    assert!(csv.ends_with(&last) && csv.lines().count() == 61, "{csv}");

    let mut means = Vec::new();
    for day in ["2020-01-07", "2020-01-08"] {
        means.extend(numbers(
            &app.get(&format!("{fit}/map?date={day}&{grid}")).await.ok()["mean"],
        ));
    }
    let readings = app
        .get("/v1/networks/n/readings?pollutant=pm10&from=2020-01-07&to=2020-01-08")
        .await
        .ok();
    let readings = readings["rows"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|row| numbers(&row["value"]));
    for (name, mut values) in [
        ("realisation", numbers(&drawn["values"])),
        ("predictive_mean", means),
        ("data", readings.collect()),
    ] {
        values.sort_by(f64::total_cmp);
        let (n, (mean, sd)) = (values.len(), mean_and_sd(values.iter().copied()));
        let skewness = mean_and_sd(values.iter().map(|value| ((value - mean) / sd).powi(3))).0;
        let median = values[n / 2 - 1].midpoint(values[n / 2]);
        for (field, expected) in [
            ("n", n as f64),
            ("min", values[0]),
            ("max", values[n - 1]),
            ("mean", mean),
            ("sd", sd),
            ("cv", sd / mean),
            ("skewness", skewness),
            ("median", median),
        ] {
            assert_near(&drawn["summary"][name][field], expected, 0.01);
        }
    }

    let ahead = app
        .get(&format!("{fit}/realisations/1?from=2020-02-01&{grid}"))
        .await
        .ok();
    assert!(ahead["summary"]["data"].is_null());
    app.get(&url(0)).await.refused(422, "number");
    let large = format!("{fit}/realisations/1?from=2020-01-01&to=2020-12-31&nx=300&ny=300");
    app.get(&large).await.refused(422, "cells times steps");
}
