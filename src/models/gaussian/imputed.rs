//! The exact likelihood of a panel with time dependence, whose gaps one chain has filled.

use std::sync::Arc;

use super::posterior::Posterior;
use super::process::Placed;
use crate::stats::gaps::GapGuide;
use crate::stats::linalg::Matrix;
use crate::stats::precision::Precision;
use crate::stats::random::Stream;
use crate::stats::regression::{Evidence, Regressors};
use crate::stats::rotation::{Reduced, Rotation};
use crate::stats::transport::{Frame, Transport};

#[derive(Clone)]
pub struct Imputed<'a> {
    posterior: &'a Posterior,
    filled: Arc<Matrix>,
    guide: Option<Arc<GapGuide>>,
    /// Once the gaps follow the parameters, they are held in standardised form.
    following: Option<(Arc<Transport>, Vec<f64>)>,
}

/// The likelihood's pieces at one point.
#[derive(Clone)]
pub struct Rotated {
    rotation: Arc<Rotation>,
    regressors: Arc<Regressors>,
    lasting: Option<Arc<Matrix>>,
    frame: Option<Arc<Frame>>,
    filled: Arc<Matrix>,
    reduced: Arc<Reduced>,
}

impl<'a> Imputed<'a> {
    pub fn new(posterior: &'a Posterior) -> Self {
        Self {
            posterior,
            filled: Arc::new(posterior.first_guess()),
            guide: None,
            following: None,
        }
    }

    pub fn rotation(&self, placed: &Placed, noise_ratios: &[f64]) -> Option<Rotation> {
        let Posterior { problem, steps, .. } = self.posterior;
        let transitions = placed
            .process
            .dynamics()
            .transitions(steps, &problem.segments);
        Rotation::new(
            &placed.slow()?.at_stations(),
            placed.white(noise_ratios),
            &transitions,
        )
    }

    pub fn rotate(&self, placed: &Placed, noise_ratios: &[f64]) -> Option<Rotated> {
        let (gaps, rotation) = (&self.posterior.gaps, self.rotation(placed, noise_ratios)?);
        let mut filled = Arc::clone(&self.filled);
        let frame = self.following.as_ref().map(|(transport, standard)| {
            let frame = transport.frame(gaps, &rotation);
            frame.fill(gaps, standard, Arc::make_mut(&mut filled));
            Arc::new(frame)
        });
        let regressors = self.posterior.regressors(placed);
        let lasting = placed.lasting().map(Arc::new);
        let reduced = Arc::new(rotation.reduce(&filled, &regressors, lasting.as_deref())?);
        Some(Rotated {
            rotation: Arc::new(rotation),
            regressors,
            frame,
            filled,
            reduced,
            lasting,
        })
    }

    /// Tunes the gaps' solver to a point. Never done while sampling.
    pub fn guide(&mut self, at: &Rotated, stream: &mut Stream) -> Option<()> {
        let typical = at.precision().typical(stream);
        self.guide = Some(Arc::new(self.posterior.gaps.guide(&at.filled, &typical)?));
        Some(())
    }

    /// The same gaps, made to follow the parameters.
    pub fn following(
        &self,
        at: &Rotated,
        coefficients: &[f64],
        probes: impl Iterator<Item = Rotation>,
    ) -> Option<Self> {
        let gaps = &self.posterior.gaps;
        let transport = Transport::new(
            gaps,
            self.guide.clone()?,
            (&at.filled, at.residuals(coefficients)),
            &at.rotation,
            probes,
        );
        let standard = transport
            .frame(gaps, &at.rotation)
            .standardise(gaps, &at.filled);
        Some(Self {
            following: Some((Arc::new(transport), standard)),
            ..self.clone()
        })
    }

    /// New gaps, and the pieces that go with them. `None` if they stay as they are.
    pub fn redraw(
        &self,
        at: &Rotated,
        coefficients: &[f64],
        stream: &mut Stream,
    ) -> Option<(Self, Rotated)> {
        let (gaps, guide, mut filled) = (
            &self.posterior.gaps,
            self.guide.as_ref()?,
            Matrix::clone(&at.filled),
        );
        gaps.redraw(
            &mut filled,
            at.residuals(coefficients),
            &at.precision(),
            guide,
            stream,
        )
        .then_some(())?;
        let reduced = Arc::new(at.rotation.reduce(
            &filled,
            &at.regressors,
            at.lasting.as_deref(),
        )?);
        let following = self.following.as_ref().zip(at.frame.as_ref());
        let following = following.map(|((transport, _), frame)| {
            (Arc::clone(transport), frame.standardise(gaps, &filled))
        });
        let filled = Arc::new(filled);
        let rotated = Rotated {
            filled: Arc::clone(&filled),
            reduced,
            ..at.clone()
        };
        Some((
            Self {
                posterior: self.posterior,
                filled,
                guide: self.guide.clone(),
                following,
            },
            rotated,
        ))
    }
}

impl Rotated {
    /// It includes the Jacobian of gaps that follow the parameters.
    pub fn evidence(&self) -> Evidence {
        let mut evidence = self.reduced.evidence.clone();
        evidence.log_det -= self
            .frame
            .as_ref()
            .map_or(0.0, |frame| 2.0 * frame.log_jacobian);
        evidence
    }

    pub fn precision(&self) -> Precision<'_> {
        Precision::new(&self.rotation, self.reduced.level_whitener())
    }

    /// The filled panel less its linear terms.
    pub fn residuals(&self, coefficients: &[f64]) -> Matrix {
        self.regressors.residuals(&self.filled, coefficients)
    }
}
