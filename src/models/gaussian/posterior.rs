//! What all chains of a fit share: the problem, its parameters, and the way to its likelihood.

use std::sync::Arc;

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

/// Imputing mixes slowly where the posterior is wide or gaps are common, so such panels integrate them out if they can afford to.
const SMALL_PANEL: usize = 2000;
const MANY_GAPS: f64 = 0.15;
const MAX_INTEGRATED_GAPS: usize = 500;

pub struct Posterior {
    pub problem: Problem,
    pub parameters: Parameters,
    pub method: Method,
    /// The exact engine skips steps without any reading, and does not impute them.
    pub steps: Vec<usize>,
    /// The panel at those steps, for the exact engine.
    pub readings: Matrix,
    regressors: Arc<Regressors>,
    pub gaps: Gaps,
    pub gap_share: f64,
    /// The exact likelihood then does not depend on what the gaps hold.
    pub integrates_gaps: bool,
    /// Iterations between draws of the gaps. Few gaps say little about the parameters, so they can wait.
    pub gap_interval: usize,
}

/// How the likelihood is computed.
pub enum Method {
    /// Exactly, for models without time dependence, which need no imputing.
    Independent(IndependentSteps),
    /// Exactly, on a panel whose gaps are filled.
    Rotated,
    Nearest(Likelihood),
}

impl Posterior {
    pub fn new(problem: Problem, parameters: Parameters) -> Self {
        let (panel, is_exact) = (&problem.panel, problem.setup.engine == Engine::Exact);
        let steps: Vec<usize> = if is_exact {
            problem.data.steps_with_readings().collect()
        } else {
            (0..panel.ncols()).collect()
        };
        let columns = if is_exact { steps.len() } else { 0 };
        let readings = Matrix::from_fn(panel.nrows(), columns, |station, column| {
            panel[(station, steps[column])]
        });
        let regressors = Arc::new(problem.regressors(None, &steps));
        let has_memory = problem
            .place(&parameters.values(&parameters.start()))
            .process
            .slow
            .is_some();
        let method = match (is_exact, has_memory) {
            (true, true) => Method::Rotated,
            (true, false) => Method::Independent(IndependentSteps::new(&readings, &regressors)),
            (false, _) => Method::Nearest(Likelihood::new(&problem, has_memory)),
        };
        let gaps = Gaps::find(&readings);
        let gap_share = gaps.len() as f64 / (readings.nrows() * steps.len()) as f64;
        let gap_interval = (1.25 * gap_share.sqrt().recip().min(4.0)).round() as usize;
        let is_small = readings.nrows() * steps.len() <= SMALL_PANEL || gap_share > MANY_GAPS;
        Self {
            integrates_gaps: is_small && (1..=MAX_INTEGRATED_GAPS).contains(&gaps.len()),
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
        self.fills_gaps() && !self.integrates_gaps
    }

    pub fn fills_gaps(&self) -> bool {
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
