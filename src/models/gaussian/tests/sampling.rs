//! The sampler finds the posterior that quadrature of the dense likelihood gives, and repeats itself.

use std::sync::Arc;

use super::dense::{STATIONS, World, cells};
use super::exactness::{learned, with_gaps};
use crate::models::dataset::Dataset;
use crate::models::gaussian::fit::{Learned, thin};
use crate::models::gaussian::{mode, sampling};
use crate::models::predictor::{Target, Targets};
use crate::models::prior::Prior;
use crate::models::progress::Progress;
use crate::models::{ModelError, fit};
use crate::stats::chains::Walker;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::stream;

/// The mean and standard deviation of the only free parameter, with gaps imputed or filtered.
fn sampled(world: &World, data: &Dataset, filtered: bool) -> (f64, f64) {
    let (posterior, progress) = (with_gaps(world, data, filtered), Progress::default());
    let (chain, modes) =
        mode::find(&posterior, Vec::new(), &mut stream(1, &[]), &progress).unwrap();
    let sample = sampling::sample(&chain, modes, 4000.0, 1, &progress).unwrap();
    assert!(sample.converged && sample.per_chain < 20_000);
    mean_and_sd(
        sample
            .points
            .iter()
            .map(|&point| posterior.parameters.free[0].value(point)),
    )
}

#[test]
fn the_posterior_with_gaps_matches_quadrature() {
    for (model, name, upper) in [
        ("gp", "range_km", 900.0),
        ("ar1_field", "rho", 0.99),
        ("gpp", "nugget", 12.0),
        ("ar", "rho", 0.99),
    ] {
        let mut world = World::new(model, 0);
        let data = world.dataset(0.3, 6);
        let mut spec = world.spec.clone();
        spec.fixed.remove(name);
        spec.priors
            .insert(name.into(), Prior::Uniform { lower: 0.0, upper });
        spec.target_ess = 4000;
        let fit = fit(&spec, &data, 1, &Progress::default()).unwrap();
        let setup = fit.state.learned::<Learned>().unwrap().setup;

        let grid: Vec<f64> = (0..60)
            .map(|node| upper * (f64::from(node) + 0.5) / 60.0)
            .collect();
        let log_likelihood = |&value: &f64| {
            world.spec.fixed.insert(name.into(), value);
            world.log_likelihood(&setup, &data)
        };
        let logs: Vec<f64> = grid.iter().map(log_likelihood).collect();
        let peak = logs.iter().copied().fold(f64::MIN, f64::max);
        let moment = |power| {
            grid.iter()
                .zip(&logs)
                .map(|(value, log)| value.powi(power) * (log - peak).exp())
                .sum::<f64>()
        };
        let mean = moment(1) / moment(0);
        let sd = (moment(2) / moment(0) - mean * mean).sqrt();
        let got = &fit.report.parameters[name];
        assert!(fit.report.converged);
        world.spec = spec;
        for got in [
            (got.mean, got.sd),
            sampled(&world, &data, false),
            sampled(&world, &data, true),
        ] {
            assert!(
                (got.0 - mean).abs() < 0.06 * sd && (got.1 / sd - 1.0).abs() < 0.07,
                "{model}: {got:?} against {mean} ± {sd}"
            );
        }
    }
}

#[test]
fn four_chosen_draws_predict_as_widely_as_the_whole_posterior() {
    let mut world = World::new("multiscale", 4);
    let data = Arc::new(world.dataset(0.1, 7));
    world.spec.fixed.clear();
    let (posterior, progress) = (with_gaps(&world, &data, false), Progress::default());
    let (chain, modes) =
        mode::find(&posterior, Vec::new(), &mut stream(1, &[]), &progress).unwrap();
    let sites: Vec<_> = (STATIONS..STATIONS + 4).map(|place| (place, 7)).collect();
    let targets = Targets {
        places: &world.places,
        cells: &cells(&sites),
        covariates: &world,
    };
    let width = |representatives| {
        let learned = Learned {
            representatives,
            ..learned(&world, &data)
        };
        let predictor = learned.open(Arc::clone(&data)).unwrap();
        let marginals = predictor.marginals(&targets, Target::Reading).unwrap();
        marginals.mean_and_sd().1.iter().sum::<f32>()
    };
    for seed in 1..=4 {
        let sample = sampling::sample(&chain, modes.clone(), 400.0, seed, &progress).unwrap();
        let all = sample.points.chunks(chain.point().len()).step_by(3);
        let all = width(
            all.map(|point| posterior.parameters.values(point))
                .collect(),
        );
        let few = width(thin(&sample, &chain, 4));
        assert!((few / all - 1.0).abs() < 0.03, "{few} against {all}");
    }
}

#[test]
fn a_seed_gives_the_same_fit_on_any_number_of_threads() {
    let mut world = World::new("multiscale", 0);
    let data = world.dataset(0.2, 7);
    world.spec.fixed.clear();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| fit(&world.spec, &data, 9, &Progress::default()).unwrap())
    });
    assert!(one.report.converged, "{:?}", one.report.notes);
    assert!(one == three);
}

#[test]
fn a_pinned_intercept_holds_at_covariates_of_zero() {
    let mut world = World::new("regression", 0);
    let mut data = world.dataset(0.0, 8);
    data.covariates.truncate(1);
    world.spec.fixed.insert("intercept".into(), 40.0);
    let got = fit(&world.spec, &data, 1, &Progress::default())
        .unwrap()
        .report
        .parameters["beta_altitude"]
        .clone();

    let crate::models::dataset::CovariateValues::Static(altitudes) = &data.covariates[0].values
    else {
        unreachable!()
    };
    let pairs = data
        .values
        .iter()
        .zip(altitudes.iter().cycle())
        .filter(|(value, _)| !value.is_nan());
    let (cross, square) = pairs.fold((0.0, 0.0), |(cross, square), (y, x)| {
        (cross + x * (y - 40.0), square + x * x)
    });
    assert!(
        (got.mean - cross / square).abs() < 0.2 * got.sd,
        "{got:?} against {}",
        cross / square
    );
}

#[test]
fn a_cancelled_fit_stops() {
    let mut world = World::new("ar1_field", 0);
    let (data, progress) = (world.dataset(0.2, 1), Progress::default());
    world.spec.fixed.clear();
    progress.cancel();
    assert!(matches!(
        fit(&world.spec, &data, 1, &progress),
        Err(ModelError::Cancelled)
    ));
}
