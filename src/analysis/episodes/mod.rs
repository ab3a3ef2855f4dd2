//! Pollution episodes as a Markov chain per station, with a prior learnt from the network (Alyousifi).

mod figures;
mod posterior;
mod request;
#[cfg(test)]
mod tests;

pub use figures::{Figures, Label};
pub use posterior::{Basis, Posterior};
pub use request::{Given, Request};

use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use crate::air::averaging::StepMean;
use crate::air::calendar::Calendar;
use crate::models::ModelError;
use crate::models::progress::Progress;
use crate::stats::markov::dirichlet::{DirichletRows, fit_prior};
use crate::stats::markov::{Rows, counts};
use crate::stats::random::stream;

/// Whether the last step is enough to predict the next.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = EpisodeOrder)]
pub struct Order {
    /// The order with the lowest BIC. The other figures assume 1.
    pub best: usize,
    /// For orders 0, 1 and 2.
    pub bic: [f64; 3],
    /// The steps compared: those that follow two others without a gap.
    pub steps: u64,
}

/// What is kept of a station's series.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = EpisodeCounts)]
pub struct Observed {
    pub station: String,
    /// `[from][to]`: transitions between consecutive steps.
    #[schema(value_type = Vec<Vec<u64>>)]
    pub counts: Rows<u64>,
    /// Counts over their row's sum, or null where that is 0.
    #[schema(value_type = Vec<Vec<Option<f64>>>)]
    pub transition_mle: Rows,
    /// Null if the runs of three steps show fewer than two states.
    pub order: Option<Order>,
    /// The last complete step in the period.
    pub last_time: String,
    /// The state at `last_time`, and so the row of `forecast` to read.
    pub last_state: usize,
}

impl Observed {
    /// `None` if no two steps are consecutive.
    pub fn count(
        station: &str,
        means: &[StepMean],
        calendar: &Calendar,
        request: &Request,
    ) -> Option<Self> {
        let classify = |&(step, mean): &StepMean| (step, request.state_of(mean));
        let visits: Vec<_> = means.iter().map(classify).collect();
        let counts = counts::transitions(&visits, request.states());
        let &(last_step, last_state) = visits.last()?;
        let shares = |row: &Vec<u64>| {
            let total = row.iter().sum::<u64>() as f64;
            row.iter().map(|&count| count as f64 / total).collect()
        };
        let order = counts::bic_by_order(&visits, request.states()).map(|(bic, steps)| Order {
            best: (1..3).fold(
                0,
                |best, order| if bic[order] < bic[best] { order } else { best },
            ),
            bic,
            steps,
        });
        counts.iter().any(|row| has_any(row)).then(|| Self {
            station: station.into(),
            transition_mle: counts.iter().map(shares).collect(),
            counts,
            order,
            last_time: calendar.label(last_step),
            last_state,
        })
    }
}

fn has_any(counts: &[u64]) -> bool {
    counts.iter().any(|&count| count > 0)
}

/// The Dirichlet prior that all stations share.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = EpisodePrior)]
pub struct Prior {
    /// `[from][to]`, in transitions.
    #[schema(value_type = Vec<Vec<f64>>)]
    pub alpha: Rows,
    /// For each state, the stations with a transition from it. With fewer than 2 its row is not estimated.
    pub stations: Vec<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StationEpisodes {
    #[serde(flatten)]
    pub observed: Observed,
    #[serde(flatten)]
    pub posterior: Posterior,
}

impl Prior {
    pub fn fit(network: &[Observed], states: usize) -> Result<Self, ModelError> {
        let fit_row = |from: usize| {
            let rows = network.iter().map(|one| one.counts[from].as_slice());
            let rows: Vec<_> = rows.filter(|row| has_any(row)).collect();
            Some((fit_prior(&rows, states)?, rows.len()))
        };
        let fitted: Option<_> = (0..states).map(fit_row).collect();
        let (alpha, stations) = fitted.ok_or_else(no_prior)?;
        Ok(Self { alpha, stations })
    }

    /// A station's draws depend on its id and the seed, not on which others are reported.
    pub fn update(
        &self,
        stations: Vec<Observed>,
        request: &Request,
        progress: &Progress,
    ) -> Result<Vec<StationEpisodes>, ModelError> {
        let states = request.states();
        let is_known: Vec<_> = self.stations.iter().map(|&count| count > 0).collect();
        let update_one = |observed: Observed| {
            progress.check()?;
            let weights = DMatrix::from_fn(states, states, |from, to| {
                self.alpha[from][to] + observed.counts[from][to] as f64
            });
            let rows = DirichletRows::new(weights).ok_or_else(no_prior)?;
            let path: Vec<_> = observed.station.bytes().map(u64::from).collect();
            let posterior =
                Posterior::new(&rows, &is_known, request, &mut stream(request.seed, &path));
            Ok(StationEpisodes {
                observed,
                posterior,
            })
        };
        stations.into_par_iter().map(update_one).collect()
    }

    /// What a reader should know before using these stations' figures.
    pub fn warnings(&self, rows: &[StationEpisodes]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (state, stations) in self.stations.iter().enumerate() {
            match stations {
                0 => warnings.push(format!(
                    "no station has a transition from state {state}: its times are null, and its probabilities rest on the hyperprior"
                )),
                1 => warnings.push(format!(
                    "only one station has transitions from state {state}: its prior is the hyperprior's mode, not an estimate"
                )),
                _ => {}
            }
        }
        let mut note = |applies: &dyn Fn(&StationEpisodes) -> bool, what: &str| {
            let count = rows.iter().filter(|row| applies(row)).count();
            if count > 0 {
                warnings.push(format!("at {count} of {} stations, {what}", rows.len()));
            }
        };
        note(
            &|row| {
                let mut bases = row
                    .posterior
                    .residence_basis
                    .iter()
                    .chain(&row.posterior.passage_basis);
                bases.any(|&basis| basis != Basis::PosteriorMean)
            },
            "some times have no usable posterior mean and are given at the mean matrix: see residence_basis and passage_basis",
        );
        note(
            &|row| {
                row.observed
                    .order
                    .as_ref()
                    .is_some_and(|order| order.best == 2)
            },
            "BIC prefers order 2: stays are not geometric, and the intervals are likely too narrow",
        );
        warnings
    }
}

fn no_prior() -> ModelError {
    ModelError::Numerical("the Dirichlet prior could not be estimated".into())
}
