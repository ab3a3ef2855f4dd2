//! Covers the globe with overlapping patches, each of which predicts from its own stations.
//!
//! A place near an edge blends the patches on both sides, so maps have no seams.
//! The patches depend on the network alone, so a place gets the same numbers in every request.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::models::gaussian::problem::Problem;
use crate::models::predictor::Place;
use crate::stats::geometry::Frame;
use crate::stats::sphere::{EARTH_RADIUS_KM, Position};

/// A square is divided while this many stations lie within [`REACH`] sides of its centre.
const CROWD: usize = 24;
const REACH: f64 = 1.1;
/// A square is then 40 m wide.
const MAX_DEPTH: u32 = 20;
/// A square reaches this many sides past each edge.
const OVERLAP: f64 = 0.1;
/// Stations are chosen among this many nearest, by their distance in each of so many directions.
const CANDIDATES: usize = 256;
const SECTORS: usize = 8;
/// A patch takes stations until they have about this many readings at a step, or it has the most.
pub const READINGS_PER_STEP: usize = 32;
const MAX_STATIONS: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patch {
    Square(Square),
    /// A named station is predicted from its own surroundings, and its own past.
    Station(usize),
}

/// Of longitude and latitude, with a side of 360° halved `depth` times.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Square {
    depth: u32,
    column: u32,
    row: u32,
}

/// A patch's say in the prediction at one place. A place's weights sum to one.
#[derive(Clone, Copy)]
pub struct Share {
    pub index: usize,
    pub weight: f32,
}

pub struct Patches {
    positions: Vec<Position>,
    /// The share of the steps at which each station has a reading.
    rates: Vec<f64>,
    /// The stations that have readings.
    tree: RTree<GeomWithData<[f64; 3], usize>>,
}

impl Patches {
    pub fn new(problem: &Problem) -> Self {
        let (sites, counts) = (problem.data.sites(), problem.reading_counts());
        let reporting = (0..sites.len()).filter(|&station| counts[station] > 0);
        let steps = problem.data.steps_with_readings().count().max(1) as f64;
        Self {
            tree: RTree::bulk_load(
                reporting
                    .map(|station| GeomWithData::new(sites[station], station))
                    .collect(),
            ),
            rates: counts.iter().map(|&count| count as f64 / steps).collect(),
            positions: problem.data.positions(),
        }
    }

    /// The places that each patch covers, in order.
    pub fn sort(&self, places: &[Place]) -> BTreeMap<Patch, Vec<Share>> {
        let (mut sorted, mut unnamed) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (index, place) in places.iter().enumerate() {
            let share = Share { index, weight: 1.0 };
            match place.station {
                Some(station) => sorted
                    .entry(Patch::Station(station))
                    .or_default()
                    .push(share),
                None => unnamed.push(share),
            }
        }
        let (mut open, mut totals) = (vec![(Square::WORLD, unnamed)], vec![0.0; places.len()]);
        while let Some((square, shares)) = open.pop() {
            if shares.is_empty() {
                continue;
            }
            if !self.is_crowded(square) {
                sorted.insert(Patch::Square(square), shares);
                continue;
            }
            open.extend(square.quarters().map(|quarter| {
                let weight = quarter.weight();
                let shares = shares.iter().map(|&Share { index, .. }| Share {
                    index,
                    weight: weight(places[index].position),
                });
                (quarter, shares.filter(|share| share.weight > 0.0).collect())
            }));
        }
        sorted
            .values()
            .flatten()
            .for_each(|share| totals[share.index] += share.weight);
        sorted
            .values_mut()
            .flatten()
            .for_each(|share| share.weight /= totals[share.index]);
        sorted
    }

    /// The most telling first, beginning with a named station itself.
    pub fn stations(&self, patch: Patch) -> Vec<usize> {
        let (centre, side_km, named) = match patch {
            Patch::Station(station) => (self.positions[station], 0.0, Some(station)),
            Patch::Square(square) => (square.centre(), square.side_km(), None),
        };
        let nearest = self
            .tree
            .nearest_neighbor_iter(centre.cartesian())
            .map(|found| found.data);
        let candidates: Vec<usize> = nearest
            .filter(|&station| Some(station) != named)
            .take(CANDIDATES)
            .collect();
        let mut wanted = READINGS_PER_STEP as f64;
        let is_wanted = |&station: &usize| {
            wanted -= self.rates[station];
            wanted + self.rates[station] > 0.0
        };
        let others = self
            .ranked(candidates, centre, 0.5 * side_km)
            .take_while(is_wanted);
        named.into_iter().chain(others).take(MAX_STATIONS).collect()
    }

    /// Beyond a radius, a station counts as further for each nearer one in its direction.
    /// Otherwise one city could fill the list, and leave the other sides unseen.
    fn ranked(
        &self,
        nearest: Vec<usize>,
        centre: Position,
        radius_km: f64,
    ) -> impl Iterator<Item = usize> {
        let offsets = Frame::around(&[centre])
            .points(nearest.iter().map(|&station| self.positions[station]), 0);
        let mut screens = [1.0; SECTORS];
        let remoteness = |(station, offset): (usize, faer::RowRef<f64>)| {
            let beyond = offset.norm_l2() - radius_km;
            if beyond <= 0.0 {
                return (beyond, station);
            }
            let turns = (offset[1].atan2(offset[0]) + PI) / TAU;
            let screen = &mut screens[(turns * SECTORS as f64) as usize % SECTORS];
            (
                beyond * std::mem::replace(screen, *screen + self.rates[station]),
                station,
            )
        };
        let mut ranked: Vec<_> = nearest
            .into_iter()
            .zip(offsets.row_iter())
            .map(remoteness)
            .collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, station)| station)
    }

    fn is_crowded(&self, square: Square) -> bool {
        let mut near = self.tree.locate_within_distance(
            square.centre().cartesian(),
            (REACH * square.side_km()).powi(2),
        );
        square.depth < MAX_DEPTH && near.nth(CROWD - 1).is_some()
    }
}

impl Square {
    const WORLD: Self = Self {
        depth: 0,
        column: 0,
        row: 0,
    };

    fn side(self) -> f64 {
        360.0 / f64::from(1 << self.depth)
    }

    fn side_km(self) -> f64 {
        self.side().to_radians() * EARTH_RADIUS_KM
    }

    fn centre(self) -> Position {
        let [lon, lat] =
            [self.column, self.row].map(|at| (f64::from(at) + 0.5) * self.side() - 180.0);
        Position { lon, lat }
    }

    fn quarters(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarter| Self {
            depth: self.depth + 1,
            column: 2 * self.column + quarter % 2,
            row: 2 * self.row + quarter / 2,
        })
    }

    /// One inside, and fading to zero across each edge.
    fn weight(self) -> impl Fn(Position) -> f32 {
        let (centre, side) = (self.centre(), self.side());
        let fade =
            move |degrees: f64| (0.5 + (0.5 - degrees / side) / (2.0 * OVERLAP)).clamp(0.0, 1.0);
        move |Position { lon, lat }| {
            let east = (lon - centre.lon).abs();
            (fade(east.min((360.0 - east).abs())) * fade((lat - centre.lat).abs())) as f32
        }
    }
}
