//! A quantity known over an area, static or by time, that can be read at any place.

mod nodes;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use nodes::{Nodes, Scatter};

use crate::stats::disaggregation::mean_over;
use crate::stats::sphere::Position;

/// The most nodes times layers in one upload, gaps included.
pub const MAX_SURFACE_VALUES: usize = 25_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surface {
    nodes: Nodes,
    intervals: Vec<Range<i64>>,
    values: Vec<f32>,
    never_negative: bool,
}

impl Surface {
    /// `values` has a layer for each interval, or one if there are none, with NaN for gaps.
    /// Intervals are seconds since 1970, in order and without overlap.
    pub fn new(nodes: Nodes, intervals: Vec<Range<i64>>, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), nodes.count() * intervals.len().max(1));
        let never_negative = !values.iter().any(|&value| value < 0.0);
        Self {
            nodes,
            intervals,
            values,
            never_negative,
        }
    }

    pub fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    pub fn intervals(&self) -> &[Range<i64>] {
        &self.intervals
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn is_static(&self) -> bool {
        self.intervals.is_empty()
    }

    /// The mean at a place over any window of seconds, or NaN where the surface does not tell.
    pub fn at(&self, position: Position) -> impl Fn(Range<i64>) -> f64 {
        let weights = self.nodes.weights(position);
        move |window| {
            let layer = |layer: usize| {
                let values = &self.values[layer * self.nodes.count()..];
                let known = weights.iter().filter(|(node, _)| !values[*node].is_nan());
                let (sum, total) = known.fold((0.0, 0.0), |(sum, total), &(node, weight)| {
                    (sum + weight * f64::from(values[node]), total + weight)
                });
                sum / total
            };
            match self.is_static() {
                true => layer(0),
                false => mean_over(&self.intervals, layer, self.never_negative, window),
            }
        }
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(&self.values[..]) + size_of_val(&self.intervals[..]) + self.nodes.memory_bytes()
    }
}
