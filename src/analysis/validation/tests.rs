//! The scores against hand-worked cases and the Python package `scoringrules`, and the size of the test.

use super::comparison::{Clusters, adjust};
use super::fairmode::Fairmode;
use super::folds::regions;
use super::rows::{Reading, Row, rows};
use super::scores::{Scores, mean};
use crate::air::calendar::{Calendar, Step, Zone};
use crate::models::dataset::{Dataset, Station};
use crate::models::predictor::Marginals;
use crate::stats::mixture::Mixtures;
use crate::stats::random::{normal, stream};
use crate::stats::sphere::Position;
use crate::stats::transform::Transform;
use statrs::distribution::ContinuousCDF;

/// Readings at one station, each with a mixture. The threshold is 15.
fn scored(observed: &[f64], means: Vec<f32>, sds: Vec<f32>, power: f64) -> Vec<Row> {
    let reading = |(step, &observed)| Reading {
        step,
        observed,
        ..Reading::default()
    };
    let readings: Vec<_> = (0..).zip(observed).map(reading).collect();
    let mixtures = Mixtures {
        rows: observed.len(),
        components: means.len() / observed.len(),
        means,
        sds,
        transform: Transform { power, shift: 0.0 },
    };
    rows(&readings, &Marginals::Mixtures(mixtures), 15.0).unwrap()
}

/// Stations along a parallel, without readings.
fn line(count: u32) -> Dataset {
    let station = |at| Station {
        id: format!("{at:03}"),
        position: Position {
            lon: f64::from(at) / 10.0,
            lat: 50.0,
        },
    };
    Dataset {
        pollutant: "pm10".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step: Step::Day,
        },
        first: 0,
        steps: 0,
        stations: (0..count).map(station).collect(),
        values: Vec::new(),
        covariates: Vec::new(),
    }
}

fn near(found: f64, expected: f64) {
    assert!(
        (found - expected).abs() <= 1e-4 * expected.abs().max(1.0),
        "{found}, not {expected}"
    );
}

#[test]
fn crps_agrees_with_scoringrules() {
    // From crps_normal, crps_lognormal and crps_mixnorm.
    let cases = [
        (
            vec![10.0],
            vec![2.0],
            1.0,
            [0.467390, 1.988848, 6.871649, 28.871621],
        ),
        (
            vec![2.5],
            vec![0.5],
            0.0,
            [1.799877, 1.514310, 7.990072, 22.518121],
        ),
        (
            vec![5.0, 15.0],
            vec![1.0, 3.0],
            1.0,
            [1.994953, 2.388833, 4.935861, 26.935474],
        ),
    ];
    for (means, sds, power, expected) in cases {
        for (observed, expected) in [10.0, 13.0, 2.0, 40.0].into_iter().zip(expected) {
            let found = f64::from(
                scored(&[observed], means.clone(), sds.clone(), power)[0]
                    .prediction
                    .crps,
            );
            assert!(
                (found / expected - 1.0).abs() < 0.005,
                "{found}, not {expected}"
            );
        }
    }
}

#[test]
fn scores_match_a_hand_worked_case() {
    // The errors are 1, −10, 16 and 0.
    let rows = scored(
        &[10.0, 20.0, 0.0, 30.0],
        vec![11.0, 10.0, 16.0, 30.0],
        vec![1.0; 4],
        1.0,
    );
    let it = Scores::new(&rows.iter().collect::<Vec<_>>(), 15.0);
    near(it.mse, 357.0 / 4.0);
    near(it.mae, 6.75);
    near(it.mape.unwrap(), 20.0);
    near(it.rbias.unwrap(), 1.75 / 15.0);
    near(it.rmsep.unwrap(), 357.0 / 512.25);
    near(it.width_95, 2.0 * 1.959964);
    near(it.width_50, 2.0 * 0.674490);
    near(it.brier, (1.0 + 0.841345_f64.powi(2)) / 4.0);
    assert_eq!([it.coverage_50, it.coverage_95], [0.25, 0.5]);
    assert_eq!(
        [it.hits, it.misses, it.false_alarms, it.correct_negatives],
        [1; 4]
    );
    assert_eq!([0, 1, 9].map(|bin| it.pit_histogram[bin]), [1; 3]);
    assert_eq!(
        [0, 11, 18].map(|at| it.accuracy_plot[at].share_above),
        [0.25, 0.5, 0.75]
    );
    assert_eq!((it.reliability[0].n, it.reliability[0].observed), (2, 0.5));
}

#[test]
fn mqi_matches_a_hand_worked_case() {
    // At the reference value, U is 0.28 × 50 = 14, and U_year is 14 √(0.9375 / 20 + 0.0625 / 1.5).
    let rows = scored(&[50.0; 300], vec![57.0; 300], vec![1.0; 300], 1.0);
    let (rows, set): (Vec<_>, _) = (rows.iter().collect(), Fairmode::for_data(&line(1)).unwrap());
    near(set.quality(&rows, 365).mqi.unwrap(), 0.25);
    near(set.quality(&rows, 365).mqi_year.unwrap(), 0.840168);
    assert_eq!(set.quality(&rows, 401).mqi, None);
}

#[test]
fn regions_are_compact() {
    let mut found = regions(&line(9), vec![4, 0, 8, 2, 6, 1, 3, 7, 5], 3);
    found.iter_mut().for_each(|region| region.sort());
    found.sort();
    assert_eq!(found, [[0, 1, 2], [3, 4, 5], [6, 7, 8]]);
}

#[test]
fn holm_matches_a_hand_worked_case() {
    let mut p = [0.04, 0.01, 0.03];
    adjust(p.iter_mut().collect());
    p.into_iter()
        .zip([0.06, 0.03, 0.06])
        .for_each(|(found, expected)| near(found, expected));
}

#[test]
fn dependent_losses_seldom_look_significant() {
    let reading = |at: usize| Reading {
        station: at / 200,
        step: at as i64 % 200,
        ..Reading::default()
    };
    let readings: Vec<_> = (0..30 * 200).map(reading).collect();
    let (clusters, mut random) = (Clusters::new(&line(30), &readings), stream(1, &[]));
    let mut wander = |count, rho: f64| -> Vec<f64> {
        let next = |last: &mut f64, _| {
            *last = rho * *last + normal(&mut random);
            Some(*last)
        };
        (0..count).scan(0.0, next).collect()
    };
    let (mut by_chance, mut when_real) = (0, 0);
    for _ in 0..400 {
        let (by_station, by_step, noise) = (wander(30, 0.3), wander(200, 0.7), wander(6000, 0.5));
        let gaps: Vec<f64> = (0..6000)
            .map(|at| by_station[at / 200] + by_step[at % 200] + noise[at])
            .collect();
        let (se, student) = clusters.standard_error(&gaps).unwrap();
        let (difference, bound) = (mean(gaps.into_iter()), se * student.inverse_cdf(0.975));
        by_chance += usize::from(difference.abs() > bound);
        when_real += usize::from((difference + 1.5).abs() > bound);
    }
    assert!(
        by_chance <= 30 && when_real > 360,
        "{by_chance} and {when_real} of 400"
    );
}

#[test]
fn an_option_goes_to_the_models_that_have_it() {
    use crate::models::spec::{Engine, ModelKind::*, ModelSpec};
    let mut random = stream(1, &[]);
    let mut data = line(12);
    for (at, station) in data.stations.iter_mut().enumerate() {
        station.position.lat += (at % 3) as f64 / 5.0;
    }
    data.steps = 30;
    data.values = (0..360).map(|_| 20.0 + normal(&mut random)).collect();
    let options: ModelSpec = serde_json::from_value(serde_json::json!({
        "engine": "nearest_neighbour", "fixed": {"rho": 0.5, "range_km": 40}, "neighbours": 8,
        "priors": {"intercept": {"distribution": "normal", "mean": 0, "sd": 9}}, "extra_cutoffs": [20],
    }))
    .unwrap();
    let kinds = [Ar, Gp, Gpp, Regression, Gam, Stok, Sis, Idw, Persistence];
    let specs = super::options::share(&kinds, &options, &data);
    for spec in &specs {
        let outcome = crate::models::check(spec, &data);
        assert!(outcome.is_ok(), "{:?}: {outcome:?}", spec.model);
    }
    assert_eq!([0, 1, 3].map(|at| specs[at].fixed.len()), [2, 1, 0]);
    assert_eq!(
        [1, 2].map(|at| specs[at].engine),
        [Some(Engine::NearestNeighbour), None]
    );
    // What no model has is still refused.
    let without_rho = super::options::share(&[Gp, Regression], &options, &data);
    assert!(
        without_rho
            .iter()
            .all(|spec| spec.fixed.contains_key("rho"))
    );
    assert!(
        super::options::share(&[Gpp, Idw], &options, &data)[0]
            .engine
            .is_some()
    );
}
