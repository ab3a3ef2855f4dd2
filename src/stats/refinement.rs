//! Fills a raster from a costly, mostly smooth function, by evaluating it only where interpolation fails.

use std::ops::Range;

/// A pixel's column and row.
pub type Pixel = [usize; 2];

/// A rectangle of pixels whose corners are known. Both corners are inclusive.
#[derive(Clone, Copy)]
struct Patch {
    low: Pixel,
    high: Pixel,
}

impl Patch {
    /// The corners, the middles of the sides and the centre.
    fn nodes(self) -> impl Iterator<Item = Pixel> {
        let [columns, rows] = [0, 1].map(|axis| self.cuts(axis));
        rows.into_iter()
            .flat_map(move |row| columns.map(|column| [column, row]))
    }

    fn cuts(self, axis: usize) -> [usize; 3] {
        let (low, high) = (self.low[axis], self.high[axis]);
        [low, low.midpoint(high), high]
    }

    fn quarters(self) -> [Self; 4] {
        let [columns, rows] = [0, 1].map(|axis| self.cuts(axis));
        [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[across, down]| Self {
            low: [columns[across], rows[down]],
            high: [columns[across + 1], rows[down + 1]],
        })
    }

    fn has_gaps(self) -> bool {
        (0..2).any(|axis| self.high[axis] - self.low[axis] > 1)
    }

    fn contains(self, pixel: Pixel) -> bool {
        (0..2).all(|axis| (self.low[axis]..=self.high[axis]).contains(&pixel[axis]))
    }
}

/// A square of values, row by row. NaN where it has not been filled.
pub struct Raster {
    side: usize,
    pub values: Vec<f32>,
    is_exact: Vec<bool>,
}

/// How closely a function is followed.
pub struct Detail<'a> {
    /// The side of the first patches. Half of it is the narrowest feature that cannot be missed.
    pub patch: usize,
    /// Pixels where the function may have a narrow peak. They are always evaluated.
    pub peaks: &'a [Pixel],
    /// Whether an interpolated value may stand for the exact one.
    pub is_alike: &'a dyn Fn(f32, f32) -> bool,
}

impl Raster {
    pub fn new(side: usize) -> Self {
        Self {
            side,
            values: vec![f32::NAN; side * side],
            is_exact: vec![false; side * side],
        }
    }

    /// Fills a rectangle. `evaluate` gets a batch of new pixels each time that the patches halve.
    pub fn fill<E>(
        &mut self,
        [columns, rows]: [&Range<usize>; 2],
        detail: &Detail,
        mut evaluate: impl FnMut(&[Pixel]) -> Result<Vec<f32>, E>,
    ) -> Result<(), E> {
        let spans = |range: &Range<usize>| {
            let end = range.end;
            let span = move |start: usize| (start, (start + detail.patch).min(end - 1));
            range.clone().step_by(detail.patch).map(span)
        };
        let patch = |(left, right), (top, bottom)| Patch {
            low: [left, top],
            high: [right, bottom],
        };
        let mut open: Vec<_> = spans(rows)
            .flat_map(|down| spans(columns).map(move |across| patch(across, down)))
            .collect();
        let mut settled = Vec::new();
        while !open.is_empty() {
            let mut fresh = Vec::new();
            for pixel in open.iter().flat_map(|patch| patch.nodes()) {
                let index = self.index(pixel);
                if !std::mem::replace(&mut self.is_exact[index], true) {
                    fresh.push(pixel);
                }
            }
            for (value, &pixel) in evaluate(&fresh)?.into_iter().zip(&fresh) {
                let index = self.index(pixel);
                self.values[index] = value;
            }
            for patch in std::mem::take(&mut open) {
                let fits = |node| {
                    (detail.is_alike)(self.between(patch, node), self.values[self.index(node)])
                };
                let is_smooth = patch.nodes().all(fits)
                    && !detail.peaks.iter().any(|&peak| patch.contains(peak));
                let next = if is_smooth { &mut settled } else { &mut open };
                next.extend(patch.quarters().into_iter().filter(|part| part.has_gaps()));
            }
        }
        // The smallest patches come last, so theirs are the values on shared sides.
        for patch in settled {
            for row in patch.low[1]..=patch.high[1] {
                for column in patch.low[0]..=patch.high[0] {
                    let index = self.index([column, row]);
                    if !self.is_exact[index] {
                        self.values[index] = self.between(patch, [column, row]);
                    }
                }
            }
        }
        Ok(())
    }

    fn index(&self, [column, row]: Pixel) -> usize {
        row * self.side + column
    }

    /// Bilinear interpolation of the patch's corners.
    #[inline]
    fn between(&self, Patch { low, high }: Patch, pixel: Pixel) -> f32 {
        let share =
            |axis: usize| (pixel[axis] - low[axis]) as f32 / (high[axis] - low[axis]).max(1) as f32;
        let along = |row| {
            let left = self.values[self.index([low[0], row])];
            left + (self.values[self.index([high[0], row])] - left) * share(0)
        };
        let top = along(low[1]);
        top + (along(high[1]) - top) * share(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_with_a_spike_and_a_cliff_is_followed_from_few_pixels() {
        let field = |[column, row]: Pixel| {
            let (x, y) = (column as f32, row as f32);
            let spike = 30.0 * (-(x - 77.0).hypot(y - 131.0)).exp();
            let cliff = if x + 0.3 * y > 220.0 { 20.0 } else { 0.0 };
            20.0 * (x / 50.0).sin() * (y / 70.0).cos() + spike + cliff
        };
        let detail = Detail {
            patch: 16,
            peaks: &[[77, 131]],
            is_alike: &|a, b| (a - b).abs() < 1.0,
        };
        for (columns, rows) in [(3..250, 0..256), (77..78, 100..133), (5..7, 9..10)] {
            let (mut raster, mut evaluated) = (Raster::new(256), 0);
            let evaluate = |pixels: &[Pixel]| {
                evaluated += pixels.len();
                Ok::<_, ()>(pixels.iter().copied().map(field).collect())
            };
            raster.fill([&columns, &rows], &detail, evaluate).unwrap();
            assert!(evaluated < 4000, "{evaluated}");
            for (index, value) in raster.values.iter().enumerate() {
                let pixel = [index % 256, index / 256];
                match columns.contains(&pixel[0]) && rows.contains(&pixel[1]) {
                    true => assert!((value - field(pixel)).abs() < 0.6, "{pixel:?}"),
                    false => assert!(value.is_nan()),
                }
            }
        }
    }
}
