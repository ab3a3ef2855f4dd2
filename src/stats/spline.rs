//! Low-rank thin-plate splines in one or two dimensions (Wood 2003). In one they are natural cubics.

use super::linalg::{self, Matrix, product};
use super::moments::mean_and_sd;

/// Eigenvalues below this share of the largest are rounding error.
const NEGLIGIBLE: f64 = 1e-12;

/// A basis with a straight function per dimension, then curved ones.
///
/// The bending energy of a combination is proportional to the sum of the curved ones' squared
/// coefficients. Over the knots every function has mean 0.
pub struct Spline {
    knots: Matrix,
    centre: Vec<f64>,
    spread: f64,
    /// From the radial functions to the curved ones.
    weights: Matrix,
    /// The plane that each of those contains, which is taken out.
    planes: Matrix,
}

impl Spline {
    /// Spans at most `size` functions, counting the constant, which is left to the caller.
    pub fn new(points: &Matrix, size: usize) -> Option<Self> {
        let knots = spread_out(points, (4 * size).max(100));
        let (centre, sds): (Vec<f64>, Vec<f64>) = (0..knots.ncols())
            .map(|axis| mean_and_sd(knots.col_as_slice(axis).iter().copied()))
            .unzip();
        let spread = sds.into_iter().fold(0.0, f64::max);
        let mut spline = Self {
            spread: if spread > 0.0 { spread } else { 1.0 },
            weights: Matrix::new(),
            planes: Matrix::new(),
            centre,
            knots,
        };
        let (radial, flat) = (spline.radial(&spline.knots), spline.flat(&spline.knots));
        let weights = curved_weights(&radial, &flat, size)?;
        let curved = product(radial.as_ref(), weights.as_ref());
        let planes = product(pseudo_inverse(&flat)?.as_ref(), curved.as_ref());
        let own = curved - product(flat.as_ref(), planes.as_ref());
        let scale = (own.nrows() as f64).sqrt() / own.norm_l2();
        (spline.weights, spline.planes) = (weights * scale, planes * scale);
        Some(spline)
    }

    pub fn straight(&self) -> usize {
        self.knots.ncols()
    }

    pub fn curved(&self) -> usize {
        self.weights.ncols()
    }

    /// The least and greatest knot along the first axis.
    pub fn span(&self) -> (f64, f64) {
        (self.knots[(0, 0)], self.knots[(self.knots.nrows() - 1, 0)])
    }

    /// A row per point.
    pub fn at(&self, points: &Matrix) -> Matrix {
        let flat = self.flat(points);
        let mut basis = Matrix::zeros(points.nrows(), self.straight() + self.curved());
        let (mut straight, mut curved) = basis.split_at_col_mut(self.straight());
        straight.copy_from(flat.subcols(1, self.straight()));
        let radial = self.radial(points);
        linalg::set_product(curved.as_mut(), radial.as_ref(), self.weights.as_ref());
        linalg::add_product(curved, -1.0, flat.as_ref(), self.planes.as_ref());
        basis
    }

    fn flat(&self, points: &Matrix) -> Matrix {
        Matrix::from_fn(points.nrows(), 1 + self.straight(), |row, column| {
            column.checked_sub(1).map_or(1.0, |axis| {
                (points[(row, axis)] - self.centre[axis]) / self.spread
            })
        })
    }

    fn radial(&self, points: &Matrix) -> Matrix {
        let mut distances = super::geometry::distances(points, self.knots.as_ref());
        let rate = self.spread.recip();
        if self.straight() == 1 {
            distances.iter_mut().for_each(|r| *r = (*r * rate).powi(3));
        } else {
            let bend = |r: f64| r * r * r.max(f64::MIN_POSITIVE).ln();
            distances.iter_mut().for_each(|r| *r = bend(*r));
        }
        faer::MatRef::from_column_major_slice(&distances, points.nrows(), self.knots.nrows())
            .to_owned()
    }
}

/// The distinct points in order, thinned evenly to at most `most` with both ends kept.
fn spread_out(points: &Matrix, most: usize) -> Matrix {
    let last = points.ncols() - 1;
    let mut distinct: Vec<[f64; 2]> = (0..points.nrows())
        .map(|row| [points[(row, 0)], points[(row, last)]])
        .collect();
    distinct.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    distinct.dedup();
    let count = distinct.len().min(most);
    Matrix::from_fn(count, points.ncols(), |knot, axis| {
        distinct[knot * (distinct.len() - 1) / (count - 1).max(1)][axis]
    })
}

/// Combinations of the leading eigenvectors that are orthogonal to planes, each of unit energy.
fn curved_weights(radial: &Matrix, flat: &Matrix, size: usize) -> Option<Matrix> {
    let (values, vectors) = linalg::eigen(radial)?;
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    let size = size.min(order.len());
    let leading = Matrix::from_fn(values.len(), size, |i, j| vectors[(i, order[j])]);
    let planes = product(leading.transpose(), flat.as_ref());
    let project =
        Matrix::identity(size, size) - product(planes.as_ref(), pseudo_inverse(&planes)?.as_ref());
    let weighted = Matrix::from_fn(size, size, |i, j| values[order[i]] * project[(i, j)]);
    let (energies, axes) = linalg::eigen(&product(project.as_ref(), weighted.as_ref()))?;
    let kept: Vec<usize> = (flat.ncols()..size)
        .filter(|&axis| energies[axis] > NEGLIGIBLE * values[order[0]].abs())
        .collect();
    let scaled = Matrix::from_fn(size, kept.len(), |i, j| {
        axes[(i, kept[j])] / energies[kept[j]].sqrt()
    });
    Some(product(leading.as_ref(), scaled.as_ref()))
}

/// Stations along one line leave a plane undetermined, so a plain inverse would not do.
fn pseudo_inverse(tall: &Matrix) -> Option<Matrix> {
    let (values, vectors) = linalg::eigen(&product(tall.transpose(), tall.as_ref()))?;
    let (size, least) = (values.len(), NEGLIGIBLE * values.last()?);
    let scaled = Matrix::from_fn(size, size, |i, j| match values[j] > least {
        true => vectors[(i, j)] / values[j],
        false => 0.0,
    });
    let inverse = product(scaled.as_ref(), vectors.transpose());
    Some(product(inverse.as_ref(), tall.transpose()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curved_functions_have_equal_and_separate_bending_energy() {
        let points = Matrix::from_fn(30, 1, |i, _| (i as f64 / 29.0).powi(2));
        let spline = Spline::new(&points, 8).unwrap();
        assert_eq!(spline.curved(), 6);
        // The grid reaches past the knots, where a natural spline must not bend.
        let fine = spline.at(&Matrix::from_fn(6001, 1, |i, _| i as f64 / 2000.0 - 1.0));
        let bends = Matrix::from_fn(5999, 6, |i, j| {
            fine[(i, j + 1)] - 2.0 * fine[(i + 1, j + 1)] + fine[(i + 2, j + 1)]
        });
        let energy = product(bends.transpose(), bends.as_ref());
        assert!((&energy / energy[(0, 0)] - Matrix::identity(6, 6)).norm_max() < 1e-3);
    }
}
