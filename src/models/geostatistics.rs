//! A data set's readings as nodes of a space-time index, for the models that krige in moving neighbourhoods.

use std::ops::{Range, RangeInclusive};

use super::dataset::Dataset;
use super::predictor::{Cell, Place, Targets};
use crate::stats::kriging::Weights;
use crate::stats::neighbours::{Index, MAX_LAG, Node, Query};
use crate::stats::sphere::Position;
use crate::stats::variogram::Model;

/// How neighbours are chosen.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Neighbourhood {
    pub count: usize,
    /// The α in nearness h_S + α h_T. `None` keeps to the target's own step.
    pub km_per_step: Option<f64>,
}

/// The readings near some steps, and the sites of some places. Sites are the stations and then the places.
pub struct Layout<'a> {
    data: &'a Dataset,
    places: &'a [Place],
    neighbourhood: Neighbourhood,
    pub nodes: Vec<Node>,
    /// The reading at each node.
    pub values: Vec<f64>,
}

impl<'a> Layout<'a> {
    /// For targets at calendar steps within `span`.
    pub fn new(
        data: &'a Dataset,
        places: &'a [Place],
        span: RangeInclusive<i64>,
        neighbourhood: Neighbourhood,
    ) -> Self {
        let reach = neighbourhood.km_per_step.map_or(0, |_| i64::from(MAX_LAG));
        let offset = |step: i64| (step - data.first).clamp(0, data.steps as i64) as usize;
        let steps: Range<usize> =
            offset(span.start().min(&data.last()) - reach)..offset(span.end() + reach + 1);
        let readings = steps.flat_map(|step| {
            let seen = data
                .row(step)
                .iter()
                .enumerate()
                .filter(|(_, value)| !value.is_nan());
            seen.map(move |(site, &value)| {
                (
                    Node {
                        site: site as u32,
                        step: step as i32,
                    },
                    value,
                )
            })
        });
        let (nodes, values) = readings.unzip();
        Self {
            data,
            places,
            neighbourhood,
            nodes,
            values,
        }
    }

    pub fn node(&self, cell: Cell) -> Node {
        let site = self.places[cell.place as usize]
            .station
            .unwrap_or(self.data.stations.len() + cell.place as usize);
        Node {
            site: site as u32,
            step: (cell.step - self.data.first) as i32,
        }
    }

    /// Takes the nodes, to which a simulation may have added its own.
    pub fn index(&mut self) -> Index {
        let positions: Vec<Position> = self
            .data
            .positions()
            .into_iter()
            .chain(self.places.iter().map(|place| place.position))
            .collect();
        Index::new(
            &positions,
            std::mem::take(&mut self.nodes),
            self.neighbourhood.km_per_step.unwrap_or(0.0),
        )
    }

    /// A search among the nodes before `before`. A lead hides that many steps up to the node's own, and all later ones.
    pub fn query(&self, node: Node, before: usize, lead: Option<usize>) -> Query {
        let first = self
            .neighbourhood
            .km_per_step
            .map_or(node.step, |_| i32::MIN);
        let last = match lead {
            Some(lead) => node.step - lead as i32,
            None => self
                .neighbourhood
                .km_per_step
                .map_or(node.step, |_| i32::MAX),
        };
        Query {
            node,
            before: before as u32,
            steps: first..=last,
        }
    }

    /// What the station that a cell names reported at its step.
    pub fn reading(&self, cell: Cell) -> Option<f64> {
        let station = self.places[cell.place as usize].station?;
        let step = usize::try_from(cell.step - self.data.first)
            .ok()
            .filter(|&step| step < self.data.steps)?;
        Some(self.data.row(step)[station]).filter(|value| !value.is_nan())
    }
}

/// Kriges cells from the readings alone. The weights' nodes index the layout's `values`.
pub fn krige<'a>(
    data: &'a Dataset,
    targets: &Targets<'a>,
    models: &[Model],
    neighbourhood: Neighbourhood,
    lead: Option<usize>,
) -> (Layout<'a>, Weights) {
    let steps = targets.cells.iter().map(|cell| cell.step);
    let span = steps.clone().min().unwrap_or(data.first) - lead.unwrap_or(0) as i64
        ..=steps.max().unwrap_or(data.first);
    let mut layout = Layout::new(data, targets.places, span, neighbourhood);
    let queries: Vec<Query> = targets
        .cells
        .iter()
        .map(|&cell| layout.query(layout.node(cell), layout.values.len(), lead))
        .collect();
    let weights = Weights::find(&layout.index(), &queries, models, neighbourhood.count);
    (layout, weights)
}
