//! The Gaussian distribution of the process given the readings and one draw of the parameters.

use std::sync::Arc;

use faer::Mat;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use rayon::prelude::*;

use super::Style;
use super::features::{Features, Layer};
use super::parameters::Values;
use super::problem::Problem;
use super::process::Placed;
use super::spread::Spread;
use crate::models::ModelError;
use crate::models::predictor::{Cell, Place, Target, Targets};
use crate::stats::linalg::{self, Matrix, add_product, narrow, product};
use crate::stats::smoother::{Posterior, Singular, Smoother};

/// Cells whose features fit in a core's cache together. A power of two would map every column to the same cache sets.
const BLOCK: usize = 288;
/// Steps whose moments are kept for the next request.
const RECENT_STEPS: u64 = 8;

/// Cells that share a step, with what describes them under any parameters.
pub struct Block {
    pub cells: Vec<Cell>,
    pub places: Vec<Place>,
    pub points: Matrix,
}

impl Block {
    pub fn new(problem: &Problem, targets: &Targets, cells: Vec<Cell>) -> Result<Self, ModelError> {
        let places: Vec<Place> = cells
            .iter()
            .map(|cell| targets.places[cell.place as usize])
            .collect();
        let fill = |index, out: &mut [f64]| targets.covariates.fill(index, &cells, out);
        let points = problem
            .setup
            .points(places.iter().map(|place| place.position), fill)?;
        Ok(Self {
            cells,
            places,
            points,
        })
    }

    pub fn split(
        problem: &Problem,
        targets: &Targets,
        cells: &[Cell],
    ) -> Result<Vec<Self>, ModelError> {
        cells
            .par_chunks(BLOCK)
            .map(|cells| Self::new(problem, targets, cells.to_vec()))
            .collect()
    }
}

#[derive(Clone, Copy)]
pub struct Question {
    pub target: Target,
    /// Hides the readings of this many steps up to each cell's, and all later ones.
    pub lead: Option<usize>,
}

/// Means and standard deviations on the transformed scale.
pub type Moments = Vec<(f32, f32)>;

pub struct Conditional {
    pub placed: Placed,
    pub smoother: Smoother,
    pub features: Features,
    pub scales: Spread,
    recent: Cache<usize, Arc<FeatureMoments>>,
}

/// The posterior of what multiplies the features at one step.
struct FeatureMoments {
    mean: Mat<f32>,
    /// An upper triangle with the same quadratic form as the covariance.
    upper: Mat<f32>,
    is_forecast: bool,
}

impl FeatureMoments {
    /// The means and variances of places with these features, a row each.
    fn project(&self, rows: &Mat<f32>) -> (Vec<f32>, Vec<f32>) {
        let means = product(rows.as_ref(), self.mean.as_ref());
        (
            means.col_as_slice(0).to_vec(),
            linalg::quadratic_forms(rows.as_ref(), self.upper.as_ref()),
        )
    }
}

/// What is known at a step, in one of two forms.
#[derive(Clone, Copy)]
enum Knowledge<'a> {
    State(&'a Posterior<'a>),
    Features(&'a FeatureMoments),
}

impl Knowledge<'_> {
    fn is_forecast(self) -> bool {
        match self {
            Self::State(posterior) => posterior.is_forecast(),
            Self::Features(features) => features.is_forecast,
        }
    }
}

impl Conditional {
    /// `earlier` is the same draw on a panel that shares this many leading steps.
    pub fn new(
        problem: &Problem,
        values: &Values,
        earlier: Option<(&Self, usize)>,
    ) -> Result<Self, Singular> {
        let placed = problem.place(values);
        let space = problem.state_space(&placed, &problem.noise_ratios())?;
        let features = Features::new(&placed, &space);
        let smoother = match earlier {
            Some((earlier, unchanged)) => earlier.smoother.resume(Arc::new(space), unchanged)?,
            None => Smoother::new(Arc::new(space))?,
        };
        let adaptive = problem.setup.hierarchy().style == Style::Adaptive;
        let scales = Spread::new(
            problem,
            &placed.process,
            if adaptive { &smoother.surprises } else { &[] },
        );
        Ok(Self {
            placed,
            smoother,
            features,
            scales,
            recent: Cache::builder()
                .max_capacity(RECENT_STEPS)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        })
    }

    /// The number of features: the visible state, and the fast field if there is one.
    pub fn width(&self) -> usize {
        self.smoother.space.visible()
            + self
                .features
                .basis(Layer::Fast)
                .map_or(0, |fast| fast.columns.len())
    }

    pub fn memory_bytes(&self) -> usize {
        self.smoother.memory_bytes() + RECENT_STEPS as usize * 4 * self.width().pow(2)
    }

    /// The moments at each of some ascending steps, for that step's blocks in order.
    pub fn moments(
        &self,
        problem: &Problem,
        targets: &Targets,
        steps: &[usize],
        blocks: &[Vec<Block>],
        Question { target, lead }: Question,
    ) -> Result<Vec<Moments>, ModelError> {
        let slow = self.placed.process.slow.as_ref();
        let slow_variances = slow.map_or_else(
            || vec![0.0; steps.len()],
            |(_, dynamics)| dynamics.variances(steps, &problem.segments),
        );
        let at_step = |index: usize, knowledge: Knowledge| {
            let step = steps[index];
            let scale = if knowledge.is_forecast() {
                1.0
            } else {
                self.scales.step_scale(step)
            };
            let of_block =
                |block: &Block| {
                    let (rows, residuals) = self.describe(problem, targets, block)?;
                    let (means, variances) = match knowledge {
                        Knowledge::Features(features) => features.project(&rows),
                        Knowledge::State(posterior) => {
                            let (mean, covariance) =
                                self.project(posterior, step, &linalg::widen(rows.as_ref()))?;
                            (0..rows.nrows())
                                .map(|row| (mean[(row, 0)] as f32, covariance[(row, row)] as f32))
                                .unzip()
                        }
                    };
                    let finish =
                        |(row, place): (usize, &Place)| {
                            let unknown = self.features.bases.iter().zip(&residuals).map(
                                |(basis, residuals)| {
                                    f64::from(residuals[row])
                                        * if basis.layer == Layer::Slow {
                                            slow_variances[index]
                                        } else {
                                            1.0
                                        }
                                },
                            );
                            let noise = self.scales.noise_in(target, place.station);
                            let variance =
                                f64::from(variances[row]).max(0.0) + unknown.sum::<f64>() + noise;
                            (means[row], ((variance * scale) as f32).sqrt())
                        };
                    Ok::<Moments, ModelError>(block.places.iter().enumerate().map(finish).collect())
                };
            let moments = blocks[index].par_iter().map(of_block);
            Ok::<_, ModelError>(moments.collect::<Result<Vec<_>, _>>()?.concat())
        };
        // For many cells it is cheaper to find the features' own moments once.
        let is_many = |index: usize| {
            blocks[index]
                .iter()
                .map(|block| block.cells.len())
                .sum::<usize>()
                > self.width() / 2
        };
        if let (&[step], None) = (steps, lead) {
            return Ok(vec![at_step(
                0,
                Knowledge::Features(&*self.remembered(step)?),
            )?]);
        }
        let mut moments = vec![Vec::new(); steps.len()];
        let mut show = |index: usize, posterior: &Posterior| {
            let features = is_many(index).then(|| self.feature_moments(posterior, steps[index]));
            let features = features.transpose()?;
            let knowledge = features
                .as_ref()
                .map_or(Knowledge::State(posterior), Knowledge::Features);
            moments[index] = at_step(index, knowledge)?;
            Ok::<_, ModelError>(())
        };
        match lead {
            None => self.smoother.visit(steps, &mut show)?,
            Some(lead) => self.smoother.visit_forecasts(steps, lead, &mut show)?,
        }
        Ok(moments)
    }

    pub fn stretched(&self, points: &Matrix) -> Mat<f32> {
        narrow(self.placed.stretch.apply(points).as_ref())
    }

    fn describe(
        &self,
        problem: &Problem,
        targets: &Targets,
        block: &Block,
    ) -> Result<(Mat<f32>, Vec<Vec<f32>>), ModelError> {
        let mut rows = Mat::zeros(block.cells.len(), self.width());
        let design = problem
            .design(self.placed.process.carry)
            .at_cells(&block.cells, targets.covariates)?;
        rows.get_mut(.., self.smoother.space.coefficient_part())
            .copy_from(narrow(design.as_ref()));
        let residuals =
            self.features
                .describe(&self.stretched(&block.points), &block.places, rows.as_mut());
        Ok((rows, residuals))
    }

    /// A view's tiles all ask about one step, whose smoothing costs more than any of them.
    fn remembered(&self, step: usize) -> Result<Arc<FeatureMoments>, Singular> {
        let smooth = || {
            let mut found = None;
            self.smoother.visit(&[step], |_, posterior| {
                self.feature_moments(posterior, step)
                    .map(|moments| found = Some(moments))
            })?;
            found.map(Arc::new).ok_or(Singular)
        };
        self.recent.try_get_with(step, smooth).map_err(|_| Singular)
    }

    fn feature_moments(
        &self,
        posterior: &Posterior,
        step: usize,
    ) -> Result<FeatureMoments, Singular> {
        let width = self.width();
        let (mean, covariance) = self.project(posterior, step, &Matrix::identity(width, width))?;
        let upper = Mat::from_fn(width, width, |i, j| {
            covariance[(i, j)] as f32 * if i < j { 2.0 } else { f32::from(i == j) }
        });
        Ok(FeatureMoments {
            mean: narrow(mean.as_ref()),
            upper,
            is_forecast: posterior.is_forecast(),
        })
    }

    /// The mean (a column) and covariance of the process where it has these features, residuals aside.
    fn project(
        &self,
        posterior: &Posterior,
        step: usize,
        rows: &Matrix,
    ) -> Result<(Matrix, Matrix), Singular> {
        let space = &self.smoother.space;
        let mut loadings = rows.subcols(0, space.visible()).to_owned();
        for basis in self
            .features
            .bases
            .iter()
            .filter(|basis| basis.layer != Layer::Fast)
        {
            let columns = basis.columns.clone();
            linalg::set_product(
                loadings.get_mut(.., columns.clone()),
                rows.get(.., columns),
                basis.whitener.as_ref(),
            );
        }
        let (mut mean, mut covariance) = (
            Matrix::zeros(rows.nrows(), 1),
            Matrix::zeros(rows.nrows(), rows.nrows()),
        );
        if let Some(fast) = self.features.basis(Layer::Fast) {
            // The fast field is kriged from what the state leaves of this step's readings.
            let white = WhiteAtStep::new(self, posterior, step)?;
            let features = rows.get(.., fast.columns.clone());
            let seen = product(features, white.seen.transpose());
            let weights = product(seen.as_ref(), white.whitener.as_ref());
            add_product(
                mean.as_mut(),
                1.0,
                weights.as_ref(),
                linalg::column(&white.readings),
            );
            add_product(covariance.as_mut(), 1.0, features, features.transpose());
            add_product(covariance.as_mut(), -1.0, seen.as_ref(), seen.transpose());
            space.add_read_adjoint(
                loadings.as_mut(),
                (-weights).as_ref(),
                step,
                &white.observed,
            );
        }
        add_product(
            mean.as_mut(),
            1.0,
            loadings.as_ref(),
            posterior.members(space.visible()).transpose(),
        );
        Ok((mean, covariance + posterior.covariance(&loadings)))
    }
}

/// How one step's readings see the white part of the process.
pub struct WhiteAtStep {
    pub observed: Vec<usize>,
    pub readings: Vec<f64>,
    /// The inverse Cholesky factor of its covariance among the observed stations.
    pub whitener: Matrix,
    /// Orthonormal rows that map its whitened values at all stations to those at the observed ones.
    pub seen: Matrix,
}

impl WhiteAtStep {
    pub fn new(
        conditional: &Conditional,
        posterior: &Posterior,
        step: usize,
    ) -> Result<Self, Singular> {
        let space = &conditional.smoother.space;
        let observed = if posterior.is_forecast() {
            Vec::new()
        } else {
            space.observed(step)
        };
        let whitener = linalg::invert_lower(
            &linalg::cholesky(linalg::select(&space.white.covariance, &observed))
                .ok_or(Singular)?,
        );
        let seen = product(
            whitener.as_ref(),
            linalg::rows(&space.white.root, &observed).as_ref(),
        );
        let readings = observed
            .iter()
            .map(|&station| space.panel[(station, step)])
            .collect();
        Ok(Self {
            observed,
            readings,
            whitener,
            seen,
        })
    }
}
