//! Health, the API's description, and what holds for every route.

use crate::app::TestApp;

#[tokio::test]
async fn probes_and_docs_need_no_key() {
    let app = TestApp::start().await.anonymous();
    assert_eq!(app.get("/healthz").await.ok()["status"], "ok");
    assert_eq!(app.get("/readyz").await.ok()["status"], "ok");
    assert!(app.get("/openapi.json").await.ok()["paths"]["/readyz"].is_object());
    assert!(app.get("/docs").await.text.contains("<html"));
}

#[tokio::test]
async fn unknown_routes_and_methods_are_problems() {
    let app = TestApp::start().await;
    app.get("/v1/fitz").await.refused(404, "/v1/fitz");
    app.delete("/healthz").await.refused(405, "DELETE");
}

#[test]
fn the_committed_description_matches_the_code() {
    assert!(
        include_str!("../../openapi.yaml") == hazefield::api::openapi().to_yaml().unwrap(),
        "openapi.yaml is out of date: run `cargo run --release -- openapi > openapi.yaml`"
    );
}

#[tokio::test]
async fn without_a_database_the_service_is_alive_but_not_ready() {
    let app = TestApp::builder().without_worker().start().await;
    app.state.store.pool().close().await;
    app.get("/healthz").await.ok();
    app.get("/readyz").await.refused(503, "database");
    assert!(
        app.get("/v1/fits")
            .await
            .headers
            .contains_key("retry-after")
    );
}

/// A second API, whose connections start with this default.
async fn with_database_default(app: &TestApp, setting: &str) -> TestApp {
    let pool = app.state.store.pool();
    let options = pool.connect_options();
    let change = format!(
        "alter database {} set {setting}",
        options.get_database().unwrap()
    );
    sqlx::raw_sql(sqlx::AssertSqlSafe(change))
        .execute(pool)
        .await
        .unwrap();
    app.another_process().await
}

#[tokio::test]
async fn commits_are_synchronous_whatever_the_servers_default() {
    let app = TestApp::builder().without_worker().start().await;
    for (default, used) in [("off", "on"), ("remote_apply", "remote_apply")] {
        let twin = with_database_default(&app, &format!("synchronous_commit = {default}")).await;
        let show = sqlx::query_scalar::<_, String>("show synchronous_commit");
        assert_eq!(show.fetch_one(twin.state.store.pool()).await.unwrap(), used);
    }
}

#[tokio::test]
async fn a_database_that_answers_but_cannot_write_is_not_ready() {
    let app = TestApp::builder().without_worker().start().await;
    let cramped = with_database_default(&app, "temp_file_limit = 0").await;
    cramped.get("/readyz").await.refused(503, "full");

    let app = TestApp::builder().without_worker().start().await;
    let read_only = with_database_default(&app, "default_transaction_read_only = on").await;
    read_only.get("/readyz").await.refused(503, "database");
    read_only.get("/v1/networks").await.ok();
    let network = serde_json::json!({"time_zone": "+00:00"});
    read_only
        .put("/v1/networks/n", network)
        .await
        .refused(503, "database");
}
