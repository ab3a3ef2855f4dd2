//! Networks and their stations.

use serde_json::json;

use crate::app::TestApp;

pub const STATIONS: &str = "/v1/networks/n/stations";
pub const READINGS: &str = "/v1/networks/n/readings";

/// A service whose network `n` has the stations `007`, `A` and `B`.
pub async fn with_network(time_zone: &str) -> TestApp {
    let app = TestApp::start().await;
    app.put("/v1/networks/n", json!({"time_zone": time_zone}))
        .await
        .ok();
    let stations =
        "station,lon,lat,altitude,kind\nB,11,51,,rural\nA,10,50,120,urban\n007,9,49,30,urban\n";
    app.post_csv(STATIONS, stations).await.ok();
    app
}

#[tokio::test]
async fn only_public_networks_are_read_without_a_key() {
    let app = with_network("+01:00").await;
    let (stranger, public) = (
        app.anonymous(),
        json!({"time_zone": "+01:00", "public": true}),
    );
    for path in ["/v1/networks/n", "/v1/networks/absent", STATIONS, READINGS] {
        stranger.get(path).await.refused(401, "key");
    }
    assert_eq!(stranger.get("/v1/networks").await.ok()["rows"], json!([]));
    app.put("/v1/networks/n", public.clone()).await.ok();
    assert_eq!(
        stranger.get("/v1/networks").await.ok()["rows"][0]["name"],
        "n"
    );
    stranger.get(READINGS).await.ok();
    stranger
        .put("/v1/networks/n", public)
        .await
        .refused(401, "key");
    stranger.delete("/v1/networks/n").await.refused(401, "key");
    for path in [STATIONS, READINGS] {
        stranger.post_csv(path, "").await.refused(401, "key");
    }
}

#[tokio::test]
async fn the_time_zone_is_fixed_by_the_first_reading() {
    let app = with_network("+01:00").await;
    let put = |zone| app.put("/v1/networks/n", json!({"time_zone": zone}));
    put("Mars").await.refused(422, "time_zone");
    put("Europe/Madrid").await.ok();
    app.post_csv(READINGS, "station,time,pm10\nA,2024-01-01,1\n")
        .await
        .ok();
    put("Europe/Madrid").await.ok();
    put("+01:00").await.refused(409, "has readings");
}

#[tokio::test]
async fn deleting_a_network_leaves_no_readings() {
    let app = with_network("+00:00").await;
    app.post_csv(READINGS, "station,time,pm10\nA,2024-01-01,1\n")
        .await
        .ok();
    assert_eq!(app.delete("/v1/networks/n").await.status, 204);
    app.get(STATIONS).await.refused(404, "no network");
    let count = sqlx::query_scalar::<_, i64>("select count(*) from readings");
    assert_eq!(count.fetch_one(app.state.store.pool()).await.unwrap(), 0);
}

#[tokio::test]
async fn stations_merge_and_blanks_delete_nothing() {
    let app = with_network("+00:00").await;
    let rows = json!([{"station": "A", "lon": null, "lat": null}, {"station": "B", "lon": 11, "lat": 51, "altitude": 7}]);
    let reply = app.post(STATIONS, rows).await.ok();
    assert_eq!(
        [&reply["inserted"], &reply["updated"], &reply["unchanged"]],
        [0, 1, 1]
    );
    let page = app.get(&format!("{STATIONS}?limit=2")).await.ok();
    assert_eq!(page["rows"][0]["station"], "007");
    assert_eq!(page["rows"][1]["lon"], 10.0);
    let last = app.get(page["next"].as_str().unwrap()).await.ok();
    assert_eq!(
        last["rows"],
        json!([{"station": "B", "lon": 11.0, "lat": 51.0, "altitude": 7.0, "kind": "rural"}])
    );
}

#[tokio::test]
async fn impossible_positions_are_refused() {
    let app = with_network("+00:00").await;
    for (row, cause) in [
        ("C,0,0", "placeholder"),
        ("C,35.1,111.04", "swapped"),
        ("C,3,", "both"),
        ("C,1,2\nC,1,3", "line 3"),
    ] {
        app.post_csv(STATIONS, format!("station,lon,lat\n{row}\n"))
            .await
            .refused(422, cause);
    }
}

#[tokio::test]
async fn exports_are_inert_and_upload_unchanged() {
    let app = with_network("Europe/Madrid").await;
    let id = "=SUM(1;\"2\")";
    app.post(STATIONS, json!([{"station": id, "lon": -3.125, "lat": 40}]))
        .await
        .ok();
    let rows = json!([
        {"station": id, "time": "2024-01-01", "pm10": -0.4, "no2 (ppb)": 3.125},
        {"station": "A", "time": "2024-01-01T00:15", "duration": "15m", "instrument": "2", "status": "verified", "wind": 2},
    ]);
    app.post(READINGS, rows).await.ok();
    for (path, count) in [(STATIONS, 4), (READINGS, 3)] {
        let export = app.get(&format!("{path}?format=csv")).await.text;
        assert!(export.contains("\"'=SUM"), "{export}");
        assert_eq!(app.post_csv(path, export).await.ok()["unchanged"], count);
    }
}

#[tokio::test]
async fn attributes_are_limited_over_all_uploads() {
    let app = with_network("+00:00").await;
    let table = |prefix: &str| {
        let names: String = (0..1000).map(|at| format!(",{prefix}{at}")).collect();
        format!("station,lon,lat{names}\nA,10,50{}\n", ",1".repeat(1000))
    };
    for _ in 0..2 {
        app.post_csv(STATIONS, table("first")).await.ok();
    }
    let refusal = app.post_csv(STATIONS, table("second")).await;
    refusal.refused(422, "2002 attribute names");
}

#[tokio::test]
async fn stations_that_change_nothing_leave_the_version_of_the_data() {
    let app = with_network("+00:00").await;
    let version = async || {
        let query = sqlx::query_scalar::<_, i64>("select data_version from networks");
        query.fetch_one(app.state.store.pool()).await.unwrap()
    };
    let (before, moved) = (version().await, "station,lon,lat\nA,10,52\n");
    app.post_csv(STATIONS, "station,lon,lat\nA,10,50\n")
        .await
        .ok();
    app.post_csv(&format!("{STATIONS}?dry_run=true"), moved)
        .await
        .ok();
    assert_eq!(version().await, before);
    app.post_csv(STATIONS, moved).await.ok();
    assert!(version().await > before);
}
