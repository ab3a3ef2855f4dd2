//! Divides the globe into patches whose places are all predicted from the same stations.
//!
//! The division depends on the network alone, so a place gets the same numbers in every request.

use std::collections::{BTreeMap, HashMap};

use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::models::gaussian::problem::Problem;
use crate::models::predictor::Place;
use crate::stats::sphere::{EARTH_RADIUS_KM, Position};

/// A square is divided while this many stations lie within [`REACH`] sides of its centre.
const CROWD: usize = 24;
const REACH: f64 = 1.1;
/// A square is then 40 m wide.
const MAX_DEPTH: u32 = 20;
/// A patch takes stations until they have about this many readings at a step, or it has the most.
pub const READINGS_PER_STEP: usize = 32;
const MAX_STATIONS: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Patch {
    /// Of longitude and latitude, with a side of 360° halved `depth` times.
    Square { depth: u32, column: u32, row: u32 },
    /// A named station is predicted from its own surroundings, and its own past.
    Station(usize),
}

pub struct Patches {
    sites: Vec<[f64; 3]>,
    counts: Vec<usize>,
    /// The stations that have readings.
    tree: RTree<GeomWithData<[f64; 3], usize>>,
    steps_with_readings: usize,
}

impl Patches {
    pub fn new(problem: &Problem) -> Self {
        let (sites, counts) = (problem.sites(), problem.reading_counts());
        let reporting = (0..sites.len()).filter(|&station| counts[station] > 0);
        Self {
            tree: RTree::bulk_load(
                reporting
                    .map(|station| GeomWithData::new(sites[station], station))
                    .collect(),
            ),
            steps_with_readings: problem.data.steps_with_readings().count(),
            sites,
            counts,
        }
    }

    /// The indices of the places in each patch.
    pub fn sort(&self, places: impl Iterator<Item = Place>) -> BTreeMap<Patch, Vec<usize>> {
        let (mut is_crowded, mut sorted) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut last = None;
        for (index, place) in places.enumerate() {
            let at = |depth| square(place.position, depth);
            let patch = match (place.station, last) {
                (Some(station), _) => Patch::Station(station),
                (_, Some(patch @ Patch::Square { depth, .. })) if patch == at(depth) => patch,
                _ => (0..MAX_DEPTH)
                    .map(at)
                    .find(|&patch| {
                        !*is_crowded
                            .entry(patch)
                            .or_insert_with(|| self.is_crowded(patch))
                    })
                    .unwrap_or(at(MAX_DEPTH)),
            };
            last = Some(patch);
            sorted.entry(patch).or_default().push(index);
        }
        sorted
    }

    /// Nearest first, beginning with a named station itself.
    pub fn stations(&self, patch: Patch) -> Vec<usize> {
        let named = match patch {
            Patch::Station(station) => Some(station),
            Patch::Square { .. } => None,
        };
        let nearest = self
            .tree
            .nearest_neighbor_iter(self.centre(patch).0)
            .map(|found| found.data);
        let mut wanted = READINGS_PER_STEP * self.steps_with_readings;
        let is_wanted = |&station: &usize| {
            let before = wanted;
            wanted = wanted.saturating_sub(self.counts[station]);
            before > 0
        };
        let others = nearest
            .filter(|&station| Some(station) != named)
            .take_while(is_wanted);
        named.into_iter().chain(others).take(MAX_STATIONS).collect()
    }

    fn is_crowded(&self, patch: Patch) -> bool {
        let (centre, side_km) = self.centre(patch);
        let near = self
            .tree
            .locate_within_distance(centre, (REACH * side_km).powi(2));
        near.take(CROWD).count() == CROWD
    }

    /// With the length of a side.
    fn centre(&self, patch: Patch) -> ([f64; 3], f64) {
        match patch {
            Patch::Station(station) => (self.sites[station], 0.0),
            Patch::Square { depth, column, row } => {
                let side = 360.0 / f64::from(1 << depth);
                let [lon, lat] = [column, row].map(|at| (f64::from(at) + 0.5) * side - 180.0);
                (
                    Position { lon, lat }.cartesian(),
                    side.to_radians() * EARTH_RADIUS_KM,
                )
            }
        }
    }
}

fn square(Position { lon, lat }: Position, depth: u32) -> Patch {
    let [column, row] =
        [lon, lat].map(|degrees| ((degrees + 180.0) / 360.0 * f64::from(1 << depth)) as u32);
    Patch::Square { depth, column, row }
}
