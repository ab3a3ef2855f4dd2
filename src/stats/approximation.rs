//! A skewed approximation of a posterior: jointly Gaussian once each coordinate is straightened.

use nalgebra::{DMatrix, DVector};

use super::diagnostics::quantile;

/// Lopsidedness below this is taken for chance.
const CHANCE_SKEW: f64 = 0.08;
const MAX_SKEW: f64 = 0.6;

/// Maps a symmetric value to a coordinate, with slope 1 − skew far below the centre and 1 + skew far above.
#[derive(Clone, Copy, Debug)]
pub struct Skew {
    centre: f64,
    width: f64,
    skew: f64,
}

impl Skew {
    const NONE: Self = Self {
        centre: 0.0,
        width: 1.0,
        skew: 0.0,
    };

    fn fit(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let [low, centre, high] = [0.025, 0.5, 0.975].map(|p| quantile(&values, p));
        if high <= low {
            return Self::NONE;
        }
        // At two standard deviations the map has bent by 0.61 of its skew.
        let skew = (high + low - 2.0 * centre) / (high - low) / 0.61;
        Self {
            centre,
            width: (high - low) / 3.92,
            skew: (skew.abs() - CHANCE_SKEW)
                .clamp(0.0, MAX_SKEW)
                .copysign(skew),
        }
    }

    pub fn bend(&self, straight: f64) -> f64 {
        straight + self.skew * ((straight - self.centre).hypot(self.width) - self.width)
    }

    pub fn straighten(&self, bent: f64) -> f64 {
        let (offset, room) = (
            bent - self.centre + self.skew * self.width,
            1.0 - self.skew * self.skew,
        );
        self.centre
            + (offset - self.skew * (offset * offset + room * self.width * self.width).sqrt())
                / room
    }

    pub fn slope(&self, straight: f64) -> f64 {
        1.0 + self.skew * (straight - self.centre) / (straight - self.centre).hypot(self.width)
    }
}

#[derive(Clone, Debug)]
pub struct Approximation {
    pub skews: Vec<Skew>,
    /// Of the straightened coordinates.
    pub mean: DVector<f64>,
    pub covariance: DMatrix<f64>,
}

impl Approximation {
    pub fn gaussian(mean: DVector<f64>, covariance: DMatrix<f64>) -> Self {
        Self {
            skews: vec![Skew::NONE; mean.len()],
            mean,
            covariance,
        }
    }

    /// An approximation to each slice of the draws along one coordinate. Together they follow a curved ridge or several modes.
    pub fn slices(&self, points: &DMatrix<f64>, axis: usize) -> Vec<Self> {
        const SLICES: usize = 4;
        let mut order: Vec<usize> = (0..points.ncols()).collect();
        order.sort_by(|&a, &b| points[(axis, a)].total_cmp(&points[(axis, b)]));
        // Neighbouring slices overlap by half, which leaves no valley between them.
        let half = order.len() / (SLICES + 1);
        let slice = |index: usize| {
            let mut part = Self::gaussian(self.mean.clone(), self.covariance.clone());
            part.refit(
                points.select_columns(&order[index * half..][..2 * half]),
                false,
            );
            part
        };
        (0..SLICES).map(slice).collect()
    }

    /// Learns from draws, a column each.
    pub fn refit(&mut self, mut points: DMatrix<f64>, skewed: bool) {
        let (dimension, count) = points.shape();
        for (mut row, skew) in points
            .row_iter_mut()
            .zip(&mut self.skews)
            .filter(|_| skewed)
        {
            *skew = Skew::fit(row.iter().copied().collect());
            row.apply(|value| *value = skew.straighten(*value));
        }
        self.mean = points.column_mean();
        points
            .column_iter_mut()
            .for_each(|mut point| point -= &self.mean);
        // A short, autocorrelated run estimates correlations poorly, so the last ones keep a say.
        let trust = (4 * dimension * dimension + 40) as f64;
        let own = &points * points.transpose() / count as f64;
        let rescale = own
            .diagonal()
            .component_div(&self.covariance.diagonal())
            .map(|ratio| ratio.max(0.1).powf(0.35));
        let earlier = self
            .covariance
            .component_mul(&(&rescale * rescale.transpose()));
        self.covariance = (own * count as f64 + earlier * trust) / (count as f64 + trust);
    }
}
