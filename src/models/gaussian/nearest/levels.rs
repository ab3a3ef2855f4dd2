//! Integrates the lasting levels out of one group's likelihood, given what its neighbours' means say of them.

use crate::stats::linalg::{self, Matrix, add_product, product};

/// One group's readings given the levels. Stations are its neighbours and then its own; columns are the regressors and then the readings.
pub struct GroupSums {
    /// The whitened products of each station's indicator and each column.
    pub gram: Matrix,
    pub log_det: f64,
    /// The neighbours' means of each column, and the covariance of what those hold besides the levels.
    pub means: Matrix,
    pub errors: Matrix,
}

impl GroupSums {
    /// The columns' products and the log determinant, when the stations' levels have this covariance.
    pub fn without_levels(&self, lasting: &Matrix) -> Option<(Matrix, f64)> {
        let (known, stations) = (self.means.nrows(), lasting.nrows());
        let station = |index: usize| index.checked_sub(known).unwrap_or(index);
        let mut joint = Matrix::from_fn(known + stations, known + stations, |i, j| {
            lasting[(station(i), station(j))]
        });
        let mut corner = joint.get_mut(..known, ..known);
        corner += &self.errors;
        let factor = linalg::cholesky(joint)?;
        let mut whitened = self.means.clone();
        linalg::solve_lower(&factor.get(..known, ..known).to_owned(), whitened.as_mut());
        // Given the means, the levels are `expected` plus `spread` times standard normals.
        let expected = product(factor.get(known.., ..known), whitened.as_ref());
        let spread = factor.get(known.., known..);

        let (among, across, _, own) = self.gram.split_at(stations, stations);
        let (mut gram, mut pulls) = (own.to_owned(), across.to_owned());
        add_product(pulls.as_mut(), -1.0, among, expected.as_ref());
        add_product(gram.as_mut(), -1.0, across.transpose(), expected.as_ref());
        add_product(gram.as_mut(), -1.0, expected.transpose(), pulls.as_ref());
        let mut precision = product(spread.transpose(), product(among, spread).as_ref());
        linalg::add_to_diagonal(&mut precision, |_| 1.0);
        let precision = linalg::cholesky(precision)?;
        let mut explained = product(spread.transpose(), pulls.as_ref());
        linalg::solve_lower(&precision, explained.as_mut());
        add_product(
            gram.as_mut(),
            -1.0,
            explained.transpose(),
            explained.as_ref(),
        );
        Some((gram, self.log_det + linalg::log_det(&precision)))
    }
}
