//! The inputs that a fit freezes.

use hazefield::models::dataset::CovariateValues;
use hazefield::store::snapshot::{self, DataRequest};
use serde_json::{Value, json};

use crate::networks::{READINGS, STATIONS, with_network};

fn request(mut fields: Value) -> DataRequest {
    let defaults = [("network", "n"), ("pollutant", "PM10")];
    for (name, value) in defaults {
        fields
            .as_object_mut()
            .unwrap()
            .entry(name)
            .or_insert(value.into());
    }
    serde_json::from_value(fields).unwrap()
}

#[tokio::test]
async fn the_panel_holds_placed_stations_with_readings() {
    let app = with_network("+01:00").await;
    app.post_csv(STATIONS, "station,lon,lat\nC,,\n").await.ok();
    let rows = "station,time,instrument,pm10,wind\nB,2024-01-04,,7,1\nA,2024-01-02,1,10,3\nA,2024-01-02,2,14,\n\
        C,2024-01-01,,5,\n007,2024-01-09,,5,\nA,2024-01-08,,,2\nA,2024-02-01,,1,\n";
    app.post_csv(READINGS, rows).await.ok();
    let fields = json!({"to": "2024-01-31", "covariates": ["altitude", "wind"], "exclude_stations": ["007"]});
    let data = snapshot::load(&app.state.store, &request(fields))
        .await
        .unwrap();
    assert_eq!(
        data.stations
            .iter()
            .map(|station| &station.id)
            .collect::<Vec<_>>(),
        ["A", "B"]
    );
    assert_eq!(
        (data.calendar.label(data.first).as_str(), data.unit.as_str()),
        ("2024-01-02", "µg/m³")
    );
    assert_eq!(
        format!("{:?}", data.values),
        "[12.0, NaN, NaN, NaN, NaN, 7.0]"
    );
    let (CovariateValues::Static(altitude), CovariateValues::Varying(wind)) =
        (&data.covariates[0].values, &data.covariates[1].values)
    else {
        panic!("{:?}", data.covariates)
    };
    assert_eq!(
        format!("{altitude:?} {wind:?}"),
        "[120.0, NaN] [3.0, NaN, NaN, NaN, NaN, 1.0]"
    );
}

#[tokio::test]
async fn requests_that_cannot_be_met_name_the_cause() {
    let app = with_network("+00:00").await;
    let ids = || (0..10).map(|n| format!("S{n}"));
    app.post(
        STATIONS,
        ids()
            .map(|id| json!({"station": id, "lon": 1, "lat": 2}))
            .collect(),
    )
    .await
    .ok();
    let ends = |id| {
        ["1901-01-01T05:00", "2199-01-01T05:00"]
            .map(|time| json!({"station": id, "time": time, "pm10": 1}))
    };
    app.post(
        &format!("{READINGS}?duration=1h"),
        ids().flat_map(ends).collect(),
    )
    .await
    .ok();
    for (fields, cause) in [
        (json!({"network": "other"}), "no network \"other\""),
        (json!({"pollutant": "o3"}), "it has pm10"),
        (json!({"covariates": ["slope"]}), "\"slope\" is neither"),
        (json!({"covariates": ["kind"]}), "holds text"),
        (json!({"covariates": ["pm10"]}), "pollutant itself"),
        (json!({"covariates": ["altitude", "Altitude"]}), "twice"),
        (json!({"exclude_stations": ["Z"]}), "no station \"Z\""),
        (
            json!({"from": "2024-02-01", "to": "2024-01-01"}),
            "is after",
        ),
        (json!({}), "18 hours"),
        (json!({"step": "hour"}), "at most 20000000"),
    ] {
        let error = snapshot::load(&app.state.store, &request(fields))
            .await
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}
