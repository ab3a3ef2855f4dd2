//! The nearest-neighbour engine is chosen when it should be, and agrees with the exact one.

use std::sync::Arc;

use hazefield::models;
use hazefield::models::dataset::Dataset;
use hazefield::models::predictor::{Place, Target};
use hazefield::models::progress::Progress;
use hazefield::models::scene::{Scene, gather};
use hazefield::stats::moments::mean_and_sd;
use hazefield::stats::random::stream;
use hazefield::stats::sphere::Position;
use serde_json::json;

use crate::definitions::network;
use crate::support::{
    NoCovariates, assert_close, assert_refused, fit, ordinary, predict, simulated, spec,
};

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
        (50, 2, "exact"),
        (120, 1, "exact"),
        (60, 2, "nearest_neighbour"),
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

#[test]
fn a_transect_has_no_seams_and_its_realisations_have_its_moments() {
    const PLACES: usize = 1500;
    const DRAWS: usize = 1024;
    let truth = json!({"intercept": 12, "variance": 4, "range_km": 150, "rho": 0.7, "nugget": 1});
    let data = Arc::new(simulated(
        &spec("ar1_field", json!({})),
        truth.clone(),
        150,
        3,
    ));
    let place = |index: usize| {
        let along = 2.0 * index as f64 / PLACES as f64;
        Place {
            position: Position {
                lon: 9.0 + along,
                lat: 49.2 + 0.8 * along,
            },
            station: None,
        }
    };
    let (places, progress): (Vec<_>, _) = ((0..PLACES).map(place).collect(), Progress::default());
    let scene = Scene {
        places: &places,
        steps: &[data.first + 1],
        wanted: None,
        covariates: &NoCovariates,
        target: Target::True,
        continuous: false,
        realisations: DRAWS,
        seed: 1,
        progress: &progress,
    };
    let [exact, nearest] = ["exact", "nearest_neighbour"].map(|engine| {
        let pinned = spec(
            "ar1_field",
            json!({"engine": engine, "fixed": truth, "transform": "none"}),
        );
        models::open(&fit(&pinned, &data).state, Arc::clone(&data)).unwrap()
    });
    let [(expected, _), (means, sds)] = [&exact, &nearest].map(|predictor| {
        predictor
            .marginals(&scene.targets(&scene.cells(0)), Target::True)
            .unwrap()
            .mean_and_sd()
    });
    let error = |at: usize| (means[at] - expected[at]) / sds[at];
    for at in 1..PLACES {
        assert!(
            error(at).abs() < 0.4 && (error(at) - error(at - 1)).abs() < 0.01,
            "{} after {}",
            error(at),
            error(at - 1)
        );
    }
    for (at, draws) in gather(&*nearest, &scene).unwrap().chunks(DRAWS).enumerate() {
        let (mean, sd) = mean_and_sd(draws.iter().map(|&draw| f64::from(draw)));
        assert_close(
            "ar1_field",
            (means[at], sds[at]),
            (mean as f32, sd as f32),
            0.15,
        );
    }
}
