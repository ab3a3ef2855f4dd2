//! Eight small covariance matrices, one in each lane, and the regression of their last members on all before.
//!
//! Everything here is fast only inside `vector::dispatch`.

use super::lanes::{LANES, Lanes, each_lane, keep_loop};
use super::vector::{ln, register_width};

/// The rows that are stored together.
pub const TILE: usize = 4;
/// How many members, at the end, are regressed on those before them.
pub const TARGETS: usize = 8;

#[derive(Default)]
pub struct Stack {
    /// The lower triangle: for each [`TILE`] rows, their entries column by column. Diagonals become reciprocals.
    panels: Vec<[Lanes; TILE]>,
    /// Each member's weight in each target's standardised residual.
    pub weights: Vec<[Lanes; TARGETS]>,
}

#[inline(always)]
fn start(panel: usize) -> usize {
    TILE * panel * (panel + 1) / 2
}

impl Stack {
    /// `size` is a multiple of [`TILE`].
    #[inline(always)]
    pub fn resize(&mut self, size: usize) {
        self.panels.resize(
            self.panels.len().max(start(size / TILE)),
            [Lanes::ZERO; TILE],
        );
        self.weights.clear();
        self.weights.resize(size, [Lanes::ZERO; TARGETS]);
    }

    /// The columns of some [`TILE`] rows, up to the last one's diagonal.
    #[inline(always)]
    pub fn panel(&mut self, panel: usize) -> &mut [[Lanes; TILE]] {
        &mut self.panels[start(panel)..start(panel + 1)]
    }

    /// Fills the weights, and returns the log determinant of the targets' conditional covariance: NaN if it has none.
    /// `present` is 1 for each target that counts and 0 for the others.
    #[inline(always)]
    pub fn regress(&mut self, present: &[Lanes; TARGETS]) -> Lanes {
        // The running sums must stay in registers, and AVX2's or NEON's hold a quarter of what AVX-512's do.
        if register_width() >= LANES {
            self.regress_in_parts::<TILE, TARGETS>(present)
        } else {
            self.regress_in_parts::<2, 4>(present)
        }
    }

    /// Sums `SIDE` × `SIDE` entries of a tile, or `RUN` targets, at a time. The result's bits depend on neither.
    #[inline(always)]
    fn regress_in_parts<const SIDE: usize, const RUN: usize>(
        &mut self,
        present: &[Lanes; TARGETS],
    ) -> Lanes {
        let size = self.weights.len();
        self.factor::<SIDE>(size / TILE);
        let mut scales = Lanes::splat(1.0);
        for column in (0..size).rev() {
            let own = column / TILE;
            let scale = self.panels[start(own) + column][column % TILE];
            for first in (0..TARGETS / RUN).map(|run| run * RUN) {
                let mut sums = [Lanes::ZERO; RUN];
                // Weights that are not yet known are still zero, so whole tiles can be summed.
                let tiles = self.weights.as_chunks::<TILE>().0;
                for (panel, rows) in tiles.iter().enumerate().skip(own) {
                    let entries = &self.panels[start(panel) + column];
                    for row in 0..TILE {
                        for target in 0..RUN {
                            sums[target] =
                                sums[target].less_product(entries[row], rows[row][first + target]);
                        }
                    }
                    keep_loop();
                }
                for (weight, &sum) in self.weights[column][first..].iter_mut().zip(&sums) {
                    *weight = sum * scale;
                }
            }
            if let Some(target) = (column + TARGETS).checked_sub(size) {
                self.weights[column][target] = present[target] * scale;
                scales = scales * scale;
            }
        }
        // The second term carries a NaN through.
        scales.map(
            #[inline(always)]
            |scale| -2.0 * ln(scale) + 0.0 * scale,
        )
    }

    /// Cholesky, a tile at a time.
    #[inline(always)]
    fn factor<const SIDE: usize>(&mut self, panels: usize) {
        for panel in 0..panels {
            let (done, rows) = self.panels[..start(panel + 1)].split_at_mut(start(panel));
            for earlier in 0..panel {
                let (first, pivots) = (earlier * TILE, &done[start(earlier)..start(earlier + 1)]);
                let mut tile = reduced_tile::<SIDE>(rows, &pivots[..first]);
                for column in 0..TILE {
                    for before in 0..column {
                        let (known, pivot) = (tile[before], pivots[first + before][column]);
                        tile[column] = each_lane(
                            #[inline(always)]
                            |row| tile[column][row].less_product(known[row], pivot),
                        );
                    }
                    let scale = pivots[first + column][column];
                    tile[column] = each_lane(
                        #[inline(always)]
                        |row| tile[column][row] * scale,
                    );
                }
                rows[first..first + TILE].copy_from_slice(&tile);
                keep_loop();
            }
            let first = panel * TILE;
            let mut tile = reduced_tile::<SIDE>(rows, &rows[..first]);
            for column in 0..TILE {
                for before in 0..column {
                    let known = tile[before];
                    tile[column] = each_lane(
                        #[inline(always)]
                        |row| tile[column][row].less_product(known[row], known[column]),
                    );
                }
                let scale = tile[column][column].map(
                    #[inline(always)]
                    |pivot| pivot.sqrt().recip(),
                );
                tile[column] = each_lane(
                    #[inline(always)]
                    |row| tile[column][row] * scale,
                );
                tile[column][column] = scale;
            }
            rows[first..].copy_from_slice(&tile);
        }
    }
}

/// The tile that follows the columns in `pivots`, less what those columns explain.
#[inline(always)]
fn reduced_tile<const SIDE: usize>(
    rows: &[[Lanes; TILE]],
    pivots: &[[Lanes; TILE]],
) -> [[Lanes; TILE]; TILE] {
    let mut tile = [[Lanes::ZERO; TILE]; TILE];
    for left in (0..TILE / SIDE).map(|part| part * SIDE) {
        for top in (0..TILE / SIDE).map(|part| part * SIDE) {
            let mut sums = [[Lanes::ZERO; SIDE]; SIDE];
            for column in 0..SIDE {
                for row in 0..SIDE {
                    sums[column][row] = rows[pivots.len() + left + column][top + row];
                }
            }
            for (own, pivot) in rows.iter().zip(pivots) {
                for column in 0..SIDE {
                    for row in 0..SIDE {
                        sums[column][row] =
                            sums[column][row].less_product(own[top + row], pivot[left + column]);
                    }
                }
                keep_loop();
            }
            for column in 0..SIDE {
                for row in 0..SIDE {
                    tile[left + column][top + row] = sums[column][row];
                }
            }
        }
    }
    tile
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::lanes::LANES;
    use crate::stats::linalg::{add_to_diagonal, cholesky, invert_lower};
    use crate::stats::random::{normals, stream};

    #[test]
    fn weights_are_the_last_rows_of_the_inverse_factor() {
        let (mut stack, mut random) = (Stack::default(), stream(1, &[]));
        for size in [28, 8, 12] {
            let matrices = [(); LANES].map(|()| {
                let root = normals(&mut random, size, size);
                let mut matrix = &root * root.transpose();
                add_to_diagonal(&mut matrix, |_| 1.0);
                matrix
            });
            let fill = |stack: &mut Stack| {
                stack.resize(size);
                for panel in 0..size / TILE {
                    for (column, rows) in stack.panel(panel).iter_mut().enumerate() {
                        *rows = each_lane(|row| {
                            Lanes(each_lane(|lane| {
                                matrices[lane][(panel * TILE + row, column)]
                            }))
                        });
                    }
                }
            };
            let present = [Lanes::splat(1.0); TARGETS];
            let weights = |stack: &Stack| {
                stack
                    .weights
                    .iter()
                    .flatten()
                    .map(|weight| weight.0)
                    .collect::<Vec<_>>()
            };
            fill(&mut stack);
            let wide = (
                stack.regress_in_parts::<TILE, TARGETS>(&present).0,
                weights(&stack),
            );
            fill(&mut stack);
            let log_det = stack.regress_in_parts::<2, 4>(&present);
            assert_eq!((log_det.0, weights(&stack)), wide);
            for (lane, matrix) in matrices.into_iter().enumerate() {
                let (inverse, first) = (invert_lower(&cholesky(matrix).unwrap()), size - TARGETS);
                let expected: f64 = (first..size)
                    .map(|row| -2.0 * inverse[(row, row)].ln())
                    .sum();
                assert!((log_det.0[lane] - expected).abs() < 1e-9);
                for (member, target) in (0..size * TARGETS).map(|at| (at / TARGETS, at % TARGETS)) {
                    let gap =
                        stack.weights[member][target].0[lane] - inverse[(first + target, member)];
                    assert!(gap.abs() < 1e-10);
                }
            }
        }
    }
}
