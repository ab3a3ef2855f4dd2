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
