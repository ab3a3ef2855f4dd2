//! One station's posterior means and intervals.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Figures, Request};
use crate::stats::diagnostics::select_quantile;
use crate::stats::markov::dirichlet::DirichletRows;
use crate::stats::random::Stream;

/// What a reported time is. Unless `posterior_mean`, it is the value at the mean matrix: the posterior
/// mean is infinite (`no_posterior_mean`), or draws cannot estimate it (`infinite_variance`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = EpisodeBasis)]
pub enum Basis {
    PosteriorMean,
    NoPosteriorMean,
    InfiniteVariance,
}

impl Basis {
    pub fn name(self) -> &'static str {
        match self {
            Self::PosteriorMean => "posterior_mean",
            Self::NoPosteriorMean => "no_posterior_mean",
            Self::InfiniteVariance => "infinite_variance",
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = EpisodePosterior)]
pub struct Posterior {
    #[serde(flatten)]
    pub mean: Figures,
    /// For each state's `residence`.
    pub residence_basis: Vec<Basis>,
    /// For each state's `return_time`, and the `first_passage` times to it.
    pub passage_basis: Vec<Basis>,
    pub lower: Figures,
    pub median: Figures,
    pub upper: Figures,
    /// The figures of the matrix `transition`, taken as exact.
    pub at_mean_matrix: Figures,
}

impl Posterior {
    pub(super) fn new(
        rows: &DirichletRows,
        is_known: &[bool],
        request: &Request,
        stream: &mut Stream,
    ) -> Self {
        let [mut mean, lower, median, upper] = from_draws(rows, request, stream);
        let mut plain = Figures::zeros(request);
        plain.set(&rows.mean(), &request.horizons);
        mean.transition.clone_from(&plain.transition);
        if request.horizons[0] == 1 {
            mean.forecast[0].clone_from(&plain.transition);
        }
        let (mut residence_basis, mut passage_basis) = (Vec::new(), Vec::new());
        for state in 0..request.states() {
            let lengths = rows.residence_distribution(state);
            mean.residence_distribution[state] = lengths.take(request.max_residence).collect();
            let residence = rows.mean_residence(state);
            mean.residence[state] = residence.unwrap_or(plain.residence[state]);
            residence_basis
                .push(residence.map_or(Basis::NoPosteriorMean, |_| Basis::PosteriorMean));
            let basis = match rows.passage_tail_index(state) {
                ..=1.0 => Basis::NoPosteriorMean,
                ..=2.0 => Basis::InfiniteVariance,
                _ => Basis::PosteriorMean,
            };
            if basis != Basis::PosteriorMean {
                mean.return_time[state] = plain.return_time[state];
                for (row, plain) in mean.first_passage.iter_mut().zip(&plain.first_passage) {
                    row[state] = plain[state];
                }
            }
            passage_basis.push(basis);
        }
        Self {
            mean: mean.without_unknown(is_known),
            residence_basis,
            passage_basis,
            lower: lower.without_unknown(is_known),
            median: median.without_unknown(is_known),
            upper: upper.without_unknown(is_known),
            at_mean_matrix: plain.without_unknown(is_known),
        }
    }
}

/// The mean, lower bound, median and upper bound.
fn from_draws(rows: &DirichletRows, request: &Request, stream: &mut Stream) -> [Figures; 4] {
    let (mut figures, draws) = (Figures::zeros(request), request.draws);
    let mut by_figure = vec![0.0; figures.values_mut().count() * draws];
    for draw in 0..draws {
        figures.set(&rows.draw(stream), &request.horizons);
        let values = figures.values_mut().enumerate();
        values.for_each(|(figure, value)| by_figure[figure * draws + draw] = *value);
    }
    let tail = (1.0 - request.level) / 2.0;
    [None, Some(tail), Some(0.5), Some(1.0 - tail)].map(|probability| {
        let mut summary = figures.clone();
        for (value, drawn) in summary.values_mut().zip(by_figure.chunks_mut(draws)) {
            *value = match probability {
                Some(probability) => select_quantile(drawn, probability),
                None => drawn.iter().sum::<f64>() / draws as f64,
            };
        }
        summary
    })
}
