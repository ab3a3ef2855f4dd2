//! Carries imputed gaps along with the parameters.
//!
//! Gaps that stay put favour the parameters that drew them, which makes a chain slow. So the chain holds them as standardised
//! departures from a rough conditional mean (a non-centred parameterisation). The map is one to one with a known Jacobian,
//! so its roughness costs only speed.

use std::sync::Arc;

use super::gaps::{GapGuide, Gaps, pull};
use super::linalg::{Matrix, add_scaled};
use super::moments::mean_and_sd;
use super::precision::Precision;
use super::rotation::Rotation;
use super::vector::{dispatch, dot};

/// The gaps' conditional mean under one set of parameters, from which it is found for others.
pub struct Transport {
    guide: Arc<GapGuide>,
    means: Vec<f64>,
    /// With the gaps at their means, and less each station's level.
    residuals: Matrix,
    /// Each station's conditional standard deviation.
    scales: Vec<f64>,
    /// The ways in which the mean moves, orthonormal under the gaps' conditional precision.
    directions: Vec<Vec<f64>>,
}

/// The map between standardised departures and gaps, under one set of parameters.
pub struct Frame {
    guide: Arc<GapGuide>,
    means: Vec<f64>,
    /// For each gap, its innovation's standard deviation.
    scales: Vec<f64>,
    /// For each station, how much of a departure lasts into a gap at the next step.
    pulls: Vec<f64>,
    pub log_jacobian: f64,
}

impl Transport {
    /// `residuals` are those of the filled `panel` from its linear terms. `probes` are under other likely parameters.
    pub fn new(
        gaps: &Gaps,
        guide: Arc<GapGuide>,
        (panel, mut residuals): (&Matrix, Matrix),
        rotation: &Rotation,
        probes: impl Iterator<Item = Rotation>,
    ) -> Self {
        for row in residuals.row_iter_mut() {
            let level = mean_and_sd(row.as_ref().iter().copied()).0;
            row.iter_mut().for_each(|value| *value -= level);
        }
        let precision = Precision::new(rotation, None);
        let (mut slopes, mut work) = gaps.slopes(&residuals, &precision, None);
        let shifts = gaps.solve(&mut slopes, &mut work, &precision, &guide);
        gaps.cells()
            .zip(&shifts)
            .for_each(|(cell, shift)| residuals[cell] += shift);
        let mut transport = Self {
            directions: Vec::new(),
            means: gaps
                .cells()
                .zip(shifts)
                .map(|(cell, shift)| panel[cell] + shift)
                .collect(),
            scales: rotation
                .station_precisions()
                .iter()
                .map(|[own, _]| own.sqrt().recip())
                .collect(),
            guide,
            residuals,
        };
        // Each direction's product with the precision.
        let mut images: Vec<Vec<f64>> = Vec::new();
        for probe in probes {
            let mut image = transport
                .slopes(gaps, &probe, &probe.station_precisions())
                .0;
            for (direction, known) in transport.directions.iter().zip(&images) {
                let share = dot(direction, &image);
                add_scaled(&mut image, -share, known);
            }
            let mut unsolved = image.clone();
            let mut direction = gaps.solve(&mut unsolved, &mut work, &precision, &transport.guide);
            add_scaled(&mut image, -1.0, &unsolved);
            for (known, known_image) in transport.directions.iter().zip(&images) {
                let share = dot(known, &image);
                add_scaled(&mut direction, -share, known);
                add_scaled(&mut image, -share, known_image);
            }
            // It is zero when the earlier directions already explain the probe.
            let length = dot(&direction, &image).sqrt();
            if length > 0.0 {
                direction
                    .iter_mut()
                    .chain(&mut image)
                    .for_each(|value| *value /= length);
                transport.directions.push(direction);
                images.push(image);
            }
        }
        transport
    }

    /// The log density's slopes at the known means, on the known scales, and how much each station's scale has grown.
    fn slopes(
        &self,
        gaps: &Gaps,
        rotation: &Rotation,
        precisions: &[[f64; 2]],
    ) -> (Vec<f64>, Vec<f64>) {
        let growths: Vec<f64> = precisions
            .iter()
            .zip(&self.scales)
            .map(|([own, _], then)| 1.0 / (own.sqrt() * then))
            .collect();
        let (mut slopes, _) = gaps.slopes(&self.residuals, &Precision::new(rotation, None), None);
        slopes
            .iter_mut()
            .zip(&gaps.stations)
            .for_each(|(slope, &station)| *slope *= growths[station]);
        (slopes, growths)
    }

    /// The mean takes a Newton step within the known directions.
    pub fn frame(&self, gaps: &Gaps, rotation: &Rotation) -> Frame {
        let precisions = rotation.station_precisions();
        let pulls: Vec<f64> = precisions
            .iter()
            .map(|&[own, next]| pull(own, next))
            .collect();
        let (slopes, growths) = self.slopes(gaps, rotation, &precisions);
        let mut means = vec![0.0; gaps.len()];
        dispatch(
            #[inline(always)]
            || {
                for direction in &self.directions {
                    add_scaled(&mut means, dot(direction, &slopes), direction);
                }
            },
        );
        for ((mean, start), &station) in means.iter_mut().zip(&self.means).zip(&gaps.stations) {
            *mean = start + growths[station] * *mean;
        }

        let mut scales: Vec<f64> = gaps
            .stations
            .iter()
            .map(|&station| growths[station] * self.scales[station])
            .collect();
        for &(gap, ..) in &self.guide.runs {
            scales[gap] *= (1.0 + pulls[gaps.stations[gap]].powi(2)).sqrt();
        }
        // One logarithm serves several gaps.
        let log_jacobian = scales
            .chunks(8)
            .map(|scales| scales.iter().product::<f64>().ln())
            .sum();
        Frame {
            guide: Arc::clone(&self.guide),
            means,
            scales,
            pulls,
            log_jacobian,
        }
    }
}

impl Frame {
    pub fn fill(&self, gaps: &Gaps, standard: &[f64], panel: &mut Matrix) {
        let mut departures: Vec<f64> = standard
            .iter()
            .zip(&self.scales)
            .map(|(value, scale)| value * scale)
            .collect();
        for &(gap, earlier, _) in &self.guide.runs {
            departures[gap] += self.pulls[gaps.stations[gap]] * departures[earlier];
        }
        gaps.cells()
            .enumerate()
            .for_each(|(gap, cell)| panel[cell] = self.means[gap] + departures[gap]);
    }

    /// The inverse of [`Self::fill`].
    pub fn standardise(&self, gaps: &Gaps, panel: &Matrix) -> Vec<f64> {
        let mut departures: Vec<f64> = gaps
            .cells()
            .zip(&self.means)
            .map(|(cell, mean)| panel[cell] - mean)
            .collect();
        for &(gap, earlier, _) in self.guide.runs.iter().rev() {
            departures[gap] -= self.pulls[gaps.stations[gap]] * departures[earlier];
        }
        departures
            .iter()
            .zip(&self.scales)
            .map(|(departure, scale)| departure / scale)
            .collect()
    }
}
