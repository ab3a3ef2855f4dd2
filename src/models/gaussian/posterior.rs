//! What all chains of a fit share: the problem, its parameters, and the way to its likelihood.

use std::sync::Arc;

use super::engine::MANY_GAPS;
use super::nearest::Likelihood;
use super::parameters::Parameters;
use super::problem::Problem;
use super::process::Placed;
use crate::models::spec::Engine;
use crate::stats::gaps::Gaps;
use crate::stats::independent::IndependentSteps;
use crate::stats::linalg::Matrix;
use crate::stats::moments::mean_and_sd;
use crate::stats::regression::Regressors;

/// Past this many stations the filter is too slow to sample with, however badly imputing mixes.
const MAX_FILTERED_STATIONS: usize = 100;

pub struct Posterior {
    pub problem: Problem,
    pub parameters: Parameters,
    pub method: Method,
    /// The rotated and independent methods skip steps without any reading.
    pub steps: Vec<usize>,
    /// The panel at those steps, for those methods.
    pub readings: Matrix,
    regressors: Arc<Regressors>,
    pub gaps: Gaps,
    pub gap_share: f64,
    /// Iterations between draws of the gaps. Few gaps say little about the parameters, so they can wait.
    pub gap_interval: usize,
}

/// How the likelihood is computed.
pub enum Method {
    /// Exactly, for models without time dependence, which need no imputing.
    Independent(IndependentSteps),
    /// Exactly, on a panel whose gaps are filled.
    Rotated,
    /// Exactly, from the observed readings alone. An evaluation costs several times more.
    Filtered,
    Nearest(Likelihood),
}

impl Posterior {
    /// Imputing is far quicker, but mixes slowly where gaps are common.
    pub fn new(problem: Problem, parameters: Parameters) -> Self {
        let filtered = can_filter(&problem) && problem.data.gap_share() > MANY_GAPS;
        Self::with_gaps(problem, parameters, filtered)
    }

    /// `filtered` says how the exact engine treats the gaps of a model with time dependence.
    pub fn with_gaps(problem: Problem, parameters: Parameters, filtered: bool) -> Self {
        let (panel, is_exact) = (&problem.panel, problem.setup.engine == Engine::Exact);
        let start = problem.place(&parameters.values(&parameters.start()));
        let has_memory = start.process.slow.is_some();
        let skips_steps = is_exact && !(has_memory && filtered);
        let steps: Vec<usize> = if skips_steps {
            problem.data.steps_with_readings().collect()
        } else {
            (0..panel.ncols()).collect()
        };
        let columns = if skips_steps { steps.len() } else { 0 };
        let readings = Matrix::from_fn(panel.nrows(), columns, |station, column| {
            panel[(station, steps[column])]
        });
        let regressors = Arc::new(problem.regressors(None, &steps));
        let method = match (is_exact, has_memory) {
            (true, true) if filtered => Method::Filtered,
            (true, true) => Method::Rotated,
            (true, false) => Method::Independent(IndependentSteps::new(&readings, &regressors)),
            (false, _) => Method::Nearest(Likelihood::new(&problem, has_memory)),
        };
        let gaps = Gaps::find(&readings);
        let gap_share = gaps.len() as f64 / (readings.nrows() * steps.len()) as f64;
        let gap_interval = (1.25 * gap_share.sqrt().recip().min(4.0)).round() as usize;
        Self {
            problem,
            parameters,
            method,
            steps,
            readings,
            regressors,
            gaps,
            gap_share,
            gap_interval,
        }
    }

    /// Whether chains must draw the gaps.
    pub fn imputes(&self) -> bool {
        matches!(self.method, Method::Rotated) && !self.gaps.is_empty()
    }

    pub fn nearest(&self) -> Option<&Likelihood> {
        match &self.method {
            Method::Nearest(likelihood) => Some(likelihood),
            _ => None,
        }
    }

    /// A rough search for the mode takes one station in so many.
    pub fn rough_stride(&self) -> usize {
        self.nearest()
            .map_or(1, |likelihood| likelihood.rough_stride)
    }

    pub fn regressors(&self, placed: &Placed) -> Arc<Regressors> {
        match placed.process.carry {
            None => Arc::clone(&self.regressors),
            carry => Arc::new(self.problem.regressors(carry, &self.steps)),
        }
    }

    /// Each gap starts as its station's mean plus its step's anomaly.
    pub fn first_guess(&self) -> Matrix {
        let readings = &self.readings;
        let mean = |values: &mut dyn Iterator<Item = f64>| {
            mean_and_sd(values.filter(|value| !value.is_nan())).0
        };
        let levels: Vec<f64> = readings
            .row_iter()
            .map(|row| mean(&mut row.iter().copied()))
            .collect();
        let anomaly = |step: faer::ColRef<f64>| {
            mean(&mut step.iter().zip(&levels).map(|(value, level)| value - level))
        };
        let anomalies: Vec<f64> = readings.col_iter().map(anomaly).collect();
        Matrix::from_fn(
            readings.nrows(),
            readings.ncols(),
            |station, step| match readings[(station, step)] {
                gap if gap.is_nan() => levels[station] + anomalies[step],
                reading => reading,
            },
        )
    }
}

pub fn can_filter(problem: &Problem) -> bool {
    problem.data.stations.len() <= MAX_FILTERED_STATIONS
}
