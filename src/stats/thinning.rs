//! Picks a few draws that together have the posterior's mean and spread.

use super::linalg::{add_scaled, dot};

/// More candidates than this hardly improve the choice.
const CANDIDATES: usize = 2000;
const SWEEPS: usize = 4;

/// The indices of `count` points, chosen greedily and then improved by swaps.
pub fn representatives(points: &[f64], dimension: usize, count: usize) -> Vec<usize> {
    let total = points.len() / dimension;
    let candidates: Vec<usize> = (0..total).step_by(total.div_ceil(CANDIDATES)).collect();
    let mut moments = vec![Vec::with_capacity(2 * dimension); candidates.len()];
    for axis in 0..dimension {
        let standard = standardise(
            candidates
                .iter()
                .map(|&draw| points[draw * dimension + axis])
                .collect(),
        );
        for (moments, value) in moments.iter_mut().zip(standard) {
            moments.extend([value, 0.35 * (value * value - 1.0)]);
        }
    }
    let mut excess = vec![0.0; 2 * dimension];
    let mut chosen = vec![None; count.min(candidates.len())];
    for slot in (0..chosen.len()).cycle().take(SWEEPS * chosen.len()) {
        if let Some(old) = chosen[slot].take() {
            add_scaled(&mut excess, -1.0, &moments[old as usize]);
        }
        let best = (0..candidates.len())
            .filter(|&candidate| !chosen.contains(&Some(candidate as u32)))
            .map(|candidate| (candidate, &moments[candidate]))
            .map(|(candidate, own)| (candidate, dot(own, own) + 2.0 * dot(own, &excess)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(candidate, _)| candidate);
        add_scaled(&mut excess, 1.0, &moments[best]);
        chosen[slot] = Some(best as u32);
    }
    chosen
        .into_iter()
        .flatten()
        .map(|candidate| candidates[candidate as usize])
        .collect()
}

fn standardise(values: Vec<f64>) -> Vec<f64> {
    let (mean, sd) = super::moments::mean_and_sd(values.iter().copied());
    values
        .into_iter()
        .map(|value| (value - mean) / sd.max(f64::MIN_POSITIVE))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::moments::mean_and_sd;
    use crate::stats::random::{normal, stream};

    #[test]
    fn eight_draws_have_the_mean_and_spread_of_all() {
        let mut stream = stream(1, &[]);
        let points: Vec<f64> = (0..6000).map(|_| 5.0 + 2.0 * normal(&mut stream)).collect();
        let chosen = representatives(&points, 3, 8);
        for axis in 0..3 {
            let (mean, sd) = mean_and_sd(chosen.iter().map(|draw| points[3 * draw + axis]));
            assert!(
                (mean - 5.0).abs() < 0.2 && (sd - 2.0).abs() < 0.2,
                "{mean} {sd}"
            );
        }
    }
}
