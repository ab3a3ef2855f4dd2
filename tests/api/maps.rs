//! Maps clipped to a boundary, and their distances to the stations.

use serde_json::json;

use crate::app::TestApp;
use crate::fits::{fit, load_network};

#[tokio::test]
async fn a_boundary_blanks_the_cells_outside_it() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let url = format!("{fit}/map?date=2020-01-07&nx=2&ny=2");
    let polygon = |ring| json!({"type": "Polygon", "coordinates": [ring]});
    let triangle = polygon(json!([[7.5, 50], [9.5, 50], [7.5, 52], [7.5, 50]]));
    let feature = json!({"type": "Feature", "properties": {}, "geometry": triangle});
    let clipped = app
        .post(
            &url,
            json!({"type": "FeatureCollection", "features": [feature]}),
        )
        .await
        .ok();
    let whole = app.get(&format!("{url}&bbox=7.5,50,9.5,52")).await.ok();
    let gap = clipped["mean"][0][0].as_f64().unwrap() - whole["mean"][0][0].as_f64().unwrap();
    assert!(
        gap.abs() < 1e-3
            && clipped["mean"][1][1].is_null()
            && clipped["distance_km"][1][1].is_null()
    );
    // Half a degree of latitude.
    assert!((clipped["distance_km"][0][0].as_f64().unwrap() - 55.6).abs() < 0.01);

    for (body, cause) in [
        (
            polygon(json!([[8, 50], [9, 51], [9, 50], [8, 51], [8, 50]])),
            "crosses itself",
        ),
        (
            polygon(json!([[8, 50], [9], [9, 51], [8, 50]])),
            "a lon and a lat",
        ),
        (
            polygon(json!([[8, 50], [500000, 50], [9, 51], [8, 50]])),
            "WGS84",
        ),
        (polygon(json!(vec![[8, 50]; 100_001])), "100000"),
        (json!({"type": "Point", "coordinates": [8, 50]}), "Polygon"),
    ] {
        app.post(&url, body).await.refused(422, cause);
    }
}
