//! The posterior of a model's covariance parameters as one chain sees it, with its own imputed gaps.

use std::sync::Arc;

use super::parameters::Parameters;
use super::problem::Problem;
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
    /// Steps without any reading are skipped exactly, not imputed.
    steps: Vec<usize>,
    /// The panel at those steps.
    pub readings: Matrix,
    regressors: Arc<Regressors>,
    /// For models without time dependence, which need no imputing.
    independent: Option<IndependentSteps>,
    gaps: Gaps,
    pub gap_share: f64,
    /// Iterations between draws of the gaps. Few gaps say little about the parameters, so they can wait.
    gap_interval: usize,
}

impl Posterior {
    pub fn new(problem: Problem, parameters: Parameters) -> Self {
        let panel = &problem.panel;
        let has_readings =
            |&step: &usize| panel.col_as_slice(step).iter().any(|value| !value.is_nan());
        let steps: Vec<usize> = (0..panel.ncols()).filter(has_readings).collect();
        let readings = Matrix::from_fn(panel.nrows(), steps.len(), |station, column| {
            panel[(station, steps[column])]
        });
        let regressors = Arc::new(problem.regressors(None, &steps));
        let process = problem
            .place(&parameters.values(&parameters.start()))
            .process;
        let independent = process
            .slow
            .is_none()
            .then(|| IndependentSteps::new(&readings, &regressors));
        let gaps = Gaps::find(&readings);
        let gap_share = gaps.len() as f64 / (readings.nrows() * readings.ncols()) as f64;
        Self {
            gaps,
            gap_share,
            gap_interval: gap_share.sqrt().recip().round().min(4.0) as usize,
            problem,
            parameters,
            steps,
            readings,
            regressors,
            independent,
        }
    }

    pub fn imputes(&self) -> bool {
        self.independent.is_none() && !self.gaps.is_empty()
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
    rotated: Option<Rotated>,
    coefficients: CoefficientPosterior,
    log_density: f64,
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
    /// `None` only while a chain is being built or changed.
    current: Option<Evaluation>,
}

impl<'a> Chain<'a> {
    /// `None` if the density cannot be computed at the point.
    pub fn new(posterior: &'a Posterior, point: &[f64]) -> Option<Self> {
        let noise_ratios = posterior.problem.noise_ratios();
        let mut chain = Self {
            posterior,
            filled: posterior.first_guess(),
            noise_ratios,
            guide: None,
            iterations: 0,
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
    fn evaluate_with(&self, point: &[f64], reuse: Option<Rotated>) -> Option<Evaluation> {
        let Posterior {
            problem,
            parameters,
            steps,
            independent,
            ..
        } = self.posterior;
        let placed = problem.place(&parameters.values(point));
        let finish = |evidence: &Evidence, rotated| {
            let coefficients = problem.setup.prior.integrate(evidence)?;
            let log_density = coefficients.log_likelihood + parameters.log_prior(point);
            log_density.is_finite().then(|| Evaluation {
                point: point.to_vec(),
                rotated,
                coefficients,
                log_density,
            })
        };
        if let Some(independent) = independent {
            return finish(
                &independent.evidence(placed.white(&self.noise_ratios))?,
                None,
            );
        }
        let mut rotated = reuse.or_else(|| {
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
            let regressors = match placed.process.carry {
                None => Arc::clone(&self.posterior.regressors),
                carry => Arc::new(problem.regressors(carry, steps)),
            };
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
        finish(&evidence, Some(rotated))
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
        let rotated = self.current().rotated.as_ref()?;
        Some((
            rotated.precision(),
            rotated.regressors.residuals(&self.filled, coefficients),
        ))
    }

    /// Tunes the gaps' solver to the current point. Never done while sampling.
    pub fn guide_gaps(&mut self, stream: &mut Stream) -> Option<()> {
        if self.posterior.imputes() {
            let typical = self.current().rotated.as_ref()?.precision().typical(stream);
            self.guide = Some(Arc::new(self.posterior.gaps.guide(&self.filled, &typical)?));
        }
        Some(())
    }

    pub fn redraw_gaps(&mut self, coefficients: &[f64], stream: &mut Stream) {
        let (Some(guide), Some(mut rotated)) = (&self.guide, self.current().rotated.clone()) else {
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
            if let Some(evaluation) = self.evaluate_with(&self.current().point, Some(rotated)) {
                (self.filled, self.current) = (filled, Some(evaluation));
            }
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
        let evaluation =
            self.evaluate_with(point, same.and_then(|current| current.rotated.clone()))?;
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
