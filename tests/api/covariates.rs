//! `/v1/networks/{network}/covariates`, and the fits that use surfaces.

use hazefield::air::calendar::Zone;
use hazefield::formats::source::Source;
use hazefield::formats::surfaces::{self, Options, Span};
use hazefield::models::dataset::CovariateValues;
use hazefield::stats::sphere::Position;
use hazefield::store::snapshot::{self, DataRequest};
use serde_json::json;

use crate::app::TestApp;
use crate::fits::{fit, load_network};

const URL: &str = "/v1/networks/n/covariates";
const DEFLATE: &[u8] = include_bytes!("../fixtures/deflate.tif");
const LZW: &[u8] = include_bytes!("../fixtures/lzw.tif");
const PACKED: &[u8] = include_bytes!("../fixtures/packed.tif");
const MERCATOR: &[u8] = include_bytes!("../fixtures/mercator.tif");

async fn started() -> TestApp {
    let app = TestApp::start().await;
    load_network(&app).await;
    app
}

/// A covariate of network `n`, step by step at its nine stations.
async fn at_stations(app: &TestApp, name: &str) -> Vec<f64> {
    let request = DataRequest {
        network: "n".into(),
        pollutant: "pm10".into(),
        covariates: vec![name.into()],
        ..DataRequest::default()
    };
    let mut data = snapshot::load(&app.state.store, &request).await.unwrap();
    let (CovariateValues::Static(values) | CovariateValues::Varying(values)) =
        data.covariates.remove(0).values;
    values
}

#[test]
fn geotiffs_from_gdal_have_their_values_at_their_places() {
    let read = |file: &'static [u8], name: &str, time: Option<&str>| {
        let options = Options {
            name: Some(name.into()),
            time: time.map(Into::into),
            step: time.map(|_| Span::Day),
            ..Options::default()
        };
        surfaces::read(Source::Memory(file.into()), &options, &Zone::utc()).unwrap()
    };
    let at = Position {
        lon: 8.25,
        lat: 52.0,
    };
    for file in [DEFLATE, LZW] {
        let bands = read(file, "a,b", None);
        assert_eq!(
            (
                bands[0].1.at(at)(0..1),
                bands[1].1.at(at)(0..1),
                bands[1].0.missing
            ),
            (72.5, 145.0, 1)
        );
        assert_eq!(
            read(file, "a", Some("1970-01-01"))[0].1.at(at)(86_400..172_800),
            145.0
        );
    }
    assert_eq!(read(PACKED, "a", None)[0].1.at(at)(0..1), 39.25);
}

#[tokio::test]
async fn a_fit_keeps_the_surface_that_it_was_given() {
    let app = started().await;
    let url = format!("{URL}?name=roads");
    app.post_csv(&url, PACKED).await.ok();
    let (fit, _) = fit(&app, json!({"covariates": ["roads"]})).await;
    let other = json!([{"lon": 9, "lat": 51, "value": 1000}]);
    assert_eq!(
        app.post(&url, other).await.ok()["replaced"],
        json!(["roads"])
    );
    assert_eq!(app.get(&format!("{URL}/roads")).await.ok()["max"], 1000.0);
    assert_eq!(app.delete(&format!("{URL}/roads")).await.status, 204);
    assert_eq!(app.get(URL).await.ok()["rows"], json!([]));

    let rows = "lon,lat,time,roads\n8.25,52,2020-01-07,\n";
    let url = format!("{fit}/predict");
    let looked_up = app.post_csv(&url, rows).await.ok();
    assert_eq!(
        looked_up,
        app.post_csv(&url, rows.replace(",\n", ",39.25\n"))
            .await
            .ok()
    );
    app.get(&format!("{fit}/map?date=2020-01-07")).await.ok();
    app.get(&format!("{fit}/map?date=2020-01-07&bbox=0,50,9,51"))
        .await
        .refused(422, "roads");
}

#[tokio::test]
async fn measured_values_come_first_and_the_surface_reaches_past_the_readings() {
    let app = started().await;
    let days = (1..=22).flat_map(|day| {
        [(8, 50), (10, 50), (8, 52), (10, 52)]
            .map(|(lon, lat)| format!("{lon},{lat},2020-01-{day:02},{}\n", day + lon))
    });
    app.post_csv(
        URL,
        format!("lon,lat,time,wind\n{}", String::from_iter(days)),
    )
    .await
    .ok();
    app.post_csv(
        "/v1/networks/n/readings",
        "station,time,wind\nS1,2020-01-02,3\n",
    )
    .await
    .ok();
    assert_eq!(
        at_stations(&app, "wind").await[9..14],
        [10.0, 3.0, 12.0, 10.0, 11.0]
    );
    let (fit, result) = fit(&app, json!({"covariates": ["wind"]})).await;
    assert!(
        result["notes"].to_string().contains("179 of its 180"),
        "{result}"
    );
    app.get(&format!("{fit}/map?date=2020-01-22")).await.ok();
    app.get(&format!("{fit}/map?date=2020-01-23"))
        .await
        .refused(422, "wind");
}

#[tokio::test]
async fn monthly_values_are_spread_alike_from_a_surface_and_from_readings() {
    let app = started().await;
    app.post_csv(
        URL,
        "lon,lat,time,a\n8,50,2019-12,10\n8,50,2020-01,20\n8,50,2020-02,30\n",
    )
    .await
    .ok();
    let readings = "station,time,b\nS0,2019-12-01,10\nS0,2020-01-01,20\nS0,2020-02-01,30\n";
    app.post_csv("/v1/networks/n/readings", readings).await.ok();
    let (a, b) = (at_stations(&app, "a").await, at_stations(&app, "b").await);
    for day in 0..20 {
        let line = 15.0 + (day as f64 + 0.5) * 10.0 / 31.0;
        assert!(
            (a[9 * day] - line).abs() < 0.1 && a[9 * day] == b[9 * day],
            "{day}"
        );
    }
}

#[tokio::test]
async fn bad_surfaces_are_refused_and_leave_nothing() {
    let app = started().await;
    for (body, cause) in [
        (MERCATOR, "EPSG:3857"),
        (DEFLATE, "set name"),
        (&DEFLATE[..100], "cannot be read"),
        (b"lon,lat,a\n8,50,1\n8,50,2\n", "line 3"),
        (b"lon,lat,a,b\n8,50,1,\n", "no values"),
        (b"lon,lat,a\n8,50,1e300\n", "within"),
        (b"lon,lat\n8,50\n", "a column for each"),
    ] {
        app.post_csv(URL, body).await.refused(422, cause);
    }
    app.post_csv(&format!("{URL}?dry_run=true&name=a"), PACKED)
        .await
        .ok();
    assert_eq!(app.anonymous().post_csv(URL, PACKED).await.status, 401);
    assert_eq!(app.get(URL).await.ok()["rows"], json!([]));
}

#[tokio::test]
async fn every_source_of_a_covariate_comes_to_one_unit() {
    let app = started().await;
    let (readings, stations) = ("/v1/networks/n/readings", "/v1/networks/n/stations");
    // The surface comes first, so only a fit can compare the two.
    let surfaces = "lon,lat,no2 (ppb),heat (degF)\n9,51,10,50\n";
    let reply = app.post_csv(URL, surfaces).await.ok();
    assert_eq!(reply["surfaces"][0]["unit"], "ppb");
    let measured = "station,time,no2,heat (°C)\nS0,2020-01-01,30,10\n";
    app.post_csv(readings, measured).await.ok();
    let no2 = at_stations(&app, "no2").await;
    assert!(no2[0] == 30.0 && (no2[1] - 19.125).abs() < 1e-3, "{no2:?}");
    let cause = "heat is stored in °C, and degF cannot be converted";
    let request = json!({"network": "n", "pollutant": "pm10", "covariates": ["heat"]});
    app.post("/v1/fits", request).await.refused(422, cause);
    for body in [surfaces, "lon,lat,heat,unit\n9,51,50,degF\n"] {
        app.post_csv(URL, body).await.refused(422, cause);
    }
    app.post_csv(URL, "lon,lat,heat (degC)\n9,51,10\n")
        .await
        .ok();

    let altitude = |unit: &str, count: i32| {
        let rows = (0..count).map(|at| format!("S{at},,,{}\n", at * at));
        format!(
            "station,lon,lat,altitude ({unit})\n{}",
            String::from_iter(rows)
        )
    };
    let cause = "altitude is stored in m, and ft cannot be converted";
    app.post_csv(stations, altitude("m", 9)).await.ok();
    app.post_csv(stations, altitude("ft", 8))
        .await
        .refused(422, cause);
    let (fit, _) = fit(&app, json!({"covariates": ["altitude"]})).await;
    // The fit keeps its unit when the network's changes.
    app.post_csv(stations, altitude("ft", 9)).await.ok();
    let rows = |unit| {
        format!(
            "id,lon,lat,time,from,to,altitude ({unit})\na,9,51,2020-01-07,2020-01-07,2020-01-07,5\n"
        )
    };
    for route in ["predict", "exposures"] {
        let url = format!("{fit}/{route}");
        app.post_csv(&url, rows("m")).await.ok();
        app.post_csv(&url, rows("ft")).await.refused(422, cause);
    }
}
