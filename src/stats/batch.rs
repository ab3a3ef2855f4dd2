//! Realisations side by side, so that one vector instruction advances many.

use faer::MatMut;

use super::lanes::keep_loop;

pub const BATCH: usize = 32;

/// One quantity in each realisation of a batch.
pub type Batch = [f32; BATCH];

/// A row per realisation, a column per quantity.
pub fn as_matrix(batches: &mut [Batch]) -> MatMut<'_, f32> {
    let count = batches.len();
    MatMut::from_column_major_slice_mut(batches.as_flattened_mut(), BATCH, count)
}

/// `total + scale · term`
#[inline(always)]
pub fn add_scaled(total: Batch, scale: f32, term: &Batch) -> Batch {
    keep_loop();
    std::array::from_fn(
        #[inline(always)]
        |lane| total[lane] + scale * term[lane],
    )
}

pub fn add(totals: &mut [Batch], terms: &[Batch]) {
    super::vector::dispatch(
        #[inline(always)]
        || super::linalg::add_scaled(totals.as_flattened_mut(), 1.0, terms.as_flattened()),
    );
}
