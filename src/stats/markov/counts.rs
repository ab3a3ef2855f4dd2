//! Counts a series' transitions, and asks how far back its memory reaches.

use super::Rows;

/// A step's number and the state it was in. Series are in order of time.
pub type Visit = (i64, usize);

/// The runs of this many consecutive steps.
fn unbroken(visits: &[Visit], length: usize) -> impl Iterator<Item = &[Visit]> {
    let windows = visits.windows(length);
    windows.filter(move |run| run[length - 1].0 - run[0].0 == length as i64 - 1)
}

/// Transitions between consecutive steps, never across a gap.
pub fn transitions(visits: &[Visit], states: usize) -> Rows<u64> {
    let mut counts = vec![vec![0; states]; states];
    unbroken(visits, 2).for_each(|pair| counts[pair[0].1][pair[1].1] += 1);
    counts
}

/// The BIC of orders 0, 1 and 2, and the number of steps that all three were fitted to:
/// those that follow two others. `None` unless these runs show two states or more.
pub fn bic_by_order(visits: &[Visit], states: usize) -> Option<([f64; 3], u64)> {
    let mut triples = vec![0_u64; states.pow(3)];
    let mut seen = vec![false; states];
    for run in unbroken(visits, 3) {
        triples[run.iter().fold(0, |code, visit| code * states + visit.1)] += 1;
        run.iter().for_each(|visit| seen[visit.1] = true);
    }
    let seen = seen.iter().filter(|&&seen| seen).count();
    let steps: u64 = triples.iter().sum();
    let bic = |order: u32| {
        let cells = states.pow(order + 1);
        let mut counts = vec![0.0; cells];
        for (code, &count) in triples.iter().enumerate() {
            counts[code % cells] += count as f64;
        }
        let log_likelihood: f64 = counts.chunks(states).map(best_log_likelihood).sum();
        (seen.pow(order) * (seen - 1)) as f64 * (steps as f64).ln() - 2.0 * log_likelihood
    };
    (seen > 1).then(|| ([0, 1, 2].map(bic), steps))
}

fn best_log_likelihood(counts: &[f64]) -> f64 {
    let total: f64 = counts.iter().sum();
    let observed = counts.iter().filter(|&&count| count > 0.0);
    observed.map(|count| count * (count / total).ln()).sum()
}
