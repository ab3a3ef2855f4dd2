//! Folds batches into counts, bits and slots of their own, so that their order cannot matter.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use super::events::Events;
use super::measure::{Measure, Running, Statistic};
use super::plan::Plan;
use crate::models::ModelError;
use crate::models::scene::{Batch, Collector, Fold, Frame};

pub struct Tally<'a> {
    plan: &'a Plan,
    measures: Vec<Measure>,
    steps: Vec<Mutex<Events>>,
    measured: Vec<Mutex<Measured>>,
}

/// What the realisations gave for one measure.
pub struct Measured {
    /// One for each bound.
    pub events: Vec<Events>,
    /// Cell by cell, every realisation of a measure that is mapped.
    pub values: Vec<f32>,
    /// For a mapped mean: zone by zone, every realisation's mean weighted by area and by population.
    pub zone_means: Vec<[f64; 2]>,
}

impl<'a> Tally<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let (cells, realisations) = (plan.layout.inside.len(), plan.layout.realisations);
        let events = || Events::new(cells, realisations);
        let measures = plan.measures();
        let measured = measures.iter().map(|measure| {
            let slots = if measure.mapped { realisations } else { 0 };
            let zones = if measure.statistic == Statistic::Mean {
                plan.zones.len()
            } else {
                0
            };
            Mutex::new(Measured {
                events: measure.bounds.iter().map(|_| events()).collect(),
                values: vec![0.0; cells * slots],
                zone_means: vec![[0.0; 2]; zones * slots],
            })
        });
        Self {
            plan,
            steps: plan
                .layout
                .steps
                .clone()
                .map(|_| Mutex::new(events()))
                .collect(),
            measured: measured.collect(),
            measures,
        }
    }

    /// The events of each step, and the outcome of each of [`Plan::measures`].
    pub fn finish(self) -> (Vec<Events>, Vec<Measured>) {
        fn open<T>(locked: Vec<Mutex<T>>) -> Vec<T> {
            locked
                .into_iter()
                .map(|it| it.into_inner().expect("writers do not panic"))
                .collect()
        }
        (open(self.steps), open(self.measured))
    }

    fn record(
        &self,
        index: usize,
        batch: &Range<usize>,
        values: &[Batch],
        continuous: &[Batch],
    ) -> Result<(), ModelError> {
        if values
            .iter()
            .chain(continuous)
            .any(|lanes| !lanes[..batch.len()].iter().all(|value| value.is_finite()))
        {
            return Err(ModelError::Numerical("a realisation is not finite".into()));
        }
        let (mut measured, realisations) =
            (lock(&self.measured[index]), self.plan.layout.realisations);
        for (events, &bound) in measured.events.iter_mut().zip(&self.measures[index].bounds) {
            events.add(batch, bound, values, continuous);
        }
        for (slots, lanes) in measured.values.chunks_mut(realisations).zip(values) {
            slots[batch.clone()].copy_from_slice(&lanes[..batch.len()]);
        }
        for (slots, zone) in measured
            .zone_means
            .chunks_mut(realisations)
            .zip(&self.plan.zones)
        {
            zone.add_means(&self.plan.weights, continuous, &mut slots[batch.clone()]);
        }
        Ok(())
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("writers do not panic")
}

impl Collector for Tally<'_> {
    fn begin(&self, batch: Range<usize>) -> Box<dyn Fold + '_> {
        let running = self.measures.iter().map(|_| Default::default()).collect();
        Box::new(BatchFold {
            tally: self,
            batch,
            running,
        })
    }
}

struct BatchFold<'a> {
    tally: &'a Tally<'a>,
    batch: Range<usize>,
    /// Each measure of the target and of the continuous field.
    running: Vec<(Running, Running)>,
}

impl Fold for BatchFold<'_> {
    fn step(&mut self, frame: &Frame) -> Result<(), ModelError> {
        let Self {
            tally,
            batch,
            running,
        } = self;
        let continuous = frame
            .continuous
            .expect("the scene asks for the continuous field");
        lock(&tally.steps[frame.step]).add(
            batch,
            tally.plan.threshold as f32,
            frame.values,
            continuous,
        );
        for (index, (measure, (of_target, of_field))) in
            tally.measures.iter().zip(running).enumerate()
        {
            let field = if measure.bounds.is_empty() {
                None
            } else {
                of_field.step(measure, frame.step, continuous)
            };
            if let Some(values) = of_target.step(measure, frame.step, frame.values) {
                tally.record(index, batch, &values, &field.unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
