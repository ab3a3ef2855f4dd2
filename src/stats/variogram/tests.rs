//! Variograms against brute force and known models.

use rand::RngExt;

use super::*;
use crate::stats::linalg::{Matrix, cholesky};
use crate::stats::random::stream;
use crate::stats::sphere::Position;

fn scattered(count: usize) -> Vec<Position> {
    let mut random = stream(1, &[]);
    let position = |_| Position {
        lon: random.random_range(6.0..15.0),
        lat: random.random_range(47.0..55.0),
    };
    (0..count).map(position).collect()
}

fn models() -> [Model; 4] {
    let base = Model {
        nugget: 0.1,
        site_nugget: 0.2,
        ..Model::separable(1.0, 150.0, 2.0)
    };
    let sum = Model {
        family: Family::ProductSum,
        space_variance: Some(0.3),
        time_variance: Some(0.5),
        ..base.clone()
    };
    let metric = Model {
        family: Family::SumMetric,
        space_range_km: Some(40.0),
        time_range_steps: Some(8.0),
        ..sum.clone()
    };
    let gneiting = Model {
        family: Family::Gneiting,
        interaction: Some(0.9),
        ..base.clone()
    };
    [base, sum, metric, gneiting]
}

#[test]
fn bins_equal_a_loop_over_pairs() {
    let (stations, mut random) = (260, stream(2, &[]));
    let positions = scattered(stations);
    let draw = |cell| {
        if cell % 7 == 0 {
            f64::NAN
        } else {
            random.random_range(900.0..910.0)
        }
    };
    let values: Vec<f64> = (0..stations * 4).map(draw).collect();
    let bins = Bins {
        max_km: 400.0,
        count: 4,
        max_lag: 2,
    };
    let mut sums = [[[0.0; 3]; 5]; 3];
    for a in 0..values.len() {
        for b in 0..a {
            let km = positions[a % stations].distance_km(positions[b % stations]);
            let (lag, half) = (
                a / stations - b / stations,
                0.5 * (values[a] - values[b]).powi(2),
            );
            if lag <= 2 && km <= 400.0 && !half.is_nan() {
                let sum = &mut sums[lag][(km / 100.0).ceil() as usize];
                *sum = [sum[0] + 1.0, sum[1] + km, sum[2] + half];
            }
        }
    }
    let got = Empirical::compute(&positions, &values, &bins).bins;
    assert_eq!(got.len(), 14);
    for bin in got {
        let [pairs, km, halves] = sums[bin.lag][(bin.to_km / 100.0) as usize];
        assert_eq!(bin.pairs, pairs as u64);
        assert!((bin.distance_km - km / pairs).abs() + (bin.gamma - halves / pairs).abs() < 1e-8);
    }
}

#[test]
fn every_family_is_positive_definite_without_nuggets() {
    let positions = scattered(30);
    for model in models() {
        let model = Model {
            nugget: 0.0,
            site_nugget: 0.0,
            range_km: 3000.0,
            ..model
        };
        let covariance = |a: usize, b: usize| {
            let km = positions[a % 30].distance_km(positions[b % 30]);
            model.sill() - model.gamma(km, (a / 30).abs_diff(b / 30) as f64)
        };
        assert!(
            cholesky(Matrix::from_fn(180, 180, covariance)).is_some(),
            "{model:?}"
        );
    }
}

#[test]
fn a_fit_recovers_the_surface_of_each_family() {
    for (model, max_lag) in models().iter().flat_map(|model| [(model, 6), (model, 0)]) {
        let bin = |index: usize| {
            let (lag, km) = (index / 16, 25.0 * (index % 16) as f64);
            Bin {
                lag,
                from_km: km,
                to_km: km,
                distance_km: km,
                pairs: 100,
                gamma: model.gamma(km, lag as f64),
            }
        };
        let empirical = Empirical {
            bins: (1..16 * (max_lag + 1)).map(bin).collect(),
        };
        let found = fit(&empirical, Some(model.family), 1).unwrap();
        assert!(
            found.rmse < if max_lag == 0 { 0.02 } else { 1e-3 },
            "{found:?}"
        );
        assert_eq!(found.model.check(), Ok(()));
        assert_eq!(Some(found), fit(&empirical, Some(model.family), 1));
    }
}

#[test]
fn constant_values_have_no_fit() {
    let positions = scattered(5);
    let empirical = Empirical::compute(&positions, &[0.3; 20], &Bins::suited_to(&positions, 6));
    assert_eq!(fit(&empirical, None, 1), None);
}
