//! `/v1/exceedances`: figures against a recount and against marginals, zones, standards, access and refusals.

use std::sync::{Arc, Mutex};

use hazefield::air::calendar::{Calendar, Step, Zone};
use hazefield::analysis::Fitted;
use hazefield::analysis::exceedance::{Areas, Plan, exceedance};
use hazefield::models::ModelError;
use hazefield::models::dataset::{Dataset, Station};
use hazefield::models::predictor::{Marginals, Predictor, Target, Targets};
use hazefield::models::progress::Progress;
use hazefield::models::scene::{Batch, Collector, Frame, Scene, pieces};
use hazefield::settings::Settings;
use hazefield::stats::random::stream;
use hazefield::stats::sphere::Position;
use rand::RngExt;
use serde_json::{Value, json};

use crate::app::TestApp;
use crate::fits::{fit, load_network};

const URL: &str = "/v1/exceedances";

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

fn flat(layer: &Value) -> Vec<f64> {
    layer
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|row| row.as_array().unwrap())
        .map(number)
        .collect()
}

fn with(mut request: Value, changes: Value) -> Value {
    request
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    request
}

fn rectangle(name: &str, [west, south, east, north]: [f64; 4]) -> Value {
    let ring = [
        [west, south],
        [east, south],
        [east, north],
        [west, north],
        [west, south],
    ];
    json!({"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}})
}

fn known(realisation: usize, cell: usize, step: usize) -> f32 {
    let uniform = |path: &[u64]| stream(realisation as u64, path).random::<f32>();
    8.0 * uniform(&[]) + cell as f32 + 33.0 * uniform(&[cell as u64, step as u64]).powi(3)
}

/// Delivers [`known`] backwards, in batches of a given size. Its continuous field is 1 higher.
struct Known(Arc<Mutex<usize>>);

impl Predictor for Known {
    fn predict(&self, _: &Targets, _: Target, _: Option<usize>) -> Result<Marginals, ModelError> {
        unreachable!("exceedances use joint draws only")
    }

    fn simulate(&self, scene: &Scene, collector: &dyn Collector) -> Result<(), ModelError> {
        for batch in pieces(0..scene.realisations, *self.0.lock().unwrap())
            .into_iter()
            .rev()
        {
            let mut fold = collector.begin(batch.clone());
            for step in 0..scene.steps.len() {
                let cells = scene.cells(step);
                let values: Vec<Batch> = (0..cells.len())
                    .map(|cell| std::array::from_fn(|lane| known(batch.start + lane, cell, step)))
                    .collect();
                let field: Vec<_> = values
                    .iter()
                    .map(|lanes| lanes.map(|value| value + 1.0))
                    .collect();
                fold.step(&Frame {
                    step,
                    cells: &cells,
                    values: &values,
                    continuous: Some(&field),
                })?;
            }
            fold.finish();
        }
        Ok(())
    }

    fn memory_bytes(&self) -> usize {
        0
    }
}

#[test]
fn figures_equal_a_recount_however_the_batches_arrive() {
    let data = Dataset {
        pollutant: "pm25".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step: Step::Day,
        },
        first: 0,
        steps: 1096,
        stations: vec![Station {
            id: "A".into(),
            position: Position { lon: 0.0, lat: 0.0 },
        }],
        values: vec![1.0; 1096],
        covariates: Vec::new(),
    };
    let size = Arc::new(Mutex::new(32));
    let fitted = Fitted::new(Box::new(Known(size.clone())), Arc::new(data)).unwrap();
    let run = |changes: Value| {
        let base = json!({"fit": uuid::Uuid::nil(), "nx": 3, "ny": 1, "realisations": 75});
        let request = serde_json::from_value(with(base, changes)).unwrap();
        let plan = Plan::new(
            &fitted,
            &request,
            &Areas::default(),
            &Settings::default().standards,
        )
        .unwrap();
        json!(
            exceedance(&fitted, &plan, &Progress::default())
                .unwrap()
                .report
        )
    };
    let average = |of: &dyn Fn(usize) -> f64| (0..75).map(of).sum::<f64>() / 75.0;
    let sorted = |draw, cell, steps: std::ops::Range<usize>| {
        let mut values: Vec<_> = steps
            .map(|step| f64::from(known(draw, cell, step)))
            .collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let near = |found: &Value, expected: f64| {
        assert!(
            (number(found) - expected).abs() < 1e-4,
            "{found} is not {expected}"
        )
    };

    let request = json!({"standard": "eu-2030", "to": "1970-12-31", "threshold": 25, "min_steps": 50, "by": "season", "percentiles": [10, 90.4], "critical_probability": 0.5});
    let result = run(request.clone());
    *size.lock().unwrap() = 13;
    assert_eq!(result, run(request));
    assert_eq!(result["periods"][4]["period"], "1971-DJF");
    let days = |draw, cell, level: f32| {
        (0..365)
            .filter(|&step| known(draw, cell, step) > level)
            .count()
    };
    for cell in 0..3 {
        near(
            &result["p_at_least"][0][cell],
            average(&|draw| f64::from(days(draw, cell, 25.0) >= 50)),
        );
        near(
            &result["expected_steps"][0][cell],
            average(&|draw| days(draw, cell, 25.0) as f64),
        );
        near(
            &result["percentiles"][0]["mean"][0][cell],
            average(&|draw| sorted(draw, cell, 0..365)[36]),
        );
        near(
            &result["percentiles"][1]["mean"][0][cell],
            average(&|draw| sorted(draw, cell, 0..365)[329]),
        );
        near(
            &result["periods"][1]["period_mean"]["mean"][0][cell],
            average(&|draw| sorted(draw, cell, 59..151).iter().sum::<f64>() / 92.0),
        );
        near(
            &result["standard"]["limits"][1]["p_broken"][0][cell],
            average(&|draw| f64::from(days(draw, cell, 25.0) > 18)),
        );
    }
    let exposed = |draw, cell| days(draw, cell, 24.0) >= 50;
    let flagged: Vec<_> = (0..3)
        .filter(|&cell| average(&|draw| f64::from(exposed(draw, cell))) >= 0.5)
        .collect();
    assert_eq!(result["joint_at_least"]["cells_flagged"], flagged.len());
    near(
        &result["joint_at_least"]["p_joint"],
        average(&|draw| f64::from(flagged.iter().all(|&cell| exposed(draw, cell)))),
    );
    let area = number(&result["overall"]["area_km2"]) / 3.0;
    near(
        &result["overall"]["at_least"]["area_km2"]["mean"],
        average(&|draw| area * (0..3).filter(|&cell| exposed(draw, cell)).count() as f64),
    );

    let three_years = run(json!({"standard": "us-naaqs"}));
    let design_value = |draw| {
        [0..365, 365..730, 730..1096]
            .map(|year| sorted(draw, 0, year.clone())[year.len() - 8])
            .iter()
            .sum::<f64>()
            / 3.0
    };
    near(
        &three_years["standard"]["limits"][1]["p_broken"][0][0],
        average(&|draw| f64::from(design_value(draw) > 35.0)),
    );
}

/// An app with a fit, and a request for three days of it.
async fn started() -> (TestApp, String, Value) {
    let app = TestApp::start().await;
    load_network(&app).await;
    let fixed =
        json!({"fixed": {"range_km": 300, "variance": 40, "nugget": 10}, "transform": "none"});
    let (path, result) = fit(&app, fixed).await;
    let request = json!({"fit": result["id"], "threshold": 28, "from": "2020-01-03", "to": "2020-01-05", "bbox": [8, 50, 10, 52], "nx": 6, "ny": 4, "seed": 1});
    (app, path, request)
}

async fn run(app: &TestApp, request: Value) -> (String, Value) {
    let path = app.submit(URL, request).await;
    let result = app.wait_for(&path, "succeeded").await;
    (path, result)
}

#[tokio::test]
async fn probabilities_are_coherent_and_match_the_fits_own_maps() {
    let (app, fit, request) = started().await;
    let (path, result) = run(&app, with(request, json!({"realisations": 4000}))).await;
    let [every, any, expected] =
        ["p_every_step", "p_at_least", "expected_steps"].map(|name| flat(&result[name]));
    let mut sums = [0.0; 24];
    for step in result["steps"].as_array().unwrap() {
        let day = step["time"].as_str().unwrap();
        let counted = flat(&app.get(&format!("{path}/map?date={day}")).await.ok()["p_exceed"]);
        let exact = flat(
            &app.get(&format!(
                "{fit}/map?date={day}&bbox=8,50,10,52&nx=6&ny=4&threshold=28"
            ))
            .await
            .ok()["p_exceed"],
        );
        for cell in 0..24 {
            assert!(
                (counted[cell] - exact[cell]).abs() < 0.04,
                "{counted:?} {exact:?}"
            );
            assert!(every[cell] <= counted[cell] && counted[cell] <= any[cell]);
            sums[cell] += counted[cell];
        }
        assert_eq!(step["p_joint"].is_null(), step["cells_flagged"] == 0);
        assert!(step["region"]["p_joint"].as_f64().is_none_or(|p| p >= 0.9));
    }
    assert!(
        sums.iter()
            .zip(expected)
            .all(|(sum, expected)| (sum - expected).abs() < 1e-9)
    );
    let csv = app
        .get(&format!("{path}/map?date=2020-01-03&format=csv"))
        .await;
    assert_eq!(csv.text.lines().count(), 25);
    app.get(&format!("{path}/map?date=2020-01-06"))
        .await
        .refused(422, "outside this job's period");
}

#[tokio::test]
async fn a_joint_probability_settles_as_the_grid_gets_finer() {
    let (app, fit, request) = started().await;
    let centre = app
        .get(&format!(
            "{fit}/map?date=2020-01-03&bbox=8.49,50.49,8.51,50.51&nx=1&ny=1"
        ))
        .await
        .ok();
    let mut found = Vec::new();
    for side in [8, 16, 32] {
        let changes = json!({"to": "2020-01-03", "bbox": [8.49, 50.49, 8.51, 50.51], "nx": side, "ny": side,
            "threshold": number(&centre["mean"][0][0]) - 2.5, "critical_probability": 0.5, "realisations": 4000});
        let (_, result) = run(&app, with(request.clone(), changes)).await;
        assert_eq!(result["joint"]["cells_flagged"], side * side);
        found.push(number(&result["joint"]["p_joint"]));
    }
    assert!(
        (0.3..0.95).contains(&found[2])
            && found
                .windows(2)
                .all(|pair| (pair[0] - pair[1]).abs() < 0.05),
        "{found:?}"
    );
}

#[tokio::test]
async fn zones_conserve_people_and_need_a_key() {
    let (app, _, request) = started().await;
    let people = "lon,lat,people\n8.5,50.5,100\n9.5,50.5,200\n8.5,51.5,300\n9.5,51.5,400\n";
    app.post_csv("/v1/networks/n/covariates", people).await.ok();
    app.put(
        "/v1/networks/n",
        json!({"time_zone": "+01:00", "public": true}),
    )
    .await
    .ok();
    let features = [
        rectangle("Westside", [8.0, 50.0, 9.0, 52.0]),
        rectangle("Eastside", [9.0, 50.0, 11.0, 52.0]),
    ];
    let changes = json!({"zones": {"type": "FeatureCollection", "features": features}, "population": "people", "ny": 7});
    let (path, result) = run(&app, with(request.clone(), changes)).await;
    let (west, east, all) = (&result["zones"][0], &result["zones"][1], &result["overall"]);
    assert_eq!(
        (&west["zone"], &west["clipped"], &east["clipped"]),
        (&json!("Westside"), &json!(false), &json!(true))
    );
    assert!(
        (number(&west["population"]) - 400.0).abs() < 1e-6
            && (number(&all["population"]) - 1000.0).abs() < 1e-6
    );
    let exposed = |zone: &Value| number(&zone["at_least"]["population"]["mean"]);
    assert!(exposed(all) > 0.0 && (exposed(west) + exposed(east) - exposed(all)).abs() < 0.01);
    let mean = |zone: &Value| number(&zone["population_weighted_mean"]["mean"]);
    assert!((0.4 * mean(west) + 0.6 * mean(east) - mean(all)).abs() < 1e-3);
    for url in [&path, URL] {
        let reply = app.anonymous().get(url).await;
        assert!(
            reply.status == 200
                && !reply.text.contains("Westside")
                && !reply.text.contains("coordinates")
        );
    }

    let (_, clipped) = run(&app, with(request, json!({"boundary": features[0]}))).await;
    assert!(clipped["p_at_least"][0][2].is_number() && clipped["p_at_least"][0][3].is_null());
}

#[tokio::test]
async fn bad_requests_are_refused_before_a_job_starts_and_jobs_can_be_cancelled() {
    let (app, _, request) = started().await;
    let bow_tie = json!({"type": "Polygon", "coordinates": [[[8, 50], [10, 52], [10, 50], [8, 52], [8, 50]]]});
    for (changes, cause) in [
        (json!({"threshold": null}), "threshold or a standard"),
        (json!({"standard": "eu-2031"}), "eu-2030"),
        (json!({"standard": "eu-2030"}), "whole calendar years"),
        (
            json!({"standard": "us-naaqs", "from": "2020-01-01", "to": "2020-12-31"}),
            "3 calendar year",
        ),
        (json!({"nx": 2000, "ny": 2000}), "the limit is 1536"),
        (json!({"boundary": bow_tie}), "crosses itself"),
        (
            json!({"zones": rectangle("Tiny", [8.0, 50.0, 8.01, 50.01])}),
            "feature 1",
        ),
        (json!({"bbox": [50, 8, 52, 10]}), "from the nearest station"),
        (json!({"from": "2019-12-31"}), "before the fit's data"),
        (json!({"to": "2022-01-01"}), "at most 366"),
        (json!({"to": "2020-01-02"}), "after to"),
        (json!({"min_steps": 4}), "min_steps is 4"),
        (json!({"population": "nobody"}), "no surface"),
    ] {
        app.post(URL, with(request.clone(), changes))
            .await
            .refused(422, cause);
    }
    assert_eq!(app.get(URL).await.ok()["rows"], json!([]));
    let path = app
        .submit(
            URL,
            with(request, json!({"to": "2020-12-31", "nx": 50, "ny": 50})),
        )
        .await;
    app.wait_for(&path, "running").await;
    assert_eq!(app.delete(&path).await.ok()["status"], "cancelled");
    app.get(&format!("{path}/map?date=2020-01-03"))
        .await
        .refused(409, "cancelled");
}

#[tokio::test]
async fn a_fit_under_other_completeness_than_the_standards_is_noted() {
    let (app, _, request) = started().await;
    let year =
        json!({"from": "2020-01-01", "to": "2020-12-31", "nx": 2, "ny": 2, "realisations": 100});
    let request = with(request, year);
    for (standard, is_noted) in [("eu-2030", false), ("cn-2012", true)] {
        let (_, result) = run(&app, with(request.clone(), json!({"standard": standard}))).await;
        let notes = result["notes"].to_string();
        for words in ["completeness", "18 hours", "20 hours", "china"] {
            assert_eq!(notes.contains(words), is_noted, "{standard}: {notes}");
        }
    }
}
