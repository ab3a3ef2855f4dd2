//! Orders stations into small groups, each with the earlier stations that it is conditioned on.
//!
//! The first groups are spread over the whole network and carry the long-range dependence. Later ones fill in between.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::random::stream;
use super::stacked::TARGETS;

const NEIGHBOURS: usize = 18;
/// Each wave of groups multiplies the number of stations placed by this.
const GROWTH: usize = 3;

pub struct Group {
    /// Nearest first.
    pub neighbours: Vec<usize>,
    pub own: Vec<usize>,
}

/// `counts` is each station's number of readings. Stations without any are left out.
pub fn groups(sites: &[[f64; 3]], counts: &[usize]) -> Vec<Group> {
    let most = counts.iter().copied().max().unwrap_or(0);
    let mut order: Vec<usize> = (0..sites.len())
        .filter(|&station| counts[station] > 0)
        .collect();
    order.shuffle(&mut stream(0, &[]));
    // Stations that report most come first, so that the others find them when they report.
    order.sort_by_key(|&station| Reverse((4 * counts[station] + most / 2) / most));
    let (mut groups, mut placed) = (Vec::new(), 0);
    while placed < order.len() {
        let end = (GROWTH * placed).max(TARGETS).min(order.len());
        arrange(&mut order[placed..end], sites);
        let ranked = (0..end).map(|rank| GeomWithData::new(sites[order[rank]], rank));
        let tree = RTree::bulk_load(ranked.collect());
        for own in order[placed..end].chunks(TARGETS) {
            let earlier = |&station: &usize| {
                let ranks = tree
                    .nearest_neighbor_iter(sites[station])
                    .map(|found| found.data);
                ranks.filter(|&rank| rank < placed)
            };
            // The members take turns, so that each has its own nearest among them.
            let mut searches: Vec<_> = own.iter().map(earlier).collect();
            let mut neighbours = Vec::new();
            for turn in (0..own.len()).cycle() {
                if neighbours.len() == NEIGHBOURS.min(placed) {
                    break;
                }
                let found = searches[turn].next().map(|rank| order[rank]);
                neighbours.extend(found.filter(|station| !neighbours.contains(station)));
            }
            groups.push(Group {
                neighbours,
                own: own.to_vec(),
            });
            drop(searches);
            placed += own.len();
        }
    }
    groups
}

/// Halves along the widest axis, again and again, so that each run of [`TARGETS`] stations lies close together.
fn arrange(stations: &mut [usize], sites: &[[f64; 3]]) {
    if stations.len() <= TARGETS {
        return;
    }
    let width = |axis: usize| {
        let values = stations.iter().map(|&station| sites[station][axis]);
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let axis = (0..3)
        .max_by(|&a, &b| width(a).total_cmp(&width(b)))
        .unwrap_or(0);
    stations.sort_by(|&a, &b| sites[a][axis].total_cmp(&sites[b][axis]));
    let (low, high) = stations.split_at_mut(stations.len().div_ceil(TARGETS) / 2 * TARGETS);
    arrange(low, sites);
    arrange(high, sites);
}
