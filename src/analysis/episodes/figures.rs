//! The figures that describe a chain, in one shape for means, quantiles and single matrices.

use nalgebra::DMatrix;
use serde::Serialize;
use utoipa::ToSchema;

use super::Request;
use crate::stats::markov::Rows;
use crate::stats::markov::chain::{leaving, passage_times};

/// Longer times say only that the data set no bound.
const LONGEST_TIME: f64 = 1e12;

/// Times are in steps. One that is unknown or above 10¹² is null.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
#[schema(as = EpisodeFigures)]
pub struct Figures {
    /// `[from][to]`: the probability of each next state.
    #[schema(value_type = Vec<Vec<f64>>)]
    pub transition: Rows,
    /// The mean length of a stay in each state.
    #[schema(value_type = Vec<Option<f64>>)]
    pub residence: Vec<f64>,
    /// `[state][h − 1]`: the probability that a stay lasts exactly h steps.
    #[schema(value_type = Vec<Vec<Option<f64>>>)]
    pub residence_distribution: Rows,
    /// The long-run share of steps in each state.
    pub steady_state: Vec<f64>,
    /// The mean time from a step in a state to the next step in it.
    #[schema(value_type = Vec<Option<f64>>)]
    pub return_time: Vec<f64>,
    /// `[from][to]`: the mean time to first reach a state; 0 on the diagonal.
    #[schema(value_type = Vec<Vec<Option<f64>>>)]
    pub first_passage: Rows,
    /// `[horizon][from][to]`: the probability of each state, at each of `horizons`.
    #[schema(value_type = Vec<Vec<Vec<f64>>>)]
    pub forecast: Vec<Rows>,
}

/// Which figure a number is. `steps` is a forecast's horizon or the length of a stay.
#[derive(Clone, Copy)]
pub struct Label {
    pub statistic: &'static str,
    pub from: usize,
    pub to: Option<usize>,
    pub steps: Option<u32>,
}

impl Figures {
    pub fn zeros(request: &Request) -> Self {
        let states = request.states();
        let (vector, matrix) = (vec![0.0; states], vec![vec![0.0; states]; states]);
        Self {
            residence: vector.clone(),
            residence_distribution: vec![vec![0.0; request.max_residence]; states],
            steady_state: vector.clone(),
            return_time: vector,
            forecast: vec![matrix.clone(); request.horizons.len()],
            first_passage: matrix.clone(),
            transition: matrix,
        }
    }

    /// Overwrites these figures with those of one transition matrix.
    pub fn set(&mut self, transition: &DMatrix<f64>, horizons: &[u32]) {
        let times = passage_times(transition);
        copy(transition, &mut self.transition);
        copy(&times, &mut self.first_passage);
        for state in 0..transition.nrows() {
            self.first_passage[state][state] = 0.0;
            self.return_time[state] = times[(state, state)];
            self.steady_state[state] = times[(state, state)].recip();
            let mut ends_now = leaving(transition, state);
            self.residence[state] = ends_now.recip();
            for probability in &mut self.residence_distribution[state] {
                *probability = ends_now;
                ends_now *= transition[(state, state)];
            }
        }
        for (rows, &steps) in self.forecast.iter_mut().zip(horizons) {
            copy(&transition.pow(steps), rows);
        }
    }

    /// Every number, in the order of [`Figures::labels`].
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let matrices = [&mut self.transition, &mut self.first_passage];
        let vectors = [
            &mut self.residence,
            &mut self.steady_state,
            &mut self.return_time,
        ];
        let rows = matrices.into_iter().chain(&mut self.forecast).flatten();
        rows.chain(vectors)
            .chain(&mut self.residence_distribution)
            .flatten()
    }

    pub fn labels(request: &Request) -> Vec<Label> {
        let (states, mut labels) = (0..request.states(), Vec::new());
        let mut add = |statistic, from, to, steps| {
            labels.push(Label {
                statistic,
                from,
                to,
                steps,
            })
        };
        let forecasts = request
            .horizons
            .iter()
            .map(|&steps| ("forecast", Some(steps)));
        for (name, steps) in [("transition", None), ("first_passage", None)]
            .into_iter()
            .chain(forecasts)
        {
            for from in states.clone() {
                states
                    .clone()
                    .for_each(|to| add(name, from, Some(to), steps));
            }
        }
        for name in ["residence", "steady_state", "return_time"] {
            states.clone().for_each(|from| add(name, from, None, None));
        }
        for from in states {
            for steps in 1..=request.max_residence as u32 {
                add("residence_distribution", from, None, Some(steps));
            }
        }
        labels
    }

    /// Removes the times that nothing bounds, and those of states that only the hyperprior speaks for.
    pub(super) fn without_unknown(mut self, is_known: &[bool]) -> Self {
        for state in (0..is_known.len()).filter(|&state| !is_known[state]) {
            (self.residence[state], self.return_time[state]) = (f64::NAN, f64::NAN);
            self.residence_distribution[state].fill(f64::NAN);
            for other in (0..is_known.len()).filter(|&other| other != state) {
                self.first_passage[state][other] = f64::NAN;
                self.first_passage[other][state] = f64::NAN;
            }
        }
        let unbounded = self.values_mut().filter(|value| **value > LONGEST_TIME);
        unbounded.for_each(|value| *value = f64::NAN);
        self
    }
}

fn copy(matrix: &DMatrix<f64>, rows: &mut Rows) {
    for (from, row) in rows.iter_mut().enumerate() {
        for (to, value) in row.iter_mut().enumerate() {
            *value = matrix[(from, to)];
        }
    }
}
