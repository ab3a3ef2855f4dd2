//! The posterior of a model's covariance parameters as one chain sees it, with its own imputed gaps.

use std::sync::Arc;

use super::nearest::{self, Likelihood};
use super::parameters::Parameters;
use super::problem::Problem;
use super::process::Placed;
use crate::models::spec::Engine;
use crate::stats::gaps::{GapGuide, Gaps};
use crate::stats::independent::IndependentSteps;
use crate::stats::linalg::Matrix;
use crate::stats::moments::mean_and_sd;
use crate::stats::precision::Precision;
use crate::stats::random::Stream;
use crate::stats::regression::{CoefficientPosterior, Evidence, Regressors};
use crate::stats::rotation::{LevelFactor, Reduced, Rotation};
use crate::stats::sampler::Walker;

/// What all chains share.
pub struct Posterior {
    pub problem: Problem,
    pub parameters: Parameters,
    method: Method,
    /// The exact engine skips steps without any reading, and does not impute them.
    steps: Vec<usize>,
    /// The panel at those steps, for the exact engine.
    pub readings: Matrix,
    regressors: Arc<Regressors>,
    gaps: Gaps,
    pub gap_share: f64,
    /// Iterations between draws of the gaps. Few gaps say little about the parameters, so they can wait.
    gap_interval: usize,
}

/// How the likelihood is computed.
enum Method {
    /// Exactly, for models without time dependence, which need no imputing.
    Independent(IndependentSteps),
    /// Exactly, on a panel with imputed gaps.
    Rotated,
    Nearest(Likelihood),
}

impl Posterior {
    pub fn new(problem: Problem, parameters: Parameters) -> Self {
        let (panel, is_exact) = (&problem.panel, problem.setup.engine == Engine::Exact);
        let steps = if is_exact {
            problem.steps_with_readings()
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
        let gap_interval = gap_share.sqrt().recip().round().min(4.0) as usize;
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
    fn first_guess(&self) -> Matrix {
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

/// The likelihood's pieces at one point, from the dearest to the cheapest.
#[derive(Clone)]
pub struct Evaluation {
    point: Vec<f64>,
    pieces: Pieces,
    coefficients: CoefficientPosterior,
    log_density: f64,
}

/// What stays valid while only the lasting parameters move.
#[derive(Clone, Default)]
struct Pieces {
    rotated: Option<Rotated>,
    groups: Option<Arc<nearest::Reduced>>,
}

#[derive(Clone)]
struct Rotated {
    rotation: Arc<Rotation>,
    regressors: Arc<Regressors>,
    reduced: Arc<Reduced>,
    levels: Option<Arc<LevelFactor>>,
}

#[derive(Clone)]
pub struct Chain<'a> {
    pub posterior: &'a Posterior,
    filled: Matrix,
    noise_ratios: Vec<f64>,
    guide: Option<Arc<GapGuide>>,
    iterations: usize,
    /// It sees one station in so many.
    stride: usize,
    /// `None` only while a chain is being built or changed.
    current: Option<Evaluation>,
}

impl<'a> Chain<'a> {
    /// `None` if the density cannot be computed at the point.
    pub fn new(posterior: &'a Posterior, point: &[f64]) -> Option<Self> {
        Self::on_sample(posterior, point, 1)
    }

    pub fn on_sample(posterior: &'a Posterior, point: &[f64], stride: usize) -> Option<Self> {
        let noise_ratios = posterior.problem.noise_ratios();
        let mut chain = Self {
            posterior,
            filled: posterior.first_guess(),
            noise_ratios,
            guide: None,
            iterations: 0,
            stride,
            current: None,
        };
        chain.move_to(point)?;
        Some(chain)
    }

    fn current(&self) -> &Evaluation {
        self.current.as_ref().expect("a chain stands at a point")
    }

    pub fn move_to(&mut self, point: &[f64]) -> Option<()> {
        self.current = Some(self.evaluate(point)?.1);
        Some(())
    }

    pub fn noise_ratios(&self) -> &[f64] {
        &self.noise_ratios
    }

    pub fn set_noise_ratios(&mut self, ratios: Vec<f64>) -> Option<()> {
        self.noise_ratios = ratios;
        let point = self.current.take()?.point;
        self.move_to(&point)
    }

    /// `reuse` holds pieces that are known to be valid at this point.
    fn evaluate_with(&self, point: &[f64], reuse: Pieces) -> Option<Evaluation> {
        let Posterior {
            problem,
            parameters,
            steps,
            method,
            ..
        } = self.posterior;
        let placed = problem.place(&parameters.values(point));
        let finish = |evidence: &Evidence, pieces| {
            let coefficients = problem.setup.prior.integrate(evidence)?;
            let log_density = coefficients.log_likelihood + parameters.log_prior(point);
            log_density.is_finite().then(|| Evaluation {
                point: point.to_vec(),
                pieces,
                coefficients,
                log_density,
            })
        };
        match method {
            Method::Independent(steps) => {
                return finish(
                    &steps.evidence(placed.white(&self.noise_ratios))?,
                    Pieces::default(),
                );
            }
            Method::Nearest(likelihood) => {
                let groups = reuse.groups.unwrap_or_else(|| {
                    let columns = (&*self.posterior.regressors(&placed), &*problem.panel);
                    Arc::new(likelihood.reduce(
                        problem,
                        (&placed, &self.noise_ratios),
                        columns,
                        self.stride,
                    ))
                });
                let evidence = likelihood.evidence(&placed, &groups)?;
                return finish(
                    &evidence,
                    Pieces {
                        groups: Some(groups),
                        rotated: None,
                    },
                );
            }
            Method::Rotated => {}
        }
        let mut rotated = reuse.rotated.or_else(|| {
            let transitions = placed
                .process
                .slow
                .as_ref()?
                .1
                .transitions(steps, &problem.segments);
            let rotation = Rotation::new(
                &placed.slow()?.at_stations(),
                placed.white(&self.noise_ratios),
                &transitions,
            )?;
            let regressors = self.posterior.regressors(&placed);
            let reduced = Arc::new(rotation.reduce(
                &self.filled,
                &regressors,
                placed.process.lasting.is_some(),
            ));
            Some(Rotated {
                rotation: Arc::new(rotation),
                regressors,
                reduced,
                levels: None,
            })
        })?;
        let evidence = match placed.lasting() {
            None => rotated.reduced.rest.clone(),
            Some(lasting) => {
                let (evidence, levels) = rotated.reduced.with_levels(lasting)?;
                rotated.levels = Some(Arc::new(levels));
                evidence
            }
        };
        finish(&evidence, rotated.into())
    }

    pub fn draw_coefficients(&self, stream: &mut Stream) -> Vec<f64> {
        self.posterior
            .problem
            .setup
            .prior
            .draw(&self.current().coefficients, stream)
    }

    /// The precision at the current point, and the filled panel less its linear terms.
    pub fn residuals(&self, coefficients: &[f64]) -> Option<(Precision<'_>, Matrix)> {
        let rotated = self.current().pieces.rotated.as_ref()?;
        Some((
            rotated.precision(),
            rotated.regressors.residuals(&self.filled, coefficients),
        ))
    }

    /// Tunes the gaps' solver to the current point. Never done while sampling.
    pub fn guide_gaps(&mut self, stream: &mut Stream) -> Option<()> {
        if self.posterior.imputes() {
            let typical = self
                .current()
                .pieces
                .rotated
                .as_ref()?
                .precision()
                .typical(stream);
            self.guide = Some(Arc::new(self.posterior.gaps.guide(&self.filled, &typical)?));
        }
        Some(())
    }

    pub fn redraw_gaps(&mut self, coefficients: &[f64], stream: &mut Stream) {
        let (Some(guide), Some(mut rotated)) = (&self.guide, self.current().pieces.rotated.clone())
        else {
            return;
        };
        let residuals = rotated.regressors.residuals(&self.filled, coefficients);
        let mut filled = self.filled.clone();
        if self
            .posterior
            .gaps
            .redraw(&mut filled, residuals, &rotated.precision(), guide, stream)
        {
            rotated.reduced = Arc::new(rotated.rotation.reduce(
                &filled,
                &rotated.regressors,
                rotated.levels.is_some(),
            ));
            if let Some(evaluation) = self.evaluate_with(&self.current().point, rotated.into()) {
                (self.filled, self.current) = (filled, Some(evaluation));
            }
        }
    }
}

impl From<Rotated> for Pieces {
    fn from(rotated: Rotated) -> Self {
        Self {
            rotated: Some(rotated),
            groups: None,
        }
    }
}

impl Rotated {
    fn precision(&self) -> Precision<'_> {
        Precision::new(
            &self.rotation,
            self.levels
                .as_ref()
                .and_then(|levels| self.reduced.level_whitener(levels)),
        )
    }
}

impl Walker for Chain<'_> {
    type Candidate = Evaluation;

    fn point(&self) -> &[f64] {
        &self.current().point
    }

    fn log_density(&self) -> f64 {
        self.current().log_density
    }

    fn evaluate(&self, point: &[f64]) -> Option<(f64, Evaluation)> {
        let costly = self.posterior.parameters.costly();
        let same = self
            .current
            .as_ref()
            .filter(|current| current.point[..costly] == point[..costly]);
        let evaluation = self.evaluate_with(
            point,
            same.map(|current| current.pieces.clone())
                .unwrap_or_default(),
        )?;
        Some((evaluation.log_density, evaluation))
    }

    fn accept(&mut self, candidate: Evaluation) {
        self.current = Some(candidate);
    }

    /// Reports the free coefficients and then the free parameters, as users know them.
    fn refresh(&mut self, stream: &mut Stream, report: &mut Vec<f64>) {
        let Posterior {
            problem,
            parameters,
            ..
        } = self.posterior;
        let coefficients = self.draw_coefficients(stream);
        let terms = problem.setup.terms.iter().zip(&coefficients);
        let at_centres: f64 = terms
            .clone()
            .map(|(term, coefficient)| term.centre() * coefficient)
            .sum();
        let free = terms
            .enumerate()
            .filter(|(_, (term, _))| !parameters.fixed.contains_key(&term.name));
        report.extend(free.map(|(index, (_, &value))| {
            if index == 0 {
                value - at_centres
            } else {
                value
            }
        }));
        report.extend(parameters.free_values(self.point()));
        self.iterations += 1;
        if self.iterations.is_multiple_of(self.posterior.gap_interval) {
            self.redraw_gaps(&coefficients, stream);
        }
    }
}
