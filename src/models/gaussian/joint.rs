//! Joint realisations under one draw of the parameters: exact draws of the state at the stations,
//! carried to each place by its features, plus the residuals there.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::conditional::{Block, Conditional, WhiteAtStep};
use super::features::Layer;
use super::outlet::{Outlet, add_paths, shares};
use super::predictor::GaussianPredictor;
use super::problem::Problem;
use super::residuals::{Path, Residual};
use crate::models::ModelError;
use crate::models::predictor::Cell;
use crate::models::scene::{BATCH, Batch, Collector, Scene, pieces};
use crate::stats::batch::as_matrix;
use crate::stats::dynamics::Transition;
use crate::stats::linalg::{self, add_product, narrow, product};
use crate::stats::random::{normals, stream};
use crate::stats::smoother::Singular;
use crate::stats::vecchia::Neighbourhoods;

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
        .map(|&step| problem.offset(step))
        .collect::<Result<Vec<_>, _>>()?;
    if scene.steps.is_empty() || scene.places.is_empty() {
        return Ok(());
    }
    let cells = scene.all_cells(0);
    let targets = scene.targets(&cells);
    let blocks = Block::split(problem, &targets, &cells)?;
    let points = Block::new(problem, &targets, cells.clone())?.points;
    let neighbourhoods = Neighbourhoods::new(&conditionals[0].stretched(&points), 0);

    let done = AtomicUsize::new(0);
    let shares: Vec<_> = shares(scene, conditionals).collect();
    shares.par_iter().try_for_each(|(conditional, _)| {
        conditional.smoother.look_back_to(steps[steps.len() - 1])
    })?;
    for (conditional, realisations) in shares {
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
        let dynamics = conditional.placed.process.dynamics();
        let stage = Stage {
            transitions: dynamics.transitions(&steps, &problem.segments),
            order: dynamics.order(),
            residuals: residuals.into_iter().flatten().collect(),
            steps: &steps,
            outlet: Outlet::new(scene, problem, &conditional.scales, &done),
            problem,
            conditional,
            scene,
            features,
        };
        let affordable = STATE_BYTES / (4 * steps.len() * conditional.width());
        for group in pieces(
            realisations,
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
    outlet: Outlet<'a>,
}

impl Stage<'_> {
    /// For each step, the values that multiply the features: a row per realisation.
    fn states(&self, group: &Range<usize>) -> Result<Vec<Mat<f32>>, ModelError> {
        let (conditional, count) = (self.conditional, group.len());
        let space = &conditional.smoother.space;
        let mut random = stream(self.scene.seed, &[0, group.start as u64]);
        let period = self.steps[0]..=self.steps[self.steps.len() - 1];
        let smoother = conditional.smoother.draws(period, count, &mut random)?;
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
            let spread = conditional.scales.step_scale(step).sqrt();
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
        let scene = self.scene;
        let mut random = stream(scene.seed, &[1, batch.start as u64, scene.fingerprint()]);
        let mut paths: Vec<Path> = self
            .residuals
            .iter()
            .map(|residual| Path::new(residual, scene.places, self.order, &mut random))
            .collect();
        let mut scratch = vec![[0.0; BATCH]; scene.places.len()];
        let mut values = Vec::new();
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
            let spread = self.conditional.scales.step_scale(step).sqrt() as f32;
            add_paths(
                &mut values,
                &cells,
                spread,
                paths.iter().filter(|path| path.residual.is_spatial()),
            );
            let own = paths.iter().filter(|path| !path.residual.is_spatial());
            self.outlet.send(
                (index, step, &cells),
                &mut values,
                own,
                &mut random,
                (&mut *fold, batch.len()),
            )?;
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
}
