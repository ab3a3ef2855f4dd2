//! Joint realisations: a draw of the coefficients, plus independent noise.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::predictor::GamPredictor;
use crate::models::ModelError;
use crate::models::predictor::Targets;
use crate::models::scene::{BATCH, Batch, Collector, Frame, Scene, pieces};
use crate::stats::linalg;
use crate::stats::random::{normal, normals, stream};

pub fn simulate(
    model: &GamPredictor,
    scene: &Scene,
    collector: &dyn Collector,
) -> Result<(), ModelError> {
    let (noise_sd, fingerprint) = (model.noise(scene.target).sqrt(), scene.fingerprint());
    let done = AtomicUsize::new(0);
    pieces(0..scene.realisations, BATCH)
        .into_par_iter()
        .try_for_each(|batch| {
            // The coefficients depend on the seed alone, so draw k is the same surface in every request.
            let number = batch.start as u64;
            let white = normals(
                &mut stream(scene.seed, &[0, number]),
                model.coefficients.len(),
                BATCH,
            );
            let mut draws = linalg::product(model.spread.as_ref(), white.as_ref());
            for lane in 0..BATCH {
                linalg::add_scaled(draws.col_as_slice_mut(lane), 1.0, &model.coefficients);
            }
            let mut random = stream(scene.seed, &[1, number, fingerprint]);
            let mut fold = collector.begin(batch.clone());
            for step in 0..scene.steps.len() {
                let cells = scene.cells(step);
                let targets = Targets {
                    places: scene.places,
                    cells: &cells,
                    covariates: scene.covariates,
                };
                let blocks = model.map_blocks(&targets, |cells, design| {
                    let latent = linalg::product(draws.transpose(), design.transpose());
                    let lanes = |cell| std::array::from_fn(|lane| latent[(lane, cell)] as f32);
                    (0..cells.len()).map(lanes).collect::<Vec<Batch>>()
                })?;
                let mut values = blocks.concat();
                let mut continuous = scene.continuous.then(|| values.clone());
                if let Some(continuous) = &mut continuous {
                    model
                        .transform
                        .expected_slice(continuous.as_flattened_mut(), model.noise.sqrt() as f32);
                }
                if noise_sd > 0.0 {
                    for value in values.as_flattened_mut() {
                        *value += (noise_sd * normal(&mut random)) as f32;
                    }
                }
                model.transform.inverse_slice(values.as_flattened_mut());
                fold.step(&Frame {
                    step,
                    cells: &cells,
                    values: &values,
                    continuous: continuous.as_deref(),
                })?;
                let done = done.fetch_add(batch.len(), Relaxed);
                scene
                    .progress
                    .report(done as f64 / (scene.realisations * scene.steps.len()) as f64)?;
            }
            fold.finish();
            Ok(())
        })
}
