//! The posterior of a model's covariance parameters as one chain sees it.

use super::imputed::{Imputed, Rotated};
use super::posterior::{Method, Posterior};
use crate::stats::chains::Walker;
use crate::stats::random::Stream;
use crate::stats::regression::{CoefficientPosterior, Evidence};

/// The density at one point, with what went into it.
#[derive(Clone)]
pub struct Evaluation {
    point: Vec<f64>,
    rotated: Option<Rotated>,
    coefficients: CoefficientPosterior,
    log_density: f64,
}

#[derive(Clone)]
pub struct Chain<'a> {
    pub posterior: &'a Posterior,
    imputed: Imputed<'a>,
    noise_ratios: Vec<f64>,
    iterations: usize,
    /// It sees one station in so many.
    stride: usize,
    /// `None` only while a chain is being built or changed.
    current: Option<Evaluation>,
}

impl<'a> Chain<'a> {
    /// `None` if the density cannot be computed at the point.
    pub fn new(posterior: &'a Posterior, point: &[f64]) -> Option<Self> {
        Self::on_sample(posterior, point, posterior.problem.noise_ratios(), 1)
    }

    pub fn on_sample(
        posterior: &'a Posterior,
        point: &[f64],
        noise_ratios: Vec<f64>,
        stride: usize,
    ) -> Option<Self> {
        let mut chain = Self {
            posterior,
            imputed: Imputed::new(posterior),
            noise_ratios,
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
        self.current = Some(self.evaluation(point)?);
        Some(())
    }

    pub fn noise_ratios(&self) -> &[f64] {
        &self.noise_ratios
    }

    pub fn set_noise_ratios(&mut self, ratios: Vec<f64>) -> Option<()> {
        self.noise_ratios = ratios;
        self.evaluate_afresh()
    }

    fn evaluate_afresh(&mut self) -> Option<()> {
        let point = self.current.take()?.point;
        self.move_to(&point)
    }

    fn evaluation(&self, point: &[f64]) -> Option<Evaluation> {
        let (posterior, ratios) = (self.posterior, &self.noise_ratios[..]);
        let problem = &posterior.problem;
        let placed = problem.place(&posterior.parameters.values(point));
        let (evidence, rotated) = match &posterior.method {
            Method::Independent(steps) => (steps.evidence(placed.white(ratios))?, None),
            Method::Nearest(likelihood) => {
                let columns = (&*posterior.regressors(&placed), &*problem.panel);
                (
                    likelihood.evidence(problem, (&placed, ratios), columns, self.stride)?,
                    None,
                )
            }
            Method::Rotated => {
                let rotated = self.imputed.rotate(&placed, ratios)?;
                (rotated.evidence(), Some(rotated))
            }
            Method::Filtered => {
                let space = problem.field_space(&placed, ratios).ok()?;
                (space.evidence(&posterior.regressors(&placed))?, None)
            }
        };
        self.weigh(point, &evidence, rotated)
    }

    /// Integrates out the coefficients, and adds the prior.
    fn weigh(
        &self,
        point: &[f64],
        evidence: &Evidence,
        rotated: Option<Rotated>,
    ) -> Option<Evaluation> {
        let coefficients = self.posterior.problem.setup.prior.integrate(evidence)?;
        let log_density = coefficients.log_likelihood + self.posterior.parameters.log_prior(point);
        log_density.is_finite().then(|| Evaluation {
            point: point.to_vec(),
            rotated,
            coefficients,
            log_density,
        })
    }

    pub fn draw_coefficients(&self, stream: &mut Stream) -> Vec<f64> {
        self.posterior
            .problem
            .setup
            .prior
            .draw(&self.current().coefficients, stream)
    }

    /// The pieces at the current point, under the rotated method.
    pub fn rotated(&self) -> Option<&Rotated> {
        self.current().rotated.as_ref()
    }

    /// Tunes the gaps' solver to the current point. Never done while sampling.
    pub fn guide_gaps(&mut self, stream: &mut Stream) -> Option<()> {
        if self.posterior.imputes() {
            let at = self.rotated()?.clone();
            self.imputed.guide(&at, stream)?;
        }
        Some(())
    }

    /// Makes guided gaps follow the parameters, from the current point to others like `probes`.
    pub fn carry_gaps(&mut self, probes: &[Vec<f64>], stream: &mut Stream) -> Option<()> {
        if self.posterior.imputes() {
            let Posterior {
                problem,
                parameters,
                ..
            } = self.posterior;
            let rotation = |point: &Vec<f64>| {
                self.imputed.rotation(
                    &problem.place(&parameters.values(point)),
                    &self.noise_ratios,
                )
            };
            self.imputed = self.imputed.following(
                self.rotated()?,
                &self.draw_coefficients(stream),
                probes.iter().filter_map(rotation),
            )?;
            self.evaluate_afresh()?;
        }
        Some(())
    }

    pub fn redraw_gaps(&mut self, coefficients: &[f64], stream: &mut Stream) {
        if let Some(at) = self.rotated()
            && let Some((imputed, rotated)) = self.imputed.redraw(at, coefficients, stream)
            && let Some(evaluation) = self.weigh(self.point(), &rotated.evidence(), Some(rotated))
        {
            (self.imputed, self.current) = (imputed, Some(evaluation));
        }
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
        let evaluation = self.evaluation(point)?;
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
        if self.posterior.imputes() && self.iterations.is_multiple_of(self.posterior.gap_interval) {
            self.redraw_gaps(&coefficients, stream);
        }
    }
}
