//! With known parameters, likelihoods, imputed gaps and predictions equal dense algebra.

use std::sync::Arc;

use super::dense::{MODELS, STATIONS, STEPS, Site, World, cells, noise_ratio};
use crate::models::covariates::complete;
use crate::models::dataset::Dataset;
use crate::models::gaussian::chain::Chain;
use crate::models::gaussian::fit::{Inputs, Learned};
use crate::models::gaussian::posterior::Posterior;
use crate::models::gaussian::predictor::GaussianPredictor;
use crate::models::predictor::{Predictor, Target, Targets};

use crate::stats::chains::Walker;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::stream;
use crate::stats::smoother::Smoother;
use crate::stats::transform::Transform;

pub fn posterior(world: &World, data: &Dataset) -> Posterior {
    let covariates = complete(data).unwrap().values.into();
    let inputs = Inputs {
        spec: &world.spec,
        data: Arc::new(data.clone()),
        covariates,
        seed: 1,
    };
    let mut posterior = inputs.posterior(Transform::IDENTITY).unwrap();
    if world.spec.fixed.contains_key("offset_variance") {
        posterior.problem.setup.noise_ratios = [("S3".into(), 2.5), ("S4".into(), 0.5)].into();
    }
    posterior
}

/// Whatever the share of gaps would choose.
pub fn with_gaps(world: &World, data: &Dataset, filtered: bool) -> Posterior {
    let Posterior {
        problem,
        parameters,
        ..
    } = posterior(world, data);
    Posterior::with_gaps(problem, parameters, filtered)
}

pub fn learned(world: &World, data: &Dataset) -> Learned {
    Learned {
        setup: posterior(world, data).problem.setup,
        mode: world.spec.fixed.clone(),
        representatives: vec![world.spec.fixed.clone()],
    }
}

pub fn predictor(world: &World, data: &Dataset) -> GaussianPredictor {
    GaussianPredictor::new(&learned(world, data), Arc::new(data.clone())).unwrap()
}

#[test]
fn the_samplers_likelihood_equals_the_dense_one() {
    for model in MODELS {
        let world = World::new(model, 0);
        // Without scattered gaps nothing is imputed, and one step is still empty.
        for (gap_share, filtered) in [(0.0, false), (0.3, true), (0.6, true)] {
            let data = world.dataset(gap_share, 1);
            let posterior = with_gaps(&world, &data, filtered);
            let got = Chain::new(&posterior, &[]).unwrap().log_density();
            let expected = world.log_likelihood(&posterior.problem.setup, &data);
            assert!(
                (got - expected).abs() < 1e-4,
                "{model}: {got} against {expected}"
            );
        }
    }
}

#[test]
fn the_smoothers_pulls_give_the_dense_likelihoods_slope_in_a_stations_noise() {
    const STEP: f64 = 1e-4;
    let world = World::new("multiscale", 0);
    let data = world.dataset(0.4, 2);
    let problem = posterior(&world, &data).problem;
    let space = problem.state_space(&problem.place(&world.spec.fixed), &problem.noise_ratios());
    let mut slopes = [0.0; STATIONS];
    let add = |station: usize, pull: f64, precision: f64| {
        slopes[station] += 0.5 * world.spec.fixed["nugget"] * (pull * pull - precision)
    };
    Smoother::new(Arc::new(space.unwrap()))
        .unwrap()
        .visit_pulls(add)
        .unwrap();
    for (station, got) in data.stations.iter().zip(slopes) {
        let [up, down] = [STEP, -STEP].map(|change| {
            let mut setup = problem.setup.clone();
            *setup.noise_ratios.entry(station.id.clone()).or_insert(1.0) += change;
            world.log_likelihood(&setup, &data)
        });
        let expected = (up - down) / (2.0 * STEP);
        assert!((got - expected).abs() < 1e-3, "{got} against {expected}");
    }
}

#[test]
fn imputed_gaps_follow_their_dense_conditional() {
    const DRAWS: usize = 4000;
    for model in ["ar", "gpp", "rw_field", "multiscale"] {
        let world = World::new(model, 0);
        let data = world.dataset(0.3, 3);
        let posterior = with_gaps(&world, &data, false);
        let setup = &posterior.problem.setup;
        let (mut chain, mut random) = (Chain::new(&posterior, &[]).unwrap(), stream(5, &[]));
        chain.guide_gaps(&mut random).unwrap();
        chain.carry_gaps(&[], &mut random).unwrap();
        let gaps: Vec<Site> = (0..STEPS * STATIONS)
            .map(|cell| (cell % STATIONS, cell / STATIONS))
            .filter(|&(station, step)| step != 5 && data.row(step)[station].is_nan())
            .collect();
        let draw = |_| {
            chain.refresh(&mut random, &mut Vec::new());
            let filled = chain.rotated().unwrap().residuals(&[]);
            gaps.iter()
                .map(|&(station, step)| filled[(station, step - usize::from(step > 5))])
                .collect()
        };
        let draws: Vec<Vec<f64>> = (0..DRAWS).map(draw).collect();
        let (means, covariance) = world.conditional(setup, &data, &gaps);
        for (gap, &(station, _)) in gaps.iter().enumerate() {
            let sd = (covariance[(gap, gap)]
                + 4.0 * noise_ratio(setup, &data.stations[station].id))
            .sqrt();
            let got = mean_and_sd(draws.iter().map(|draw| draw[gap]));
            assert!(
                (got.0 - means[gap]).abs() < 0.09 * sd && (got.1 / sd - 1.0).abs() < 0.06,
                "{model}: {got:?} against {} ± {sd}",
                means[gap]
            );
        }
    }
}

#[test]
fn predictions_and_forecasts_equal_the_dense_conditional() {
    for model in MODELS {
        let world = World::new(model, 40);
        let data = world.dataset(0.3, 4);
        let predictor = predictor(&world, &data);
        // A few places at every step take one path through the code, and many places another.
        let few = (0..STEPS + 3)
            .rev()
            .flat_map(|step| [0, 3, STATIONS, STATIONS + 1].map(|place| (place, step)));
        let many = [0, 5, 7, STEPS + 1]
            .into_iter()
            .flat_map(|step| (0..world.places.len()).map(move |place| (place, step)));
        for sites in [few.collect::<Vec<Site>>(), many.collect()] {
            let targets = Targets {
                places: &world.places,
                cells: &cells(&sites),
                covariates: &world,
            };
            let got = predictor.mixtures(&targets, Target::True, None).unwrap();
            let (means, covariance) = world.conditional(&predictor.problem.setup, &data, &sites);
            for (row, site) in sites.iter().enumerate() {
                let sd = (covariance[(row, row)]
                    * predictor.conditionals[0].scales.step_scale(site.1))
                .sqrt();
                let (mean_error, sd_error) = (
                    f64::from(got.means[row]) - means[row],
                    f64::from(got.sds[row]) - sd,
                );
                assert!(
                    mean_error.abs().max(sd_error.abs()) < 2e-3 * sd,
                    "{model} at {site:?}: off by {mean_error} and {sd_error} of {sd}"
                );
            }
        }
    }
}

#[test]
fn rolling_forecasts_know_only_earlier_readings() {
    for (model, lead) in [("multiscale", 1), ("multiscale", 3), ("ar", 2), ("gp", 1)] {
        let world = World::new(model, 1);
        let data = world.dataset(0.3, 4);
        let predictor = predictor(&world, &data);
        let sites: Vec<Site> = (lead..STEPS + 4)
            .flat_map(|step| [(3, step), (STATIONS, step)])
            .collect();
        let targets = Targets {
            places: &world.places,
            cells: &cells(&sites),
            covariates: &world,
        };
        let got = predictor
            .mixtures(&targets, Target::True, Some(lead))
            .unwrap();
        for (row, &site) in sites.iter().enumerate() {
            let mut earlier = data.clone();
            earlier
                .values
                .iter_mut()
                .skip((site.1 + 1 - lead) * STATIONS)
                .for_each(|value| *value = f64::NAN);
            let (mean, variance) = world.conditional(&predictor.problem.setup, &earlier, &[site]);
            let errors = [
                f64::from(got.means[row]) - mean[0],
                f64::from(got.sds[row]) - variance[0].sqrt(),
            ];
            assert!(
                errors
                    .iter()
                    .all(|error| error.abs() < 2e-3 * variance[0].sqrt()),
                "{model} at {site:?}: {errors:?}"
            );
        }
    }
}

#[test]
fn updating_with_new_and_corrected_readings_equals_opening_afresh() {
    let world = World::new("multiscale", 1);
    let mut data = world.dataset(0.3, 4);
    let earlier = predictor(&world, &data);
    data.values[10 * STATIONS + 2] = 90.0;
    let sites = [(2, 3), (2, 10), (STATIONS, STEPS + 1)];
    let targets = Targets {
        places: &world.places,
        cells: &cells(&sites),
        covariates: &world,
    };
    let learned = Learned {
        setup: earlier.problem.setup.clone(),
        mode: world.spec.fixed.clone(),
        representatives: vec![world.spec.fixed.clone()],
    };
    let fresh = GaussianPredictor::new(&learned, Arc::new(data.clone())).unwrap();
    let updated = earlier.updated(Arc::new(data)).unwrap().unwrap();
    let summary = |predictor: &dyn Predictor| {
        predictor
            .marginals(&targets, Target::Reading)
            .unwrap()
            .mean_and_sd()
    };
    assert_eq!(summary(&*updated), summary(&fresh));
    assert_ne!(summary(&*updated), summary(&earlier));
}
