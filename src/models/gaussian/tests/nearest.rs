//! Holds the nearest-neighbour engine against dense algebra and against the exact engine.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::dense::{FIRST, MODELS, STATIONS, STEPS, Site, World, cells};
use super::exactness::{learned, posterior};
use crate::models::gaussian::chain::Chain;
use crate::models::gaussian::nearest::NearestPredictor;
use crate::models::predictor::{Predictor, Target, Targets};
use crate::models::progress::Progress;
use crate::models::scene::{Scene, gather};
use crate::models::spec::Engine;
use crate::stats::chains::Walker;

fn worlds(unmonitored: usize) -> impl Iterator<Item = (&'static str, World)> {
    MODELS
        .into_iter()
        .filter(|&model| model != "gpp")
        .map(move |model| {
            let mut world = World::new(model, unmonitored);
            world.spec.engine = Some(Engine::NearestNeighbour);
            (model, world)
        })
}

#[test]
fn the_likelihood_is_exact_where_every_earlier_reading_is_a_neighbour_and_close_otherwise() {
    for (model, world) in worlds(0) {
        let whole = world.dataset(0.3, 2);
        let mut short = world.dataset(0.0, 2);
        // The first segment's last step and the second's first, which only the lasting levels join.
        let kept = 8 * STATIONS..10 * STATIONS;
        (0..short.values.len())
            .filter(|cell| !kept.contains(cell))
            .for_each(|cell| short.values[cell] = f64::NAN);
        let has_memory = !["gp", "regression"].contains(&model);
        for (data, is_exact) in [(whole, !has_memory), (short, model != "multiscale")] {
            let posterior = posterior(&world, &data);
            let got = Chain::new(&posterior, &[]).unwrap().log_density();
            let expected = world.log_likelihood(&posterior.problem.setup, &data);
            let allowed = if is_exact {
                1e-4
            } else {
                0.05 * data.readings().count() as f64
            };
            assert!(
                (got - expected).abs() < allowed,
                "{model}: {got} against {expected}"
            );
        }
    }
}

#[test]
fn predictions_and_rolling_forecasts_are_close_to_the_dense_conditional_and_no_surer() {
    for (model, world) in worlds(3) {
        let data = world.dataset(0.3, 4);
        let predictor =
            NearestPredictor::new(&learned(&world, &data), Arc::new(data.clone())).unwrap();
        for (lead, step) in [
            (None, 0),
            (None, 5),
            (None, 11),
            (None, STEPS + 2),
            (Some(1), 12),
            (Some(3), 14),
        ] {
            let sites = [0, 3, STATIONS, STATIONS + 2].map(|place| (place, step));
            let targets = Targets {
                places: &world.places,
                cells: &cells(&sites),
                covariates: &world,
            };
            let got = predictor.mixtures(&targets, Target::True, lead).unwrap();
            let mut known = data.clone();
            if let Some(lead) = lead {
                known.values[(step + 1 - lead) * STATIONS..].fill(f64::NAN);
            }
            let (means, covariance) = world.conditional(&predictor.problem.setup, &known, &sites);
            let scale = lead.map_or(predictor.draws[0].scales.step_scale(step), |_| 1.0);
            for row in 0..sites.len() {
                let sd = (covariance[(row, row)] * scale).sqrt();
                let (error, ratio) = (
                    (f64::from(got.means[row]) - means[row]) / sd,
                    f64::from(got.sds[row]) / sd,
                );
                let is_exact = lead.is_none() && ["gp", "regression"].contains(&model);
                let allowed = if is_exact { 0.002 } else { 0.4 };
                assert!(
                    error.abs() < allowed && (0.97..1.1).contains(&ratio),
                    "{model} at {:?}, lead {lead:?}: {error}, {ratio}",
                    sites[row]
                );
            }
        }
    }
}

#[test]
fn a_rolling_forecast_learns_nothing_from_later_readings() {
    for (model, world) in worlds(1) {
        let mut data = world.dataset(0.3, 4);
        let (learned, cells) = (learned(&world, &data), cells(&[(3, 12), (STATIONS, 12)]));
        let targets = Targets {
            places: &world.places,
            cells: &cells,
            covariates: &world,
        };
        let [before, after] = [0.0, 50.0].map(|shift| {
            data.values[11 * STATIONS..]
                .iter_mut()
                .for_each(|value| *value += shift);
            let predictor = NearestPredictor::new(&learned, Arc::new(data.clone())).unwrap();
            predictor
                .predict(&targets, Target::Reading, Some(2))
                .unwrap()
                .mean_and_sd()
        });
        assert_eq!(before, after, "{model}");
    }
}

#[test]
fn realisations_have_the_predictions_moments_and_nearly_the_dense_correlations() {
    const DRAWS: usize = 6000;
    for (model, world) in worlds(5) {
        let data = world.dataset(0.3, 4);
        let predictor =
            NearestPredictor::new(&learned(&world, &data), Arc::new(data.clone())).unwrap();
        let (places, steps) = (
            [0, 3, STATIONS, STATIONS + 1, STATIONS + 4],
            [1, 2, 5, 11, STEPS, STEPS + 2],
        );
        let scene = Scene {
            places: &world.places,
            steps: &steps.map(|step| FIRST + step as i64),
            wanted: Some(&|_| places.map(|place| place as u32).into()),
            covariates: &world,
            target: Target::True,
            continuous: false,
            realisations: DRAWS,
            seed: 2,
            progress: &Progress::default(),
        };
        let on_threads = |count| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(count)
                .build()
                .unwrap();
            pool.install(|| gather(&predictor as &dyn Predictor, &scene).unwrap())
        };
        let draws = on_threads(1);
        assert!(draws == on_threads(40), "{model}: the threads matter");
        let sites: Vec<Site> = steps
            .iter()
            .flat_map(|&step| places.map(|place| (place, step)))
            .collect();
        let targets = Targets {
            places: &world.places,
            cells: &cells(&sites),
            covariates: &world,
        };
        let marginals = predictor.mixtures(&targets, Target::True, None).unwrap();
        let standard = DMatrix::from_fn(sites.len(), DRAWS, |row, draw| {
            f64::from((draws[row * DRAWS + draw] - marginals.means[row]) / marginals.sds[row])
        });
        let got = &standard * standard.transpose() / DRAWS as f64;
        assert!(standard.column_mean().amax() < 0.055, "{model}: mean");
        let variances = got.diagonal().add_scalar(-1.0).amax();
        assert!(variances < 0.09, "{model}: variances off by {variances}");
        let dense = world.conditional(&predictor.problem.setup, &data, &sites).1;
        let sd = dense.diagonal().map(f64::sqrt);
        let gap = (got - dense.component_div(&(&sd * sd.transpose()))).amax();
        assert!(gap < 0.15, "{model}: correlations off by {gap}");
    }
}
