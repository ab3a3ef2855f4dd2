//! `/v1/live`: following the readings, refits on a schedule, and which fit is in service.

use std::time::{Duration, Instant};

use hazefield::air::calendar::Zone;
use hazefield::air::schedule::next_tick;
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network, request};
use crate::forecasts::load_weather;

pub const LIVE: &str = "/v1/live/m";
pub const READINGS: &str = "/v1/networks/n/readings";

pub fn pinned() -> Value {
    json!({"model": "ar1_field", "transform": "none",
        "fixed": {"intercept": 30, "rho": 0.8, "variance": 40, "range_km": 200, "nugget": 5}})
}

pub async fn until(app: &TestApp, holds: impl Fn(&Value) -> bool) -> Value {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        let state = app.get(LIVE).await.ok();
        if holds(&state) {
            return state;
        }
        assert!(Instant::now() < deadline, "{state}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub async fn define(app: &TestApp, changes: Value) -> Value {
    app.put(
        LIVE,
        json!({"fit": request(changes), "refit": "0 3 29 2 *"}),
    )
    .await
    .ok()
}

pub async fn in_service(changes: Value) -> (TestApp, Value) {
    let app = TestApp::start().await;
    load_network(&app).await;
    load_weather(&app, 1..=20).await;
    define(&app, changes).await;
    let state = until(&app, |state| !state["fit"].is_null()).await;
    (app, state)
}

async fn execute(app: &TestApp, sql: &'static str) {
    sqlx::raw_sql(sql)
        .execute(app.state.store.pool())
        .await
        .unwrap();
}

/// Makes the next tick due, and queues three more copies of it, as if it were delivered again.
async fn tick(app: &TestApp) {
    execute(
        app,
        "select graphile_worker.add_job('refit', payload) from graphile_worker._private_jobs, generate_series(1, 3)
         where key like 'refit:%';
         update graphile_worker._private_jobs set run_at = now() where key like 'refit:%'",
    )
    .await;
}

fn path_of(id: &Value) -> String {
    format!("/v1/fits/{}", id.as_str().unwrap())
}

#[tokio::test]
async fn changed_data_give_the_forecasts_of_a_new_fit_with_the_same_parameters() {
    let (app, state) = in_service(pinned()).await;
    assert_eq!(state["data_through"], "2020-01-20");
    let station = json!([{"station": "new", "lon": 9.4, "lat": 50.6}]);
    app.post("/v1/networks/n/stations", station).await.ok();
    for (row, through, stations) in [
        ("S0,2020-01-22,60", "2020-01-22", 9),
        ("S1,2020-01-21,70", "2020-01-22", 9),
        ("S2,2020-01-20,90", "2020-01-22", 9),
        ("new,2020-01-23,5", "2020-01-23", 10),
    ] {
        app.post_csv(READINGS, format!("station,time,pm10\n{row}\n"))
            .await
            .ok();
        let live = app.get(&format!("{LIVE}/forecast")).await.ok();
        assert_eq!(
            (&live["fit"], &live["data_through"]),
            (&state["fit"], &json!(through))
        );
        let (fresh, _) = fit(&app, pinned()).await;
        let fresh = app.get(&format!("{fresh}/forecast")).await.ok();
        assert_eq!(live["rows"].as_array().unwrap().len(), stations);
        for (station, name) in
            (0..stations).flat_map(|station| [(station, "mean"), (station, "sd")])
        {
            let [live, fresh] =
                [&live, &fresh].map(|reply| reply["rows"][station][name].as_f64().unwrap());
            assert!(
                (live - fresh).abs() < 0.02,
                "after {row}: {name} {live} against {fresh}"
            );
        }
    }

    app.post_csv(READINGS, "station,time,pm10\nS0,2120-01-24,20\n")
        .await
        .ok();
    let map = app
        .get(&format!("{LIVE}/map?date=2020-01-24&nx=2&ny=2"))
        .await
        .ok();
    assert_eq!(map["data_through"], "2020-01-23");
    assert!(map["data_age_steps"].as_i64().unwrap() > 365);
    let csv = app
        .post_csv(
            &format!("{LIVE}/predict?format=csv"),
            "station,time\nnew,2020-01-24\n",
        )
        .await;
    assert_eq!(csv.headers["hazefield-data-through"], "2020-01-23");
    let frozen = app
        .get(&format!("{}/forecast", path_of(&state["fit"])))
        .await
        .ok();
    assert_eq!(frozen["rows"][0]["time"], "2020-01-21");
}

#[tokio::test]
async fn a_weather_forecast_arrives_without_a_refit() {
    let (app, _) = in_service(json!({"covariates": ["wind"]})).await;
    let url = format!("{LIVE}/forecast");
    app.get(&url).await.refused(422, "\"wind\"");
    load_weather(&app, 21..=21).await;
    assert_eq!(app.get(&url).await.ok()["rows"][0]["time"], "2020-01-21");
}

#[tokio::test]
async fn each_tick_refits_once_and_old_fits_are_pruned() {
    let (app, first) = in_service(pinned()).await;
    app.start_worker();
    app.post_csv(READINGS, "station,time,pm10\nS0,2021-01-10,30\n")
        .await
        .ok();
    tick(&app).await;
    let second = until(&app, |state| state["fit"] != first["fit"]).await;
    assert_eq!(second["previous_fit"], first["fit"]);
    assert!(second["next_refit"].as_str() > first["next_refit"].as_str());
    let window = app.get(&path_of(&second["fit"])).await.ok();
    assert_eq!(
        (&window["from"], &window["to"]),
        (&json!("2020-01-12"), &json!("2021-01-10"))
    );

    tick(&app).await;
    let third = until(&app, |state| state["fit"] != second["fit"]).await;
    assert_eq!(
        (&third["previous_fit"], &third["refit_error"]),
        (&second["fit"], &Value::Null)
    );
    assert_eq!(app.get(&path_of(&first["fit"])).await.status, 404);
    app.delete(&path_of(&third["fit"]))
        .await
        .refused(409, "in service");
    assert_eq!(app.delete(LIVE).await.status, 204);
    assert_eq!(app.get("/v1/fits").await.ok()["rows"], json!([]));
}

#[tokio::test]
async fn a_tick_that_the_queue_lost_still_refits() {
    let (app, first) = in_service(pinned()).await;
    execute(
        &app,
        "delete from graphile_worker._private_jobs; update live_models set next_refit = now()",
    )
    .await;
    let second = until(&app, |state| state["fit"] != first["fit"]).await;
    assert_eq!(second["next_refit"], first["next_refit"]);
}

#[tokio::test]
async fn a_second_api_follows_readings_refits_and_removal_made_through_the_first() {
    let (app, first) = in_service(pinned()).await;
    let (twin, forecast) = (app.another_process().await, format!("{LIVE}/forecast"));
    // Each process may serve what it holds for up to a second.
    let agreed = async || {
        tokio::time::sleep(Duration::from_millis(1100)).await;
        let seen = twin.get(&forecast).await.ok();
        assert_eq!(seen, app.get(&forecast).await.ok());
        seen
    };
    assert_eq!(agreed().await["data_through"], "2020-01-20");
    app.post_csv(READINGS, "station,time,pm10\nS0,2020-01-21,60\n")
        .await
        .ok();
    assert_eq!(agreed().await["data_through"], "2020-01-21");
    twin.start_worker();
    tick(&app).await;
    let second = until(&app, |state| state["fit"] != first["fit"]).await;
    assert_eq!(agreed().await["fit"], second["fit"]);
    app.delete(LIVE).await;
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert_eq!(twin.get(&forecast).await.status, 404);
}

#[tokio::test]
async fn a_bad_refit_leaves_the_last_good_fit_in_service() {
    let (app, first) = in_service(pinned()).await;
    assert_eq!(first["converged"], true);
    // No small data set fails to converge reliably, so the verdict is changed as it is stored.
    execute(
        &app,
        "create function doubt() returns trigger language plpgsql as $$ begin
             new.result = jsonb_set(new.result::jsonb, '{converged}', 'false'); return new; end $$;
         create trigger doubt before update of result on jobs for each row execute function doubt()",
    )
    .await;
    define(&app, pinned()).await;
    let state = until(&app, |state| state["latest_status"] == "succeeded").await;
    assert!(
        state["refit_error"]
            .as_str()
            .unwrap()
            .contains("did not converge")
    );
    assert_eq!(state["fit"], first["fit"]);

    // The window moves on to hold a single reading.
    app.post_csv(READINGS, "station,time,pm10\nS0,2021-06-01,30\n")
        .await
        .ok();
    tick(&app).await;
    let state = until(&app, |state| state["next_refit"] != first["next_refit"]).await;
    assert!(
        state["refit_error"]
            .as_str()
            .unwrap()
            .contains("did not start"),
        "{state}"
    );
    assert_eq!(
        app.get(&format!("{LIVE}/forecast")).await.ok()["fit"],
        first["fit"]
    );
    assert_eq!(app.delete("/v1/networks/n").await.status, 204);
    app.get(LIVE).await.refused(404, "no live model");
}

#[tokio::test]
async fn mistakes_and_strangers_are_refused() {
    let app = TestApp::builder().without_worker().start().await;
    load_network(&app).await;
    let fit = request(json!({}));
    for (body, cause) in [
        (
            json!({"fit": fit, "refit": "daily"}),
            "not a cron expression",
        ),
        (json!({"fit": fit, "refit": "* * * * * *"}), "five fields"),
        (json!({"fit": fit, "refit": "0 3 30 2 *"}), "0 3 30 2 *"),
        (json!({"fit": fit, "window_days": 0}), "window_days is 0"),
        (
            json!({"fit": request(json!({"to": "2020-01-05"}))}),
            "no from or to",
        ),
        (json!({"fit": request(json!({"modle": "gp"}))}), "modle"),
        (
            json!({"fit": request(json!({"pollutant": "o3"}))}),
            "no readings of",
        ),
    ] {
        app.put(LIVE, body).await.refused(422, cause);
    }
    assert_eq!(app.get("/v1/live").await.ok()["rows"], json!([]));
    assert_eq!(define(&app, json!({})).await["fit"], Value::Null);
    let forecast = format!("{LIVE}/forecast");
    app.get(&forecast).await.refused(409, "first fit");
    load_weather(&app, 1..=20).await;
    app.put(LIVE, json!({"fit": request(json!({"pollutant": "wind"}))}))
        .await
        .refused(409, "cannot change");

    let stranger = app.anonymous();
    stranger.get(&forecast).await.refused(401, "key");
    assert_eq!(stranger.get("/v1/live").await.ok()["rows"], json!([]));
    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    assert_eq!(stranger.get("/v1/live").await.ok()["rows"][0]["name"], "m");
    stranger.delete(LIVE).await.refused(401, "key");
}

#[test]
fn ticks_follow_the_networks_clock() {
    let zone = Zone::parse("Europe/Madrid").unwrap();
    let next = |cron, after: &str| {
        next_tick(cron, &zone, after.parse().unwrap())
            .unwrap()
            .to_string()
    };
    assert_eq!(
        next("0 3 * * *", "2024-03-30T02:00:00Z"),
        "2024-03-31T01:00:00Z"
    );
    assert_eq!(
        next("0 3 29 2 *", "2024-03-01T00:00:00.5Z"),
        "2028-02-29T02:00:00Z"
    );
}
