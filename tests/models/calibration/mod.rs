//! Simulation-based calibration (Talts et al. 2018): a truth drawn from the prior has a uniform
//! rank among draws from its posterior.

pub mod cases;

use std::collections::BTreeMap;

use hazefield::models::prior::Prior;
use hazefield::models::progress::Progress;
use hazefield::models::spec::ModelSpec;
use hazefield::stats::random::{Stream, normal, stream};
use rand::RngExt;
use rand_distr::{Beta, Gamma};
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal};

use crate::definitions::{Definition, Values, network};
use cases::Case;

const STATIONS: usize = 8;
/// Far fewer than the effective sample size, so that they are nearly independent.
const DRAWS: usize = 19;

pub struct Outcome {
    /// For each quantity and replicate, the rank, spread evenly over its share of (0, 1).
    ranks: BTreeMap<String, Vec<f64>>,
    pub converged: usize,
}

/// Simulates from the case, and fits with `fitted`, which is the case's own spec unless the test itself is on trial.
pub fn run(case: &Case, fitted: &ModelSpec, replicates: usize, seed: u64) -> Outcome {
    let mut outcome = Outcome {
        ranks: BTreeMap::new(),
        converged: 0,
    };
    let spec = &case.spec;
    for replicate in 0..replicates {
        let stream = &mut stream(seed, &[replicate as u64]);
        let mut data = network(STATIONS, case.steps, stream);
        let mut truth = spec.fixed.clone();
        truth.extend(
            spec.priors
                .iter()
                .map(|(name, &prior)| (name.clone(), draw(prior, stream))),
        );
        // The nugget is the stations' mean noise variance.
        let noises = [(); STATIONS].map(|()| (case.noise_spread * normal(stream)).exp());
        let mean = noises.iter().sum::<f64>() / STATIONS as f64;
        for (station, noise) in data.stations.iter().zip(noises) {
            truth.insert(format!("ratio_{}", station.id), noise / mean);
        }
        Definition {
            spec,
            values: &truth,
        }
        .simulate(&mut data, stream);

        let fit =
            hazefield::models::fit(fitted, &data, stream.random(), &Progress::default()).unwrap();
        outcome.converged += usize::from(fit.report.converged);
        let names = &fit.draws.names;
        assert_eq!(
            names.len(),
            spec.priors.len(),
            "some of {names:?} have default priors"
        );
        let rows: Vec<_> = fit.draws.values.chunks(names.len()).collect();
        let with_fixed = |row: &&[f64]| {
            names
                .iter()
                .cloned()
                .zip(row.iter().copied())
                .chain(spec.fixed.clone())
                .collect()
        };
        let draws: Vec<Values> = rows
            .iter()
            .step_by(rows.len() / DRAWS)
            .take(DRAWS)
            .map(with_fixed)
            .collect();

        let mut rank = |name: &str, quantity: &dyn Fn(&Values) -> f64| {
            let actual = quantity(&truth);
            let below = draws.iter().filter(|draw| quantity(draw) < actual).count();
            let share = (below as f64 + stream.random::<f64>()) / (DRAWS + 1) as f64;
            outcome
                .ranks
                .entry(name.to_owned())
                .or_default()
                .push(share);
        };
        for name in names {
            rank(name, &|values| values[name]);
        }
        // Parameters' ranks alone would pass a sampler that ignored the readings (Modrák et al. 2023).
        // The likelihood needs the noise ratios, which have no draws.
        if case.noise_spread == 0.0 {
            rank("log likelihood", &|values| {
                Definition { spec, values }.log_likelihood(&data)
            });
        }
    }
    outcome
}

fn draw(prior: Prior, stream: &mut Stream) -> f64 {
    match prior {
        Prior::Normal { mean, sd } => mean + sd * normal(stream),
        Prior::Lognormal { meanlog, sdlog } => (meanlog + sdlog * normal(stream)).exp(),
        Prior::Gamma { shape, rate } => stream.sample(Gamma::new(shape, 1.0).unwrap()) / rate,
        Prior::InverseGamma { shape, scale } => {
            scale / stream.sample(Gamma::new(shape, 1.0).unwrap())
        }
        Prior::Uniform { lower, upper } => stream.random_range(lower..upper),
        Prior::Beta { alpha, beta } => stream.sample(Beta::new(alpha, beta).unwrap()),
    }
}

impl Outcome {
    /// The quantity whose ranks are least uniform, and its p-value after Bonferroni's correction.
    ///
    /// The ranks' normal scores are tested for a shifted mean (bias) and a wrong variance (too sure or too unsure).
    pub fn worst(&self) -> (&str, f64) {
        let standard = Normal::standard();
        let two_sided = |below: f64| 2.0 * below.min(1.0 - below);
        let p_value = |ranks: &[f64]| {
            let (count, scores) = (
                ranks.len() as f64,
                ranks.iter().map(|&rank| standard.inverse_cdf(rank)),
            );
            let bias = standard.cdf(scores.clone().sum::<f64>() / count.sqrt());
            let spread = ChiSquared::new(count)
                .unwrap()
                .cdf(scores.map(|score| score * score).sum());
            two_sided(bias).min(two_sided(spread))
        };
        let tests = self
            .ranks
            .iter()
            .map(|(name, ranks)| (name.as_str(), p_value(ranks)));
        let (name, least) = tests.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        (name, (least * 2.0 * self.ranks.len() as f64).min(1.0))
    }

    /// The share of all truths inside their central 90% interval.
    pub fn coverage(&self) -> f64 {
        let ranks = self.ranks.values().flatten();
        ranks
            .clone()
            .filter(|rank| (0.05..0.95).contains(*rank))
            .count() as f64
            / ranks.count() as f64
    }
}
