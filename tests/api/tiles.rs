//! Web-map tiles and their TileJSON.

use std::f64::consts::PI;
use std::io::Cursor;

use reqwest::Method;
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network};

/// Red, green, blue and alpha, row by row.
async fn pixels(app: &TestApp, path: &str) -> Vec<[u8; 4]> {
    let reply = app.request(Method::GET, path).send().await.unwrap();
    assert_eq!(reply.headers()["content-type"], "image/png", "{path}");
    let mut decoder = png::Decoder::new(Cursor::new(reply.bytes().await.unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut bytes = vec![0; 256 * 256 * 4];
    decoder.read_info().unwrap().next_frame(&mut bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

/// The colour that a client works out from the legend.
fn colour(legend: &Value, value: f64) -> [f64; 3] {
    let stop = |stop: &Value| {
        let channel =
            |at: usize| u8::from_str_radix(&stop["colour"].as_str().unwrap()[at..at + 2], 16);
        (
            stop["value"].as_f64().unwrap(),
            [1, 3, 5].map(|at| f64::from(channel(at).unwrap())),
        )
    };
    let stops: Vec<_> = legend["stops"]
        .as_array()
        .unwrap()
        .iter()
        .map(stop)
        .collect();
    let above = stops
        .partition_point(|stop| stop.0 < value)
        .clamp(1, stops.len() - 1);
    let ((low, from), (high, to)) = (stops[above - 1], stops[above]);
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    [0, 1, 2].map(|channel| from[channel] + (to[channel] - from[channel]) * share)
}

#[tokio::test]
async fn a_tile_shows_the_prediction_at_each_pixel_in_the_legends_colours() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let place = |pixel: usize| {
        let [across, down] =
            [33 * 256 + pixel % 256, 21 * 256 + pixel / 256].map(|at| (at as f64 + 0.5) / 16_384.0);
        (
            360.0 * across - 180.0,
            (PI - 2.0 * PI * down).sinh().atan().to_degrees(),
        )
    };
    let sample: Vec<usize> = (0..256 * 256).step_by(7).collect();
    let rows = sample
        .iter()
        .map(|&pixel| place(pixel))
        .map(|(lon, lat)| format!("{lon},{lat},2020-01-07\n"));
    let rows = format!("lon,lat,time\n{}", rows.collect::<String>());
    let exact = app
        .post_csv(&format!("{fit}/predict?threshold=30"), rows)
        .await
        .ok();
    for layer in ["mean", "sd", "upper", "p_exceed"] {
        let query = format!("date=2020-01-07&layer={layer}&threshold=30");
        let described = app.get(&format!("{fit}/tilejson?{query}")).await.ok();
        let url = described["tiles"][0]
            .as_str()
            .unwrap()
            .replace("{z}/{x}/{y}", "6/33/21");
        let tile = pixels(&app, url.strip_prefix(&app.url).unwrap()).await;
        assert_eq!(
            tile,
            pixels(&app, &format!("{fit}/tiles/6/33/21.png?{query}")).await
        );
        let bound = |side: usize| described["bounds"][side].as_f64().unwrap();
        let mut painted = 0;
        for (&pixel, row) in sample.iter().zip(exact["rows"].as_array().unwrap()) {
            let (lon, lat) = place(pixel);
            let is_inside =
                (bound(0)..bound(2)).contains(&lon) && (bound(1)..bound(3)).contains(&lat);
            assert_eq!(tile[pixel][3], if is_inside { 255 } else { 0 });
            let expected = colour(&described["legend"], row[layer].as_f64().unwrap());
            let is_close = (0..3).all(|at| (f64::from(tile[pixel][at]) - expected[at]).abs() < 7.0);
            assert!(
                is_close || !is_inside,
                "{layer}: {:?}, not {expected:?}",
                tile[pixel]
            );
            painted += usize::from(is_inside);
        }
        assert!(painted > 1000);
    }
}

#[tokio::test]
async fn one_scale_holds_for_all_dates_and_an_index_keeps_its_colours() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({})).await;
    let describe = async |query: &str| app.get(&format!("{fit}/tilejson?{query}")).await.ok();
    let newest = describe("").await;
    assert_eq!(newest["time"], "2020-01-20");
    assert_eq!(
        newest["legend"],
        describe("date=2020-01-02").await["legend"]
    );
    assert_eq!(
        describe("max=500").await["legend"]["stops"][8]["value"],
        500.0
    );

    let index = describe("layer=category&index=us-aqi").await;
    assert_eq!(
        index["legend"]["stops"][0],
        json!({"value": 0.0, "colour": "#00e400", "label": "Good"})
    );
    let good = pixels(
        &app,
        &format!("{fit}/tiles/9/268/171.png?layer=category&index=us-aqi"),
    )
    .await;
    assert!(good.iter().all(|&pixel| pixel == [0, 0xe4, 0, 255]));

    let elsewhere = pixels(&app, &format!("{fit}/tiles/6/3/21.png")).await;
    assert!(elsewhere.iter().all(|pixel| pixel[3] == 0));
    let pacific = pixels(&app, &format!("{fit}/tiles/0/0/0.png?bbox=170,-10,-170,10")).await;
    assert_eq!(
        [0, 128, 255].map(|column| pacific[128 * 256 + column][3]),
        [255, 0, 255]
    );
}

#[tokio::test]
async fn bad_tiles_are_refused_with_the_cause() {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({"model": "idw"})).await;
    for (tile, status, cause) in [
        ("23/0/0.png", 422, "zoom is 23, but must be from 0 to 22"),
        ("-1/0/0.png", 422, "zoom is -1"),
        ("2/4/0.png", 422, "x is 4, but must be from 0 to 3"),
        ("2/0/0.jpg", 422, "format png"),
        ("2/0/0.png?layer=meen", 400, "`mean`"),
        ("2/0/0.png?layer=p_exceed", 422, "needs a threshold"),
        ("2/0/0.png?layer=category", 422, "needs an index"),
        ("2/0/0.png?min=5&max=5", 422, "min below max"),
        ("2/0/0.png?max=NaN", 422, "finite"),
        ("2/0/0.png?date=2019-01-01", 422, "before"),
    ] {
        app.get(&format!("{fit}/tiles/{tile}"))
            .await
            .refused(status, cause);
    }
    app.anonymous()
        .get(&format!("{fit}/tiles/0/0/0.png"))
        .await
        .refused(401, "key");
}
