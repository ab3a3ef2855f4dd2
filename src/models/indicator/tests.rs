//! Realisations honour the readings and reproduce their histogram and variograms, however paths are shared.

use std::sync::Arc;

use rand::RngExt;
use serde_json::{Value, json};

use crate::air::calendar::{Calendar, Step, Zone};
use crate::models::dataset::{Dataset, Station};
use crate::models::predictor::{Cell, CovariateSource, Place, Predictor, Target, Targets};
use crate::models::progress::Progress;
use crate::models::scene::{Scene, gather};
use crate::models::{self, ModelError};
use crate::stats::linalg::{self, Matrix};
use crate::stats::moments::mean_and_sd;
use crate::stats::random::{normals, stream};
use crate::stats::sphere::Position;
use crate::stats::variogram::{Bins, Empirical};

const STATIONS: usize = 60;
const STEPS: usize = 120;

struct NoCovariates;

impl CovariateSource for NoCovariates {
    fn fill(&self, _: usize, _: &[Cell], _: &mut [f64]) -> Result<(), ModelError> {
        unreachable!("indicator models ask for none")
    }
}

fn scattered(count: usize, seed: u64) -> Vec<Position> {
    let mut random = stream(seed, &[]);
    (0..count)
        .map(|_| Position {
            lon: random.random_range(0.0..3.0),
            lat: random.random_range(0.0..3.0),
        })
        .collect()
}

/// A log-normal field with a range of 80 km and a correlation of 0.6 between steps.
fn dataset() -> Dataset {
    let positions = scattered(STATIONS, 1);
    let correlation = Matrix::from_fn(STATIONS, STATIONS, |i, j| {
        0.9 * (-positions[i].distance_km(positions[j]) / 80.0).exp() + 0.1 * f64::from(i == j)
    });
    let mut field = linalg::product(
        linalg::cholesky(correlation).unwrap().as_ref(),
        normals(&mut stream(2, &[]), STATIONS, STEPS).as_ref(),
    );
    for (step, station) in
        (1..STEPS).flat_map(|step| (0..STATIONS).map(move |station| (step, station)))
    {
        field[(station, step)] = 0.6 * field[(station, step - 1)] + 0.8 * field[(station, step)];
    }
    Dataset {
        pollutant: "pm25".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step: Step::Day,
        },
        first: 0,
        steps: STEPS,
        stations: positions
            .iter()
            .enumerate()
            .map(|(index, &position)| Station {
                id: format!("{index:02}"),
                position,
            })
            .collect(),
        values: (0..STATIONS * STEPS)
            .map(|cell| 50.0 * (0.5 * field[(cell % STATIONS, cell / STATIONS)]).exp())
            .collect(),
        covariates: Vec::new(),
    }
}

fn open(data: &Dataset, spec: Value) -> Box<dyn Predictor> {
    let fit = models::fit(
        &serde_json::from_value(spec).unwrap(),
        data,
        1,
        &Progress::default(),
    )
    .unwrap();
    models::open(&fit.state, Arc::new(data.clone())).unwrap()
}

fn simulate(
    predictor: &dyn Predictor,
    places: &[Place],
    steps: usize,
    realisations: usize,
) -> Vec<f32> {
    let steps: Vec<i64> = (0..steps as i64).collect();
    let progress = &Progress::default();
    let scene = Scene {
        places,
        steps: &steps,
        wanted: None,
        covariates: &NoCovariates,
        target: Target::Reading,
        continuous: false,
        realisations,
        seed: 3,
        progress,
    };
    gather(predictor, &scene).unwrap()
}

fn new_sites(count: usize) -> Vec<Place> {
    scattered(count, 5)
        .into_iter()
        .map(|position| Place {
            position,
            station: None,
        })
        .collect()
}

#[test]
fn a_realisation_honours_the_readings_and_has_their_histogram_and_variograms() {
    let data = dataset();
    let mut places = new_sites(300);
    places[0] = Place {
        position: data.stations[7].position,
        station: Some(7),
    };
    let positions: Vec<Position> = places.iter().map(|place| place.position).collect();
    for (model, max_lag) in [("stsis", 1), ("sis", 0)] {
        let values: Vec<f64> = simulate(&*open(&data, json!({"model": model})), &places, STEPS, 1)
            .into_iter()
            .map(f64::from)
            .collect();
        assert!(
            (0..STEPS).all(|step| (values[step * places.len()] - data.row(step)[7]).abs() < 1e-4)
        );

        let (got, expected) = (
            mean_and_sd(values.iter().copied()),
            mean_and_sd(data.readings()),
        );
        assert!(
            (got.0 / expected.0 - 1.0).abs() < 0.04 && (got.1 / expected.1 - 1.0).abs() < 0.08,
            "{model}: {got:?} against {expected:?}"
        );
        let bins = Bins {
            max_km: 160.0,
            count: 4,
            max_lag,
        };
        let coded = |positions: &[Position], values: &[f64]| {
            Empirical::compute(
                positions,
                &values
                    .iter()
                    .map(|&value| f64::from(value <= 56.0))
                    .collect::<Vec<_>>(),
                &bins,
            )
            .bins
        };
        for (got, expected) in coded(&positions, &values)
            .iter()
            .zip(coded(&data.positions(), &data.values))
            .filter(|(bin, _)| bin.to_km > 0.0)
        {
            assert!(
                (got.gamma - expected.gamma).abs() < 0.025,
                "{model}: {got:?} against {expected:?}"
            );
        }
    }
}

#[test]
fn sharing_paths_leaves_probabilities_within_monte_carlo_error() {
    const REALISATIONS: usize = 1000;
    let (data, places) = (dataset(), new_sites(150));
    let [own, shared] = [json!(1), Value::Null].map(|per_path| {
        let values = simulate(
            &*open(
                &data,
                json!({"model": "stsis", "realisations_per_path": per_path}),
            ),
            &places,
            2,
            REALISATIONS,
        );
        values
            .chunks(REALISATIONS)
            .map(|draws| {
                draws.iter().filter(|&&value| value > 56.0).count() as f64 / REALISATIONS as f64
            })
            .collect::<Vec<_>>()
    });
    let squares: f64 = own.iter().zip(&shared).map(|(a, b)| (a - b).powi(2)).sum();
    let by_chance: f64 = own
        .iter()
        .map(|p| 2.0 * p * (1.0 - p) / REALISATIONS as f64)
        .sum();
    assert!(
        (squares / by_chance).sqrt() < 1.25,
        "the difference is {} times Monte Carlo error",
        (squares / by_chance).sqrt()
    );
}

#[test]
fn kriged_probabilities_equal_a_dense_ordinary_kriging_system() {
    let data = dataset();
    let variogram = json!({"family": "separable", "nugget": 0.02, "variance": 0.2, "range_km": 70, "range_steps": 2});
    let predictor = open(
        &data,
        json!({"model": "sis", "cutoffs": [50], "neighbours": 64, "variogram": variogram}),
    );
    let places = new_sites(11);
    let cells: Vec<Cell> = (0..11)
        .map(|place| Cell {
            place,
            step: place.into(),
        })
        .collect();
    let got = predictor
        .marginals(
            &Targets {
                places: &places,
                cells: &cells,
                covariates: &NoCovariates,
            },
            Target::Reading,
        )
        .unwrap()
        .p_exceed(50.0);

    let covariance = |station: usize, other: Position| {
        0.2 * (-data.stations[station].position.distance_km(other) / 70.0).exp()
    };
    let entry = |i: usize, j: usize| match (i == STATIONS, j == STATIONS) {
        (false, false) => covariance(i, data.stations[j].position) + 0.02 * f64::from(i == j),
        (a, b) => f64::from(a != b),
    };
    let system = nalgebra::DMatrix::from_fn(STATIONS + 1, STATIONS + 1, entry).lu();
    for (row, place) in places.iter().enumerate() {
        let side = nalgebra::DVector::from_fn(STATIONS + 1, |i, _| {
            if i == STATIONS {
                1.0
            } else {
                covariance(i, place.position)
            }
        });
        let expected: f64 = system
            .solve(&side)
            .unwrap()
            .iter()
            .zip(data.row(row))
            .map(|(weight, &value)| weight * f64::from(value > 50.0))
            .sum();
        assert!(
            (f64::from(got[row]) - expected.clamp(0.0, 1.0)).abs() < 1e-5,
            "{} against {expected}",
            got[row]
        );
    }
}
