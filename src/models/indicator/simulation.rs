//! Sequential indicator simulation along random paths, each shared by many realisations.
//!
//! On a given path, a node's neighbours and kriging weights do not depend on the values drawn. So
//! they are found once, on all threads, and applied across realisations with vector instructions.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::IndicatorPredictor;
use crate::models::ModelError;
use crate::models::geostatistics::Layout;
use crate::models::progress::Progress;
use crate::models::scene::{BATCH, Batch, Collector, Frame, Scene, pieces};
use crate::stats::classes::{class_of, correct_order};
use crate::stats::kriging::Weights;
use crate::stats::lanes::{each_lane, keep_loop};
use crate::stats::neighbours::{Node, Query};
use crate::stats::random::{Stream, stream};
use crate::stats::vector::dispatch;

/// A path is shared by fewer realisations than asked if their class bytes would pass this.
const CLASS_BYTES: usize = 600 << 20;
pub const MAX_NODES: usize = CLASS_BYTES / BATCH;
/// Nodes whose weights are held at once.
const LEG: usize = 8192;

/// A batch of realisations: each node's class in each of them.
struct Run {
    realisations: Range<usize>,
    classes: Vec<[u8; BATCH]>,
    stream: Stream,
}

pub fn simulate(
    model: &IndicatorPredictor,
    scene: &Scene,
    collector: &dyn Collector,
) -> Result<(), ModelError> {
    let (Some(&first), Some(&last)) = (scene.steps.first(), scene.steps.last()) else {
        return Ok(());
    };
    let mut layout = Layout::new(
        &model.data,
        scene.places,
        first..=last,
        model.learned.neighbourhood,
    );
    let mut targets: Vec<Node> = Vec::new();
    for index in 0..scene.steps.len() {
        targets.extend(scene.cells(index).into_iter().map(|cell| layout.node(cell)));
        if targets.len() > MAX_NODES {
            return Err(ModelError::Invalid(format!(
                "indicator simulation takes at most {MAX_NODES} places times steps: use fewer of either"
            )));
        }
    }
    let readings = std::mem::take(&mut layout.nodes);
    let affordable = (CLASS_BYTES / (targets.len() + readings.len()).max(1) / BATCH).max(1) * BATCH;
    for shared in pieces(
        0..scene.realisations,
        model.learned.realisations_per_path.min(affordable),
    ) {
        let share = |realisation: usize| realisation as f64 / scene.realisations as f64;
        let progress = scene.progress.stage(share(shared.start), share(shared.end));
        let mut path: Vec<u32> = (0..targets.len() as u32).collect();
        path.shuffle(&mut stream(scene.seed, &[0, shared.start as u64]));
        layout.nodes = readings
            .iter()
            .copied()
            .chain(path.iter().map(|&target| targets[target as usize]))
            .collect();
        let mut node_of_target = vec![0; targets.len()];
        path.into_iter().enumerate().for_each(|(rank, target)| {
            node_of_target[target as usize] = (readings.len() + rank) as u32
        });

        let start = |realisations: Range<usize>| {
            let mut classes = Vec::with_capacity(layout.nodes.len());
            classes.extend(
                layout
                    .values
                    .iter()
                    .map(|&value| [class_of(&model.classes.cutoffs, value) as u8; BATCH]),
            );
            Run {
                stream: stream(
                    scene.seed,
                    &[1, realisations.start as u64, scene.fingerprint()],
                ),
                realisations,
                classes,
            }
        };
        let mut runs: Vec<Run> = pieces(shared, BATCH).into_iter().map(start).collect();
        walk(model, &mut layout, &mut runs, &progress.stage(0.0, 0.8))?;
        runs.into_par_iter()
            .try_for_each(|run| deliver(model, scene, &layout, &node_of_target, run, collector))?;
        progress.report(1.0)?;
    }
    Ok(())
}

/// Draws the class of every node after the readings, in order.
fn walk(
    model: &IndicatorPredictor,
    layout: &mut Layout,
    runs: &mut [Run],
    progress: &Progress,
) -> Result<(), ModelError> {
    let index = layout.index();
    for leg in pieces(layout.values.len()..index.nodes.len(), LEG) {
        progress.report(leg.start as f64 / index.nodes.len() as f64)?;
        let queries: Vec<Query> = leg
            .map(|node| layout.query(index.nodes[node], node, None))
            .collect();
        let weights = Weights::find(
            &index,
            &queries,
            &model.learned.variograms,
            model.learned.neighbourhood.count,
        );
        runs.par_iter_mut().for_each(|run| {
            dispatch(
                #[inline(always)]
                || draw_classes(model, &weights, queries.len(), run),
            )
        });
    }
    Ok(())
}

#[inline(always)]
fn draw_classes(model: &IndicatorPredictor, weights: &Weights, nodes: usize, run: &mut Run) {
    let batches = |count| vec![[0.0_f32; BATCH]; count];
    let cutoffs = model.classes.cutoffs.len();
    let (mut known, mut below, mut scratch) = (
        batches(model.learned.neighbourhood.count),
        batches(cutoffs),
        batches(cutoffs),
    );
    for node in 0..nodes {
        for (known, &neighbour) in known.iter_mut().zip(weights.neighbours(node)) {
            let classes = run.classes.get(neighbour as usize).unwrap_or(&[0; BATCH]);
            *known = each_lane(
                #[inline(always)]
                |lane| classes[lane].into(),
            );
            keep_loop();
        }
        for (cutoff, below) in below.iter_mut().enumerate() {
            let weights = weights.weights(node, cutoff);
            let alone = weights[0] == 0.0 && weights.iter().all(|&weight| weight == 0.0);
            let mut total: Batch = [if alone {
                model.classes.share_below(cutoff) as f32
            } else {
                0.0
            }; BATCH];
            for (known, &weight) in known.iter().zip(weights) {
                total = each_lane(
                    #[inline(always)]
                    |lane| {
                        total[lane]
                            + if known[lane] <= cutoff as f32 {
                                weight
                            } else {
                                0.0
                            }
                    },
                );
                keep_loop();
            }
            *below = total;
        }
        correct_order(&mut below, &mut scratch);
        let bits = random_bits(&mut run.stream);
        let uniform: Batch = each_lane(
            #[inline(always)]
            |lane| (bits[lane] >> 8) as i32 as f32 / (1 << 24) as f32,
        );
        let mut class = [0_i32; BATCH];
        for below in &below {
            class = each_lane(
                #[inline(always)]
                |lane| class[lane] + i32::from(uniform[lane] >= below[lane]),
            );
            keep_loop();
        }
        run.classes.push(each_lane(
            #[inline(always)]
            |lane| class[lane] as u8,
        ));
    }
}

#[inline(always)]
fn random_bits(stream: &mut Stream) -> [u32; BATCH] {
    let mut bits = [0; BATCH];
    stream.fill(&mut bits);
    bits
}

/// Turns classes into values from the data's own distribution, a step at a time.
fn deliver(
    model: &IndicatorPredictor,
    scene: &Scene,
    layout: &Layout,
    node_of_target: &[u32],
    mut run: Run,
    collector: &dyn Collector,
) -> Result<(), ModelError> {
    let members: Vec<&[f32]> = (0..=model.classes.cutoffs.len())
        .map(|class| model.classes.members(class))
        .collect();
    let (mut fold, mut nodes, mut values) = (
        collector.begin(run.realisations.clone()),
        node_of_target.iter(),
        Vec::<Batch>::new(),
    );
    for step in 0..scene.steps.len() {
        scene.progress.check()?;
        let cells = scene.cells(step);
        values.clear();
        for (&cell, &node) in cells.iter().zip(&mut nodes) {
            let (classes, bits) = (&run.classes[node as usize], random_bits(&mut run.stream));
            values.push(match layout.reading(cell) {
                Some(reading) => [reading as f32; BATCH],
                None => each_lane(|lane| {
                    let members = members[usize::from(classes[lane])];
                    members[((u64::from(bits[lane]) * members.len() as u64) >> 32) as usize]
                }),
            });
        }
        fold.step(&Frame {
            step,
            cells: &cells,
            values: &values,
            continuous: scene.continuous.then_some(&values),
        })?;
    }
    fold.finish();
    Ok(())
}
