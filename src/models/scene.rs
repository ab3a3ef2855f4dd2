//! Joint realisations over places and steps, delivered a batch at a time so that memory never holds them all.

use std::ops::Range;
use std::sync::Mutex;

use super::ModelError;
use super::predictor::{Cell, CovariateSource, Place, Predictor, Target, Targets};
use super::progress::Progress;
pub use crate::stats::batch::{BATCH, Batch};

/// What to simulate. Realisation k is coherent across all of it.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub places: &'a [Place],
    /// Ascending calendar steps.
    pub steps: &'a [i64],
    /// The ascending indices of the places needed at `steps[index]`. `None` means all, always.
    pub wanted: Option<&'a (dyn Fn(usize) -> Vec<u32> + Sync)>,
    pub covariates: &'a dyn CovariateSource,
    pub target: Target,
    /// Asks for [`Frame::continuous`].
    pub continuous: bool,
    pub realisations: usize,
    pub seed: u64,
    pub progress: &'a Progress,
}

impl Scene<'_> {
    /// Seeds what is particular to these places and steps, so that separate requests with one seed do not share it.
    pub fn fingerprint(&self) -> u64 {
        let positions = self
            .places
            .iter()
            .flat_map(|place| [place.position.lon.to_bits(), place.position.lat.to_bits()]);
        let parts = positions.chain(self.steps.iter().map(|&step| step as u64));
        parts.fold(0, |print: u64, part| {
            print.rotate_left(7).wrapping_add(part)
        })
    }

    /// The cells needed at `steps[index]`.
    pub fn cells(&self, index: usize) -> Vec<Cell> {
        self.wanted.map_or_else(
            || self.all_cells(index),
            |wanted| self.cells_of(wanted(index), index),
        )
    }

    /// Every place at `steps[index]`, wanted or not.
    pub fn all_cells(&self, index: usize) -> Vec<Cell> {
        self.cells_of(0..self.places.len() as u32, index)
    }

    pub fn targets<'a>(&'a self, cells: &'a [Cell]) -> Targets<'a> {
        Targets {
            places: self.places,
            cells,
            covariates: self.covariates,
        }
    }

    fn cells_of(&self, places: impl IntoIterator<Item = u32>, index: usize) -> Vec<Cell> {
        places
            .into_iter()
            .map(|place| Cell {
                place,
                step: self.steps[index],
            })
            .collect()
    }
}

/// One step of one batch, in the pollutant's unit. Lanes past the batch's size hold no realisation.
pub struct Frame<'a> {
    /// The index into [`Scene::steps`].
    pub step: usize,
    pub cells: &'a [Cell],
    /// A batch for each cell.
    pub values: &'a [Batch],
    /// The expected value given the spatial fields, with noise and sites' own terms averaged out.
    /// A model that cannot tell them apart repeats `values`.
    pub continuous: Option<&'a [Batch]>,
}

/// Takes batches from any thread, in any order.
pub trait Collector: Sync {
    /// Starts a batch of at most [`BATCH`] realisations.
    fn begin(&self, realisations: Range<usize>) -> Box<dyn Fold + '_>;
}

/// Sees one batch's steps in order.
pub trait Fold {
    fn step(&mut self, frame: &Frame) -> Result<(), ModelError>;

    fn finish(self: Box<Self>) {}
}

/// Splits realisations into pieces of at most `size`.
pub fn pieces(realisations: Range<usize>, size: usize) -> Vec<Range<usize>> {
    realisations
        .clone()
        .step_by(size)
        .map(|start| start..realisations.end.min(start + size))
        .collect()
}

/// Every realisation of every cell: step by step, cell by cell.
pub fn gather(predictor: &dyn Predictor, scene: &Scene) -> Result<Vec<f32>, ModelError> {
    let mut starts = vec![0];
    for index in 0..scene.steps.len() {
        starts.push(starts[index] + scene.cells(index).len() * scene.realisations);
    }
    let values = Mutex::new(vec![0.0; starts[scene.steps.len()]]);
    let table = Table {
        values,
        starts,
        realisations: scene.realisations,
    };
    predictor.simulate(scene, &table)?;
    Ok(table.values.into_inner().expect("writers do not panic"))
}

struct Table {
    values: Mutex<Vec<f32>>,
    starts: Vec<usize>,
    realisations: usize,
}

impl Collector for Table {
    fn begin(&self, realisations: Range<usize>) -> Box<dyn Fold + '_> {
        Box::new((self, realisations))
    }
}

impl Fold for (&Table, Range<usize>) {
    fn step(&mut self, frame: &Frame) -> Result<(), ModelError> {
        let (table, batch) = self;
        let mut values = table.values.lock().expect("writers do not panic");
        for (row, value) in values[table.starts[frame.step]..]
            .chunks_mut(table.realisations)
            .zip(frame.values)
        {
            row[batch.clone()].copy_from_slice(&value[..batch.len()]);
        }
        Ok(())
    }
}
