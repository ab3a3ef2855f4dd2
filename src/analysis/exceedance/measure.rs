//! Statistics over time of each cell in each realisation, updated a step at a time.

use std::array::from_fn;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::stats::batch::{BATCH, Batch, add_scaled};
use crate::stats::lanes::keep_loop;
use crate::stats::vector::dispatch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Statistic {
    Mean,
    StepsAbove(f32),
    /// The value of a rank for each span, 1 being the highest.
    Highest(Vec<usize>),
}

/// A statistic of each of some consecutive spans of steps, averaged over the spans.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measure {
    pub statistic: Statistic,
    pub spans: Vec<Range<usize>>,
    /// Being above each of these is an event to count.
    pub bounds: Vec<f32>,
    /// Keeps every realisation's value, to map their distribution.
    pub mapped: bool,
}

impl Measure {
    /// How many values a cell holds during a span, and the sign that makes them its highest.
    pub fn depth(&self, span: usize) -> (usize, f32) {
        let Statistic::Highest(ranks) = &self.statistic else {
            return (1, 1.0);
        };
        let from_bottom = self.spans[span].len() + 1 - ranks[span];
        if from_bottom < ranks[span] {
            (from_bottom, -1.0)
        } else {
            (ranks[span], 1.0)
        }
    }
}

/// One batch's progress through a measure. It holds memory only during the measure's spans.
#[derive(Default)]
pub struct Running {
    span: usize,
    state: Vec<Batch>,
    total: Vec<Batch>,
}

impl Running {
    /// Gives each cell's value at the measure's last step.
    pub fn step(&mut self, measure: &Measure, step: usize, values: &[Batch]) -> Option<Vec<Batch>> {
        let span = measure
            .spans
            .get(self.span)
            .filter(|span| span.contains(&step))?;
        let (depth, sign) = measure.depth(self.span);
        let (start, scale) = match measure.statistic {
            Statistic::Mean => (0.0, 1.0 / span.len() as f32),
            Statistic::StepsAbove(_) => (0.0, 1.0),
            Statistic::Highest(_) => (f32::NEG_INFINITY, sign),
        };
        self.state.resize(values.len() * depth, [start; BATCH]);
        let state = &mut self.state[..];
        dispatch(
            #[inline(always)]
            || match measure.statistic {
                Statistic::Mean => {
                    for (sum, &value) in state
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(values.as_flattened())
                    {
                        *sum += value;
                    }
                }
                Statistic::StepsAbove(level) => {
                    for (count, &value) in state
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(values.as_flattened())
                    {
                        *count += if value > level { 1.0 } else { 0.0 };
                    }
                }
                Statistic::Highest(_) => {
                    for (highest, value) in state.chunks_exact_mut(depth).zip(values) {
                        insert(highest, add_scaled([0.0; BATCH], sign, value));
                    }
                }
            },
        );
        if step + 1 < span.end {
            return None;
        }
        self.total.resize(values.len(), [0.0; BATCH]);
        for (total, state) in self
            .total
            .iter_mut()
            .zip(std::mem::take(&mut self.state).chunks(depth))
        {
            *total = add_scaled(*total, scale, &state[depth - 1]);
        }
        self.span += 1;
        (self.span == measure.spans.len()).then(|| {
            self.total
                .as_flattened_mut()
                .iter_mut()
                .for_each(|total| *total /= self.span as f32);
            std::mem::take(&mut self.total)
        })
    }
}

/// Keeps each lane's highest values in descending order.
#[inline(always)]
fn insert(highest: &mut [Batch], mut value: Batch) {
    for slot in highest {
        keep_loop();
        let held = *slot;
        *slot = from_fn(
            #[inline(always)]
            |lane| {
                if value[lane] > held[lane] {
                    value[lane]
                } else {
                    held[lane]
                }
            },
        );
        value = from_fn(
            #[inline(always)]
            |lane| {
                if value[lane] > held[lane] {
                    held[lane]
                } else {
                    value[lane]
                }
            },
        );
    }
}
