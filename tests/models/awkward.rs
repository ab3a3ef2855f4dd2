//! Networks and targets that trip up other tools.

use hazefield::models::dataset::Dataset;
use hazefield::stats::random::{normal, stream};
use hazefield::stats::sphere::Position;
use serde_json::json;

use crate::support::{MODELS, assert_close, assert_refused, fit, ordinary, predict, spec};

#[test]
fn co_located_stations_both_count_in_either_order() {
    let mut data = ordinary(5, 8);
    data.stations[1].position = data.stations[0].position;
    data.values[..2].copy_from_slice(&[10.0, 14.0]);
    let site = data.stations[0].position;
    let mut swapped = data.clone();
    swapped.stations.swap(0, 1);
    swapped.values.chunks_mut(5).for_each(|row| row.swap(0, 1));
    for model in MODELS {
        let fit = fit(&spec(model, json!({})), &data);
        assert!(fit.report.converged, "{model}: {:?}", fit.report.notes);
        let at_site = |data: &Dataset| predict(&fit, data, site, &[0])[0];
        let both = at_site(&data);
        assert_close(model, both, at_site(&swapped), 1e-3);
        for station in 0..2 {
            let mut raised = data.clone();
            raised.values[station] += 3.0;
            assert!(
                at_site(&raised).0 > both.0 + 0.01,
                "{model} ignores station {station}"
            );
        }
    }
}

/// The models without a posterior that predict away from stations.
const CLASSICAL: [&str; 5] = ["gam", "stok", "sis", "stsis", "idw"];

fn classical(model: &str, data: &Dataset, position: Position) -> (f32, f32) {
    let spec = spec(model, json!({"transform": "auto"}));
    predict(&fit(&spec, data), data, position, &[0])[0]
}

#[test]
fn classical_models_use_both_co_located_stations_in_either_order() {
    let mut data = ordinary(5, 8);
    data.stations[1].position = data.stations[0].position;
    data.values[..2].copy_from_slice(&[10.0, 14.0]);
    let site = data.stations[0].position;
    let mut swapped = data.clone();
    swapped.stations.swap(0, 1);
    swapped.values.chunks_mut(5).for_each(|row| row.swap(0, 1));
    for model in CLASSICAL {
        let both = classical(model, &data, site);
        assert_close(model, both, classical(model, &swapped, site), 1e-2);
        for (station, other) in [(0, 14.0), (1, 10.0)] {
            let mut alike = data.clone();
            alike.values[station] = other;
            let shift = classical(model, &alike, site).0 - both.0;
            assert!(
                shift * (other as f32 - 12.0) > 0.01,
                "{model} ignores station {station}"
            );
        }
    }
}

#[test]
fn classical_models_agree_on_top_of_a_station_and_a_millimetre_away() {
    let data = ordinary(6, 8);
    let site = data.stations[0].position;
    let beside = Position {
        lat: site.lat + 9e-9,
        ..site
    };
    for model in CLASSICAL {
        let [on, off] = [site, beside].map(|position| classical(model, &data, position));
        assert_close(model, on, off, 1e-2);
    }
}

#[test]
fn a_station_listed_twice_with_the_same_readings_fits() {
    let mut data = ordinary(5, 8);
    data.stations[1].position = data.stations[0].position;
    data.values.chunks_mut(5).for_each(|row| row[1] = row[0]);
    for model in MODELS {
        let (mean, sd) = predict(
            &fit(&spec(model, json!({})), &data),
            &data,
            data.stations[0].position,
            &[0],
        )[0];
        assert!(
            (mean - data.values[0] as f32).abs() < 0.01 + 4.0 * sd,
            "{model}: {mean} ± {sd}"
        );
    }
}

#[test]
fn a_millimetre_from_a_station_is_the_same_as_on_top_of_it() {
    let data = ordinary(6, 8);
    let site = data.stations[0].position;
    let beside = Position {
        lat: site.lat + 9e-9,
        ..site
    };
    for model in MODELS {
        let fit = fit(&spec(model, json!({})), &data);
        let [on, off] = [site, beside].map(|position| predict(&fit, &data, position, &[1])[0]);
        assert_close(model, on, off, 1e-2);
    }
}

#[test]
fn the_180th_meridian_is_like_any_other() {
    let data = ordinary(6, 8);
    let turn = |position: Position| Position {
        lon: (position.lon + 350.0) % 360.0 - 180.0,
        ..position
    };
    let mut turned = data.clone();
    turned
        .stations
        .iter_mut()
        .for_each(|station| station.position = turn(station.position));
    let western = turned
        .stations
        .iter()
        .filter(|station| station.position.lon < 0.0)
        .count();
    assert!((1..6).contains(&western));
    let target = Position {
        lon: 10.0,
        lat: 50.0,
    };
    for model in MODELS {
        let spec = spec(model, json!({"target_ess": 400}));
        let at = |data: &Dataset, position| predict(&fit(&spec, data), data, position, &[1])[0];
        assert_close(model, at(&data, target), at(&turned, turn(target)), 0.15);
    }
}

#[test]
fn an_empty_step_is_less_certain_and_the_same_however_it_is_asked_for() {
    let mut data = ordinary(8, 5);
    data.values[16..32].fill(f64::NAN);
    let site = data.stations[0].position;
    for model in MODELS {
        let fit = fit(&spec(model, json!({})), &data);
        let all = predict(&fit, &data, site, &[0, 1, 2, 3, 4]);
        assert_close(model, all[2], predict(&fit, &data, site, &[2])[0], 1e-4);
        assert!(
            model == "regression" || all[2].1 > all[1].1,
            "{model}: {all:?}"
        );
    }
}

#[test]
fn one_day_or_two_stations_give_a_sound_fit() {
    let mut one_day = ordinary(12, 1);
    one_day
        .values
        .iter_mut()
        .filter(|value| value.is_nan())
        .for_each(|value| *value = 12.0);
    for (data, model) in [one_day, ordinary(2, 8)]
        .iter()
        .flat_map(|data| MODELS.map(|model| (data, model)))
    {
        let fit = fit(&spec(model, json!({"transform": "auto"})), data);
        assert!(
            fit.draws.values.iter().all(|value| value.is_finite()),
            "{model}"
        );
        let (mean, sd) = predict(
            &fit,
            data,
            Position {
                lon: 10.0,
                lat: 50.0,
            },
            &[0],
        )[0];
        assert!(
            sd > 0.0 && (mean - 12.0).abs() < 8.0,
            "{model}: {mean} ± {sd}"
        );
    }
}

#[test]
fn too_little_to_fit_is_refused_with_the_cause() {
    let mut constant = ordinary(5, 8);
    constant.values.fill(7.0);
    for model in MODELS {
        let spec = spec(model, json!({}));
        assert_refused(&spec, &ordinary(1, 20), "only one position");
        assert_refused(&spec, &ordinary(3, 1), "at least 5");
        assert_refused(&spec, &constant, "every reading of pm10 is 7");
    }
}

#[test]
fn a_smooth_wave_is_found_and_converges() {
    // Planes that tilt over a slow wave also have a minor mode without memory.
    let (mut data, mut random) = (ordinary(12, 40), stream(1, &[]));
    for (day, row) in data.values.chunks_mut(12).enumerate() {
        let [east, north] = [(); 2].map(|()| 0.06 * normal(&mut random));
        for (value, station) in row.iter_mut().zip(&data.stations) {
            let tilt = east * (station.position.lon - 10.0) + north * (station.position.lat - 50.0);
            *value =
                (3.3 + 0.5 * (day as f64 / 2.0).sin() + tilt + 0.09 * normal(&mut random)).exp();
        }
    }
    let report = fit(
        &spec("multiscale", json!({"transform": "log", "target_ess": 400})),
        &data,
    )
    .report;
    assert!(report.converged, "{:?}", report.notes);
    // A wave of half a radian a step has partial autocorrelations of 0.88 and -1.
    assert!(
        report.parameters["rho"].mean > 0.6 && report.parameters["rho_2"].mean < -0.3,
        "{:?}",
        report.parameters
    );
}

#[test]
fn a_network_of_mostly_third_day_samplers_or_of_two_stations_converges_quickly() {
    let mut samplers = ordinary(12, 120);
    for (cell, value) in samplers.values.iter_mut().enumerate() {
        if cell % 12 > 1 && !(cell / 12).is_multiple_of(3) {
            *value = f64::NAN;
        }
    }
    for data in [samplers, ordinary(2, 700)] {
        let report = fit(&spec("multiscale", json!({})), &data).report;
        let sampler = &report.details["sampler"];
        let iterations = ["warm_up", "draws_per_chain"].map(|name| sampler[name].as_u64().unwrap());
        assert!(report.converged && report.details["engine"] == "exact");
        assert!(iterations[0] + iterations[1] < 2500, "{sampler}");
    }
}
