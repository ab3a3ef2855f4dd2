//! Joint realisations by Matheron's rule: the prediction, plus the error that the same kriging makes on a draw from the prior.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use rayon::prelude::*;

use super::local::{Kriged, Local, STEPS_AFTER, STEPS_BEFORE, Surroundings, averages, reach};
use super::patches::Share;
use super::predictor::{Draw, NearestPredictor};
use super::prior::{Prior, Snapshot, Window};
use crate::models::ModelError;
use crate::models::gaussian::conditional::Block;
use crate::models::gaussian::outlet::{Outlet, shares};
use crate::models::gaussian::problem::Problem;
use crate::models::predictor::Cell;
use crate::models::scene::{BATCH, Batch, Collector, Scene, pieces};
use crate::stats::batch::{add_scaled, as_matrix};
use crate::stats::linalg::{self, Matrix, add_product, narrow};
use crate::stats::random::{normals, stream};
use crate::stats::smoother::Singular;
use crate::stats::vecchia::Neighbourhoods;

/// Batches move through the steps together, to share the kriging, within about this much memory for each thread.
const SHARED_BYTES: usize = 128 << 20;
const MAX_SHARING: usize = 8;
/// For the surroundings of all the scene's patches.
const MAX_SURROUNDINGS_MIB: usize = 1024;
const CELLS_PER_BLOCK: usize = 256;

/// Where the scene's places are, whatever the parameters.
struct Layout {
    /// The scene's steps, counted from the panel's first.
    steps: Vec<usize>,
    /// Ascending: the stations that any patch uses.
    stations: Vec<usize>,
    /// The places that each patch covers.
    shares: Vec<Vec<Share>>,
    /// A row per place.
    points: Matrix,
}

impl Layout {
    fn slot(&self, station: usize) -> usize {
        self.stations.partition_point(|&other| other < station)
    }
}

pub fn simulate(
    predictor: &NearestPredictor,
    scene: &Scene,
    collector: &dyn Collector,
) -> Result<(), ModelError> {
    let (problem, known) = (&predictor.problem, predictor.problem.data.steps);
    if scene.steps.is_empty() || scene.places.is_empty() {
        return Ok(());
    }
    let steps = scene
        .steps
        .iter()
        .map(|&step| problem.offset(step))
        .collect::<Result<Vec<_>, _>>()?;
    let sorted = predictor.patches.sort(scene.places);
    let patches: Vec<_> = sorted
        .keys()
        .map(|&patch| predictor.patches.stations(patch))
        .collect();
    let reach = reach(&steps, known);
    let mib = patches
        .iter()
        .map(|stations| Surroundings::memory_bytes(stations.len(), &reach))
        .sum::<usize>()
        >> 20;
    if mib > MAX_SURROUNDINGS_MIB {
        return Err(ModelError::Invalid(format!(
            "joint draws over these places and steps would take {mib} MiB, but the limit is {MAX_SURROUNDINGS_MIB}: shorten the period or shrink the area"
        )));
    }
    let mut stations = patches.concat();
    stations.sort_unstable();
    stations.dedup();
    let cells = scene.all_cells(0);
    let points = Block::new(problem, &scene.targets(&cells), cells.clone())?.points;
    let layout = Layout {
        steps,
        stations,
        shares: sorted.into_values().collect(),
        points,
    };
    let stretched = |draw: &Draw| {
        let [stations, places] = [
            linalg::rows(&draw.placed.stations, &layout.stations),
            draw.placed.stretch.apply(&layout.points),
        ];
        faer::concat![[stations], [places]]
    };
    let neighbourhoods = Neighbourhoods::new(
        &narrow(stretched(&predictor.draws[0]).as_ref()),
        layout.stations.len(),
    );
    let held = 5 * (STEPS_BEFORE + STEPS_AFTER) * layout.stations.len() + 12 * scene.places.len();
    let sharing = (SHARED_BYTES / (held * size_of::<Batch>())).clamp(1, MAX_SHARING);

    let done = AtomicUsize::new(0);
    for (draw, realisations) in shares(scene, &predictor.draws) {
        let in_time = draw.placed.in_time(&problem.segments, known.max(reach.end));
        let surround = |patch: usize| {
            let averages = averages(problem, draw, &patches[patch], known, &reach);
            Surroundings::new(
                (problem, draw, &in_time),
                &patches[patch],
                &averages,
                reach.clone(),
            )
        };
        let prior = Prior::new(
            (problem, &draw.placed, &draw.scales),
            &layout.stations,
            &stretched(draw),
            &neighbourhoods,
        );
        let stage = Stage {
            patches: (0..patches.len()).into_par_iter().map(surround).collect(),
            prior: prior.ok_or(Singular)?,
            outlet: Outlet::new(scene, problem, &draw.scales, &done),
            layout: &layout,
            problem,
            draw,
            scene,
        };
        // Each batch has its own streams, so how they are grouped changes no number.
        let batches = pieces(realisations, BATCH);
        let together = sharing.min(batches.len().div_ceil(rayon::current_num_threads()));
        batches
            .par_chunks(together)
            .try_for_each(|batches| stage.run(batches, collector))?;
    }
    Ok(())
}

struct Stage<'a> {
    problem: &'a Problem,
    draw: &'a Draw,
    scene: &'a Scene<'a>,
    layout: &'a Layout,
    patches: Vec<Surroundings<'a>>,
    prior: Prior<'a>,
    outlet: Outlet<'a>,
}

/// One batch at the present step.
struct Present<'a> {
    snapshots: &'a BTreeMap<usize, Snapshot>,
    means: &'a [Batch],
    /// Standard normals for the coefficients, a row per realisation.
    shocks: &'a Matrix,
    values: &'a mut Vec<Batch>,
}

impl Stage<'_> {
    fn run(&self, batches: &[Range<usize>], collector: &dyn Collector) -> Result<(), ModelError> {
        let (scene, layout, known) = (self.scene, self.layout, self.problem.data.steps);
        let start = |batch: &Range<usize>| {
            let random = |purpose| {
                stream(
                    scene.seed,
                    &[purpose, batch.start as u64, scene.fingerprint()],
                )
            };
            let shocks = normals(&mut random(0), BATCH, self.draw.coefficients.len());
            let (means, window) = (
                self.prior.means(random(1)),
                Window::new(self.prior.snapshots(random(1))),
            );
            let walk = self.prior.walk(scene.places, random(2));
            (
                shocks,
                means,
                window,
                walk,
                Vec::new(),
                collector.begin(batch.clone()),
            )
        };
        let mut walkers: Vec<_> = batches.iter().map(start).collect();
        let mut scratch = vec![[0.0; BATCH]; layout.stations.len() + scene.places.len()];
        let mut fields = vec![[0.0; BATCH]; scene.places.len()];
        let transitions = self
            .draw
            .placed
            .process
            .dynamics()
            .transitions(&layout.steps, &self.problem.segments);
        for (index, (&step, transition)) in layout.steps.iter().zip(transitions).enumerate() {
            let (cells, reach) = (scene.cells(index), reach(&[step], known));
            let mut present = Vec::new();
            for (shocks, means, window, walk, values, _) in &mut walkers {
                window.move_to(reach.end - 1, |held| {
                    held >= step || (reach.start..known).contains(&held)
                });
                walk.advance(transition, scene.places, &mut fields);
                let stations = &window.held[&step];
                self.prior
                    .at_places(walk, stations, &mut scratch, &mut fields);
                values.clear();
                values.extend(cells.iter().map(|cell| {
                    match scene.places[cell.place as usize].station {
                        Some(station) => stations.signal[layout.slot(station)],
                        None => fields[cell.place as usize],
                    }
                }));
                present.push(Present {
                    snapshots: &window.held,
                    means,
                    shocks,
                    values,
                });
            }
            self.condition(step, &cells, &mut present)?;
            for (batch, (.., walk, values, fold)) in batches.iter().zip(&mut walkers) {
                let frame = (index, step, &cells[..]);
                self.outlet.send(
                    frame,
                    values,
                    walk.own.iter(),
                    &mut walk.random,
                    (&mut **fold, batch.len()),
                )?;
            }
        }
        walkers.into_iter().for_each(|(.., fold)| fold.finish());
        Ok(())
    }

    /// Turns each batch's values from draws of the prior into draws of the posterior.
    fn condition(
        &self,
        step: usize,
        cells: &[Cell],
        batches: &mut [Present],
    ) -> Result<(), ModelError> {
        let mut row_of = vec![None; self.scene.places.len()];
        cells
            .iter()
            .enumerate()
            .for_each(|(row, cell)| row_of[cell.place as usize] = Some(row));
        let spread = self.draw.scales.step_scale(step).sqrt() as f32;
        for batch in &mut *batches {
            batch
                .values
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value *= spread);
        }
        for (around, shares) in self.patches.iter().zip(&self.layout.shares) {
            let rows: Vec<_> = shares
                .iter()
                .filter_map(|share| Some((row_of[share.index]?, share.weight)))
                .collect();
            if rows.is_empty() {
                continue;
            }
            let local = around.at(step, self.problem.data.steps)?;
            let slots: Vec<_> = around
                .stations
                .iter()
                .map(|&station| self.layout.slot(station))
                .collect();
            let whitened: Vec<_> = batches
                .iter()
                .map(|batch| batch.whitened(&local, &slots))
                .collect();
            for rows in rows.chunks(CELLS_PER_BLOCK) {
                let cells: Vec<Cell> = rows.iter().map(|&(row, _)| cells[row]).collect();
                let places: Vec<usize> = cells.iter().map(|cell| cell.place as usize).collect();
                let block = Block {
                    places: places
                        .iter()
                        .map(|&place| self.scene.places[place])
                        .collect(),
                    points: linalg::rows(&self.layout.points, &places),
                    cells,
                };
                let Kriged {
                    means,
                    features,
                    leverage,
                } = local.krige(&block, self.scene.covariates)?;
                let loadings = narrow(faer::concat![[features, leverage]].as_ref());
                let mut corrections = vec![[0.0; BATCH]; rows.len()];
                for (batch, whitened) in batches.iter_mut().zip(&whitened) {
                    corrections
                        .iter_mut()
                        .zip(&means)
                        .for_each(|(lanes, &mean)| lanes.fill(mean as f32));
                    add_product(
                        as_matrix(&mut corrections),
                        -spread,
                        whitened.as_ref(),
                        loadings.transpose(),
                    );
                    for (&(row, weight), correction) in rows.iter().zip(&corrections) {
                        batch.values[row] = add_scaled(batch.values[row], weight, correction);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Present<'_> {
    /// A row per realisation: its whitened observations, and then the coefficients' shocks.
    fn whitened(&self, local: &Local, slots: &[usize]) -> faer::Mat<f32> {
        let count = local.observations.len();
        let mut drawn = Matrix::zeros(BATCH, count + self.shocks.ncols());
        for (column, observation) in local.observations.iter().enumerate() {
            let values = observation
                .step
                .map_or(self.means, |step| &self.snapshots[&step].readings);
            drawn
                .col_as_slice_mut(column)
                .copy_from_slice(&values[slots[observation.station]].map(f64::from));
        }
        linalg::solve_lower(&local.factor, drawn.subcols_mut(0, count).transpose_mut());
        drawn.get_mut(.., count..).copy_from(self.shocks);
        narrow(drawn.as_ref())
    }
}
