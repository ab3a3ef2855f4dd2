//! Grids, stations and zones as files: read back by GDAL from the running service, and by the manual's examples.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::app::{KEY, Reply, TestApp};
use crate::fits::{fit, load_network};

const MAP: &str = "map?date=2020-01-07";

async fn fitted() -> (TestApp, String) {
    let app = TestApp::start().await;
    load_network(&app).await;
    let (fit, _) = fit(&app, json!({"model": "idw"})).await;
    (app, fit)
}

/// What a program prints. It must succeed without a warning.
async fn run(command: &mut Command) -> String {
    let output = command.env("no_proxy", "127.0.0.1").output().await.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && errors.is_empty(),
        "{command:?}: {errors}"
    );
    String::from_utf8(output.stdout).unwrap()
}

async fn gdal(program: &str, arguments: &[&str]) -> String {
    run(Command::new(program)
        .args(arguments)
        .env("GDAL_HTTP_HEADERS", format!("Authorization: Bearer {KEY}")))
    .await
}

async fn info(source: &str) -> Value {
    serde_json::from_str(&gdal("gdalinfo", &["-json", source]).await).unwrap()
}

/// Longitude, latitude and value of each pixel, from the north-west corner.
async fn pixels(source: &str, band: usize) -> Vec<Vec<f64>> {
    let text = gdal(
        "gdal_translate",
        &[
            "-q",
            "-of",
            "XYZ",
            "-b",
            &band.to_string(),
            source,
            "/vsistdout/",
        ],
    )
    .await;
    text.lines()
        .map(|line| line.split(' ').map(|word| word.parse().unwrap()).collect())
        .collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

async fn assert_band(source: &str, band: usize, grid: &Value, rows: &Value) {
    let (pixels, nx, ny) = (
        pixels(source, band).await,
        items(&grid["lon"]).len(),
        items(rows).len(),
    );
    assert_eq!(pixels.len(), nx * ny);
    for (index, pixel) in pixels.iter().enumerate() {
        let (x, y) = (index % nx, ny - 1 - index / nx);
        assert!(((pixel[0] - number(&grid["lon"][x])).rem_euclid(360.0) + 1e-6) % 360.0 < 1e-5);
        assert!((pixel[1] - number(&grid["lat"][y])).abs() < 1e-6);
        assert_eq!(pixel[2] as f32, number(&rows[y][x]) as f32);
    }
}

/// The area in square degrees, after checking validity with GEOS, and winding and longitudes by RFC 7946.
async fn valid_area(collection: &Value) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shapes.geojson");
    std::fs::write(&path, collection.to_string()).unwrap();
    let sql = "select min(ST_IsValid(geometry)) as valid from shapes";
    let report = gdal(
        "ogrinfo",
        &[
            "-q",
            "-dialect",
            "sqlite",
            "-sql",
            sql,
            path.to_str().unwrap(),
        ],
    )
    .await;
    assert!(report.contains("valid (Integer) = 1"), "{report}");
    let mut total = 0.0;
    for feature in items(&collection["features"]) {
        let coordinates = &feature["geometry"]["coordinates"];
        let polygons = match feature["geometry"]["type"] == "Polygon" {
            true => std::slice::from_ref(coordinates),
            false => items(coordinates),
        };
        for (index, ring) in polygons
            .iter()
            .flat_map(|rings| items(rings).iter().enumerate())
        {
            assert!(items(ring).iter().all(|at| number(&at[0]).abs() <= 180.0));
            let edges = items(ring).windows(2);
            let area: f64 = edges
                .map(|ends| {
                    (number(&ends[0][0]) - number(&ends[1][0]))
                        * (number(&ends[0][1]) + number(&ends[1][1]))
                        / 2.0
                })
                .sum();
            assert_eq!(area > 0.0, index == 0);
            total += area;
        }
    }
    total
}

#[tokio::test]
async fn gdal_opens_a_geotiff_by_its_url() {
    let (app, fit) = fitted().await;
    // The second grid crosses the 180th meridian, and the third has several strips.
    for grid in [
        "bbox=7,49,11,53&nx=5&ny=3",
        "bbox=178,49,-177,53&nx=4&ny=2",
        "nx=140&ny=120",
    ] {
        let path = format!("{fit}/{MAP}&threshold=30&{grid}");
        let (map, url) = (
            app.get(&path).await.ok(),
            format!("{}{path}&format=geotiff", app.url),
        );
        assert_band(&url, 1, &map, &map["mean"]).await;
        let ranged = format!("/vsicurl/{url}");
        assert_band(&ranged, 7, &map, &map["distance_km"]).await;
        let info = info(&ranged).await;
        let bands = items(&info["bands"])
            .iter()
            .map(|band| json!([band["description"], band["unit"]]));
        let unit = &map["unit"];
        let expected = json!([
            ["mean", unit],
            ["sd", unit],
            ["median", unit],
            ["lower", unit],
            ["upper", unit],
            ["p_exceed", "1"],
            ["distance_km", "km"]
        ]);
        assert_eq!(Value::from_iter(bands), expected);
        assert_eq!(info["bands"][0]["noDataValue"], "NaN");
        assert_eq!(info["metadata"][""]["time"], "2020-01-07");
        assert!(
            info["coordinateSystem"]["wkt"]
                .as_str()
                .unwrap()
                .ends_with("ID[\"EPSG\",4326]]")
        );
    }
}

#[tokio::test]
async fn files_come_in_ranges_and_to_other_origins() {
    let (app, fit) = fitted().await;
    let path = format!("{fit}/{MAP}&nx=9&format=geotiff");
    let get = |headers: &[(&str, &str)]| {
        let request = app.request(Method::GET, &path);
        headers
            .iter()
            .fold(request, |request, (name, value)| {
                request.header(*name, *value)
            })
            .send()
    };
    let whole = get(&[("origin", "http://dashboard.example")])
        .await
        .unwrap();
    let (headers, bytes) = (whole.headers().clone(), whole.bytes().await.unwrap());
    let (tag, length) = (headers["etag"].to_str().unwrap(), bytes.len());
    assert_eq!(
        headers["content-disposition"],
        "attachment; filename=\"map-2020-01-07.tif\""
    );
    assert_eq!(headers["access-control-allow-origin"], "*");
    let head = Reply::to(app.request(Method::HEAD, &path)).await;
    assert_eq!(head.headers["content-length"], length.to_string());
    assert_eq!(head.headers["etag"], tag);
    for (range, span) in [
        ("bytes=10-19", 10..20),
        ("bytes=-5", length - 5..length),
        ("bytes=7-99999999", 7..length),
    ] {
        let part = get(&[("range", range), ("if-range", tag)]).await.unwrap();
        assert_eq!(part.status(), 206);
        assert_eq!(
            part.headers()["content-range"],
            format!("bytes {}-{}/{length}", span.start, span.end - 1)
        );
        assert_eq!(part.bytes().await.unwrap(), bytes[span]);
    }
    assert_eq!(
        get(&[("range", "bytes=99999999-")]).await.unwrap().status(),
        416
    );
    assert_eq!(
        get(&[("range", "bytes=0-9"), ("if-range", "\"old\"")])
            .await
            .unwrap()
            .status(),
        200
    );
    assert_eq!(get(&[("if-none-match", tag)]).await.unwrap().status(), 304);

    let preflight = app
        .anonymous()
        .request(Method::OPTIONS, &path)
        .header("origin", "http://dashboard.example");
    let allowed = Reply::to(preflight.header("access-control-request-method", "GET"))
        .await
        .headers;
    assert!(
        allowed["access-control-allow-headers"]
            .to_str()
            .unwrap()
            .contains("authorization")
    );
    assert!(!allowed.contains_key("access-control-allow-credentials"));
}

#[tokio::test]
async fn cells_and_contours_are_valid_and_cover_the_grid() {
    let (app, fit) = fitted().await;
    let triangle =
        json!({"type": "Polygon", "coordinates": [[[7, 49], [11, 49], [7, 53.1], [7, 49]]]});
    for geometry in ["cells", "contours"] {
        let path = format!("{fit}/{MAP}&format=geojson&geometry={geometry}");
        for (grid, area) in [
            ("bbox=7,49,11,53&nx=30", 16.0),
            ("bbox=178,49,-177,53&nx=7", 20.0),
            ("bbox=7,49,8,50&nx=1&ny=1", 1.0),
        ] {
            let shapes = app.get(&format!("{path}&{grid}")).await.ok();
            assert!(
                (valid_area(&shapes).await - area).abs() < 1e-4,
                "{geometry} {grid}"
            );
        }
        let clipped = app
            .post(
                &format!("{path}&bbox=7,49,11,53&nx=4&ny=4"),
                triangle.clone(),
            )
            .await
            .ok();
        assert!((valid_area(&clipped).await - 10.0).abs() < 1e-4);
        let report = gdal(
            "ogrinfo",
            &["-so", "-al", &format!("{}{path}&nx=5", app.url)],
        )
        .await;
        assert!(
            report.contains("Polygon") && report.contains("lower: Real"),
            "{report}"
        );
    }
    let path = format!("{fit}/{MAP}&nx=3&ny=2");
    let (map, cells) = (
        app.get(&path).await.ok(),
        app.get(&format!("{path}&format=geojson")).await.ok(),
    );
    assert_eq!(
        cells["features"][5]["properties"]["upper"],
        map["upper"][1][2]
    );
    let bands = app
        .get(&format!(
            "{fit}/{MAP}&nx=20&format=geojson&geometry=contours&layer=distance_km&breaks=20,900"
        ))
        .await
        .ok();
    let ends = items(&bands["features"])
        .iter()
        .map(|band| json!([band["properties"]["lower"], band["properties"]["upper"]]));
    assert_eq!(Value::from_iter(ends), json!([[null, 20.0], [20.0, 900.0]]));
}

#[tokio::test]
async fn a_picture_is_north_up_and_clear_outside_its_boundary() {
    let (app, fit) = fitted().await;
    let triangle =
        json!({"type": "Polygon", "coordinates": [[[7, 49], [11, 49], [7, 53.1], [7, 49]]]});
    let request = app.request(
        Method::POST,
        &format!("{fit}/{MAP}&nx=2&ny=2&bbox=7,49,11,53&format=png"),
    );
    let reply = request.json(&triangle).send().await.unwrap();
    let legend: Value =
        serde_json::from_slice(reply.headers()["hazefield-legend"].as_bytes()).unwrap();
    let tiles = app.get(&format!("{fit}/tilejson")).await.ok();
    assert_eq!(legend["stops"], tiles["legend"]["stops"]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, reply.bytes().await.unwrap()).unwrap();
    let path = file.path().to_str().unwrap();
    let (palette, pixels) = (
        info(path).await["bands"][0]["colorTable"]["entries"].take(),
        pixels(path, 1).await,
    );
    let opacity = pixels
        .iter()
        .map(|pixel| palette[pixel[2] as usize][3].clone());
    assert_eq!(Value::from_iter(opacity), json!([255, 0, 255, 255]));
}

#[tokio::test]
async fn a_wrong_format_or_layer_is_refused_with_the_choices() {
    let (app, fit) = fitted().await;
    for (query, status, cause) in [
        ("format=shp", 400, "`csv`, `geojson`, `geotiff`, `png`"),
        (
            "format=png&layer=p_exceed&nx=2000&ny=2000",
            422,
            "mean, sd, median, lower, upper, distance_km",
        ),
        ("format=geojson&nx=2000&ny=2000", 422, "at most 250000"),
        (
            "format=geojson&geometry=lines",
            400,
            "`cells` or `contours`",
        ),
        ("format=geojson&geometry=contours&breaks=5,5", 422, "rising"),
        ("format=geojson&geometry=contours&breaks=nan", 422, "rising"),
        ("format=geojson&breaks=5", 422, "geometry=contours"),
        ("format=png&geometry=cells", 422, "format=geojson"),
        ("layer=sd", 422, "JSON has every layer"),
    ] {
        app.get(&format!("{fit}/{MAP}&{query}"))
            .await
            .refused(status, cause);
    }
}

#[tokio::test]
async fn realisations_exceedances_zones_and_stations_open_in_gdal() {
    let app = TestApp::start().await;
    load_network(&app).await;
    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    let (fit, _) = fit(&app, json!({})).await;
    let url = |path: &str| format!("{}{path}", app.url);

    let path = format!("{fit}/realisations/1?from=2020-01-03&to=2020-01-04&nx=12&ny=9");
    let (drawn, tiff) = (
        app.get(&path).await.ok(),
        url(&format!("{path}&format=geotiff")),
    );
    assert_band(&tiff, 2, &drawn, &drawn["values"][1]).await;
    assert_eq!(
        info(&tiff).await["bands"][1]["description"],
        "value_2020-01-04"
    );
    valid_area(
        &app.get(&format!("{path}&format=geojson&geometry=contours"))
            .await
            .ok(),
    )
    .await;

    let clockwise =
        json!({"type": "Polygon", "coordinates": [[[8, 50], [8, 52], [9, 52], [9, 50], [8, 50]]]});
    let request = json!({
        "fit": fit.rsplit('/').next(), "threshold": 30, "from": "2020-01-03", "to": "2020-01-05", "realisations": 100,
        "bbox": [8, 50, 10, 52], "nx": 4, "ny": 3, "by": "month", "percentiles": [90],
        "zones": {"type": "Feature", "properties": {"name": "<West>"}, "geometry": clockwise},
    });
    let job = app.submit("/v1/exceedances", request).await;
    let result = app.wait_for(&job, "succeeded").await;
    for (query, rows) in [
        ("", &result["p_at_least"]),
        ("&layer=percentile_90_sd", &result["percentiles"][0]["sd"]),
        (
            "&period=2020-01&layer=period_mean_upper",
            &result["periods"][0]["period_mean"]["upper"],
        ),
        (
            "&date=2020-01-04",
            &app.get(&format!("{job}/map?date=2020-01-04")).await.ok()["p_exceed"],
        ),
    ] {
        assert_band(
            &url(&format!("{job}/map?format=geotiff{query}")),
            1,
            &result,
            rows,
        )
        .await;
    }
    assert_eq!(
        info(&url(&format!("{job}/map?format=png&layer=expected_steps"))).await["size"],
        json!([4, 3])
    );
    app.get(&format!("{job}/map?period=2021"))
        .await
        .refused(422, "\"all\", \"2020-01\"");

    let zones = app.get(&format!("{job}/zones")).await.ok();
    let figures = &zones["features"][0]["properties"];
    assert_eq!(valid_area(&zones).await, 2.0);
    assert_eq!(figures["zone"], "<West>");
    assert_eq!(
        figures["at_least_area_km2_mean"],
        result["zones"][0]["at_least"]["area_km2"]["mean"]
    );
    app.anonymous()
        .get(&format!("{job}/zones"))
        .await
        .refused(401, "key");

    let stations = gdal(
        "ogrinfo",
        &["-al", &url("/v1/networks/n/stations?format=geojson")],
    )
    .await;
    assert!(
        stations.contains("station (String) = S5") && stations.contains("= 175\n  POINT (10 51)"),
        "{stations}"
    );
}

#[tokio::test]
async fn the_manuals_examples_run() {
    let (app, fit) = fitted().await;
    let map = app.get(&format!("{fit}/{MAP}")).await.ok();
    let highest = items(&map["mean"])
        .iter()
        .flat_map(items)
        .map(number)
        .fold(0.0, f64::max);
    let folder = tempfile::tempdir().unwrap();
    for (language, program) in [
        ("sh", &["sh", "-e"][..]),
        ("python", &["python3"]),
        ("r", &["Rscript"]),
    ] {
        let (_, rest) = include_str!("../../docs/gis.md")
            .split_once(&format!("```{language}\n"))
            .unwrap();
        std::fs::write(
            folder.path().join("example"),
            rest.split_once("```").unwrap().0,
        )
        .unwrap();
        let variables = [
            ("HAZEFIELD_URL", app.url.as_str()),
            ("HAZEFIELD_API_KEY", KEY),
            ("FIT", fit.rsplit('/').next().unwrap()),
        ];
        let printed = run(Command::new(program[0])
            .args(&program[1..])
            .arg("example")
            .envs(variables)
            .current_dir(&folder))
        .await;
        match printed.strip_prefix("Highest mean:") {
            Some(mean) => assert!((mean.trim().parse::<f64>().unwrap() - highest).abs() < 1e-4),
            None => assert!(
                language == "sh" && printed.contains("Description = mean"),
                "{printed}"
            ),
        }
    }
    assert!(
        ["mean.tif", "contours.gpkg"]
            .iter()
            .all(|name| folder.path().join(name).exists())
    );
}
