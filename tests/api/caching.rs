//! Validators, compression, the caches, request ids and metrics.

use std::io::Read;
use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::app::{Reply, TestApp};
use crate::fits::{fit, load_network};
use crate::live::{LIVE, READINGS, in_service, pinned};

async fn with(app: &TestApp, path: &str, name: &str, value: &str) -> Reply {
    Reply::to(app.request(Method::GET, path).header(name, value)).await
}

fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply.headers[name].to_str().unwrap()
}

#[tokio::test]
async fn a_result_is_computed_once_however_many_ask() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let map = format!("{fit}/map?date=2020-01-07&nx=150&ny=150");
    let replies = join_all((0..24).map(|_| app.get(&map))).await;
    let computed = replies
        .iter()
        .filter(|reply| header(reply, "cache-status").ends_with("miss"));
    assert_eq!(computed.count(), 1);
    assert!(
        replies
            .iter()
            .all(|reply| reply.status == 200 && reply.text == replies[0].text)
    );
    assert_eq!(header(&replies[0], "cache-control"), "private, max-age=60");
    app.anonymous().get(&map).await.refused(401, "key");
    app.with_key("a-wrong-key")
        .get(&map)
        .await
        .refused(401, "not valid");

    let publish = async |public| {
        app.put(
            "/v1/networks/n",
            json!({"time_zone": "+01:00", "public": public}),
        )
        .await
        .ok()
    };
    publish(true).await;
    assert_eq!(
        header(&app.anonymous().get(&map).await, "cache-control"),
        "public, max-age=60"
    );
    publish(false).await;
    app.anonymous().get(&map).await.refused(401, "key");
    app.get(&map).await.ok();
    app.delete(&fit).await;
    app.get(&map).await.refused(404, "no fit");
}

#[tokio::test]
async fn the_cache_keeps_within_its_memory() {
    let app = TestApp::builder()
        .settings(|settings| settings.cache.results_mib = 1)
        .start()
        .await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({"model": "idw"})).await;
    let map = |day: u32| format!("{fit}/map?date=2020-01-{day:02}&nx=40&ny=40");
    for day in 1..=20 {
        app.get(&map(day)).await.ok();
    }
    assert!(header(&app.get(&map(20)).await, "cache-status").ends_with("hit"));
    assert!(header(&app.get(&map(1)).await, "cache-status").ends_with("miss"));
    app.get(&format!("{fit}/map?date=2020-01-07&nx=300&ny=300"))
        .await
        .ok();
    let held = metric(&app.get("/metrics").await, "hazefield_cache_bytes").unwrap();
    assert!(held <= f64::from(1 << 20), "{held}");
}

#[tokio::test]
async fn each_encoding_has_a_strong_tag_that_gives_304() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let stream = format!("{READINGS}?format=csv");
    for path in [&format!("{fit}/map?date=2020-01-07"), READINGS, &stream] {
        let plain = app.get(path).await;
        let packed = app
            .request(Method::GET, path)
            .header("x-forwarded-for", "192.0.2.1")
            .header("accept-encoding", "br, gzip");
        let packed = packed.send().await.unwrap();
        let (headers, mut text) = (packed.headers().clone(), String::new());
        assert_eq!(headers["content-encoding"], "gzip");
        let bytes = packed.bytes().await.unwrap();
        flate2::read::GzDecoder::new(&bytes[..])
            .read_to_string(&mut text)
            .unwrap();
        assert!(
            text == plain.text && 4 * bytes.len() < 3 * text.len(),
            "{path}"
        );
        assert_eq!(
            with(&app, path, "accept-encoding", "gzip;q=0").await.text,
            plain.text
        );
        if path != stream {
            let tag = header(&plain, "etag");
            assert!(tag.starts_with('"') && headers["etag"] != tag);
            let again = with(&app, path, "if-none-match", &format!("\"other\", {tag}")).await;
            assert_eq!(
                (again.status, again.text.as_str(), header(&again, "etag")),
                (304, "", tag)
            );
            assert_eq!(
                with(&app, path, "if-none-match", "\"other\"").await.status,
                200
            );
        }
    }
}

#[tokio::test]
async fn a_large_reply_is_compressed_only_if_it_leaves_the_machine() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let map = format!("{fit}/map?date=2020-01-07&nx=200&ny=200");
    let stream = format!("{READINGS}?format=csv");
    let local = |path| {
        app.request(Method::GET, path)
            .header("accept-encoding", "gzip")
    };
    for (request, is_packed) in [
        (local(&map), false),
        (local(&stream), false),
        (local(&map).header("x-forwarded-for", "192.0.2.1"), true),
    ] {
        assert_eq!(
            request
                .send()
                .await
                .unwrap()
                .headers()
                .contains_key("content-encoding"),
            is_packed
        );
    }
}

#[tokio::test]
async fn new_readings_reach_this_process_at_once_and_another_within_a_second() {
    let (app, _) = in_service(pinned()).await;
    let other = app.another_process().await;
    let forecast = format!("{LIVE}/forecast");
    let before = other.get(&forecast).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let unchanged = with(&other, &forecast, "if-none-match", header(&before, "etag")).await;
    let age = |reply| {
        header(reply, "hazefield-data-age-seconds")
            .parse::<i64>()
            .unwrap()
    };
    assert!(unchanged.status == 304 && age(&unchanged) > age(&before));
    assert_eq!(app.get(&forecast).await.text, before.text);

    app.post_csv(READINGS, "station,time,pm10\nS0,2020-01-21,90\n")
        .await
        .ok();
    assert_eq!(app.get(&forecast).await.ok()["data_through"], "2020-01-21");
    tokio::time::sleep(Duration::from_secs(1)).await;
    let after = with(&other, &forecast, "if-none-match", header(&before, "etag")).await;
    assert_eq!(after.ok()["data_through"], "2020-01-21");
}

fn metric(page: &Reply, name: &str) -> Option<f64> {
    page.text
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

#[tokio::test]
async fn metrics_count_requests_jobs_and_age_without_naming_private_networks() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    for _ in 0..3 {
        app.get(&format!("{fit}/forecast")).await.ok();
    }
    let page = app.get("/metrics").await;
    for (name, value) in [
        (
            r#"hazefield_requests_total{status="200",method="GET",route="/v1/fits/{id}/forecast"}"#,
            3.0,
        ),
        (r#"hazefield_jobs{kind="fit",status="succeeded"}"#, 1.0),
        ("hazefield_cache_hits_total", 2.0),
        ("hazefield_cache_misses_total", 1.0),
        ("hazefield_fits_unconverged", 0.0),
        ("hazefield_database_up", 1.0),
    ] {
        assert_eq!(metric(&page, name), Some(value), "{name} in {}", page.text);
    }
    let name = r#"hazefield_data_age_seconds{network="n",variable="pm10"}"#;
    let end: jiff::Timestamp = "2020-01-21T00:00+01:00".parse().unwrap();
    let expected = jiff::Timestamp::now().duration_since(end).as_secs_f64();
    assert!((metric(&page, name).unwrap() - expected).abs() < 600.0);
    let anonymous = app.anonymous().get("/metrics").await;
    assert!(anonymous.status == 200 && !anonymous.text.contains("network=\""));
}

#[tokio::test]
async fn every_reply_has_a_request_id_and_a_plain_one_is_kept() {
    let app = TestApp::start().await;
    let id = async |given| {
        header(
            &with(&app, "/nowhere", "x-request-id", given).await,
            "x-request-id",
        )
        .to_owned()
    };
    assert_eq!(id("proxy-7f.3").await, "proxy-7f.3");
    let made = [id("a \"b\" status=200").await, id("").await];
    assert!(made[0] != made[1] && made.iter().all(|id| id.parse::<u64>().is_ok()));
}

#[tokio::test]
async fn a_revoked_key_loses_cached_results_in_every_process_within_a_second() {
    let (app, _) = in_service(pinned()).await;
    let made = app
        .post("/v1/keys", json!({"name": "wall", "scopes": ["read"]}))
        .await
        .ok();
    let key = made["key"].as_str().unwrap();
    let (here, there) = (app.with_key(key), app.another_process().await.with_key(key));
    let forecast = format!("{LIVE}/forecast");
    for reader in [&here, &there, &here, &there] {
        reader.get(&forecast).await.ok();
    }
    app.delete(&format!("/v1/keys/{}", made["id"].as_str().unwrap()))
        .await;
    here.get(&forecast).await.refused(401, "revoked");
    tokio::time::sleep(Duration::from_secs(1)).await;
    there.get(&forecast).await.refused(401, "revoked");
}
