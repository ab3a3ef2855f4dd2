//! Products with the precision matrix of a rotated panel, with stations' lasting levels integrated out.

use super::lanes::{Lanes, groups, groups_mut, keep_loop};
use super::linalg::{self, Matrix, product};
use super::random::{Stream, fill_normals};
use super::rotation::Rotation;
use super::vector::dispatch;

pub struct Precision<'a> {
    pub rotation: &'a Rotation,
    levels: Option<Levels>,
}

struct Levels {
    /// Each series' whitened constant, of unit length.
    directions: Matrix,
    whitener: Matrix,
}

impl<'a> Precision<'a> {
    pub fn new(rotation: &'a Rotation, level_whitener: Option<Matrix>) -> Self {
        let levels = level_whitener.map(|whitener| {
            let mut directions = Matrix::ones(rotation.forward.nrows(), rotation.filters.steps());
            rotation.filters.whiten(&mut directions);
            let scales: Vec<f64> = row_products(&directions, &directions)
                .iter()
                .map(|size| size.sqrt().recip())
                .collect();
            for step in 0..directions.ncols() {
                directions
                    .col_as_slice_mut(step)
                    .iter_mut()
                    .zip(&scales)
                    .for_each(|(value, scale)| *value *= scale);
            }
            Levels {
                directions,
                whitener,
            }
        });
        Self { rotation, levels }
    }

    /// Multiplies a rotated panel by the precision. With a stream, also adds noise whose
    /// covariance is the precision.
    pub fn apply(&self, panel: &mut Matrix, mut noise: Option<&mut Stream>) {
        let stations = self.rotation.stations();
        self.rotation.filters.whiten(panel);
        let levels = self
            .levels
            .as_ref()
            .map(|levels| (levels, row_products(&levels.directions, panel)));
        if let Some(stream) = &mut noise {
            let mut noise = vec![0.0; stations * panel.ncols()];
            fill_normals(stream, &mut noise);
            for (step, noise) in noise.chunks_exact(stations).enumerate() {
                panel
                    .col_as_slice_mut(step)
                    .iter_mut()
                    .zip(noise)
                    .for_each(|(value, &noise)| *value += f64::from(noise));
            }
        }
        if let Some((
            Levels {
                directions,
                whitener,
            },
            before,
        )) = levels
        {
            let mut change = if noise.is_some() {
                row_products(directions, panel)
            } else {
                before.clone()
            };
            let mut whitened = product(whitener.as_ref(), linalg::column(&before[..stations]));
            // The noise's own levels are standard normal and independent of the rest of it.
            (0..stations)
                .for_each(|series| whitened[(series, 0)] += change[series] - before[series]);
            let kept = product(whitener.transpose(), whitened.as_ref());
            (0..stations).for_each(|series| change[series] = kept[(series, 0)] - change[series]);
            add_scaled_rows(panel, &change, directions);
        }
        self.rotation.filters.whiten_adjoint(panel);
    }

    /// Its lower triangle among some cells, which are stations and steps in order of step.
    pub fn among(&self, cells: &[(usize, usize)]) -> Matrix {
        let Rotation {
            forward, filters, ..
        } = self.rotation;
        let (width, count) = (forward.nrows(), cells.len());
        let loadings = Matrix::from_fn(width, count, |series, cell| {
            forward[(series, cells[cell].0)]
        });
        // Each cell's loadings from `first` on, times a rotated panel's values at its step.
        let weighted = |panel: &Matrix, first: usize| {
            let mut weighted = loadings.get(.., first..).to_owned();
            for (column, &(_, step)) in cells[first..].iter().enumerate() {
                let pairs = weighted
                    .col_as_slice_mut(column)
                    .iter_mut()
                    .zip(panel.col_as_slice(step));
                pairs.for_each(|(loading, value)| *loading *= value);
            }
            weighted
        };
        let (mut among, mut first) = (Matrix::zeros(count, count), 0);
        for same_step in cells.chunk_by(|a, b| a.1 == b.1) {
            let (mut response, own) = (
                Matrix::zeros(width, filters.steps()),
                first..first + same_step.len(),
            );
            response.col_as_slice_mut(same_step[0].1).fill(1.0);
            filters.whiten(&mut response);
            filters.whiten_adjoint(&mut response);
            linalg::set_product(
                among.get_mut(first.., own.clone()),
                weighted(&response, first).transpose(),
                loadings.get(.., own.clone()),
            );
            first = own.end;
        }
        if let Some(Levels {
            directions,
            whitener,
        }) = &self.levels
        {
            let mut directions = directions.clone();
            filters.whiten_adjoint(&mut directions);
            let scores = weighted(&directions, 0);
            let scores = scores.subrows(0, self.rotation.stations());
            let mut kept = product(whitener.transpose(), whitener.as_ref());
            linalg::add_to_diagonal(&mut kept, |_| -1.0);
            linalg::add_product(
                among.as_mut(),
                1.0,
                scores.transpose(),
                product(kept.as_ref(), scores).as_ref(),
            );
        }
        among
    }

    /// The precision's typical entries, averaged over steps. Estimated from noise.
    pub fn typical(&self, stream: &mut Stream) -> Typical {
        const SAMPLES: usize = 4000;
        let forward = &self.rotation.forward;
        let (width, steps) = (forward.nrows(), self.rotation.filters.steps());
        let repeats = SAMPLES.div_ceil(steps);
        let mut lags = [vec![0.0; width], vec![0.0; width]];
        for _ in 0..repeats {
            let mut noise = Matrix::zeros(width, steps);
            self.apply(&mut noise, Some(stream));
            let next = Matrix::from_fn(width, steps - 1, |series, step| noise[(series, step + 1)]);
            for (lag, other) in lags.iter_mut().zip([&noise, &next]) {
                linalg::add_scaled(
                    lag,
                    1.0 / (repeats * steps) as f64,
                    &row_products(other, &noise),
                );
            }
        }
        let [within_step, next_step] = lags.map(|lag| {
            let scaled = Matrix::from_fn(width, forward.ncols(), |i, j| lag[i] * forward[(i, j)]);
            product(forward.transpose(), scaled.as_ref())
        });
        Typical {
            within_step,
            next_step,
        }
    }
}

/// Blocks of the precision among stations.
pub struct Typical {
    pub within_step: Matrix,
    pub next_step: Matrix,
}

fn row_products(left: &Matrix, right: &Matrix) -> Vec<f64> {
    let mut totals = vec![0.0; left.nrows()];
    dispatch(
        #[inline(always)]
        || {
            for step in 0..left.ncols() {
                let pairs = groups(left, step).iter().zip(groups(right, step));
                for (total, (left, right)) in totals.as_chunks_mut().0.iter_mut().zip(pairs) {
                    *total = (Lanes(*total) + Lanes(*left) * Lanes(*right)).0;
                    keep_loop();
                }
            }
        },
    );
    totals
}

fn add_scaled_rows(target: &mut Matrix, scales: &[f64], source: &Matrix) {
    dispatch(
        #[inline(always)]
        || {
            for step in 0..source.ncols() {
                let pairs = scales.as_chunks().0.iter().zip(groups(source, step));
                for (value, (scale, source)) in groups_mut(target, step).iter_mut().zip(pairs) {
                    *value = (Lanes(*value) + Lanes(*scale) * Lanes(*source)).0;
                    keep_loop();
                }
            }
        },
    );
}
