//! Chooses the transform's power by likelihood, at the mode of the other parameters.

use super::chain::Chain;
use super::posterior::Posterior;
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::models::scale;
use crate::models::spec::TransformKind;
use crate::stats::chains::Walker;
use crate::stats::kalman::Ensemble;
use crate::stats::linalg::Matrix;
use crate::stats::moments::mean_and_sd;
use crate::stats::smoother::{Singular, filter};
use crate::stats::transform::Transform;

type Recode<'a> = &'a (dyn Fn(usize, f64) -> f64 + Sync);

/// The power with the highest likelihood, Jacobian included, for this shape of covariance at its best scale.
pub fn best(chain: &Chain, progress: &Progress) -> Result<Transform, ModelError> {
    let problem = &chain.posterior.problem;
    let (current, data) = (problem.setup.transform, &problem.data);
    let candidates = scale::candidates(TransformKind::Auto, data);
    // Every candidate is rescaled to the current one's mean and spread, for which the priors were made.
    let moments = |transform: &Transform| {
        mean_and_sd(data.readings().map(|reading| transform.forward(reading)))
    };
    let ((level, spread), own): (_, Vec<_>) =
        (moments(&current), candidates.iter().map(moments).collect());
    let recode = |member: usize, value| {
        level
            + spread * (candidates[member].forward(current.inverse(value)) - own[member].0)
                / own[member].1
    };
    let squares = squares(chain, candidates.len(), &recode, progress)?;
    let count = data.readings().count() as f64;
    let likelihood = |member: usize| {
        let slopes: f64 = data
            .readings()
            .map(|reading| candidates[member].log_slope(reading))
            .sum();
        (
            member,
            slopes - count * (0.5 * squares[member].ln() + own[member].1.ln()),
        )
    };
    let best = (0..candidates.len())
        .map(likelihood)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(best.map_or(current, |(member, _)| candidates[member]))
}

/// The sum of the observed readings' squared standard residuals, under each recoding.
fn squares(
    chain: &Chain,
    count: usize,
    recode: Recode,
    progress: &Progress,
) -> Result<Vec<f64>, ModelError> {
    let Posterior {
        problem,
        parameters,
        ..
    } = chain.posterior;
    let (placed, panel) = (
        problem.place(&parameters.values(chain.point())),
        &problem.panel,
    );
    if let Some(likelihood) = chain.posterior.nearest() {
        let regressors = chain.posterior.regressors(&placed);
        let of_member = |member| {
            progress.check()?;
            let recoded =
                Matrix::from_fn(panel.nrows(), panel.ncols(), |station, step| {
                    match panel[(station, step)] {
                        gap if gap.is_nan() => gap,
                        value => recode(member, value),
                    }
                });
            let evidence = likelihood
                .evidence(
                    problem,
                    (&placed, chain.noise_ratios()),
                    (&regressors, &recoded),
                    1,
                )
                .ok_or(Singular)?;
            Ok(problem
                .setup
                .prior
                .integrate(&evidence)
                .ok_or(Singular)?
                .squares)
        };
        return (0..count).map(of_member).collect();
    }
    let space = problem.state_space(&placed, chain.noise_ratios())?;
    let recoded = |member, station, step| recode(member, panel[(station, step)]);
    let ensemble = Ensemble::Panels(&recoded);
    let (mut belief, mut squares) = (space.initial(count), vec![0.0; count]);
    for step in 0..space.steps() {
        progress.check()?;
        let innovations = filter(&space, &mut belief, step, ensemble)?.innovations;
        for (total, row) in squares.iter_mut().zip(innovations.row_iter()) {
            *total += row.squared_norm_l2();
        }
    }
    Ok(squares)
}
