//! Limits on sizes without a key, on rates, and on slow or numerous connections.

use std::num::NonZero;
use std::time::Duration;

use hazefield::settings::Limits;
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::app::{KEY, Reply, TestApp};
use crate::fits::{fit, load_network};
use crate::keys::holder;

async fn start(change: impl FnOnce(&mut Limits)) -> TestApp {
    let builder = TestApp::builder().settings(|settings| change(&mut settings.limits));
    builder.without_worker().start().await
}

#[tokio::test]
async fn without_a_key_large_requests_are_refused_and_ordinary_ones_served() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    let visitor = app.anonymous();
    let episodes = "/v1/networks/n/episodes?pollutant=pm10&step=day&breaks=30".to_owned();
    for (ordinary, more) in [
        (format!("{fit}/map?date=2020-01-05&nx=4&ny=4"), None),
        (format!("{fit}/map?date=2020-01-05"), Some("&nx=501&ny=500")),
        (
            format!("{fit}/realisations/1?from=2020-01-01"),
            Some("&to=2020-01-20&nx=99&ny=99"),
        ),
        ("/v1/networks/n/readings?format=csv".into(), None),
        (episodes, None),
    ] {
        let reply = visitor
            .get(&format!("{ordinary}{}", more.unwrap_or("")))
            .await;
        match more {
            Some(_) => reply.refused(403, "without a key"),
            None => assert_eq!(reply.status, 200, "{ordinary}: {}", reply.text),
        }
    }
    let rows = |count| format!("lon,lat,time\n{}", "9,51,2020-01-05\n".repeat(count));
    for (query, count) in [("", 50_001), ("?draws=10000", 21)] {
        let reply = visitor
            .post_csv(&format!("{fit}/predict{query}"), rows(count))
            .await;
        reply.refused(403, "without a key");
    }
    app.post_csv(&format!("{fit}/predict?draws=201"), rows(1000))
        .await
        .ok();
}

/// How many requests pass before the first 429, if one comes.
async fn passing(caller: &TestApp, forwarded_for: impl Fn(usize) -> String) -> Option<usize> {
    for count in 0..100 {
        let request = caller.request(Method::GET, "/v1/basemap");
        let reply = Reply::to(request.header("x-forwarded-for", forwarded_for(count))).await;
        if reply.status == 429 {
            reply.refused(429, "too many");
            assert!(reply.headers.contains_key("retry-after"));
            return Some(count);
        }
    }
    None
}

fn one_a_second(limits: &mut Limits) {
    limits.key_requests_per_second = NonZero::<u32>::MIN;
    limits.anonymous_requests_per_second = NonZero::<u32>::MIN;
}

#[tokio::test]
async fn each_key_has_its_own_rate_and_wrong_keys_lock_out_no_right_one() {
    let app = start(one_a_second).await;
    let (first, second) = (
        holder(&app, &["read"], None).await,
        holder(&app, &["read"], None).await,
    );
    second.get("/v1/networks").await.ok();
    // No proxy is trusted, so the header changes nothing.
    let forged = |count| format!("192.0.2.{count}");
    for caller in [first, app.anonymous(), app.with_key("a-wrong-key")] {
        assert!(passing(&caller, forged).await >= Some(20));
    }
    second.get("/v1/networks").await.ok();
    assert_eq!(passing(&app, forged).await, None);
    assert_eq!(app.anonymous().get("/healthz").await.status, 200);
}

#[tokio::test]
async fn behind_a_trusted_proxy_each_subscriber_has_its_own_rate() {
    let app = start(|limits| {
        one_a_second(limits);
        limits.trusted_proxies = vec!["127.0.0.0/8".parse().unwrap()];
    });
    let visitor = app.await.anonymous();
    assert_eq!(
        passing(&visitor, |n| format!("2001:db8:{n}::1")).await,
        None
    );
    assert_eq!(
        passing(&visitor, |n| format!("::ffff:192.0.2.{n}")).await,
        None
    );
    assert!(passing(&visitor, |n| format!("2001:db8:a:b::{n}")).await >= Some(20));
    let chain = |n| format!("192.0.2.{n}, 198.51.100.1:443, 127.0.0.2");
    assert!(passing(&visitor, chain).await >= Some(20));
}

async fn open(app: &TestApp, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://"))
        .await
        .unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

async fn until_closed(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    let read = timeout(Duration::from_secs(30), stream.read_to_string(&mut reply));
    read.await.unwrap().unwrap();
    reply
}

#[tokio::test]
async fn a_client_that_sends_its_whole_body_before_reading_learns_why_it_was_refused() {
    let (app, body) = (start(|_| {}).await, vec![b' '; 32 << 20]);
    for (key, status) in [(KEY, "413"), ("wrong", "401")] {
        let head = format!(
            "PUT /v1/networks/n HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {key}\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        let mut stream = open(&app, &head).await;
        stream.write_all(&body).await.unwrap();
        let reply = until_closed(stream).await;
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{reply}");
    }
}

#[tokio::test]
async fn a_stalled_request_is_dropped_and_a_slow_one_finishes() {
    let app = start(|limits| {
        limits.header_seconds = NonZero::new(2).unwrap();
        limits.stall_seconds = limits.header_seconds;
    })
    .await;
    let head = format!(
        "PUT /v1/networks/n HTTP/1.1\r\nHost: test\r\nConnection: close\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 24022\r\n"
    );
    let (no_headers, no_body) = (
        open(&app, &head).await,
        open(&app, &format!("{head}\r\n")).await,
    );
    let mut slow = open(&app, &format!("{head}\r\n{{\"time_zone\":\"+00:00\"}}")).await;
    for _ in 0..12 {
        sleep(Duration::from_millis(250)).await;
        slow.write_all(&[b' '; 2000]).await.unwrap();
    }
    assert!(until_closed(slow).await.starts_with("HTTP/1.1 201"));
    assert!(until_closed(no_body).await.starts_with("HTTP/1.1 408"));
    assert_eq!(until_closed(no_headers).await, "");
}

#[tokio::test]
async fn a_connection_past_the_limit_waits_for_a_place() {
    let app = start(|limits| limits.connections = NonZero::<u16>::MIN).await;
    let first = open(&app, "").await;
    let second = open(&app, "GET /healthz HTTP/1.0\r\n\r\n").await;
    assert!(
        timeout(Duration::from_millis(300), second.peek(&mut [0]))
            .await
            .is_err()
    );
    drop(first);
    assert!(until_closed(second).await.contains("200 OK"));
}

#[tokio::test]
async fn a_dashboard_on_another_origin_may_send_its_headers_and_read_a_refusal() {
    let app = start(|_| ()).await.anonymous();
    let from_dashboard = |method| {
        app.request(method, "/v1/fits")
            .header("origin", "https://dashboard.example")
    };
    let preflight = from_dashboard(Method::OPTIONS).header("access-control-request-method", "POST");
    let preflight = Reply::to(preflight).await;
    let allowed = preflight.headers["access-control-allow-headers"]
        .to_str()
        .unwrap();
    for name in ["authorization", "idempotency-key", "x-request-id"] {
        assert!(allowed.contains(name), "{allowed}");
    }
    let refusal = Reply::to(from_dashboard(Method::POST)).await;
    assert_eq!(refusal.status, 401);
    assert_eq!(refusal.headers["access-control-allow-origin"], "*");
    assert_eq!(refusal.headers["access-control-expose-headers"], "*");
}
