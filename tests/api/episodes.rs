//! `/v1/networks/{network}/episodes`.

use serde_json::{Value, json};

use crate::app::TestApp;

const EPISODES: &str = "/v1/networks/n/episodes";

/// Hourly index values. A has a gap at 04:00, C has one reading, and nobody passes 200.
async fn loaded() -> TestApp {
    let app = network().await;
    let mut rows = String::from("station,time,api\n");
    let a = ["50", "100", "101", "200", "", "150", "40", "40"];
    let b = ["20", "20", "20", "120", "130", "20", "20", "20"];
    for (station, values) in [("A", &a[..]), ("B", &b), ("C", &["70"])] {
        for (hour, value) in values.iter().enumerate() {
            rows += &format!("{station},2020-01-01T{hour:02}:00Z,{value}\n");
        }
    }
    app.post_csv("/v1/networks/n/readings", rows).await.ok();
    app
}

async fn network() -> TestApp {
    let app = TestApp::start().await;
    app.put("/v1/networks/n", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    let stations = "station,lon,lat\nA,9,50\nB,10,50\nC,11,50\n";
    app.post_csv("/v1/networks/n/stations", stations).await.ok();
    app
}

fn hourly(more: &str) -> String {
    format!("{EPISODES}?pollutant=api&step=hour{more}")
}

fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

#[tokio::test]
async fn counts_stop_at_gaps_and_a_state_never_seen_has_no_times() {
    let app = loaded().await;
    let reply = app.get(&hourly("")).await.ok();
    let a = &reply["rows"][0];
    assert_eq!(reply["rows"].as_array().unwrap().len(), 2);
    assert_eq!(reply["breaks"], json!([100.0, 200.0]));
    assert_eq!(reply["prior"]["stations"], json!([2, 2, 0]));
    assert!(reply["warnings"][0].as_str().unwrap().contains("state 2"));
    assert_eq!(a["counts"], json!([[2, 1, 0], [1, 1, 0], [0, 0, 0]]));
    assert_eq!(a["transition_mle"][1], json!([0.5, 0.5, 0.0]));
    assert_eq!(a["transition_mle"][2], json!([null, null, null]));
    assert_eq!(a["last_time"], "2020-01-01T07:00:00+00:00");
    assert_eq!(a["order"]["steps"], 3);
    let alpha = numbers(&reply["prior"]["alpha"][0]);
    let expected = (alpha[1] + 1.0) / (alpha.iter().sum::<f64>() + 3.0);
    let [lower, mean, upper] =
        [&a["lower"], a, &a["upper"]].map(|one| numbers(&one["transition"][0])[1]);
    assert!((mean - expected).abs() < 1e-12 && lower < mean && mean < upper);
    assert!((numbers(&a["steady_state"]).iter().sum::<f64>() - 1.0).abs() < 1e-9);
    for times in [&a["residence"], &a["return_time"], &a["first_passage"][0]] {
        assert!(times[1].as_f64().unwrap() > 1.0 && times[2].is_null());
    }

    let csv = app.get(&hourly("&format=csv")).await.text;
    assert!(csv.contains("\nA,counts,0,1,,1.0,,,,,\n"), "{csv}");
    for (label, value) in [
        ("forecast,1,0,6", &a["forecast"][3][1][0]),
        ("first_passage,1,0,", &a["first_passage"][1][0]),
        ("return_time,1,,", &a["return_time"][1]),
        (
            "residence_distribution,1,,2",
            &a["residence_distribution"][1][1],
        ),
    ] {
        assert!(csv.contains(&format!("\nA,{label},{value},")), "{label}");
    }
}

#[tokio::test]
async fn filters_choose_the_rows_and_the_period_and_the_seed_fixes_the_draws() {
    let app = loaded().await;
    let row =
        async |more: &str, index: usize| app.get(&hourly(more)).await.ok()["rows"][index].clone();
    let b = row("", 1).await;
    assert_eq!(row("&station=B", 0).await, b);
    let reseeded = row("&seed=2", 1).await;
    assert_eq!(reseeded["transition"], b["transition"]);
    assert_ne!(reseeded["upper"], b["upper"]);
    let narrow = row("&level=0.5", 1).await;
    assert!(narrow["upper"]["residence"][0].as_f64() < b["upper"]["residence"][0].as_f64());
    let part = row("&from=2020-01-01T02:00&to=2020-01-01T04:00&breaks=125", 1).await;
    assert_eq!(part["counts"], json!([[1, 1], [0, 0]]));
}

#[tokio::test]
async fn one_station_of_daily_concentrations_gets_the_weak_prior() {
    let app = network().await;
    let rows =
        "station,time,pm10\nA,2020-01-01,9\nA,2020-01-02,50\nA,2020-01-03,12\nA,2020-01-04,7\n";
    app.post_csv("/v1/networks/n/readings", rows).await.ok();
    let path = format!("{EPISODES}?pollutant=PM10");
    app.get(&path)
        .await
        .refused(422, "breaks is required for pm10");
    let hours = format!("{path}&breaks=50&step=hour");
    app.get(&hours).await.refused(422, "no two consecutive");
    let reply = app.get(&format!("{path}&breaks=50")).await.ok();
    let a = &reply["rows"][0];
    assert_eq!(a["transition"], json!([[0.875, 0.125], [0.5, 0.5]]));
    assert_eq!(a["residence"], json!([8.0, null]));
    assert_eq!(a["residence_basis"][0], "no_posterior_mean");
    assert!(a["order"].is_null());
}

#[tokio::test]
async fn bad_requests_are_refused_by_name() {
    let app = loaded().await;
    for (more, cause) in [
        ("&breaks=200,100", "rising numbers"),
        ("&breaks=", "rising numbers"),
        ("&breaks=1,2,3,4,5,6,7,8,9,10", "1 to 9"),
        ("&breaks=NaN", "breaks is NaN"),
        ("&horizons=0", "horizons is 0"),
        ("&max_residence=1001", "max_residence is 1001"),
        ("&draws=5", "draws is 5"),
        ("&level=1", "level is 1"),
        ("&max_residence=1000&draws=20000", "figures × draws"),
        ("&station=C", "station \"C\" has no two"),
        ("&station=Z", "Z"),
        ("&from=2021-01-01", "the network has no two"),
    ] {
        app.get(&hourly(more)).await.refused(422, cause);
    }
    app.get(&hourly("&brakes=1")).await.refused(400, "brakes");
    assert_eq!(app.anonymous().get(&hourly("")).await.status, 401);
}
