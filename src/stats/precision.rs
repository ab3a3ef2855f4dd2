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
