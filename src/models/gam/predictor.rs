//! Predicts from the Gaussian posterior of the splines' coefficients and the stations' offsets.

use rayon::prelude::*;

use super::sums::Sums;
use super::terms::{Terms, side_by_side};
use super::{Learned, failed};
use crate::models::dataset::Dataset;
use crate::models::predictor::{Cell, Marginals, Place, Predictor, Target, Targets};
use crate::models::progress::Progress;
use crate::models::scene::{Collector, Scene};
use crate::models::{ModelError, covariates};
use crate::stats::linalg::{self, Matrix};
use crate::stats::mixture::Mixtures;
use crate::stats::moments::mean_and_sd;
use crate::stats::penalised::{Offsets, Penalties};
use crate::stats::transform::Transform;

const CELLS_PER_BLOCK: usize = 512;

pub struct GamPredictor {
    pub(super) terms: Terms,
    covariates: usize,
    pub(super) transform: Transform,
    pub(super) noise: f64,
    pub(super) offset_variance: f64,
    offsets: Offsets,
    /// The last coefficient is the unknown level of the trend beyond the data.
    pub(super) coefficients: Vec<f64>,
    /// Its product with its transpose is the coefficients' covariance.
    pub(super) spread: Matrix,
    /// The steps over which the trend forgets its value at the end of the data.
    memory: f64,
}

impl GamPredictor {
    /// The splines are laid over the data given, and keep the fit's smoothing parameters.
    pub(super) fn new(learned: &Learned, data: &Dataset) -> Result<Self, ModelError> {
        let covariates = covariates::complete(data)?.values;
        let terms = Terms::new(data, &covariates)?;
        let sums = Sums::new(
            &terms,
            data,
            &covariates,
            &[learned.transform],
            &Progress::default(),
        )?;
        let penalties = terms
            .list
            .iter()
            .map(|term| learned.penalties.get(&term.name).copied());
        let groups = penalties.collect::<Option<_>>().ok_or_else(|| {
            ModelError::Invalid("the data's covariates or step are not those of the fit".into())
        })?;
        let penalties = Penalties {
            groups,
            offsets: learned.offset_penalty,
            faint: learned.faint_penalty,
        };
        let regression = sums.regression(0);
        let solution = regression.solve(penalties).ok_or_else(failed)?;
        let mut offsets = regression.offsets(learned.offset_penalty);

        let (trend, (first, last)) = (terms.trend().columns.clone(), terms.time.span());
        let times = terms.time.at(&Matrix::from_fn(500, 1, |i, _| {
            first + (last - first) * i as f64 / 499.0
        }));
        let course = linalg::product(
            times.as_ref(),
            linalg::column(&solution.coefficients[trend.clone()]),
        );
        let width = terms.width();
        let mut spread = Matrix::zeros(width + 1, width + 1);
        (spread.submatrix_mut(0, 0, width, width))
            .copy_from(solution.root.transpose() * learned.noise.sqrt());
        spread[(width, width)] = mean_and_sd(course.col_as_slice(0).iter().copied()).1;
        let mut coefficients = solution.coefficients;
        coefficients[0] += sums.levels[0];
        let intercepts = offsets.loadings.col_as_slice(0);
        linalg::add_scaled(&mut offsets.levels, sums.levels[0], intercepts);
        coefficients.push(0.0);
        Ok(Self {
            memory: (last - first + 1.0) / solution.freedom[trend].iter().sum::<f64>().max(1.0),
            covariates: covariates.len(),
            transform: learned.transform,
            noise: learned.noise,
            offset_variance: learned.noise / learned.offset_penalty,
            offsets,
            terms,
            coefficients,
            spread,
        })
    }

    /// Applies `summarise` to blocks of cells and their rows of the design, and keeps their order.
    pub(super) fn map_blocks<T: Send>(
        &self,
        targets: &Targets,
        summarise: impl Fn(&[Cell], Matrix) -> T + Sync,
    ) -> Result<Vec<T>, ModelError> {
        let mut values = vec![vec![0.0; targets.cells.len()]; self.covariates];
        for (covariate, values) in values.iter_mut().enumerate() {
            targets.covariates.fill(covariate, targets.cells, values)?;
        }
        let blocks = targets.cells.par_chunks(CELLS_PER_BLOCK).enumerate();
        let summaries = blocks.map(|(block, cells)| {
            let value =
                |covariate: usize, row: usize| values[covariate][block * CELLS_PER_BLOCK + row];
            let positions: Vec<_> = cells
                .iter()
                .map(|cell| targets.places[cell.place as usize].position)
                .collect();
            let mut blocks = vec![
                self.terms.of_places(&positions, value),
                self.of_steps(cells),
            ];
            blocks.extend(self.terms.of_readings(cells.len(), value));
            blocks.push(Matrix::from_fn(cells.len(), 1, |row, _| {
                (1.0 - self.remembered(cells[row].step).powi(2)).sqrt()
            }));
            summarise(cells, side_by_side(cells.len(), &blocks))
        });
        Ok(summaries.collect())
    }

    fn of_steps(&self, cells: &[Cell]) -> Matrix {
        let mut steps: Vec<i64> = cells.iter().map(|cell| cell.step).collect();
        steps.sort_unstable();
        steps.dedup();
        let mut distinct = self.terms.of_steps(&steps);
        for (row, &step) in steps.iter().enumerate() {
            let remembered = self.remembered(step);
            (0..self.terms.trend().columns.len())
                .for_each(|column| distinct[(row, column)] *= remembered);
        }
        let rows = cells
            .iter()
            .map(|cell| steps.partition_point(|&step| step < cell.step));
        linalg::rows(&distinct, &rows.collect::<Vec<_>>())
    }

    /// A spline's slope at its end says little about next month. So beyond the data the trend
    /// fades to its average, and becomes as uncertain as it was variable.
    fn remembered(&self, step: i64) -> f64 {
        let ((first, last), step) = (self.terms.time.span(), step as f64);
        (-(step - step.clamp(first, last)).abs() / self.memory)
            .max(-50.0)
            .exp()
    }

    /// The mean and variance of a site's offset, given the coefficients. The mean leaves out the
    /// part that `subtract` is told of: a loading on each coefficient.
    pub(super) fn offset(&self, place: &Place, mut subtract: impl FnMut(usize, f64)) -> (f64, f64) {
        let Some(station) = place.station else {
            return (0.0, self.offset_variance);
        };
        let Offsets {
            levels,
            loadings,
            variances,
        } = &self.offsets;
        (0..loadings.ncols()).for_each(|column| subtract(column, loadings[(station, column)]));
        (levels[station], self.noise * variances[station])
    }

    pub(super) fn noise(&self, target: Target) -> f64 {
        match target {
            Target::Reading => self.noise,
            Target::True => 0.0,
        }
    }
}

impl Predictor for GamPredictor {
    /// It has no memory of single readings, so a lead changes nothing.
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        _: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let blocks = self.map_blocks(targets, |cells, mut design| {
            let offsets = cells.iter().enumerate().map(|(row, cell)| {
                let place = &targets.places[cell.place as usize];
                self.offset(place, |column, loading| design[(row, column)] -= loading)
            });
            let offsets: Vec<_> = offsets.collect();
            let means = linalg::product(design.as_ref(), linalg::column(&self.coefficients));
            let loadings = linalg::product(self.spread.transpose(), design.transpose());
            let moments = offsets.iter().enumerate().map(|(row, (level, own))| {
                let variance = loadings.col(row).squared_norm_l2() + own + self.noise(target);
                ((means[(row, 0)] + level) as f32, variance.sqrt() as f32)
            });
            moments.collect::<Vec<_>>()
        })?;
        let (means, sds) = blocks.into_iter().flatten().unzip();
        Ok(Marginals::Mixtures(Mixtures {
            rows: targets.cells.len(),
            components: 1,
            means,
            sds,
            transform: self.transform,
        }))
    }

    fn simulate(&self, scene: &Scene, collector: &dyn Collector) -> Result<(), ModelError> {
        super::joint::simulate(self, scene, collector)
    }

    fn memory_bytes(&self) -> usize {
        // A spline keeps a weight for each column at each of fewer than 500 knots.
        8 * self.coefficients.len() * (self.coefficients.len() + 500 + self.offsets.levels.len())
    }
}
