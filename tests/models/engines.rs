//! The nearest-neighbour engine is chosen when it should be, and agrees with the exact one.

use hazefield::models::dataset::Dataset;
use hazefield::stats::random::stream;
use hazefield::stats::sphere::Position;
use serde_json::json;

use crate::definitions::network;
use crate::support::{assert_close, assert_refused, fit, ordinary, predict, simulated, spec};

/// Every third station reports on every third day only.
fn with_samplers(mut data: Dataset) -> Dataset {
    let stations = data.stations.len();
    for (cell, value) in data.values.iter_mut().enumerate() {
        if (cell % stations).is_multiple_of(3) && !(cell / stations).is_multiple_of(3) {
            *value = f64::NAN;
        }
    }
    data
}

#[test]
fn both_engines_give_nearly_the_same_posterior_and_predictions() {
    let truth = json!({"intercept": 12, "variance": 4, "range_km": 150, "rho": 0.7, "nugget": 0.3, "rho_2": -0.2,
        "site_variance": 0.3, "fast_variance": 1, "fast_range_km": 60, "lasting_variance": 1, "lasting_range_km": 80,
        "offset_variance": 0.4, "anisotropy_east": 0, "anisotropy_northeast": 0});
    let weather = with_samplers(ordinary(45, 30));
    let mixed = with_samplers(simulated(&spec("multiscale", json!({})), truth, 45, 13));
    for (model, data) in [
        ("gp", &weather),
        ("ar1_field", &weather),
        ("ar", &weather),
        ("multiscale", &mixed),
    ] {
        let [exact, nearest] = ["exact", "nearest_neighbour"].map(|engine| {
            let fit = fit(
                &spec(model, json!({"engine": engine, "target_ess": 200})),
                data,
            );
            assert!(
                fit.report.converged && fit.report.details["engine"] == engine,
                "{model}"
            );
            fit
        });
        for (name, expected) in &exact.report.parameters {
            let got = &nearest.report.parameters[name];
            let widths = (got.upper - got.lower) / (expected.upper - expected.lower);
            let is_close = (got.median - expected.median).abs() < 1.5 * expected.sd;
            assert!(
                is_close && (0.5..2.0).contains(&widths),
                "{model}, {name}: {got:?} against {expected:?}"
            );
        }
        let near = data.stations[4].position;
        let place = Position {
            lon: near.lon + 0.1,
            ..near
        };
        let steps = [0, 7, data.steps as i64];
        for (got, expected) in predict(&nearest, data, place, &steps)
            .into_iter()
            .zip(predict(&exact, data, place, &steps))
        {
            assert_close(model, got, expected, 0.35);
        }
    }
}

#[test]
fn large_or_gappy_networks_get_the_nearest_neighbour_engine() {
    let noise = |stations, every: usize| {
        let mut data = network(stations, 4, &mut stream(1, &[]));
        data.covariates.clear();
        let value = |cell: usize| match (cell / stations + cell % stations) % every {
            0 => (cell * cell % 17) as f64,
            _ => f64::NAN,
        };
        data.values = (0..4 * stations).map(value).collect();
        data
    };
    let pinned = spec(
        "gp",
        json!({"fixed": {"variance": 4, "range_km": 50, "nugget": 20}}),
    );
    for (stations, every, engine) in [
        (60, 2, "exact"),
        (120, 1, "exact"),
        (120, 2, "nearest_neighbour"),
        (700, 1, "nearest_neighbour"),
    ] {
        assert_eq!(
            fit(&pinned, &noise(stations, every)).report.details["engine"],
            engine
        );
    }
    assert_refused(
        &spec("gp", json!({"engine": "exact"})),
        &noise(601, 1),
        "limit is 600",
    );
    assert_refused(&spec("gpp", json!({})), &noise(601, 1), "limit is 600");
    assert_refused(&pinned, &noise(20_001, 1), "limit is 20000");
    assert_refused(
        &spec("gpp", json!({"engine": "nearest_neighbour"})),
        &noise(9, 1),
        "only the exact one",
    );
    assert_refused(
        &spec("idw", json!({"engine": "exact"})),
        &noise(9, 1),
        "only the Bayesian",
    );
}
