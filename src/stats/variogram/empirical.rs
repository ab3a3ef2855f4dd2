//! Half the mean squared difference between readings, by distance and time lag.

use faer::MatRef;
use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use crate::stats::linalg::{Matrix, add_product, product};
use crate::stats::sphere::{Position, chord};

/// Stations are paired in blocks of this many, so that memory does not grow with their square.
const BLOCK: usize = 256;

/// Equal classes of distance, each closed above, at each time lag from 0 to `max_lag`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bins {
    pub max_km: f64,
    pub count: usize,
    pub max_lag: usize,
}

impl Bins {
    /// Fifteen classes up to a third of the network's diagonal, or all of it if stations are few.
    pub fn suited_to(positions: &[Position], max_lag: usize) -> Self {
        let points: Vec<[f64; 3]> = positions.iter().map(|at| at.cartesian()).collect();
        let corner = |pick: fn(f64, f64) -> f64| {
            [0, 1, 2].map(|axis| points.iter().map(|at| at[axis]).reduce(pick).unwrap_or(0.0))
        };
        let diagonal = chord(corner(f64::min), corner(f64::max));
        let share = if points.len() < 20 { 1.001 } else { 1.0 / 3.0 };
        Self {
            max_km: (share * diagonal).max(1e-3),
            count: 15,
            max_lag,
        }
    }

    fn edge_km(&self, class: usize) -> f64 {
        self.max_km * class as f64 / self.count as f64
    }
}

/// The pairs of readings in one class of distance at one time lag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = VariogramBin)]
pub struct Bin {
    /// In steps.
    pub lag: usize,
    pub from_km: f64,
    /// 0 for the pairs of a station with itself.
    pub to_km: f64,
    /// The mean distance of the pairs.
    pub distance_km: f64,
    pub pairs: u64,
    /// Half their mean squared difference.
    pub gamma: f64,
}

impl Bin {
    /// The distance at which a model describes this bin: 0 only for the very same site.
    pub fn model_km(&self) -> f64 {
        self.distance_km.max(1e-9 * self.to_km)
    }
}

/// The bins that hold any pair, by lag and then by distance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Empirical {
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    pairs: f64,
    km: f64,
    squares: f64,
}

/// A row per station, a column per step, and zero in every gap.
struct Panel {
    points: Vec<[f64; 3]>,
    present: Matrix,
    centred: Matrix,
    squared: Matrix,
}

impl Empirical {
    /// `values` run step by step, with NaN in the gaps.
    pub fn compute(positions: &[Position], values: &[f64], bins: &Bins) -> Self {
        let panel = Panel::new(positions, values);
        let lags = (bins.max_lag + 1).min(panel.present.ncols());
        let bins = (0..lags).into_par_iter().flat_map_iter(|lag| {
            let classes = panel.sums(lag, bins).into_iter().enumerate();
            classes
                .filter(|(_, sums)| sums.pairs > 0.0)
                .map(move |(class, sums)| Bin {
                    lag,
                    from_km: bins.edge_km(class.saturating_sub(1)),
                    to_km: bins.edge_km(class),
                    distance_km: sums.km / sums.pairs,
                    pairs: sums.pairs as u64,
                    gamma: (0.5 * sums.squares / sums.pairs).max(0.0),
                })
        });
        Self {
            bins: bins.collect(),
        }
    }
}

impl Panel {
    fn new(positions: &[Position], values: &[f64]) -> Self {
        let stations = positions.len();
        let steps = values.len().checked_div(stations).unwrap_or(0);
        // Squares about one of the values cancel with little rounding, and exactly if all are equal.
        let centre = values.iter().find(|value| !value.is_nan()).unwrap_or(&0.0);
        let power = |power: i32| {
            Matrix::from_fn(stations, steps, |station, step| {
                let value = values[step * stations + station] - centre;
                if value.is_nan() {
                    0.0
                } else {
                    value.powi(power)
                }
            })
        };
        Self {
            points: positions.iter().map(|at| at.cartesian()).collect(),
            present: power(0),
            centred: power(1),
            squared: power(2),
        }
    }

    /// Class 0 pairs each station with itself. Σ(a − b)² is taken as Σa² + Σb² − 2Σab.
    fn sums<'a>(&'a self, lag: usize, bins: &Bins) -> Vec<Sums> {
        let (stations, steps) = (self.points.len(), self.present.ncols() - lag);
        let mut sums = vec![Sums::default(); bins.count + 1];
        for first in (0..stations).step_by(BLOCK) {
            let size = BLOCK.min(stations - first);
            // Without a lag, each pair counts once.
            let others = if lag == 0 { first + size } else { stations };
            let early = |all: &'a Matrix| -> MatRef<'a, f64> { all.submatrix(0, 0, others, steps) };
            let late = |all: &'a Matrix| all.submatrix(first, lag, size, steps).transpose();
            let pairs = product(early(&self.present), late(&self.present));
            let mut squares = product(early(&self.squared), late(&self.present));
            for (scale, left, right) in [
                (1.0, &self.present, &self.squared),
                (-2.0, &self.centred, &self.centred),
            ] {
                add_product(squares.as_mut(), scale, early(left), late(right));
            }
            for (column, station) in (first..first + size).enumerate() {
                for other in 0..if lag == 0 { station } else { stations } {
                    let km = chord(self.points[station], self.points[other]);
                    let class = (km / bins.max_km * bins.count as f64).ceil() as usize;
                    if let Some(sums) = sums.get_mut(class.max(usize::from(station != other))) {
                        sums.pairs += pairs[(other, column)];
                        sums.km += pairs[(other, column)] * km;
                        sums.squares += squares[(other, column)];
                    }
                }
            }
        }
        sums
    }
}
