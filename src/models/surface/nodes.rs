//! Where a surface has its values, and how much each counts at a place.

use std::sync::{Arc, OnceLock};

use rstar::RTree;
use rstar::primitives::GeomWithData;
use serde::{Deserialize, Serialize};

use crate::stats::idw::SAME_PLACE_KM2;
use crate::stats::sphere::Position;

const NEIGHBOURS: usize = 8;
/// The most nodes of a grid for each one that is given, as when it is cut to a country.
const MOST_NODES_PER_POINT: usize = 5;
/// A scattered point with its share of the search tree.
const POINT_BYTES: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Nodes {
    /// Row by row from the south-west. Both axes rise and have two values or more; `lon` may pass 180.
    Grid {
        lon: Vec<f64>,
        lat: Vec<f64>,
    },
    Points(Arc<Scatter>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Scatter {
    pub positions: Vec<Position>,
    #[serde(skip)]
    search: OnceLock<Search>,
}

#[derive(Debug)]
struct Search {
    tree: RTree<GeomWithData<[f64; 3], usize>>,
    /// Twice the widest gap between a point and its nearest neighbour, squared.
    reach_km2: f64,
}

impl Nodes {
    /// A grid if these distinct positions lie on one, and each position's node.
    pub fn arrange(positions: Vec<Position>) -> (Self, Vec<usize>) {
        let axis = |coordinate: &dyn Fn(&Position) -> f64| {
            let mut axis: Vec<_> = positions.iter().map(coordinate).collect();
            axis.sort_by(f64::total_cmp);
            axis.dedup();
            axis
        };
        // A gap of half the globe means that the grid crosses the 180th meridian.
        let gap = axis(&|at| at.lon)
            .windows(2)
            .find(|pair| pair[1] - pair[0] > 180.0)
            .map(|pair| pair[0]);
        let east = |at: &Position| {
            if Some(at.lon) <= gap {
                at.lon + 360.0
            } else {
                at.lon
            }
        };
        let (lon, lat) = (axis(&east), axis(&|at| at.lat));
        let count = positions.len();
        if 2 * count < 3 * lon.len().max(lat.len())
            || lon.len().min(lat.len()) < 2
            || lon.len() * lat.len() > MOST_NODES_PER_POINT * count
        {
            let scatter = Scatter {
                positions,
                search: OnceLock::new(),
            };
            return (Self::Points(scatter.into()), (0..count).collect());
        }
        let node = |at: &Position| {
            lat.partition_point(|&y| y < at.lat) * lon.len()
                + lon.partition_point(|&x| x < east(at))
        };
        let nodes = positions.iter().map(node).collect();
        (Self::Grid { lon, lat }, nodes)
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Grid { lon, lat } => lon.len() * lat.len(),
            Self::Points(scatter) => scatter.positions.len(),
        }
    }

    /// West, south, east and north of the nodes themselves.
    pub fn bbox(&self) -> [f64; 4] {
        match self {
            Self::Grid { lon, lat } => [lon[0], lat[0], lon[lon.len() - 1], lat[lat.len() - 1]],
            Self::Points(scatter) => scatter.positions.iter().fold(
                [180.0, 90.0, -180.0, -90.0],
                |[west, south, east, north], at| {
                    [
                        at.lon.min(west),
                        at.lat.min(south),
                        at.lon.max(east),
                        at.lat.max(north),
                    ]
                },
            ),
        }
    }

    pub(super) fn memory_bytes(&self) -> usize {
        match self {
            Self::Grid { lon, lat } => size_of_val(&lon[..]) + size_of_val(&lat[..]),
            Self::Points(_) => self.count() * POINT_BYTES,
        }
    }

    /// Bilinear on a grid, by inverse squared distance among points, and empty out of reach.
    pub(super) fn weights(&self, at: Position) -> Vec<(usize, f64)> {
        match self {
            Self::Grid { lon, lat } => {
                let across = [0.0, 360.0, -360.0]
                    .iter()
                    .find_map(|turn| bracket(lon, at.lon + turn));
                let Some(((column, x), (row, y))) = across.zip(bracket(lat, at.lat)) else {
                    return Vec::new();
                };
                let (below, above) = (row * lon.len() + column, (row + 1) * lon.len() + column);
                vec![
                    (below, (1.0 - x) * (1.0 - y)),
                    (below + 1, x * (1.0 - y)),
                    (above, (1.0 - x) * y),
                    (above + 1, x * y),
                ]
            }
            Self::Points(scatter) => {
                let search = scatter
                    .search
                    .get_or_init(|| Search::new(&scatter.positions));
                let nearest = search
                    .tree
                    .nearest_neighbor_iter_with_distance_2(at.cartesian())
                    .take(NEIGHBOURS);
                nearest
                    .filter(|(_, km2)| *km2 <= search.reach_km2)
                    .map(|(point, km2)| (point.data, km2.max(SAME_PLACE_KM2).recip()))
                    .collect()
            }
        }
    }
}

impl Search {
    fn new(positions: &[Position]) -> Self {
        let points = positions
            .iter()
            .enumerate()
            .map(|(node, at)| GeomWithData::new(at.cartesian(), node));
        let tree = RTree::bulk_load(points.collect());
        let gap_km2 = |at: &Position| {
            tree.nearest_neighbor_iter_with_distance_2(at.cartesian())
                .nth(1)
                .map_or(f64::INFINITY, |(_, km2)| km2)
        };
        let reach_km2 = 4.0 * positions.iter().map(gap_km2).fold(0.0, f64::max);
        Self { tree, reach_km2 }
    }
}

/// The node below a coordinate and the share of the way to the next. The outer nodes hold for half a cell more.
fn bracket(axis: &[f64], coordinate: f64) -> Option<(usize, f64)> {
    let below = axis
        .partition_point(|&node| node <= coordinate)
        .clamp(1, axis.len() - 1)
        - 1;
    let share = (coordinate - axis[below]) / (axis[below + 1] - axis[below]);
    ((share - 0.5).abs() <= 1.0 + 1e-9).then(|| (below, share.clamp(0.0, 1.0)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::surface::Surface;

    fn read(points: &[(f64, f64, f32)], lon: f64, lat: f64) -> f64 {
        let (nodes, order) = Nodes::arrange(
            points
                .iter()
                .map(|&(lon, lat, _)| Position { lon, lat })
                .collect(),
        );
        let mut values = vec![f32::NAN; nodes.count()];
        order
            .iter()
            .zip(points)
            .for_each(|(&node, point)| values[node] = point.2);
        Surface::new(nodes, Vec::new(), values).at(Position { lon, lat })(0..1)
    }

    #[test]
    fn grids_are_bilinear_across_the_180th_meridian() {
        let grid = [
            (179.0, 0.0, 0.0),
            (-179.0, 0.0, 4.0),
            (179.0, 2.0, 8.0),
            (-179.0, 2.0, 28.0),
        ];
        assert_eq!(read(&grid, -179.5, 0.5), 3.0 + 2.0 + 3.0);
        assert_eq!(read(&grid, 178.1, 2.9), 8.0);
        assert!(read(&grid, 0.0, 1.0).is_nan() && read(&grid, 179.0, 3.1).is_nan());
        assert_eq!(read(&grid[..3], 180.0, 1.0), 4.0);
    }

    #[test]
    fn scattered_points_have_a_reach() {
        let points = [(0.0, 0.0, 1.0), (1.0, 0.0, 3.0)];
        assert!((read(&points, 0.5, 0.3) - 2.0).abs() < 1e-9);
        assert!(read(&points, 3.1, 0.0).is_nan());
    }
}
