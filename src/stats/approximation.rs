//! A skewed approximation of a posterior: a mixture whose parts are Gaussian once each coordinate is straightened.

use nalgebra::{DMatrix, DVector};

use super::diagnostics::quantile;
use super::student::Student;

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

    fn reach(&self, straight: f64) -> f64 {
        ((straight - self.centre).powi(2) + self.width * self.width).sqrt()
    }

    pub fn bend(&self, straight: f64) -> f64 {
        straight + self.skew * (self.reach(straight) - self.width)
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
        1.0 + self.skew * (straight - self.centre) / self.reach(straight)
    }
}

#[derive(Clone, Debug)]
pub struct Approximation {
    /// Its share of a mixture.
    pub weight: f64,
    pub skews: Vec<Skew>,
    /// Of the straightened coordinates.
    pub mean: DVector<f64>,
    pub covariance: DMatrix<f64>,
}

impl Approximation {
    pub fn gaussian(mean: DVector<f64>, covariance: DMatrix<f64>) -> Self {
        Self {
            weight: 1.0,
            skews: vec![Skew::NONE; mean.len()],
            mean,
            covariance,
        }
    }

    /// The Gaussian with the points' mean and covariance.
    pub fn of_points<'a>(points: impl Iterator<Item = &'a [f64]>) -> Option<Self> {
        let columns: Vec<_> = points.map(DVector::from_column_slice).collect();
        let mut points = (!columns.is_empty()).then(|| DMatrix::from_columns(&columns))?;
        let (mean, covariance) = centre(&mut points);
        Some(Self::gaussian(mean, covariance))
    }

    /// Learns from draws, a column each.
    fn refit(&mut self, mut points: DMatrix<f64>, skewed: bool) {
        let (dimension, count) = points.shape();
        for (mut row, skew) in points
            .row_iter_mut()
            .zip(&mut self.skews)
            .filter(|_| skewed)
        {
            *skew = Skew::fit(row.iter().copied().collect());
            row.apply(|value| *value = skew.straighten(*value));
        }
        let own;
        (self.mean, own) = centre(&mut points);
        // A short, autocorrelated run estimates correlations poorly, so the last ones keep a say.
        let trust = (4 * dimension * dimension + 40) as f64;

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

/// Takes the mean from each column, and gives it with their covariance.
fn centre(points: &mut DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
    let mean = points.column_mean();
    points
        .column_iter_mut()
        .for_each(|mut point| point -= &mean);
    (mean, &*points * points.transpose() / points.ncols() as f64)
}

/// Refits each part of a mixture to the draws (columns) that it explains best.
pub fn refit(mixture: &mut [Approximation], points: &DMatrix<f64>, skewed: bool) {
    // A part that the chains have hardly seen is left as it is, and still proposed now and then.
    const LEAST_WEIGHT: f64 = 0.03;
    let (dimension, count) = points.shape();
    let students: Vec<Option<Student>> = mixture.iter().map(Student::new).collect();
    let mut members = vec![Vec::new(); mixture.len()];
    for (draw, point) in points.as_slice().chunks(dimension.max(1)).enumerate() {
        let densities = students.iter().map(|student| {
            student
                .as_ref()
                .map_or(0.0, |student| student.standardise(point).1)
        });
        let best = densities.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        members[best.map_or(0, |(part, _)| part)].push(draw);
    }
    for (part, members) in mixture.iter_mut().zip(members) {
        part.weight = (members.len() as f64 / count as f64).max(LEAST_WEIGHT);
        if members.len() > 5 * dimension {
            part.refit(
                points.select_columns(&members),
                skewed && members.len() > 15 * dimension,
            );
        }
    }
}

/// Adds a part for each slice of the draws along one coordinate, so that the mixture can follow a curved ridge.
pub fn split(mixture: &mut Vec<Approximation>, points: &DMatrix<f64>, axis: usize) {
    const SLICES: usize = 3;
    let Some(main) = mixture
        .iter()
        .max_by(|a, b| a.weight.total_cmp(&b.weight))
        .cloned()
    else {
        return;
    };
    let mut order: Vec<usize> = (0..points.ncols()).collect();
    order.sort_by(|&a, &b| points[(axis, a)].total_cmp(&points[(axis, b)]));
    mixture.iter_mut().for_each(|part| part.weight /= 2.0);
    for slice in order.chunks_exact(order.len() / SLICES) {
        let mut part = Approximation {
            weight: 0.5 / SLICES as f64,
            ..main.clone()
        };
        part.refit(points.select_columns(slice), true);
        mixture.push(part);
    }
}
