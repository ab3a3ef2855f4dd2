//! Picks a few draws that together stand for the posterior.

use super::linalg::{add_scaled, dot};
use super::moments::mean_and_sd;

/// More candidates than this hardly improve the choice.
const CANDIDATES: usize = 600;
const SWEEPS: usize = 4;
/// Beside an error of one standard deviation in a coordinate's mean: that of its variance, and the sizes' relative error.
const SPREAD_WEIGHT: f64 = 0.35;
const SIZE_WEIGHT: f64 = 60.0;

/// The indices of `count` points with about the mean and spread of all.
///
/// A few points cannot match every coordinate, so the means of the positive quantities that `sizes` gives come first.
pub fn representatives(
    points: &[f64],
    dimension: usize,
    count: usize,
    sizes: impl Fn(&[f64]) -> Vec<f64>,
) -> Vec<usize> {
    let total = points.len() / dimension;
    let candidates: Vec<usize> = (0..total).step_by(total.div_ceil(CANDIDATES)).collect();
    let point = |&draw: &usize| &points[draw * dimension..][..dimension];
    let mut departures = vec![Vec::new(); candidates.len()];
    for axis in 0..dimension {
        let values = candidates.iter().map(|draw| point(draw)[axis]);
        let (mean, sd) = mean_and_sd(values.clone());
        for (departures, value) in departures.iter_mut().zip(values) {
            let score = (value - mean) / sd.max(f64::MIN_POSITIVE);
            departures.extend([score, SPREAD_WEIGHT * (score * score - 1.0)]);
        }
    }
    let sizes: Vec<Vec<f64>> = candidates.iter().map(point).map(sizes).collect();
    let weight = SIZE_WEIGHT / (sizes[0].len() as f64).sqrt();
    for index in 0..sizes[0].len() {
        let values = sizes.iter().map(|sizes| sizes[index]);
        let mean = mean_and_sd(values.clone()).0;
        for (departures, value) in departures.iter_mut().zip(values) {
            departures.push(weight * (value - mean) / mean.max(f64::MIN_POSITIVE));
        }
    }
    cancelling(&departures, count)
        .map(|candidate| candidates[candidate])
        .collect()
}

/// The indices of vectors whose sum is short, chosen greedily and then improved by swaps.
fn cancelling(vectors: &[Vec<f64>], count: usize) -> impl Iterator<Item = usize> {
    let squares: Vec<f64> = vectors.iter().map(|own| dot(own, own)).collect();
    let (mut sum, mut is_taken) = (vec![0.0; vectors[0].len()], vec![false; vectors.len()]);
    let mut chosen: Vec<Option<usize>> = vec![None; count.min(vectors.len())];
    for slot in (0..chosen.len()).cycle().take(SWEEPS * chosen.len()) {
        if let Some(old) = chosen[slot] {
            add_scaled(&mut sum, -1.0, &vectors[old]);
            is_taken[old] = false;
        }
        let (best, _) = (0..vectors.len())
            .filter(|&index| !is_taken[index])
            .map(|index| (index, squares[index] + 2.0 * dot(&vectors[index], &sum)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("this slot's vector is free");
        add_scaled(&mut sum, 1.0, &vectors[best]);
        (chosen[slot], is_taken[best]) = (Some(best), true);
    }
    chosen.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::random::{normal, stream};

    #[test]
    fn eight_draws_have_the_mean_and_spread_of_all() {
        let mut stream = stream(1, &[]);
        let points: Vec<f64> = (0..1800).map(|_| 5.0 + 2.0 * normal(&mut stream)).collect();
        let chosen = representatives(&points, 3, 8, |_| Vec::new());
        for axis in 0..3 {
            let (mean, sd) = mean_and_sd(chosen.iter().map(|draw| points[3 * draw + axis]));
            assert!(
                (mean - 5.0).abs() < 0.2 && (sd - 2.0).abs() < 0.2,
                "{mean} {sd}"
            );
        }
    }

    #[test]
    fn four_draws_of_many_coordinates_have_the_mean_of_a_skewed_size() {
        let size = |point: &[f64]| point[0].exp() + point[1].exp();
        for seed in 0..20 {
            let mut stream = stream(seed, &[]);
            let points: Vec<f64> = (0..14 * 600).map(|_| normal(&mut stream)).collect();
            let chosen = representatives(&points, 14, 4, |point| vec![size(point)]);
            let got = mean_and_sd(chosen.iter().map(|draw| size(&points[14 * draw..]))).0;
            let all = mean_and_sd(points.chunks(14).map(size)).0;
            assert!((got / all - 1.0).abs() < 0.02, "{got} against {all}");
        }
    }
}
