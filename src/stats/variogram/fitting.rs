//! Fits all of a variogram's parameters at once, by weighted least squares.
//!
//! A particle swarm searches the ranges and a simplex polishes them. The variogram is linear in
//! the variances, so every trial takes the best non-negative ones exactly.

use argmin::core::{CostFunction, Error, Executor, State};
use argmin::solver::{neldermead::NelderMead, particleswarm::ParticleSwarm};
use nalgebra::{SMatrix, SVector};
use rand_xoshiro::{Xoshiro256PlusPlus, rand_core::SeedableRng};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Bin, Empirical, Family, Model};
use crate::stats::linalg::dot;

/// The nugget, the site nugget, and the joint, space and time variances.
const TERMS: usize = 5;
type Variances = SVector<f64, TERMS>;
/// This share of the sill keeps kriging systems well conditioned.
const LEAST_NUGGET: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = VariogramFit)]
pub struct Fit {
    pub model: Model,
    /// The root mean squared difference from the bins' `gamma`, unweighted.
    pub rmse: f64,
}

/// Without a family, the best of those that are not separable. `None` if no pair differs.
///
/// Bins without time lags say nothing of time: they give `separable`, with a range of one step.
pub fn fit(empirical: &Empirical, family: Option<Family>, seed: u64) -> Option<Fit> {
    let bins = &empirical.bins;
    let mean = bins.iter().map(|bin| bin.gamma).sum::<f64>() / bins.len() as f64;
    if !mean.is_normal() {
        return None;
    }
    let families = match family {
        _ if bins.iter().all(|bin| bin.lag == 0) => vec![Family::Separable],
        Some(family) => vec![family],
        None => vec![Family::ProductSum, Family::SumMetric, Family::Gneiting],
    };
    let (mut model, _) = families
        .into_iter()
        .filter_map(|family| Problem::new(bins, mean, family).solve(seed))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    model.nugget = model.nugget.max(LEAST_NUGGET * model.sill());
    let error = |bin: &Bin| (model.gamma(bin.model_km(), bin.lag as f64) - bin.gamma).powi(2);
    let rmse = (bins.iter().map(error).sum::<f64>() / bins.len() as f64).sqrt();
    Some(Fit { model, rmse })
}

struct Problem {
    family: Family,
    km: Vec<f64>,
    lags: Vec<f64>,
    /// Square roots of Cressie's weights, pairs / gamma², which favour the short lags.
    scales: Vec<f64>,
    /// Scaled, and so of length 1.
    target: Vec<f64>,
    max_km: f64,
    max_lag: f64,
}

impl Problem {
    fn new(bins: &[Bin], mean: f64, family: Family) -> Self {
        let each = |part: &dyn Fn(&Bin) -> f64| bins.iter().map(part).collect::<Vec<f64>>();
        let scale = |bin: &Bin| (bin.pairs as f64).sqrt() / bin.gamma.max(0.05 * mean);
        let target = each(&|bin| scale(bin) * bin.gamma);
        let length = dot(&target, &target).sqrt();
        let (km, lags) = (each(&Bin::model_km), each(&|bin| bin.lag as f64));
        Self {
            family,
            scales: each(&|bin| scale(bin) / length),
            target: target.iter().map(|value| value / length).collect(),
            max_km: km.iter().copied().fold(1e-3, f64::max),
            max_lag: lags.iter().copied().fold(0.0, f64::max),
            km,
            lags,
        }
    }

    fn solve(&self, seed: u64) -> Option<(Model, f64)> {
        let size = match self.family {
            Family::Separable | Family::ProductSum => 2,
            Family::Gneiting => 3,
            Family::SumMetric => 4,
        };
        let swarm = ParticleSwarm::new((vec![0.0; size], vec![1.0; size]), 10 * size)
            .with_rng_generator(Xoshiro256PlusPlus::seed_from_u64(seed));
        let search = Executor::new(self, swarm).configure(|state| state.max_iters(25));
        let start = search.run().ok()?.state.take_best_individual()?.position;
        let mut corners = vec![start; size + 1];
        for (axis, corner) in corners.iter_mut().take(size).enumerate() {
            corner[axis] += 0.05f64.copysign(0.5 - corner[axis]);
        }
        let simplex = NelderMead::new(corners).with_sd_tolerance(1e-13).ok()?;
        let polish = Executor::new(self, simplex).configure(|state| state.max_iters(300));
        Some(self.best_at(polish.run().ok()?.state.get_best_param()?))
    }

    /// A point of the unit cube sets the ranges, from far below the bins' reach to well beyond it.
    fn model(&self, point: &[f64], variances: Variances) -> Model {
        let share = |axis: usize| point[axis].clamp(0.0, 1.0);
        let between = |axis, least: f64, most: f64| least * (most / least).powf(share(axis));
        let km = |axis| between(axis, 0.02 * self.max_km, 5.0 * self.max_km);
        let steps = |axis| match self.max_lag {
            0.0 => 1.0,
            max_lag => between(axis, 0.2, 5.0 * max_lag),
        };
        let metric = self.family == Family::SumMetric;
        let sum = metric || self.family == Family::ProductSum;
        Model {
            family: self.family,
            nugget: variances[0],
            site_nugget: variances[1],
            variance: variances[2],
            range_km: km(0),
            range_steps: steps(1),
            space_variance: sum.then_some(variances[3]),
            time_variance: sum.then_some(variances[4]),
            space_range_km: metric.then(|| km(2)),
            time_range_steps: metric.then(|| steps(3)),
            interaction: (self.family == Family::Gneiting).then(|| share(2)),
        }
    }

    /// The best model with these ranges, and its weighted squared error.
    fn best_at(&self, point: &[f64]) -> (Model, f64) {
        let columns: [Vec<f64>; TERMS] = std::array::from_fn(|term| {
            let alone = self.model(point, Variances::ith(term, 1.0));
            let mut column = vec![0.0; self.km.len()];
            if alone.sill() > 0.0 {
                alone.covariances(&self.km, &self.lags, &mut column);
                for (value, scale) in column.iter_mut().zip(&self.scales) {
                    *value = (1.0 - *value) * scale;
                }
            }
            column
        });
        let gram = SMatrix::from_fn(|i, j| dot(&columns[i], &columns[j]));
        let moments = Variances::from_fn(|i, _| dot(&columns[i], &self.target));
        let variances = non_negative_least_squares(&gram, &moments);
        (self.model(point, variances), 1.0 - variances.dot(&moments))
    }
}

impl CostFunction for &Problem {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.best_at(point).1)
    }
}

/// Tries every set of terms. Of two that fit equally well, the earlier stays.
fn non_negative_least_squares(gram: &SMatrix<f64, TERMS, TERMS>, moments: &Variances) -> Variances {
    let mut best = Variances::zeros();
    for set in 1..1usize << TERMS {
        let has = |term: usize| set >> term & 1 == 1;
        if (0..TERMS).any(|term| has(term) && gram[(term, term)] == 0.0) {
            continue;
        }
        let system = gram.map_with_location(|i, j, value| match (has(i) && has(j), i == j) {
            (true, true) => value * (1.0 + 1e-12),
            (true, false) => value,
            (false, diagonal) => f64::from(diagonal),
        });
        let right = moments.map_with_location(|i, _, value| if has(i) { value } else { 0.0 });
        if let Some(trial) = system.cholesky().map(|factor| factor.solve(&right))
            && trial.min() >= 0.0
            && trial.dot(moments) > best.dot(moments) + 1e-11
        {
            best = trial;
        }
    }
    best
}
