//! The space in which distances are measured: kilometres around a network, stretched along a
//! direction and extended by covariates such as altitude.

use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

use super::linalg::Matrix;
use super::sphere::Position;
use super::vector::{Real, dispatch};

/// East, north and up at a network's centre. It is a rigid motion, so chords keep their length.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Frame {
    centre: Position,
}

impl Frame {
    pub fn around(positions: &[Position]) -> Self {
        let sum = |axis: usize| {
            positions
                .iter()
                .map(|position| position.cartesian()[axis])
                .sum()
        };
        Self {
            centre: Position::from_cartesian([0, 1, 2].map(sum)),
        }
    }

    /// A row per position, with `extra` further columns of zeros.
    pub fn points(
        &self,
        positions: impl ExactSizeIterator<Item = Position>,
        extra: usize,
    ) -> Matrix {
        let (sin_lon, cos_lon) = self.centre.lon.to_radians().sin_cos();
        let (sin_lat, cos_lat) = self.centre.lat.to_radians().sin_cos();
        let axes = [
            [-sin_lon, cos_lon, 0.0],
            [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat],
            [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat],
        ];
        let origin = self.centre.cartesian();
        let mut points = Matrix::zeros(positions.len(), 3 + extra);
        for (row, position) in positions.enumerate() {
            let point = position.cartesian();
            for (column, axis) in axes.iter().enumerate() {
                points[(row, column)] = (0..3).map(|i| axis[i] * (point[i] - origin[i])).sum();
            }
        }
        points
    }
}

/// A linear map of points, which keeps every kernel valid.
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    /// The log of how much longer a kilometre counts eastward, and north-eastward, than on
    /// average. Areas are kept.
    pub anisotropy: [f64; 2],
    /// Kilometres per unit of each further column.
    pub scales: Vec<f64>,
}

impl Stretch {
    pub fn apply(&self, points: &Matrix) -> Matrix {
        let [straight, diagonal] = self.anisotropy;
        let size = straight.hypot(diagonal).max(f64::MIN_POSITIVE);
        let (even, odd) = (size.cosh(), size.sinh() / size);
        Matrix::from_fn(
            points.nrows(),
            3 + self.scales.len(),
            |row, column| match column {
                0 => (even + odd * straight) * points[(row, 0)] + odd * diagonal * points[(row, 1)],
                1 => (even - odd * straight) * points[(row, 1)] + odd * diagonal * points[(row, 0)],
                2 => points[(row, 2)],
                _ => self.scales[column - 3] * points[(row, column)],
            },
        )
    }
}

/// The distance from each point (row) to each anchor (column), column by column.
pub fn distances<T: Real>(points: &Mat<T>, anchors: MatRef<T>) -> Vec<T> {
    let count = points.nrows();
    let mut result = vec![T::ZERO; count * anchors.nrows()];
    dispatch(
        #[inline(always)]
        || {
            for (anchor, squares) in result.chunks_exact_mut(count.max(1)).enumerate() {
                for axis in 0..points.ncols() {
                    let origin = anchors[(anchor, axis)];
                    for (square, &value) in squares.iter_mut().zip(points.col_as_slice(axis)) {
                        *square += (value - origin) * (value - origin);
                    }
                }
            }
            for value in &mut result {
                *value = value.sqrt();
            }
        },
    );
    result
}

/// The longest distance between two rows.
pub fn diameter(points: &Matrix) -> f64 {
    let from_centre = distances(points, Matrix::zeros(1, points.ncols()).as_ref());
    let radius = from_centre.iter().copied().fold(0.0, f64::max);
    let mut longest = 0.0;
    for (row, own) in from_centre.into_iter().enumerate() {
        // No distance from this row is longer than the way through the centre.
        if own + radius > longest {
            longest = distances(points, points.subrows(row, 1))
                .into_iter()
                .fold(longest, f64::max);
        }
    }
    longest
}
