//! Finds the nearest nodes in space and time, where nearness is kilometres plus a cost per step.
//!
//! A search sees only the nodes before a given one, so one index serves a whole simulation path.

use std::ops::RangeInclusive;

use super::geometry::Frame;
use super::sphere::Position;

/// A search looks at most this many steps either side of the nearest allowed one.
pub const MAX_LAG: i32 = 200;
const NODES_PER_BUCKET: usize = 12;
const MAX_BUCKETS: usize = 16 << 20;

/// A site at a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub site: u32,
    pub step: i32,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub node: Node,
    /// Only nodes with a lower index are candidates.
    pub before: u32,
    /// And only those at these steps.
    pub steps: RangeInclusive<i32>,
}

pub struct Index {
    /// Kilometres east, north and up.
    pub sites: Vec<[f64; 3]>,
    pub nodes: Vec<Node>,
    km_per_step: f64,
    steps: RangeInclusive<i32>,
    corner: [f64; 2],
    side_km: f64,
    shape: [usize; 2],
    /// Where each bucket of each step begins in `entries`.
    starts: Vec<u32>,
    /// Node and site, by ascending node within a bucket.
    entries: Vec<(u32, u32)>,
}

impl Index {
    /// Queries may be made at any of the sites, whether or not it has nodes.
    pub fn new(positions: &[Position], nodes: Vec<Node>, km_per_step: f64) -> Self {
        let points = Frame::around(positions).points(positions.iter().copied(), 0);
        let sites: Vec<[f64; 3]> = points
            .row_iter()
            .map(|row| [row[0], row[1], row[2]])
            .collect();
        let step_of = nodes.iter().map(|node| node.step);
        let steps = step_of.clone().min().unwrap_or(0)..=step_of.max().unwrap_or(0);
        let mut per_step = vec![0; (steps.end() - steps.start()) as usize + 1];
        nodes
            .iter()
            .for_each(|node| per_step[(node.step - steps.start()) as usize] += 1);
        let buckets = (per_step.iter().max().unwrap_or(&0) / NODES_PER_BUCKET)
            .min(MAX_BUCKETS / per_step.len())
            .max(1) as f64;

        let bound = |axis: usize, pick: fn(f64, f64) -> f64| {
            nodes
                .iter()
                .map(|node| sites[node.site as usize][axis])
                .reduce(pick)
                .unwrap_or(0.0)
        };
        let corner = [0, 1].map(|axis| bound(axis, f64::min));
        let [width, height] = [0, 1].map(|axis| bound(axis, f64::max) - corner[axis]);
        let side_km = (width * height / buckets)
            .sqrt()
            .max(width.max(height) / buckets)
            .max(1e-3);
        let shape = [width, height].map(|length| ((length / side_km).ceil() as usize).max(1));
        let mut index = Self {
            sites,
            nodes,
            km_per_step,
            steps,
            corner,
            side_km,
            shape,
            starts: Vec::new(),
            entries: Vec::new(),
        };
        index.fill_buckets(per_step.len());
        index
    }

    fn fill_buckets(&mut self, steps: usize) {
        let cells: Vec<[usize; 2]> = self.sites.iter().map(|site| self.cell(site)).collect();
        let bucket = |node: &Node| self.bucket(node.step, cells[node.site as usize]);
        let mut starts = vec![0u32; steps * self.shape[0] * self.shape[1] + 1];
        self.nodes.iter().for_each(|node| starts[bucket(node)] += 1);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        let mut entries = vec![(0, 0); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().rev() {
            let start = &mut starts[bucket(node)];
            *start -= 1;
            entries[*start as usize] = (id as u32, node.site);
        }
        (self.starts, self.entries) = (starts, entries);
    }

    fn cell(&self, site: &[f64; 3]) -> [usize; 2] {
        [0, 1].map(|axis| {
            (((site[axis] - self.corner[axis]) / self.side_km) as usize).min(self.shape[axis] - 1)
        })
    }

    fn bucket(&self, step: i32, [column, row]: [usize; 2]) -> usize {
        ((step - self.steps.start()) as usize * self.shape[1] + row) * self.shape[0] + column
    }

    /// The indices of up to `count` nodes, nearest first. Ties go to the lower index.
    pub fn nearest<'a>(
        &self,
        query: &Query,
        count: usize,
        best: &'a mut Vec<u64>,
    ) -> impl ExactSizeIterator<Item = u32> + Clone + use<'a> {
        best.clear();
        let (first, last) = (
            *query.steps.start().max(self.steps.start()),
            *query.steps.end().min(self.steps.end()),
        );
        let mut search = Search {
            best,
            count,
            worst: f64::INFINITY,
        };
        let centre = query.node.step.max(first).min(last);
        for lag in 0..=MAX_LAG.min(last.saturating_sub(first)) {
            if self.km_per_step * f64::from((centre - query.node.step).abs() + lag) > search.worst {
                break;
            }
            for step in [centre - lag, centre + lag]
                .into_iter()
                .skip(usize::from(lag == 0))
                .filter(|step| (first..=last).contains(step))
            {
                self.search_step(query, step, &mut search);
            }
        }
        best.iter().map(|&key| key as u32)
    }

    /// Looks through rings of buckets until none can hold a nearer node.
    fn search_step(&self, query: &Query, step: i32, search: &mut Search) {
        let origin = &self.sites[query.node.site as usize];
        let delay = self.km_per_step * f64::from((step - query.node.step).abs());
        let [column, row] = self.cell(origin);
        // Flat distances never exceed true ones, so they bound them.
        let gap = |axis: usize, cell: usize| {
            let offset = origin[axis] - self.corner[axis] - cell as f64 * self.side_km;
            (-offset).max(offset - self.side_km).max(0.0)
        };
        for ring in 0..self.shape[0].max(self.shape[1]) {
            if delay + ring.saturating_sub(1) as f64 * self.side_km > search.worst {
                break;
            }
            for y in row.saturating_sub(ring)..=(row + ring).min(self.shape[1] - 1) {
                let stride = if y.abs_diff(row) == ring { 1 } else { 2 * ring };
                for x in (0..=2 * ring)
                    .step_by(stride)
                    .filter_map(|x| (column + x).checked_sub(ring))
                    .filter(|&x| x < self.shape[0])
                {
                    let reach = search.worst - delay;
                    if gap(0, x).powi(2) + gap(1, y).powi(2) > reach * reach {
                        continue;
                    }
                    let bucket = self.bucket(step, [x, y]);
                    let entries = &self.entries
                        [self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
                    for &(id, site) in entries.iter().take_while(|(id, _)| *id < query.before) {
                        search.offer(
                            delay + super::sphere::chord(*origin, self.sites[site as usize]),
                            id,
                        );
                    }
                }
            }
        }
    }
}

struct Search<'a> {
    /// Ascending. Each holds a distance's bits above a node's index.
    best: &'a mut Vec<u64>,
    count: usize,
    worst: f64,
}

impl Search<'_> {
    #[inline]
    fn offer(&mut self, distance: f64, id: u32) {
        if distance > self.worst {
            return;
        }
        let key = u64::from((distance as f32).to_bits()) << 32 | u64::from(id);
        self.best
            .insert(self.best.partition_point(|&other| other < key), key);
        if self.best.len() >= self.count {
            self.best.truncate(self.count);
            self.worst = f32::from_bits((self.best[self.count - 1] >> 32) as u32)
                .next_up()
                .into();
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::random::stream;

    #[test]
    fn it_finds_what_sorting_all_nodes_finds() {
        let mut random = stream(1, &[]);
        let spread = |site| if site < 300 { 2.0 } else { 9.0 };
        let positions: Vec<Position> = (0..320)
            .map(|site| Position {
                lon: random.random_range(-1.0..1.0) * spread(site),
                lat: 50.0 + random.random_range(-0.5..0.5) * spread(site),
            })
            .collect();
        let nodes: Vec<Node> = (0..3000)
            .map(|_| Node {
                site: random.random_range(0..300),
                step: random.random_range(-3..9),
            })
            .collect();
        let index = Index::new(&positions, nodes.clone(), 25.0);
        for _ in 0..300 {
            let node = Node {
                site: random.random_range(0..320),
                step: random.random_range(-6..14),
            };
            let query = Query {
                node,
                before: 1 << random.random_range(0..13),
                steps: i32::MIN..=random.random_range(-5..12),
            };
            let nearness = |other: Node| {
                positions[other.site as usize].distance_km(positions[node.site as usize])
                    + 25.0 * f64::from((other.step - node.step).abs())
            };
            let allowed = nodes
                .iter()
                .take(query.before as usize)
                .filter(|other| query.steps.contains(&other.step));
            let mut expected: Vec<f64> = allowed.map(|&other| nearness(other)).collect();
            expected.sort_by(f64::total_cmp);
            let got: Vec<f64> = index
                .nearest(&query, 16, &mut Vec::new())
                .map(|id| nearness(nodes[id as usize]))
                .collect();
            assert_eq!(got.len(), expected.len().min(16));
            assert!(
                got.iter()
                    .zip(&expected)
                    .all(|(got, expected)| (got - expected).abs() < 1e-3),
                "{query:?}"
            );
        }
    }
}
