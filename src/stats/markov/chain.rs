//! What a transition matrix with no zeros implies.
//!
//! Nothing here subtracts, so the results stay accurate when a state is almost never left.

use nalgebra::DMatrix;

/// The probability of leaving a state in one step. The mean residence time is its reciprocal.
pub fn leaving(transition: &DMatrix<f64>, state: usize) -> f64 {
    let others = (0..transition.ncols()).filter(|&to| to != state);
    others.map(|to| transition[(state, to)]).sum()
}

/// The mean number of steps from each state to each other, with the mean return times on the diagonal.
///
/// For each target, the other states are removed in turn, as in the Grassmann–Taksar–Heyman algorithm.
pub fn passage_times(transition: &DMatrix<f64>) -> DMatrix<f64> {
    let states = transition.nrows();
    let mut times = DMatrix::from_element(states, states, 1.0);
    let mut reduced = transition.clone();
    for target in 0..states {
        reduced.copy_from(transition);
        for removed in (0..states).filter(|&state| state != target) {
            let exit = leaving(&reduced, removed);
            reduced[(removed, removed)] = 0.0;
            times[(removed, target)] /= exit;
            (0..states).for_each(|to| reduced[(removed, to)] /= exit);
            for from in (0..states).filter(|&state| state != removed) {
                let entry = std::mem::take(&mut reduced[(from, removed)]);
                times[(from, target)] += entry * times[(removed, target)];
                (0..states).for_each(|to| reduced[(from, to)] += entry * reduced[(removed, to)]);
            }
        }
    }
    times
}
