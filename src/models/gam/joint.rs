//! Joint realisations: a draw of the coefficients and of each site's offset, plus independent noise.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::predictor::GamPredictor;
use crate::models::ModelError;
use crate::models::predictor::Place;
use crate::models::scene::{BATCH, Batch, Collector, Frame, Scene, pieces};
use crate::stats::linalg::{self, Matrix};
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
            let offsets: Vec<Batch> = (scene.places.iter())
                .map(|place| draw_offset(model, place, &draws, scene.seed, number))
                .collect();
            let mut random = stream(scene.seed, &[1, number, fingerprint]);
            let mut fold = collector.begin(batch.clone());
            for step in 0..scene.steps.len() {
                let cells = scene.cells(step);
                let blocks = model.map_blocks(&scene.targets(&cells), |cells, design| {
                    let latent = linalg::product(draws.transpose(), design.transpose());
                    let lanes = |cell| std::array::from_fn(|lane| latent[(lane, cell)] as f32);
                    (0..cells.len()).map(lanes).collect::<Vec<Batch>>()
                })?;
                let mut values = blocks.concat();
                let mut continuous = scene.continuous.then(|| values.clone());
                if let Some(continuous) = &mut continuous {
                    let own_sd = (model.noise + model.offset_variance).sqrt() as f32;
                    (model.transform).expected_slice(continuous.as_flattened_mut(), own_sd);
                }
                for (values, cell) in values.iter_mut().zip(&cells) {
                    linalg::add_scaled(values, 1.0, &offsets[cell.place as usize]);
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

/// Seeded by the site, so that it too is the same in every request.
fn draw_offset(
    model: &GamPredictor,
    place: &Place,
    draws: &Matrix,
    seed: u64,
    batch: u64,
) -> Batch {
    let mut explained = [0.0; BATCH];
    let (level, variance) = model.offset(place, |column, loading| {
        (0..BATCH).for_each(|lane| explained[lane] += loading * draws[(column, lane)]);
    });
    let station = place.station.map_or(0, |station| station as u64 + 1);
    let [lon, lat] = [place.position.lon, place.position.lat].map(f64::to_bits);
    let mut random = stream(seed, &[2, batch, station, lon, lat]);
    explained.map(|explained| (level - explained + variance.sqrt() * normal(&mut random)) as f32)
}
