//! Small data sets, fits and predictions for the tests.

use std::sync::Arc;

use hazefield::models::dataset::Dataset;
use hazefield::models::fit::Fit;
use hazefield::models::predictor::{Cell, CovariateSource, Place, Target, Targets};
use hazefield::models::progress::Progress;
use hazefield::models::spec::ModelSpec;
use hazefield::models::{self, ModelError};
use hazefield::stats::random::stream;
use hazefield::stats::sphere::Position;
use serde_json::{Value, json};

use crate::definitions::{Definition, network};

pub const MODELS: [&str; 7] = [
    "regression",
    "gp",
    "ar",
    "gpp",
    "ar1_field",
    "rw_field",
    "multiscale",
];

/// Short chains and no transform, unless the options say otherwise.
pub fn spec(model: &str, options: Value) -> ModelSpec {
    let mut spec = json!({"model": model, "transform": "none", "target_ess": 100});
    spec.as_object_mut()
        .unwrap()
        .extend(options.as_object().unwrap().clone());
    serde_json::from_value(spec).unwrap()
}

/// Readings without covariates.
pub fn simulated(spec: &ModelSpec, truth: Value, stations: usize, steps: usize) -> Dataset {
    let stream = &mut stream(7, &[]);
    let mut data = network(stations, steps, stream);
    data.covariates.clear();
    Definition {
        spec,
        values: &serde_json::from_value(truth).unwrap(),
    }
    .simulate(&mut data, stream);
    data
}

/// Readings near 12 that persist in space and time.
pub fn ordinary(stations: usize, steps: usize) -> Dataset {
    let truth = json!({"intercept": 12, "variance": 4, "range_km": 150, "rho": 0.7, "nugget": 0.2});
    simulated(&spec("ar1_field", json!({})), truth, stations, steps)
}

pub fn fit(spec: &ModelSpec, data: &Dataset) -> Fit {
    models::fit(spec, data, 1, &Progress::default())
        .unwrap_or_else(|error| panic!("{:?}: {error}", spec.model))
}

/// Asserts that the request is refused before any fitting, in words that include the cause.
#[track_caller]
pub fn assert_refused(spec: &ModelSpec, data: &Dataset, cause: &str) {
    match models::check(spec, data) {
        Err(ModelError::Invalid(message)) if message.contains(cause) => {}
        other => panic!("{:?}: expected {cause:?}, got {other:?}", spec.model),
    }
}

pub struct NoCovariates;

impl CovariateSource for NoCovariates {
    fn fill(&self, _: usize, _: &[Cell], _: &mut [f64]) -> Result<(), ModelError> {
        unreachable!("the data set has no covariates")
    }
}

/// The mean and standard deviation of a new site's reading at each step, counted from the panel's start.
pub fn predict(fit: &Fit, data: &Dataset, position: Position, steps: &[i64]) -> Vec<(f32, f32)> {
    let cells: Vec<_> = steps
        .iter()
        .map(|step| Cell {
            place: 0,
            step: data.first + step,
        })
        .collect();
    let targets = Targets {
        places: &[Place {
            position,
            station: None,
        }],
        cells: &cells,
        covariates: &NoCovariates,
    };
    let predictor = models::open(&fit.state, Arc::new(data.clone())).unwrap();
    let [_, (means, sds)] = [Target::True, Target::Reading].map(|target| {
        let (means, sds) = predictor.marginals(&targets, target).unwrap().mean_and_sd();
        let sound = means.iter().all(|mean| mean.is_finite())
            && sds.iter().all(|sd| sd.is_finite() && *sd >= 0.0);
        assert!(sound, "{:?}: {means:?} ± {sds:?}", fit.state.spec.model);
        (means, sds)
    });
    means.into_iter().zip(sds).collect()
}

/// Means and standard deviations agree within a share of the standard deviation.
#[track_caller]
pub fn assert_close(model: &str, a: (f32, f32), b: (f32, f32), share: f32) {
    assert!(
        (a.0 - b.0).abs().max((a.1 - b.1).abs()) <= share * a.1,
        "{model}: {a:?} and {b:?}"
    );
}
