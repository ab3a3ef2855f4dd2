//! `/v1/keys`: their life, and how far one key can reach through another.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::app::TestApp;

/// A client with a new key.
pub async fn holder(app: &TestApp, scopes: &[&str], network: Option<&str>) -> TestApp {
    let request = json!({"name": "test", "scopes": scopes, "networks": network.map(|name| [name])});
    using(app, &app.post("/v1/keys", request).await.ok())
}

fn using(app: &TestApp, made: &Value) -> TestApp {
    app.with_key(made["key"].as_str().unwrap())
}

async fn start() -> TestApp {
    let app = TestApp::builder().without_worker().start().await;
    for path in ["/v1/networks/a", "/v1/networks/b"] {
        app.put(path, json!({"time_zone": "+00:00"})).await.ok();
    }
    app
}

#[tokio::test]
async fn a_key_is_shown_once_stored_hashed_and_ends_when_revoked_or_expired() {
    let app = start().await;
    let request = json!({"name": "wall", "scopes": ["read", "read"], "networks": ["a"]});
    let made = app.post("/v1/keys", request.clone()).await.ok();
    let (reader, secret) = (using(&app, &made), made["key"].as_str().unwrap());
    reader.get("/v1/networks/a").await.ok();

    let listing = app.get("/v1/keys").await;
    let row = &listing.ok()["rows"][0];
    assert_eq!(
        (&row["scopes"], &row["networks"]),
        (&json!(["read"]), &json!(["a"]))
    );
    let pool = app.state.store.pool();
    let stored = sqlx::query_scalar("select keys::text from keys where digest = sha256($1)");
    let stored: String = stored
        .bind(secret.as_bytes())
        .fetch_one(pool)
        .await
        .unwrap();
    assert!(!(stored + &listing.text).contains(&secret[4..]));

    let path = format!("/v1/keys/{}", made["id"].as_str().unwrap());
    assert_eq!(app.delete(&path).await.status, 204);
    let refusal = reader.get("/v1/networks/a").await;
    refusal.refused(401, "not valid");
    assert!(!refusal.text.contains(secret));
    assert!(app.get("/v1/keys").await.ok()["rows"][0]["revoked_at"].is_string());

    let reader = using(&app, &app.post("/v1/keys", request).await.ok());
    sqlx::query("update keys set expires_at = now()")
        .execute(pool)
        .await
        .unwrap();
    reader.get("/v1/networks/a").await.refused(401, "not valid");
}

#[tokio::test]
async fn a_tied_admin_makes_nothing_wider_or_longer_lived() {
    let app = start().await;
    let [tomorrow, later, past] = [1, 2, -1].map(|days| Utc::now() + TimeDelta::days(days));
    let request = |networks: Value, expiry: Value| json!({"name": "k", "scopes": ["admin"], "networks": networks, "expires_at": expiry});
    let made = app
        .post("/v1/keys", request(json!(["a"]), json!(tomorrow)))
        .await
        .ok();
    let admin = using(&app, &made);
    for (networks, expiry, status, cause) in [
        (json!(null), json!(null), 403, "networks must be given"),
        (json!([]), json!(null), 422, "networks has 0"),
        (json!(["a", "b"]), json!(null), 404, "no network \"b\""),
        (json!(["a"]), json!(later), 403, "expires at"),
        (json!(["a"]), json!(past), 422, "has passed"),
    ] {
        admin
            .post("/v1/keys", request(networks, expiry))
            .await
            .refused(status, cause);
    }
    let child = admin
        .post("/v1/keys", request(json!(["a"]), json!(null)))
        .await
        .ok();
    assert_eq!(child["expires_at"], made["expires_at"]);

    for networks in [json!(null), json!(["a", "b"])] {
        let wider = app
            .post("/v1/keys", request(networks, json!(null)))
            .await
            .ok();
        let path = format!("/v1/keys/{}", wider["id"].as_str().unwrap());
        admin.delete(&path).await.refused(404, "no key");
    }
    assert_eq!(
        admin.get("/v1/keys").await.ok()["rows"]
            .as_array()
            .unwrap()
            .len(),
        2
    );

    assert_eq!(admin.delete("/v1/networks/a").await.status, 204);
    app.put("/v1/networks/a", json!({"time_zone": "+00:00"}))
        .await
        .ok();
    assert_eq!(admin.get("/v1/networks").await.ok()["rows"], json!([]));
}

#[tokio::test]
async fn a_body_that_outlasts_its_network_does_not_reach_the_next_of_that_name() {
    let app = start().await;
    let readings = "station,lon,lat,time,pm10\nA,10,50,2024-01-01,1\n";
    let invalidation =
        r#"{"station": "A", "from": "2024-01-01", "to": "2024-01-01", "reason": "fault"}"#;
    for (route, body) in [
        ("POST /v1/networks/a/readings", readings),
        ("POST /v1/networks/a/stations", "station,lon,lat\nA,9,49\n"),
        ("POST /v1/networks/a/invalidations", invalidation),
        (
            "PUT /v1/networks/a",
            r#"{"time_zone": "+00:00", "public": true}"#,
        ),
    ] {
        let tied = json!({"name": "test", "scopes": ["admin"], "networks": ["a"]});
        let made = app.post("/v1/keys", tied).await.ok();
        let (key, length) = (made["key"].as_str().unwrap(), body.len());
        let head = format!(
            "{route} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {key}\r\n\
             Content-Length: {length}\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n"
        );
        let address = app.url.trim_start_matches("http://");
        let mut stream = TcpStream::connect(address).await.unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        // The service asks for the body once the gate has let the request in.
        let mut asked = [0; 25];
        stream.read_exact(&mut asked).await.unwrap();
        assert_eq!(&asked, b"HTTP/1.1 100 Continue\r\n\r\n");

        assert_eq!(app.delete("/v1/networks/a").await.status, 204);
        app.put("/v1/networks/a", json!({"time_zone": "+00:00"}))
            .await
            .ok();
        app.post_csv("/v1/networks/a/readings", readings).await.ok();
        stream.write_all(body.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        assert!(reply.starts_with("HTTP/1.1 404"), "{route}: {reply}");
    }
}
