//! Joint realisations have the dense conditional's means, covariances and joint probabilities.

use nalgebra::{DMatrix, DVector};

use super::dense::{FIRST, MODELS, STATIONS, STEPS, Site, World};
use super::exactness::predictor;
use crate::models::predictor::{Predictor, Target};
use crate::models::progress::Progress;
use crate::models::scene::{Scene, gather};
use crate::stats::random::{normal, stream};
use crate::stats::sphere::Position;

const DRAWS: usize = 6000;

/// A row per site, a column per draw; and the dense mean and covariance.
fn simulate(
    world: &World,
    places: &[usize],
    steps: &[usize],
) -> (DMatrix<f64>, DVector<f64>, DMatrix<f64>) {
    let data = world.dataset(0.3, 4);
    let predictor = predictor(world, &data);
    let scene = Scene {
        places: &world.places,
        steps: &steps
            .iter()
            .map(|&step| FIRST + step as i64)
            .collect::<Vec<_>>(),
        wanted: Some(&|_| places.iter().map(|&place| place as u32).collect()),
        covariates: world,
        target: Target::True,
        continuous: false,
        realisations: DRAWS,
        seed: 2,
        progress: &Progress::default(),
    };
    let draws = gather(&predictor as &dyn Predictor, &scene).unwrap();
    let sites: Vec<Site> = steps
        .iter()
        .flat_map(|&step| places.iter().map(move |&place| (place, step)))
        .collect();
    let (mean, covariance) = world.conditional(&predictor.problem.setup, &data, &sites);
    let spread = |row: usize| {
        predictor.conditionals[0]
            .scales
            .step_scale(sites[row].1)
            .sqrt()
    };
    let covariance = covariance.map_with_location(|i, j, value| value * spread(i) * spread(j));
    (
        DMatrix::from_row_iterator(sites.len(), DRAWS, draws.into_iter().map(f64::from)),
        mean,
        covariance,
    )
}

#[test]
fn realisations_have_the_dense_mean_and_covariance() {
    // The whole panel and beyond, its start, its middle, and forecasts alone.
    let periods: [&[usize]; 4] = [
        &[1, 2, 5, 8, 11, STEPS, STEPS + 2],
        &[0, 3],
        &[6, 7],
        &[STEPS, STEPS + 1],
    ];
    for (model, steps) in MODELS
        .into_iter()
        .flat_map(|model| periods.map(|steps| (model, steps)))
    {
        let world = World::new(model, 5);
        let (draws, mean, covariance) =
            simulate(&world, &[0, 3, STATIONS, STATIONS + 1, STATIONS + 4], steps);
        let departures = draws.map_with_location(|row, _, value| value - mean[row]);
        let (bias, got) = (
            departures.column_mean(),
            &departures * departures.transpose() / DRAWS as f64,
        );
        let sd = covariance.diagonal().map(f64::sqrt);
        assert!(bias.component_div(&sd).amax() < 0.055, "{model}: mean");
        assert!(
            (got - covariance)
                .component_div(&(&sd * sd.transpose()))
                .amax()
                < 0.07,
            "{model}: covariance"
        );
    }
}

#[test]
fn many_close_cells_exceed_together_as_often_as_under_dense_cholesky_draws() {
    let mut world = World::new("ar1_field", 225);
    for (index, place) in world.places[STATIONS..].iter_mut().enumerate() {
        place.position = Position {
            lon: 9.5 + 0.04 * (index % 15) as f64,
            lat: 58.0 + 0.02 * (index / 15) as f64,
        };
    }
    let (draws, mean, covariance) = simulate(
        &world,
        &(STATIONS..STATIONS + 225).collect::<Vec<_>>(),
        &[3],
    );
    let limits = &mean - covariance.diagonal().map(f64::sqrt);
    let mut random = stream(8, &[]);
    let dense = covariance.cholesky().unwrap().l()
        * DMatrix::from_fn(225, DRAWS, |_, _| normal(&mut random));
    let dense = dense.map_with_location(|row, _, value| value + mean[row]);
    let [got, expected] = [draws, dense].map(|draws| {
        draws
            .column_iter()
            .filter(|draw| (draw - &limits).min() > 0.0)
            .count() as f64
            / DRAWS as f64
    });
    assert!(
        expected > 0.1 && (got - expected).abs() < 0.025,
        "{got} against {expected}"
    );
}
