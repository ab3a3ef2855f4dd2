//! Proposals for a posterior that is dear to evaluate: the end of a short chain on an emulator of it.
//!
//! One Metropolis step on the true density then corrects for the emulator's error (Liu's surrogate transition,
//! 2001, section 9.4.3). The draws are exact however poor the emulator is; a good one makes them nearly independent.

use super::approximation::Approximation;
use super::chains::Walker;
use super::emulator::{Emulator, Valued};
use super::proposal::{Move, Proposal};
use super::random::Stream;

pub struct Guide<'a> {
    pub emulator: Emulator<'a>,
    pub proposal: Proposal,
    pub steps: usize,
    /// This share of iterations does without it, and so can enter and leave places where it is wrong.
    pub unguided_share: f64,
}

/// A guide, and the mixture that was tuned to its emulator.
pub type Trained<'a> = (Guide<'a>, Vec<Approximation>);

/// A walker on an emulator.
#[derive(Clone)]
pub struct Rehearsal<'a> {
    emulator: &'a Emulator<'a>,
    heat: f64,
    point: Vec<f64>,
    density: f64,
}

impl<'a> Rehearsal<'a> {
    /// The density is raised to the power of one over `heat`.
    pub fn new(emulator: &'a Emulator<'a>, heat: f64, point: &[f64]) -> Option<Self> {
        Some(Self {
            emulator,
            heat,
            point: point.to_vec(),
            density: emulator.log_density(point)? / heat,
        })
    }
}

impl Walker for Rehearsal<'_> {
    type Candidate = Valued;

    fn point(&self) -> &[f64] {
        &self.point
    }

    fn log_density(&self) -> f64 {
        self.density
    }

    fn evaluate(&self, point: &[f64]) -> Option<(f64, Self::Candidate)> {
        let density = self.emulator.log_density(point)? / self.heat;
        Some((density, (point.to_vec(), density)))
    }

    fn accept(&mut self, candidate: Self::Candidate) {
        (self.point, self.density) = candidate;
    }

    fn refresh(&mut self, _: &mut Stream, _: &mut Vec<f64>) {}
}

impl Guide<'_> {
    pub fn propose(&self, current: &[f64], stream: &mut Stream) -> Option<Move> {
        let mut rehearsal = Rehearsal::new(&self.emulator, 1.0, current)?;
        let before = rehearsal.density;
        for _ in 0..self.steps {
            self.proposal
                .propose(&rehearsal.point, stream)
                .0
                .attempt(&mut rehearsal, stream);
        }
        Some(Move {
            log_correction: before - rehearsal.density,
            point: rehearsal.point,
        })
    }
}
