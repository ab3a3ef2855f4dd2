//! Distributions given by their probabilities below some cutoffs, and by the data's own shape within each class.

use std::sync::Arc;

use super::lanes::{each_lane, keep_loop};
use super::moments::mean_and_sd;

/// The data, sorted and divided into classes. A value equal to a cutoff is in the class below it.
#[derive(Debug)]
pub struct Classes {
    pub cutoffs: Vec<f64>,
    sorted: Vec<f32>,
    /// Where each class begins among the sorted values, and where the last ends.
    starts: Vec<usize>,
    moments: Vec<(f64, f64)>,
}

impl Classes {
    /// The cutoffs ascend. A class without data is represented by its cutoff.
    pub fn new(values: impl Iterator<Item = f64>, cutoffs: &[f64]) -> Self {
        let mut members = vec![Vec::new(); cutoffs.len() + 1];
        values.for_each(|value| members[class_of(cutoffs, value)].push(value as f32));
        let mut classes = Self {
            cutoffs: cutoffs.to_vec(),
            sorted: Vec::new(),
            starts: vec![0],
            moments: Vec::new(),
        };
        for (class, mut members) in members.into_iter().enumerate() {
            if members.is_empty() {
                members.push(cutoffs[class.min(cutoffs.len() - 1)] as f32);
            }
            members.sort_unstable_by(f32::total_cmp);
            classes
                .moments
                .push(mean_and_sd(members.iter().map(|&value| value.into())));
            classes.sorted.extend(members);
            classes.starts.push(classes.sorted.len());
        }
        classes
    }

    pub fn members(&self, class: usize) -> &[f32] {
        &self.sorted[self.starts[class]..self.starts[class + 1]]
    }

    /// The share of the data at or below a cutoff.
    pub fn share_below(&self, cutoff: usize) -> f64 {
        self.starts[cutoff + 1] as f64 / self.sorted.len() as f64
    }
}

pub fn class_of(cutoffs: &[f64], value: f64) -> usize {
    cutoffs.partition_point(|&cutoff| cutoff < value)
}

/// Makes kriged probabilities a distribution function, in each lane: the mean of an upward and a
/// downward correction.
#[inline(always)]
pub fn correct_order<const N: usize>(below: &mut [[f32; N]], scratch: &mut [[f32; N]]) {
    let mut running = [0.0; N];
    for (below, rising) in below.iter().zip(&mut *scratch) {
        running = pick(running, below, true);
        *rising = pick(running, &[1.0; N], false);
    }
    running = [1.0; N];
    for (below, rising) in below.iter_mut().zip(&scratch[..]).rev() {
        running = pick(running, below, false);
        let falling = pick(running, &[0.0; N], true);
        *below = each_lane(
            #[inline(always)]
            |lane| 0.5 * (rising[lane] + falling[lane]),
        );
    }
}

#[inline(always)]
fn pick<const N: usize>(a: [f32; N], b: &[f32; N], larger: bool) -> [f32; N] {
    keep_loop();
    each_lane(
        #[inline(always)]
        |lane| {
            if (a[lane] > b[lane]) == larger {
                a[lane]
            } else {
                b[lane]
            }
        },
    )
}

/// A distribution for each row.
#[derive(Clone, Debug)]
pub struct ClassDistributions {
    pub classes: Arc<Classes>,
    /// Row by row, the probability at or below each cutoff.
    pub below: Vec<f32>,
    /// The value of each row that is known for certain.
    pub known: Vec<Option<f32>>,
}

impl ClassDistributions {
    /// A class's probability of lying below it, and of lying in it.
    fn share(&self, row: usize, class: usize) -> (f64, f64) {
        let count = self.classes.cutoffs.len();
        let below = |cutoffs: usize| match cutoffs {
            0 => 0.0,
            _ if cutoffs > count => 1.0,
            _ => f64::from(self.below[row * count + cutoffs - 1]),
        };
        (below(class), below(class + 1) - below(class))
    }

    fn each<T>(
        &self,
        certain: impl Fn(usize, f32) -> T,
        uncertain: impl Fn(usize) -> T,
    ) -> impl Iterator<Item = T> {
        self.known.iter().enumerate().map(move |(row, known)| {
            known.map_or_else(|| uncertain(row), |value| certain(row, value))
        })
    }

    pub fn mean_and_sd(&self) -> (Vec<f32>, Vec<f32>) {
        let moments = |row| {
            let parts = self
                .classes
                .moments
                .iter()
                .enumerate()
                .map(|(class, moments)| (self.share(row, class).1, moments));
            let mean: f64 = parts.clone().map(|(share, (mean, _))| share * mean).sum();
            let variance: f64 = parts
                .map(|(share, (own, sd))| share * (sd * sd + (own - mean).powi(2)))
                .sum();
            (mean as f32, variance.max(0.0).sqrt() as f32)
        };
        self.each(|_, value| (value, 0.0), moments).unzip()
    }

    pub fn quantile(&self, p: f64) -> Vec<f32> {
        let count = self.classes.cutoffs.len();
        let quantile = |row: usize| {
            let class =
                self.below[row * count..][..count].partition_point(|&below| f64::from(below) < p);
            let ((before, within), members) = (self.share(row, class), self.classes.members(class));
            members
                [(((p - before) / within * members.len() as f64) as usize).min(members.len() - 1)]
        };
        self.each(|_, value| value, quantile).collect()
    }

    /// P(Z ≤ value), with a value for each row.
    pub fn cdf(&self, value: impl Fn(usize) -> f64) -> Vec<f32> {
        let cdf = |row| {
            let class = class_of(&self.classes.cutoffs, value(row));
            let ((before, within), members) = (self.share(row, class), self.classes.members(class));
            (before
                + within * members.partition_point(|&member| member <= value(row) as f32) as f64
                    / members.len() as f64) as f32
        };
        self.each(|row, known| f32::from(known <= value(row) as f32), cdf)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_violations_are_averaged_away() {
        let mut below = [[-0.1], [0.6], [0.4], [1.2]];
        correct_order(&mut below, &mut [[0.0]; 4]);
        assert_eq!(below, [[0.0], [0.5], [0.5], [1.0]]);
    }

    #[test]
    fn classes_keep_the_shape_of_their_data() {
        let classes = Arc::new(Classes::new([1.0, 3.0, 10.0, 30.0].into_iter(), &[3.0]));
        let rows = ClassDistributions {
            classes,
            below: vec![0.8, 0.0],
            known: vec![None, Some(7.0)],
        };
        assert!((rows.mean_and_sd().0[0] - 5.6).abs() < 1e-5);
        assert_eq!(
            [rows.quantile(0.3), rows.quantile(0.95)],
            [[1.0, 7.0], [30.0, 7.0]]
        );
        assert!((rows.cdf(|_| 12.0)[0] - 0.9).abs() < 1e-6);
    }
}
