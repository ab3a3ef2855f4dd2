//! Dense linear algebra on one thread, so that results never depend on the thread count.

use std::ops::Range;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::linalg::{matmul, triangular_inverse, triangular_solve};
use faer::traits::ComplexField;
use faer::{Accum, Auto, Mat, MatMut, MatRef, Par};

use super::vector::{Real, dispatch};

pub type Matrix = Mat<f64>;

/// How many of a triangle's columns go into one product.
const STRIP: usize = 12;

pub fn product<T: ComplexField>(left: MatRef<T>, right: MatRef<T>) -> Mat<T> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    set_product(result.as_mut(), left, right);
    result
}

pub fn set_product<T: ComplexField>(result: MatMut<T>, left: MatRef<T>, right: MatRef<T>) {
    matmul::matmul(result, Accum::Replace, left, right, T::one_impl(), Par::Seq);
}

/// `result += scale · left · right`
pub fn add_product<T: ComplexField>(
    result: MatMut<T>,
    scale: T,
    left: MatRef<T>,
    right: MatRef<T>,
) {
    matmul::matmul(result, Accum::Add, left, right, scale, Par::Seq);
}

/// Strips of a triangle's columns. Plain products with them are faster than faer's triangular one at a network's size.
fn strips(size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..size)
        .step_by(STRIP)
        .map(move |start| start..size.min(start + STRIP))
}

/// `result = left · upper`, where `upper` holds zeros below its diagonal.
pub fn set_product_upper<T: ComplexField>(
    mut result: MatMut<T>,
    left: MatRef<T>,
    upper: MatRef<T>,
) {
    for strip in strips(upper.ncols()) {
        set_product(
            result.as_mut().get_mut(.., strip.clone()),
            left.get(.., ..strip.end),
            upper.get(..strip.end, strip),
        );
    }
}

/// `row · upper · rowᵀ` for each row, where `upper` holds zeros below its diagonal.
pub fn quadratic_forms(rows: MatRef<f32>, upper: MatRef<f32>) -> Vec<f32> {
    let mut totals = vec![0.0; rows.nrows()];
    let mut scratch = Mat::zeros(rows.nrows(), STRIP);
    for strip in strips(upper.ncols()) {
        let mut weighted = scratch.get_mut(.., ..strip.len());
        set_product(
            weighted.as_mut(),
            rows.get(.., ..strip.end),
            upper.get(..strip.end, strip.clone()),
        );
        add_row_dots(&mut totals, weighted.as_ref(), rows.get(.., strip));
    }
    totals
}

/// The dot product of each pair of rows.
pub fn row_dots<T: Real>(left: MatRef<T>, right: MatRef<T>) -> Vec<T> {
    let mut totals = vec![T::ZERO; left.nrows()];
    add_row_dots(&mut totals, left, right);
    totals
}

fn add_row_dots<T: Real>(totals: &mut [T], left: MatRef<T>, right: MatRef<T>) {
    dispatch(
        #[inline(always)]
        || {
            for column in 0..left.ncols() {
                let pairs = slice(left.col(column)).iter().zip(slice(right.col(column)));
                for (total, (left, right)) in totals.iter_mut().zip(pairs) {
                    *total += *left * *right;
                }
            }
        },
    );
}

/// `symmetric −= factor · factorᵀ`
pub fn subtract_square(symmetric: &mut Matrix, factor: MatRef<f64>) {
    const BLOCK: usize = 48;
    // Mirroring a triangle costs about as much as this many columns of the product.
    if factor.ncols() < 64 {
        return add_product(symmetric.as_mut(), -1.0, factor, factor.transpose());
    }
    let size = symmetric.nrows();
    for start in (0..size).step_by(BLOCK) {
        let end = size.min(start + BLOCK);
        let (_, _, _, mut rest) = symmetric.split_at_mut(start, start);
        add_product(
            rest.as_mut().subcols_mut(0, end - start),
            -1.0,
            factor.get(start.., ..),
            factor.get(start..end, ..).transpose(),
        );
        let (mut corner, mut across, down, _) = rest.split_at_mut(end - start, end - start);
        across.copy_from(down.transpose());
        // A filter can amplify the rounding errors of a matrix that is mirrored only in part.
        for column in 1..end - start {
            (0..column).for_each(|row| corner[(row, column)] = corner[(column, row)]);
        }
    }
}

/// The lower factor, or `None` if the matrix is not positive definite.
pub fn cholesky(mut matrix: Matrix) -> Option<Matrix> {
    let size = matrix.nrows();
    let scratch = llt::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    llt::cholesky_in_place(
        matrix.as_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    for column in 1..size {
        matrix.col_as_slice_mut(column)[..column].fill(0.0);
    }
    Some(matrix)
}

/// The log determinant of the matrix whose Cholesky factor is given.
pub fn log_det(factor: &Matrix) -> f64 {
    2.0 * (0..factor.nrows())
        .map(|i| factor[(i, i)].ln())
        .sum::<f64>()
}

/// `columns ← lower⁻¹ · columns`
pub fn solve_lower(lower: &Matrix, columns: MatMut<f64>) {
    triangular_solve::solve_lower_triangular_in_place(lower.as_ref(), columns, Par::Seq);
}

pub fn invert_lower(lower: &Matrix) -> Matrix {
    let mut inverse = Mat::zeros(lower.nrows(), lower.ncols());
    triangular_inverse::invert_lower_triangular(inverse.as_mut(), lower.as_ref(), Par::Seq);
    inverse
}

/// The inverse of the matrix whose Cholesky factor is given.
pub fn inverse(factor: &Matrix) -> Matrix {
    let root = invert_lower(factor);
    product(root.transpose(), root.as_ref())
}

/// Ascending eigenvalues and their eigenvectors, from the lower triangle of a symmetric matrix.
pub fn eigen(symmetric: &Matrix) -> Option<(Vec<f64>, Matrix)> {
    let size = symmetric.nrows();
    let mut params = <SelfAdjointEvdParams as Auto<f64>>::auto();
    // Divide and conquer wins far below faer's default threshold.
    params.recursion_threshold = 32;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        params.into(),
    );
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    evd::self_adjoint_evd(
        symmetric.as_ref(),
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        params.into(),
    )
    .ok()?;
    Some((values.column_vector().iter().copied().collect(), vectors))
}

pub fn add_to_diagonal(matrix: &mut Matrix, amount: impl Fn(usize) -> f64) {
    for i in 0..matrix.nrows() {
        matrix[(i, i)] += amount(i);
    }
}

/// The rows and columns at the given indices.
pub fn select(symmetric: &Matrix, indices: &[usize]) -> Matrix {
    Mat::from_fn(indices.len(), indices.len(), |i, j| {
        symmetric[(indices[i], indices[j])]
    })
}

pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub fn narrow(matrix: MatRef<f64>) -> Mat<f32> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] as f32)
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// `target += scale · source`
#[inline(always)]
pub fn add_scaled<T: Copy + std::ops::Mul<Output = T> + std::ops::AddAssign>(
    target: &mut [T],
    scale: T,
    source: &[T],
) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// The rows at the given indices.
pub fn rows(matrix: &Matrix, indices: &[usize]) -> Matrix {
    Mat::from_fn(indices.len(), matrix.ncols(), |i, j| {
        matrix[(indices[i], j)]
    })
}

#[inline(always)]
pub fn slice_mut<T>(column: faer::ColMut<'_, T>) -> &mut [T] {
    column
        .try_as_col_major_mut()
        .expect("owned matrices are column-major")
        .as_slice_mut()
}

pub fn add_column(target: faer::ColMut<f64>, source: faer::ColRef<f64>) {
    if target.row_stride() == 1 && source.row_stride() == 1 {
        return super::vector::dispatch(
            #[inline(always)]
            || add_scaled(slice_mut(target), 1.0, slice(source)),
        );
    }
    faer::zip!(target, source).for_each(|faer::unzip!(target, source)| *target += *source);
}

/// Replaces a square matrix with the mean of itself and its transpose.
pub fn symmetrise(matrix: &mut Matrix) {
    for column in 1..matrix.ncols() {
        let (left, right) = matrix.split_at_col_mut(column);
        let (across, down) = (
            left.row_mut(column).transpose_mut(),
            right.col_mut(0).subrows_mut(0, column),
        );
        faer::zip!(across, down).for_each(|faer::unzip!(across, down)| {
            *across = 0.5 * (*across + *down);
            *down = *across;
        });
    }
}

#[inline(always)]
pub fn slice<T>(column: faer::ColRef<'_, T>) -> &[T] {
    column
        .try_as_col_major()
        .expect("owned matrices are column-major")
        .as_slice()
}

pub fn widen(matrix: MatRef<f32>) -> Matrix {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)].into())
}

/// The columns at the given indices.
pub fn columns(matrix: MatRef<f32>, indices: impl ExactSizeIterator<Item = usize>) -> Mat<f32> {
    let mut result = Mat::zeros(matrix.nrows(), indices.len());
    for (column, index) in indices.enumerate() {
        result
            .col_as_slice_mut(column)
            .copy_from_slice(slice(matrix.col(index)));
    }
    result
}

/// `columns ← lower⁻ᵀ · columns`
pub fn solve_lower_transposed(lower: MatRef<f64>, columns: MatMut<f64>) {
    triangular_solve::solve_upper_triangular_in_place(lower.transpose(), columns, Par::Seq);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random::{normals, stream};

    #[test]
    fn subtracting_a_wide_square_reads_the_lower_triangle_and_leaves_exact_symmetry() {
        let random = &mut stream(1, &[]);
        for size in [1, 7, 48, 55, 130] {
            let (mut matrix, factor) = (normals(random, size, size), normals(random, size, 70));
            let lower = Matrix::from_fn(size, size, |i, j| matrix[(i.max(j), i.min(j))]);
            subtract_square(&mut matrix, factor.as_ref());
            assert_eq!(matrix, matrix.transpose());
            assert!((lower - &factor * factor.transpose() - matrix).norm_max() < 1e-12);
        }
    }

    #[test]
    fn products_with_a_triangle_equal_the_dense_ones() {
        let random = &mut stream(2, &[]);
        for size in [1, 11, 12, 13, 70] {
            let (rows, root) = (normals(random, 37, size), normals(random, size, 2 * size));
            let upper = invert_lower(&cholesky(&root * root.transpose()).unwrap())
                .transpose()
                .to_owned();
            let (dense, mut result) = (&rows * &upper, normals(random, 37, size));
            set_product_upper(result.as_mut(), rows.as_ref(), upper.as_ref());
            assert!((result - &dense).norm_max() < 1e-12);
            let expected = dense * rows.transpose();
            let forms = quadratic_forms(
                narrow(rows.as_ref()).as_ref(),
                narrow(upper.as_ref()).as_ref(),
            );
            for (row, form) in forms.into_iter().enumerate() {
                assert!((f64::from(form) - expected[(row, row)]).abs() < 1e-4);
            }
        }
    }
}
