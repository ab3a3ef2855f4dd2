//! `/v1/keys`: their life, and how far one key can reach through another.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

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
