//! Simulates what the stations cannot tell: each field's residual at new places, and those places' own terms.

use faer::{Mat, MatRef};

use super::features::{Basis, Layer};
use crate::models::predictor::Place;
use crate::stats::batch::{self, BATCH, Batch};
use crate::stats::dynamics::Transition;
use crate::stats::geometry::distances;
use crate::stats::kernel::Kernel;
use crate::stats::linalg::{self, product};
use crate::stats::random::{Stream, fill_normals};
use crate::stats::vecchia::{Neighbourhoods, Vecchia};
use crate::stats::vector::dispatch;

/// The relative error of a covariance computed in single precision.
const PRECISION: f64 = 2e-6;

/// An independent part of the process at the places. Only the fast one is not zero at named stations,
/// where noise hides it; the state holds the others.
pub struct Residual<'a> {
    pub layer: Layer,
    shape: Shape<'a>,
}

enum Shape<'a> {
    Spatial(Vecchia<'a>),
    /// Independent between places, with this standard deviation.
    Own(f32),
}

impl<'a> Residual<'a> {
    /// A field's spatial residual and own terms, where it has them. `features` has a column per place.
    pub fn of(
        basis: &Basis,
        kernel: &Kernel,
        places: &[Place],
        points: &Mat<f32>,
        features: MatRef<f32>,
        neighbourhoods: &'a Neighbourhoods,
    ) -> Option<Vec<Self>> {
        let (layer, field) = (basis.layer, basis.field);
        let mut residuals = Vec::new();
        if field.variance > 0.0 && basis.knots.is_none() {
            let features = features.get(basis.columns.clone(), ..);
            let covariance = |set: &[u32]| {
                let count = set.len();
                let points = Mat::from_fn(count, points.ncols(), |row, axis| {
                    points[(set[row] as usize, axis)]
                });
                let mut correlations = vec![0.0; count * count];
                kernel.correlate(
                    &distances(&points, points.as_ref()),
                    field.range_km as f32,
                    &mut correlations,
                );
                let own = linalg::columns(features, set.iter().map(|&place| place as usize));
                let explained = product(own.transpose(), own.as_ref());
                Mat::from_fn(count, count, |i, j| {
                    let known = layer != Layer::Fast
                        && [i, j]
                            .iter()
                            .any(|&member| places[set[member] as usize].station.is_some());
                    if known {
                        0.0
                    } else {
                        field.variance * f64::from(correlations[j * count + i])
                            - f64::from(explained[(i, j)])
                    }
                })
            };
            let vecchia = Vecchia::new(neighbourhoods, PRECISION * field.variance, covariance)?;
            residuals.push(Self {
                layer,
                shape: Shape::Spatial(vecchia),
            });
        }
        residuals.extend(
            (field.site_variance > 0.0).then(|| Self::independent(layer, field.site_variance)),
        );
        Some(residuals)
    }

    /// Independent between places, and zero at named stations.
    pub fn independent(layer: Layer, variance: f64) -> Self {
        Self {
            layer,
            shape: Shape::Own(variance.sqrt() as f32),
        }
    }

    pub fn is_spatial(&self) -> bool {
        matches!(self.shape, Shape::Spatial(_))
    }

    fn draw(&self, places: &[Place], stream: &mut Stream, values: &mut [Batch]) {
        fill_normals(stream, values.as_flattened_mut());
        match &self.shape {
            Shape::Spatial(vecchia) => vecchia.colour(values, 0..values.len()),
            Shape::Own(sd) => dispatch(
                #[inline(always)]
                || {
                    for (value, place) in values.iter_mut().zip(places) {
                        *value = batch::add_scaled(
                            [0.0; BATCH],
                            if place.station.is_some() { 0.0 } else { *sd },
                            value,
                        );
                    }
                },
            ),
        }
    }
}

/// A residual's value through time in one batch.
pub struct Path<'a> {
    pub residual: &'a Residual<'a>,
    pub now: Vec<Batch>,
    /// Empty unless the dynamics have two lags.
    before: Vec<Batch>,
}

impl<'a> Path<'a> {
    pub fn new(
        residual: &'a Residual,
        places: &[Place],
        order: usize,
        stream: &mut Stream,
    ) -> Self {
        let zeros = |needed: bool| vec![[0.0; BATCH]; if needed { places.len() } else { 0 }];
        let mut path = Self {
            residual,
            now: zeros(true),
            before: zeros(residual.layer == Layer::Slow && order > 1),
        };
        if residual.layer == Layer::Lasting {
            residual.draw(places, stream, &mut path.now);
        }
        path
    }

    /// Moves to the next step of the scene. `shocks` is scratch space, a batch per place.
    pub fn advance(
        &mut self,
        transition: Transition,
        places: &[Place],
        stream: &mut Stream,
        shocks: &mut [Batch],
    ) {
        match self.residual.layer {
            Layer::Lasting => {}
            Layer::Fast => self.residual.draw(places, stream, &mut self.now),
            Layer::Slow => {
                let [[a, b], [c, d]] = transition.map.map(|row| row.map(|value| value as f32));
                let [[first, _], [shared, second]] = transition
                    .noise_root()
                    .map(|row| row.map(|value| value as f32));
                self.residual.draw(places, stream, shocks);
                let (now, before, noise) = (
                    self.now.as_flattened_mut(),
                    self.before.as_flattened_mut(),
                    shocks.as_flattened(),
                );
                dispatch(
                    #[inline(always)]
                    || {
                        if before.is_empty() {
                            now.iter_mut().zip(noise).for_each(
                                #[inline(always)]
                                |(now, noise)| *now = a * *now + first * noise,
                            );
                        }
                        for ((now, before), noise) in now.iter_mut().zip(before).zip(noise) {
                            (*now, *before) = (
                                a * *now + b * *before + first * noise,
                                c * *now + d * *before + shared * noise,
                            );
                        }
                    },
                );
                if second > 0.0 && !self.before.is_empty() {
                    self.residual.draw(places, stream, shocks);
                    for (before, shock) in self.before.iter_mut().zip(&*shocks) {
                        *before = batch::add_scaled(*before, second, shock);
                    }
                }
            }
        }
    }
}
