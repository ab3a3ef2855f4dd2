//! Joint realisations under one draw of the parameters: exact draws of the state at the stations,
//! carried to each place by its features, plus the residuals there.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use faer::{Mat, MatRef};
use rand::RngExt;
use rayon::prelude::*;

use super::conditional::{Block, Conditional, WhiteAtStep};
use super::features::Layer;
use super::predictor::GaussianPredictor;
use super::problem::Problem;
use super::residuals::{Path, Residual};
use crate::models::ModelError;
use crate::models::predictor::{Cell, Target, Targets};
use crate::models::scene::{BATCH, Batch, Collector, Frame, Scene, pieces};
use crate::stats::batch::{add_scaled, as_matrix};
use crate::stats::dynamics::Transition;
use crate::stats::kalman::Ensemble;
use crate::stats::linalg::{self, add_product, narrow, product};
use crate::stats::random::{Stream, fill_normals, normals, stream};
use crate::stats::smoother::{Singular, Smoother};
use crate::stats::vecchia::Neighbourhoods;
use crate::stats::vector::dispatch;

/// Draws of the stations' state that are held at once.
const STATE_BYTES: usize = 128 << 20;
const MAX_ENSEMBLE: usize = 512;

pub fn simulate(
    predictor: &GaussianPredictor,
    scene: &Scene,
    collector: &dyn Collector,
) -> Result<(), ModelError> {
    let GaussianPredictor {
        problem,
        conditionals,
        ..
    } = predictor;
    let steps = scene
        .steps
        .iter()
        .map(|&step| predictor.offset(step))
        .collect::<Result<Vec<_>, _>>()?;
    let Some(&step) = scene.steps.first().filter(|_| !scene.places.is_empty()) else {
        return Ok(());
    };
    let cells: Vec<Cell> = (0..scene.places.len() as u32)
        .map(|place| Cell { place, step })
        .collect();
    let targets = Targets {
        places: scene.places,
        cells: &cells,
        covariates: scene.covariates,
    };
    let blocks = Block::split(problem, &targets, &cells)?;
    let points = Block::new(problem, &targets, cells.clone())?.points;
    let neighbourhoods = Neighbourhoods::new(&conditionals[0].stretched(&points));

    let done = AtomicUsize::new(0);
    let share = |index: usize| (index * scene.realisations).div_ceil(conditionals.len());
    // The seed picks the first parameter draw, so that requests for few realisations do not all share it.
    for (index, conditional) in conditionals
        .iter()
        .cycle()
        .skip((scene.seed % conditionals.len() as u64) as usize)
        .take(conditionals.len())
        .enumerate()
        .filter(|&(index, _)| share(index) < share(index + 1))
    {
        let features = features(conditional, &blocks, cells.len());
        let (kernel, points) = (&conditional.features.kernel, conditional.stretched(&points));
        let of_basis = |basis| {
            Residual::of(
                basis,
                kernel,
                scene.places,
                &points,
                features.as_ref(),
                &neighbourhoods,
            )
        };
        let residuals: Vec<Vec<Residual>> = conditional
            .features
            .bases
            .iter()
            .map(of_basis)
            .collect::<Option<_>>()
            .ok_or(Singular)?;
        let slow = conditional
            .placed
            .process
            .slow
            .as_ref()
            .map(|(_, dynamics)| dynamics);
        let stage = Stage {
            transitions: slow.map_or_else(
                || vec![Transition::STAY; steps.len()],
                |dynamics| dynamics.transitions(&steps, &problem.segments),
            ),
            order: slow.map_or(1, |dynamics| dynamics.order()),
            residuals: residuals.into_iter().flatten().collect(),
            steps: &steps,
            done: &done,
            problem,
            conditional,
            scene,
            features,
        };
        let affordable = STATE_BYTES / (4 * steps.len() * conditional.width());
        for group in pieces(
            share(index)..share(index + 1),
            (affordable.min(MAX_ENSEMBLE) / BATCH).max(1) * BATCH,
        ) {
            let states = stage.states(&group)?;
            pieces(group.clone(), BATCH)
                .into_par_iter()
                .try_for_each(|batch| {
                    stage.run(&states, batch.start - group.start, batch, collector)
                })?;
        }
    }
    Ok(())
}

/// A column per place. The coefficients' rows stay zero, because they change with the step.
fn features(conditional: &Conditional, blocks: &[Block], places: usize) -> Mat<f32> {
    let describe = |block: &Block| {
        let mut rows = Mat::zeros(block.cells.len(), conditional.width());
        conditional.features.describe(
            &conditional.stretched(&block.points),
            &block.places,
            rows.as_mut(),
        );
        rows
    };
    let mut features = Mat::zeros(conditional.width(), places);
    for blocks in blocks.chunks(64) {
        for (block, rows) in blocks
            .iter()
            .zip(blocks.par_iter().map(describe).collect::<Vec<_>>())
        {
            features
                .subcols_mut(block.cells[0].place as usize, rows.nrows())
                .copy_from(rows.transpose());
        }
    }
    features
}

struct Stage<'a> {
    problem: &'a Problem,
    conditional: &'a Conditional,
    scene: &'a Scene<'a>,
    /// The scene's steps, counted from the panel's first, and the transitions into them.
    steps: &'a [usize],
    transitions: Vec<Transition>,
    order: usize,
    features: Mat<f32>,
    residuals: Vec<Residual<'a>>,
    /// Steps of single realisations finished so far.
    done: &'a AtomicUsize,
}

impl Stage<'_> {
    /// For each step, the values that multiply the features: a row per realisation.
    fn states(&self, group: &Range<usize>) -> Result<Vec<Mat<f32>>, ModelError> {
        let (conditional, count) = (self.conditional, group.len());
        let space = &conditional.smoother.space;
        let mut random = stream(self.scene.seed, &[0, group.start as u64]);
        let smoother = Smoother::new(
            Arc::clone(space),
            Ensemble::Draws {
                count,
                seed: random.random(),
            },
        )?;
        let mut states = vec![Mat::new(); self.steps.len()];
        smoother.visit(self.steps, |index, posterior| {
            self.scene.progress.check()?;
            // The first member is the mean.
            let (step, members) = (self.steps[index], posterior.members(space.visible()));
            let mut whitened = members.clone();
            whitened.resize_with(count + 1, conditional.width(), |_, _| 0.0);
            for basis in &conditional.features.bases {
                let mut target = whitened.get_mut(.., basis.columns.clone());
                if basis.layer != Layer::Fast {
                    linalg::set_product(
                        target,
                        members.get(.., basis.columns.clone()),
                        basis.whitener.transpose(),
                    );
                    continue;
                }
                // Fresh white values, corrected to agree with what the state leaves of the readings.
                let white = WhiteAtStep::new(conditional, posterior, step)?;
                target.as_mut().subrows_mut(1, count).copy_from(normals(
                    &mut random,
                    count,
                    basis.columns.len(),
                ));
                let explained = space.read(members.as_ref(), step, &white.observed);
                let left = Mat::from_fn(count + 1, white.observed.len(), |member, station| {
                    white.readings[station] - explained[(member, station)]
                });
                let mut misfit = product(left.as_ref(), white.whitener.transpose());
                add_product(
                    misfit.as_mut(),
                    -1.0,
                    target.as_ref(),
                    white.seen.transpose(),
                );
                add_product(target, 1.0, misfit.as_ref(), white.seen.as_ref());
            }
            let spread = conditional.step_scale(step).sqrt();
            states[index] = Mat::from_fn(
                count.next_multiple_of(BATCH),
                whitened.ncols(),
                |draw, column| {
                    let mean = whitened[(0, column)];
                    (mean + spread * (whitened[((draw + 1).min(count), column)] - mean)) as f32
                },
            );
            Ok::<_, ModelError>(())
        })?;
        Ok(states)
    }

    /// Takes one batch, whose states begin at row `first`, through all the steps.
    fn run(
        &self,
        states: &[Mat<f32>],
        first: usize,
        batch: Range<usize>,
        collector: &dyn Collector,
    ) -> Result<(), ModelError> {
        let (scene, transform) = (self.scene, self.problem.setup.transform);
        let mut random = stream(scene.seed, &[1, batch.start as u64, scene.fingerprint()]);
        let mut paths: Vec<Path> = self
            .residuals
            .iter()
            .map(|residual| Path::new(residual, scene.places, self.order, &mut random))
            .collect();
        let mut scratch = vec![[0.0; BATCH]; scene.places.len()];
        let (mut values, mut continuous) = (Vec::new(), Vec::new());
        let mut fold = collector.begin(batch.clone());
        for (index, &step) in self.steps.iter().enumerate() {
            paths.iter_mut().for_each(|path| {
                path.advance(
                    self.transitions[index],
                    scene.places,
                    &mut random,
                    &mut scratch,
                )
            });
            let cells = scene.cells(index);
            values.resize(cells.len(), [0.0; BATCH]);
            self.carry_states(states[index].subrows(first, BATCH), &cells, &mut values)?;
            let spread = self.conditional.step_scale(step).sqrt() as f32;
            add_paths(
                &mut values,
                &cells,
                spread,
                paths.iter().filter(|path| path.residual.is_spatial()),
            );
            if scene.continuous {
                continuous.clone_from(&values);
                transform.expected_slice(continuous.as_flattened_mut(), spread * self.local_sd());
            }
            add_paths(
                &mut values,
                &cells,
                spread,
                paths.iter().filter(|path| !path.residual.is_spatial()),
            );
            if scene.target == Target::Reading {
                self.add_noise(
                    &mut values,
                    &cells,
                    spread,
                    &mut random,
                    &mut scratch[..cells.len()],
                );
            }
            transform.inverse_slice(values.as_flattened_mut());
            fold.step(&Frame {
                step: index,
                cells: &cells,
                values: &values,
                continuous: scene.continuous.then_some(&continuous),
            })?;
            let done = self.done.fetch_add(batch.len(), Ordering::Relaxed);
            scene
                .progress
                .report(done as f64 / (scene.realisations * self.steps.len()) as f64)?;
        }
        fold.finish();
        Ok(())
    }

    /// Writes the part of each cell's value that the state explains.
    fn carry_states(
        &self,
        states: MatRef<f32>,
        cells: &[Cell],
        values: &mut [Batch],
    ) -> Result<(), ModelError> {
        if cells.is_empty() {
            return Ok(());
        }
        let some = (cells.len() < self.features.ncols()).then(|| {
            linalg::columns(
                self.features.as_ref(),
                cells.iter().map(|cell| cell.place as usize),
            )
        });
        linalg::set_product(
            as_matrix(values),
            states,
            some.as_ref().unwrap_or(&self.features).as_ref(),
        );
        let design = self
            .problem
            .design(self.conditional.placed.process.carry)
            .at_cells(cells, self.scene.covariates)?;
        let coefficients = states.get(.., self.conditional.smoother.space.coefficient_part());
        add_product(
            as_matrix(values),
            1.0,
            coefficients,
            narrow(design.as_ref()).transpose(),
        );
        Ok(())
    }

    /// Of a new site's own terms and noise together.
    fn local_sd(&self) -> f32 {
        let own: f64 = self
            .conditional
            .features
            .bases
            .iter()
            .map(|basis| basis.field.site_variance)
            .sum();
        (own + self.conditional.noise(None)).sqrt() as f32
    }

    fn add_noise(
        &self,
        values: &mut [Batch],
        cells: &[Cell],
        spread: f32,
        random: &mut Stream,
        noise: &mut [Batch],
    ) {
        fill_normals(random, noise.as_flattened_mut());
        dispatch(
            #[inline(always)]
            || {
                for ((value, noise), cell) in values.iter_mut().zip(&*noise).zip(cells) {
                    let variance = self
                        .conditional
                        .noise(self.scene.places[cell.place as usize].station)
                        as f32;
                    *value = add_scaled(*value, spread * variance.sqrt(), noise);
                }
            },
        );
    }
}

fn add_paths<'a>(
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
