//! Fits a Bayesian model: settles its transform, finds the mode, samples, and reports.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Style;
use super::chain::Chain;
use super::mode::Lead;
use super::nearest::NearestPredictor;
use super::parameters::{Parameters, Values};
use super::posterior::Posterior;
use super::predictor::GaussianPredictor;
use super::problem::Problem;
use super::setup::Setup;
use super::spectrum::Spectrum;
use super::{knot_count, mode, power, report, sampling};
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::fit::{Draws, Fit, FitReport, FitState, ParameterSummary};
use crate::models::knots::Knots;
use crate::models::predictor::Predictor;
use crate::models::progress::Progress;
use crate::models::spec::{Engine, ModelSpec, TransformKind};
use crate::models::{ModelError, covariates, scale};
use crate::stats::chains::{CHAINS, Walker};
use crate::stats::random::stream;
use crate::stats::sampler::Sample;
use crate::stats::thinning::representatives;
use crate::stats::transform::Transform;

/// The search for a power starts here, and is repeated when it moves further than the tolerance.
const FIRST_POWER: f64 = 0.35;
const POWER_TOLERANCE: f64 = 0.12;

/// What prediction needs.
#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub setup: Setup,
    pub mode: Values,
    pub representatives: Vec<Values>,
}

impl Learned {
    pub fn open(&self, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        Ok(match self.setup.engine {
            Engine::Exact => Box::new(GaussianPredictor::new(self, data)?),
            Engine::NearestNeighbour => Box::new(NearestPredictor::new(self, data)?),
        })
    }
}

pub fn check(spec: &ModelSpec, data: &Dataset) -> Result<(), ModelError> {
    parameter_names(spec, data).map(drop)
}

/// The free ones.
pub fn parameter_names(spec: &ModelSpec, data: &Dataset) -> Result<Vec<String>, ModelError> {
    let covariates = covariates::complete(data)?.values;
    let (setup, parameters) = Setup::new(spec, data, &covariates, first_transform(spec, data))?;
    Ok(free_names(&setup, &parameters))
}

/// Coefficients first, as in the draws.
fn free_names(setup: &Setup, parameters: &Parameters) -> Vec<String> {
    let terms = setup.terms.iter().map(|term| &term.name);
    let terms = terms.filter(|name| !parameters.fixed.contains_key(*name));
    terms
        .chain(parameters.free.iter().map(|parameter| &parameter.name))
        .cloned()
        .collect()
}

fn first_transform(spec: &ModelSpec, data: &Dataset) -> Transform {
    let transform = scale::candidates(spec.transform, data)[0];
    if spec.transform == TransformKind::Auto {
        Transform {
            power: FIRST_POWER,
            ..transform
        }
    } else {
        transform
    }
}

/// A model's inputs, from which its posterior is built for any transform.
#[derive(Clone)]
pub struct Inputs<'a> {
    pub spec: &'a ModelSpec,
    pub data: Arc<Dataset>,
    pub covariates: Arc<[CovariateValues]>,
    pub seed: u64,
}

impl Inputs<'_> {
    pub fn posterior(&self, transform: Transform) -> Result<Posterior, ModelError> {
        let (setup, parameters) = Setup::new(self.spec, &self.data, &self.covariates, transform)?;
        Ok(Posterior::new(
            Problem::new(setup, Arc::clone(&self.data), Arc::clone(&self.covariates))?,
            parameters,
        ))
    }

    /// The model at its posterior mode, as a fit with one draw.
    pub fn at_mode(
        &self,
        transform: Transform,
        progress: &Progress,
    ) -> Result<Learned, ModelError> {
        let posterior = self.posterior(transform)?;
        let (chain, _) = mode::find(
            &posterior,
            Vec::new(),
            &mut stream(self.seed, &[u64::MAX]),
            progress,
        )?;
        Ok(learned(&chain, None))
    }

    /// Beside it, where the searches that chose it ended.
    fn transform(&self, progress: &Progress) -> Result<(Transform, Vec<Lead>), ModelError> {
        let (mut transform, mut leads) = (first_transform(self.spec, &self.data), Vec::new());
        for round in (0..2).filter(|_| self.spec.transform == TransformKind::Auto) {
            let progress = progress.stage(f64::from(round) / 2.0, f64::from(round + 1) / 2.0);
            let posterior = self.posterior(transform)?;
            let chain;
            (chain, leads) = mode::near(
                &posterior,
                leads,
                &mut stream(self.seed, &[u64::MAX]),
                &progress,
            )?;
            let tried = std::mem::replace(&mut transform, power::best(&chain, &progress)?);
            if (tried.power - transform.power).abs() < POWER_TOLERANCE {
                break;
            }
        }
        Ok((transform, leads))
    }
}

pub fn fit(
    spec: &ModelSpec,
    data: &Dataset,
    seed: u64,
    progress: &Progress,
) -> Result<Fit, ModelError> {
    let completed = covariates::complete(data)?;
    let inputs = Inputs {
        spec,
        data: Arc::new(data.clone()),
        covariates: completed.values.into(),
        seed,
    };
    let (transform, leads) = inputs.transform(&progress.stage(0.0, 0.05))?;

    let mut report = FitReport {
        converged: true,
        notes: completed.notes,
        ..FitReport::default()
    };
    let mut settled = spec.clone();
    if spec.knots.is_none() && super::setup::hierarchy(spec.model).style == Style::Knots {
        let trials = knot_count::trials(&inputs, transform, &progress.stage(0.05, 0.1))?;
        settled.knots = trials
            .iter()
            .min_by(|a, b| a.rmse.total_cmp(&b.rmse))
            .map(|best| Knots::Count(best.knots));
        report.detail("knot_trials", trials);
    }
    let posterior = Inputs {
        spec: &settled,
        ..inputs
    }
    .posterior(transform)?;
    let (chain, modes) = mode::find(
        &posterior,
        leads,
        &mut stream(seed, &[u64::MAX]),
        &progress.stage(0.1, 0.15),
    )?;

    let parameters = &posterior.parameters;
    let names = free_names(&posterior.problem.setup, parameters);
    let mut draws = Draws::default();
    let mut chosen = None;
    if !names.is_empty() {
        let sample = sampling::sample(
            &chain,
            modes,
            spec.target_ess.into(),
            seed,
            &progress.stage(0.15, 1.0),
        )?;
        report::summarise(&sample, &names, spec, &mut report);
        if !parameters.free.is_empty() {
            chosen = Some(thin(&sample, &chain, draws_to_keep(data)));
        }
        draws = Draws {
            names,
            chains: CHAINS,
            per_chain: sample.per_chain,
            values: sample.reports,
        };
    }
    report.parameters.extend(
        parameters
            .fixed
            .iter()
            .map(|(name, &value)| (name.clone(), ParameterSummary::exactly(value))),
    );
    let learned = learned(&chain, chosen);
    report::describe(&learned.setup, data, &mut report);
    Ok(Fit {
        report,
        draws,
        state: FitState::new(spec, &learned),
    })
}

/// The chain stands at the mode, which serves as the only draw if there are none.
fn learned(chain: &Chain, representatives: Option<Vec<Values>>) -> Learned {
    let Problem { setup, data, .. } = &chain.posterior.problem;
    let mut setup = setup.clone();
    if setup.hierarchy().style == Style::Adaptive {
        setup.noise_ratios = data
            .stations
            .iter()
            .map(|station| station.id.clone())
            .zip(chain.noise_ratios().iter().copied())
            .collect();
    }
    let mode = chain.posterior.parameters.values(chain.point());
    Learned {
        setup,
        representatives: representatives.unwrap_or_else(|| vec![mode.clone()]),
        mode,
    }
}

/// Small panels leave their parameters uncertain and are cheap to predict from, so they keep more draws.
fn draws_to_keep(data: &Dataset) -> usize {
    (9_000_000 / (data.stations.len().pow(2) * data.steps.max(365)) / 4 * 4).clamp(4, 32)
}

/// The draws that predictions mix. The chain stands at the mode.
pub fn thin(sample: &Sample, chain: &Chain, count: usize) -> Vec<Values> {
    let (parameters, spectrum) = (&chain.posterior.parameters, Spectrum::new(chain));
    let dimension = parameters.free.len();
    let values = |draw: usize| parameters.values(&sample.points[draw * dimension..][..dimension]);
    let sizes = |point: &[f64]| spectrum.local_variances(point);
    representatives(&sample.points, dimension, count, sizes)
        .into_iter()
        .map(values)
        .collect()
}
