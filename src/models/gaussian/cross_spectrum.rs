//! The features from which the posterior of a handful of stations is emulated: their whole covariance at a few frequencies.
//!
//! Such a network shows only a few covariances, however long it runs. Its posterior is then a thin, curved sheet, which the
//! blocks of [`Spectrum`](super::spectrum::Spectrum) cannot follow.

use nalgebra::{Cholesky, DMatrix};

use super::chain::Chain;
use super::posterior::Posterior;
use super::spectrum::{BEND_SCALE, SLOPE_SCALE, bands};
use crate::stats::chains::Walker;
use crate::stats::emulator::Sketch;
use crate::stats::lanes::{LANES, Lanes};

/// The features grow with its square.
pub const MAX_STATIONS: usize = 6;

pub struct CrossSpectrum<'a> {
    posterior: &'a Posterior,
    noise_ratios: Vec<f64>,
    cosines: Lanes,
    /// For each band, about how many steps' worth of readings it holds, and the root of its covariance at the mode.
    counts: Lanes,
    roots: Vec<DMatrix<f64>>,
}

impl<'a> CrossSpectrum<'a> {
    /// The chain stands at the mode.
    pub fn new(chain: &Chain<'a>) -> Option<Self> {
        let (cosines, counts) = bands(&chain.posterior.problem);
        let mut spectrum = Self {
            posterior: chain.posterior,
            noise_ratios: chain.noise_ratios().to_vec(),
            cosines,
            counts: counts * (chain.noise_ratios().len() as f64).recip(),
            roots: Vec::new(),
        };
        spectrum.roots = spectrum.roots_at(chain.point())?;
        Some(spectrum)
    }

    /// Serves as an emulator's basis.
    pub fn features(&self, point: &[f64], features: &mut Vec<f64>) -> Sketch {
        let (roots, mut fall) = (self.roots_at(point), 0.0);
        for (band, (at_mode, count)) in self.roots.iter().zip(self.counts.0).enumerate() {
            // Its square is the precision, relative to that at the mode. NaN marks a point that has none.
            let root = roots
                .as_ref()
                .and_then(|roots| roots[band].solve_lower_triangular(at_mode));
            let root = root.unwrap_or_else(|| at_mode * f64::NAN);
            let change = root.tr_mul(&root) - DMatrix::identity(root.nrows(), root.nrows());
            let bend = count * (change.trace() - 2.0 * root.diagonal().product().ln());
            fall += 0.5 * bend;
            features.push(BEND_SCALE * bend);
            for row in 0..change.nrows() {
                features
                    .extend((0..=row).map(|column| SLOPE_SCALE * count * change[(row, column)]));
            }
        }
        Sketch {
            log_prior: self.posterior.parameters.log_prior(point),
            fall,
        }
    }

    fn roots_at(&self, point: &[f64]) -> Option<Vec<DMatrix<f64>>> {
        let Posterior {
            problem,
            parameters,
            ..
        } = self.posterior;
        let placed = problem.place(&parameters.values(point));
        let stations: Vec<usize> = (0..self.noise_ratios.len()).collect();
        let ([slow, white], lasting) = (
            placed.varying(&stations, &self.noise_ratios),
            placed.lasting(),
        );
        let dynamics = placed.process.dynamics();
        let root = |band: usize| {
            let in_time = dynamics.spectral_density(self.cosines.0[band]);
            let lasting = lasting.as_ref().filter(|_| band == 0);
            let entry = |i, j| {
                in_time * slow[(i, j)]
                    + white[(i, j)]
                    + lasting.map_or(0.0, |lasting| problem.data.steps as f64 * lasting[(i, j)])
            };
            Cholesky::new(DMatrix::from_fn(stations.len(), stations.len(), entry))
                .map(Cholesky::unpack)
        };
        (0..LANES).map(root).collect()
    }
}
