//! Corrections, invalidations and undoing.

use serde_json::{Value, json};

use crate::app::TestApp;
use crate::networks::{READINGS, STATIONS, with_network};

const UPLOADS: &str = "/v1/networks/n/uploads";
const INVALIDATIONS: &str = "/v1/networks/n/invalidations";

/// Uploads `day,value,status` rows of January for station A.
async fn send(app: &TestApp, rows: &str) -> Value {
    let rows: String = rows
        .split(' ')
        .map(|row| format!("A,2024-01-{row}\n"))
        .collect();
    app.post_csv(READINGS, format!("station,time,pm10,status\n{rows}"))
        .await
        .ok()
}

fn invalidation(from: u8, to: u8) -> Value {
    let [from, to] = [from, to].map(|day| format!("2024-01-{day:02}"));
    json!({"station": "A", "pollutant": "PM10", "from": from, "to": to, "reason": "pump fault"})
}

async fn undo(app: &TestApp, reply: &Value) -> Value {
    app.delete(&format!("{UPLOADS}/{}", reply["upload"]))
        .await
        .ok()
}

/// `day=value` and the status's initial, for every row of every page.
async fn listed(app: &TestApp, suffix: &str) -> String {
    let (mut rows, mut next) = (Vec::new(), Some(format!("{READINGS}{suffix}")));
    while let Some(path) = next {
        let page = app.get(&path).await.ok();
        for row in page["rows"].as_array().unwrap() {
            let [time, status] = ["time", "status"].map(|name| row[name].as_str().unwrap());
            rows.push(format!(
                "{}={}{}",
                &time[9..10],
                row["value"].as_f64().unwrap(),
                &status[..1]
            ));
        }
        next = page["next"].as_str().map(str::to_owned);
    }
    rows.join(" ")
}

#[tokio::test]
async fn corrections_keep_the_old_value_and_verified_ones_stand() {
    let app = with_network("+01:00").await;
    let first = send(&app, "01,10, 02,20,").await;
    assert_eq!(listed(&app, "/history").await, "");
    let second = send(&app, "01,11, 02,21,verified").await;
    assert_eq!(send(&app, "01,12, 02,22,").await["skipped"], 1);
    assert_eq!(listed(&app, "").await, "1=12p 2=21v");
    assert_eq!(listed(&app, "/history?limit=1").await, "1=10p 1=11p 2=20p");
    let history = app
        .get(&format!("{READINGS}/history?station=A&from=2024-01-02"))
        .await
        .ok();
    assert_eq!(history["rows"][0]["upload"], first["upload"]);
    assert_eq!(history["rows"][0]["replaced_by"], second["upload"]);

    assert_eq!(
        undo(&app, &second).await,
        json!({"removed": 0, "restored": 1, "unchanged": 1})
    );
    assert_eq!(listed(&app, "").await, "1=12p 2=22p");
    let uploads = app.get(UPLOADS).await.ok();
    assert!(uploads["rows"][0]["undone"].is_null() && uploads["rows"][1]["undone"].is_string());
    assert_eq!(uploads["rows"][2]["report"]["inserted"], 2);
    let again = format!("{UPLOADS}/{}", second["upload"]);
    app.delete(&again).await.refused(409, "already undone");
    app.anonymous().delete(&again).await.refused(401, "key");
    app.put("/v1/networks/other", json!({"time_zone": "+01:00"}))
        .await
        .ok();
    let foreign = format!("/v1/networks/other/uploads/{}", first["upload"]);
    app.delete(&foreign).await.refused(404, "no upload");
}

#[tokio::test]
async fn invalidations_outlast_repeats_but_not_verified_corrections() {
    let app = with_network("+01:00").await;
    let file = "01,10, 02,20,verified 03,30,";
    send(&app, file).await;
    let marked = app.post(INVALIDATIONS, invalidation(1, 2)).await.ok();
    assert_eq!(marked["invalidated"], 2);
    assert_eq!(send(&app, file).await["skipped"], 2);
    let means = app.get(&format!("{READINGS}?step=day")).await.ok();
    assert_eq!(means["rows"].as_array().unwrap().len(), 1);
    let history = app.get(&format!("{READINGS}/history")).await.ok();
    assert_eq!(history["rows"][0]["reason"], "pump fault");
    send(&app, "01,11,verified 02,21,").await;
    assert_eq!(listed(&app, "").await, "1=11v 2=20i 3=30p");
    undo(&app, &marked).await;
    assert_eq!(listed(&app, "").await, "1=11v 2=20v 3=30p");
    for (field, value, cause) in [
        ("reason", " ", "reason"),
        ("station", "Z", "no station"),
        ("instrument", "9", "no such reading"),
    ] {
        let mut request = invalidation(1, 2);
        request[field] = value.into();
        app.post(INVALIDATIONS, request).await.refused(422, cause);
    }
}

#[tokio::test]
async fn every_change_raises_the_version_that_live_models_watch() {
    let app = with_network("+01:00").await;
    let version = async || {
        let query = sqlx::query_scalar::<_, i64>("select data_version from networks");
        query.fetch_one(app.state.store.pool()).await.unwrap()
    };
    send(&app, "01,10,").await;
    let before = version().await;
    let correction = send(&app, "01,11,").await;
    app.post(INVALIDATIONS, invalidation(1, 1)).await.ok();
    undo(&app, &correction).await;
    assert_eq!(version().await, before + 3);
    assert_eq!(listed(&app, "").await, "1=10i");
}

#[tokio::test]
async fn undoing_in_any_order_equals_never_having_sent() {
    // Each step has a day of its own, so that it is recorded whichever others came before.
    const STEPS: [&str; 5] = [
        "01,10, 02,20,verified 03,30, 04,1,",
        "01,11, 02,21, 03,30, 05,1,",
        "",
        "01,10, 02,22,verified 03,33, 06,1,",
        "01,12,verified 02,23, 07,1,",
    ];
    async fn run(app: &TestApp, steps: &[usize]) -> Vec<Value> {
        app.delete("/v1/networks/n").await;
        app.put("/v1/networks/n", json!({"time_zone": "+01:00"}))
            .await
            .ok();
        app.post_csv(STATIONS, "station,lon,lat\nA,10,50\n")
            .await
            .ok();
        let mut replies = Vec::new();
        for &step in steps {
            replies.push(match STEPS[step] {
                "" => serde_json::from_str(&app.post(INVALIDATIONS, invalidation(2, 3)).await.text)
                    .unwrap(),
                rows => send(app, rows).await,
            });
        }
        replies
    }
    let (app, fresh) = (TestApp::start().await, TestApp::start().await);
    for order in [
        [0, 1, 2, 3, 4],
        [4, 3, 2, 1, 0],
        [2, 0, 3, 1, 4],
        [1, 2, 0, 4, 3],
    ] {
        let mut left = vec![0, 1, 2, 3, 4];
        let replies = run(&app, &left).await;
        for step in order {
            undo(&app, &replies[step]).await;
            left.retain(|&other| other != step);
            run(&fresh, &left).await;
            for listing in ["", "/history"] {
                assert_eq!(
                    listed(&app, listing).await,
                    listed(&fresh, listing).await,
                    "{order:?} {left:?}"
                );
            }
        }
        assert_eq!(app.get("/v1/networks/n").await.ok()["variables"], json!([]));
    }
}

#[tokio::test]
async fn exports_are_inert_and_rebuild_the_network_whatever_stations_are_called() {
    let (app, copy) = (with_network("+01:00").await, with_network("+01:00").await);
    let names = [
        "=1+1", "+A1", "-2+3", "@x", "'=1", "'t Zand", "a;=1", "a,\"=1\"", "#1", "NA", "-5", "1e3",
        "[x]", "北京", "a|b",
    ];
    let stations =
        names.map(|name| json!({"station": name, "lon": 1.125, "lat": 2, "note": "=cmd"}));
    app.post(STATIONS, json!(stations)).await.ok();
    let readings = names.map(
        |name| json!({"station": name, "time": "2024-01-01", "instrument": "@1", "pm10": 1.125}),
    );
    app.post(READINGS, json!(readings)).await.ok();
    for path in [STATIONS, READINGS] {
        let listing = format!("{path}?format=csv");
        let export = app.get(&listing).await.text;
        for row in csv::Reader::from_reader(export.as_bytes()).records() {
            for cell in &row.unwrap() {
                assert!(
                    !cell.starts_with(['=', '+', '-', '@']) || cell == "-5",
                    "{cell}"
                );
            }
        }
        let reply = app.post_csv(path, export.clone()).await.ok();
        assert_eq!(
            [&reply["inserted"], &reply["updated"], &reply["skipped"]],
            [0; 3]
        );
        copy.post_csv(path, export.clone()).await.ok();
        assert_eq!(copy.get(&listing).await.text, export);
    }
}

#[tokio::test]
async fn undoing_and_invalidating_refuse_a_dry_run_that_they_do_not_have() {
    let app = with_network("+01:00").await;
    let first = send(&app, "01,10,").await;
    let undo = format!("{UPLOADS}/{}?dry_run=true", first["upload"]);
    app.delete(&undo).await.refused(400, "dry_run");
    let invalidate = format!("{INVALIDATIONS}?dry_run=true");
    app.post(&invalidate, invalidation(1, 1))
        .await
        .refused(400, "dry_run");
    assert_eq!(listed(&app, "").await, "1=10p");
}
