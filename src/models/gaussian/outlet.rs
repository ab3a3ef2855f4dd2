//! The last part of a joint realisation in either engine: sites' own terms, noise, the pollutant's unit, and delivery.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::problem::Problem;
use super::residuals::Path;
use super::spread::Spread;
use crate::models::ModelError;
use crate::models::predictor::{Cell, Target};
use crate::models::scene::{BATCH, Batch, Fold, Frame, Scene};
use crate::stats::batch::add_scaled;
use crate::stats::random::{Stream, fill_normals};
use crate::stats::transform::Transform;
use crate::stats::vector::dispatch;

/// Shares the realisations among parameter draws. The seed picks the first, so that requests for few do not all get the same.
pub fn shares<'a, Draw>(
    scene: &Scene,
    draws: &'a [Draw],
) -> impl Iterator<Item = (&'a Draw, Range<usize>)> {
    let realisations = scene.realisations;
    let share = move |index: usize| (index * realisations).div_ceil(draws.len());
    let turns = draws
        .iter()
        .cycle()
        .skip((scene.seed % draws.len() as u64) as usize);
    let ranges = (0..draws.len()).map(move |index| share(index)..share(index + 1));
    turns.zip(ranges).filter(|(_, range)| !range.is_empty())
}

pub struct Outlet<'a> {
    scene: &'a Scene<'a>,
    transform: Transform,
    scales: &'a Spread,
    /// Steps of single realisations finished so far.
    done: &'a AtomicUsize,
}

impl<'a> Outlet<'a> {
    pub fn new(
        scene: &'a Scene<'a>,
        problem: &Problem,
        scales: &'a Spread,
        done: &'a AtomicUsize,
    ) -> Self {
        Self {
            scene,
            transform: problem.setup.transform,
            scales,
            done,
        }
    }

    /// `values` hold the spatial fields at the scene's step `index`, which is the panel's `step`, for `count` realisations.
    pub fn send<'b>(
        &self,
        (index, step, cells): (usize, usize, &[Cell]),
        values: &mut [Batch],
        own: impl Iterator<Item = &'b Path<'b>>,
        random: &mut Stream,
        (fold, count): (&mut dyn Fold, usize),
    ) -> Result<(), ModelError> {
        let (scene, spread) = (self.scene, self.scales.step_scale(step).sqrt() as f32);
        let continuous = scene.continuous.then(|| {
            let mut continuous = values.to_vec();
            self.transform.expected_slice(
                continuous.as_flattened_mut(),
                spread * self.scales.local_sd as f32,
            );
            continuous
        });
        add_paths(values, cells, spread, own);
        if scene.target == Target::Reading {
            self.add_noise(values, cells, spread, random);
        }
        self.transform.inverse_slice(values.as_flattened_mut());
        fold.step(&Frame {
            step: index,
            cells,
            values,
            continuous: continuous.as_deref(),
        })?;
        let done = self.done.fetch_add(count, Ordering::Relaxed);
        scene
            .progress
            .report(done as f64 / (scene.realisations * scene.steps.len()) as f64)
    }

    fn add_noise(&self, values: &mut [Batch], cells: &[Cell], spread: f32, random: &mut Stream) {
        // A few cells at a time stay in the cache.
        let mut noise = [[0.0; BATCH]; 64];
        for (values, cells) in values
            .chunks_mut(noise.len())
            .zip(cells.chunks(noise.len()))
        {
            fill_normals(random, noise[..cells.len()].as_flattened_mut());
            dispatch(
                #[inline(always)]
                || {
                    for ((value, noise), cell) in values.iter_mut().zip(&noise).zip(cells) {
                        let variance = self
                            .scales
                            .noise(self.scene.places[cell.place as usize].station)
                            as f32;
                        *value = add_scaled(*value, spread * variance.sqrt(), noise);
                    }
                },
            );
        }
    }
}

pub fn add_paths<'a>(
    values: &mut [Batch],
    cells: &[Cell],
    spread: f32,
    paths: impl Iterator<Item = &'a Path<'a>>,
) {
    let paths: Vec<&Path> = paths.collect();
    dispatch(
        #[inline(always)]
        || {
            for (value, cell) in values.iter_mut().zip(cells) {
                for path in &paths {
                    *value = add_scaled(*value, spread, &path.now[cell.place as usize]);
                }
            }
        },
    );
}
