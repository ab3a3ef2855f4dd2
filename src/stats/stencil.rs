//! Chooses the readings that a group's readings are conditioned on, for eight similar steps at once.
//!
//! Those steps share one list of stations and lags, and a mask hides what a step lacks. Their covariance
//! matrices then come from the same few numbers, which makes them quick to build and to factor side by side.

use std::collections::VecDeque;

use super::grouping::Group;
use super::lanes::{LANES, each_lane};
use super::linalg::Matrix;
use super::stacked::{TARGETS, TILE};

/// The step itself and the lags before it.
pub const SLOTS: usize = 5;
/// How many neighbours count at the step itself, and at each of the first lags.
const NEIGHBOURS: [usize; 3] = [14, 8, 4];
/// Two of a station's own earlier readings count: its last, and the first from one of these lags on, counted in the group's steps.
/// Stencils take turns, because lags 1 and 2 alone cannot tell a second coefficient from noise.
const SECOND_LAGS: [usize; 4] = [2, 3, 4, 6];
const MAX_LAG: usize = 10;
/// Similar steps are sought among this many.
const WINDOW: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Member {
    /// Counted through the group's neighbours and then its own.
    pub station: u8,
    pub slot: u8,
    /// A bit for each lane that has this reading.
    pub present: u8,
}

pub struct Stencil {
    /// Each slot's step in each lane. Slot 0 is the targets'.
    pub steps: Vec<[u32; LANES]>,
    /// Whole tiles, ending with [`TARGETS`] targets. Those that are never present fill it up.
    pub members: Vec<Member>,
}

/// Covers each of the group's own readings once. Without `has_memory`, no earlier step is used.
pub fn stencils(group: &Group, panel: &Matrix, has_memory: bool) -> Vec<Stencil> {
    let first_own = group.neighbours.len();
    let pattern = |step: usize| {
        let stations = group.neighbours.iter().chain(&group.own).rev();
        let has = stations.map(|&station| !panel[(station, step)].is_nan());
        (
            step as u32,
            has.fold(0_u32, |bits, has| bits << 1 | u32::from(has)),
        )
    };
    let active: Vec<_> = (0..panel.ncols())
        .map(pattern)
        .filter(|(_, bits)| bits >> first_own != 0)
        .collect();
    let difference = |a: usize, b: usize| {
        let apart = |lag| {
            let bits = |at: usize| at.checked_sub(lag).map_or(0, |at| active[at].1);
            (bits(a) ^ bits(b)).count_ones()
        };
        2 * apart(0) + apart(1) + apart(2)
    };
    let (mut waiting, mut stencils) = (VecDeque::from_iter(0..active.len()), Vec::new());
    while let Some(&oldest) = waiting.front() {
        let mut lanes: Vec<_> = waiting.drain(..WINDOW.min(waiting.len())).collect();
        lanes.sort_by_cached_key(|&other| difference(oldest, other));
        let mut rest = lanes.split_off(LANES.min(lanes.len()));
        rest.sort_unstable();
        rest.into_iter().rev().for_each(|at| waiting.push_front(at));
        let at_lag = |lag: usize| {
            each_lane(|lane| {
                let at = lanes.get(lane).and_then(|at| at.checked_sub(lag));
                at.map_or((0, 0), |at| active[at])
            })
        };
        let second_lag = SECOND_LAGS[(stencils.len() + group.own[0]) % SECOND_LAGS.len()];
        stencils.push(stencil(
            first_own,
            second_lag,
            if has_memory { MAX_LAG } else { 0 },
            at_lag,
        ));
    }
    stencils
}

/// `at_lag` gives each lane's step, and a bit for each station that has a reading then.
fn stencil(
    first_own: usize,
    second_lag: usize,
    max_lag: usize,
    at_lag: impl Fn(usize) -> [(u32, u32); LANES],
) -> Stencil {
    let member = |lanes: &[(u32, u32); LANES], slot: usize, station: usize| Member {
        station: station as u8,
        slot: slot as u8,
        present: lanes.iter().rev().fold(0, |present, (_, bits)| {
            present << 1 | (bits >> station & 1) as u8
        }),
    };
    let now = at_lag(0);
    let targets: [Member; TARGETS] = each_lane(|own| {
        Some(member(&now, 0, first_own + own))
            .filter(|target| target.present != 0)
            .unwrap_or_default()
    });
    let used = targets.iter().fold(0, |used, target| used | target.present);
    let (mut steps, mut members, mut found) = (Vec::new(), Vec::new(), [0; TARGETS]);
    for lag in 0..=max_lag {
        let (lanes, slot, before) = (at_lag(lag), steps.len(), members.len());
        for (target, found) in targets
            .iter()
            .zip(&mut found)
            .filter(|_| lag > 0 && slot < SLOTS)
        {
            let earlier = member(&lanes, slot, target.station.into());
            let shared = (earlier.present & target.present).count_ones();
            if (*found == 0 || (*found == 1 && lag >= second_lag))
                && shared > 0
                && 2 * shared >= target.present.count_ones()
            {
                *found += 1;
                members.push(earlier);
            }
        }
        if lag == 0 || members.len() > before {
            let neighbours = (0..first_own).map(|station| member(&lanes, slot, station));
            let frequent = neighbours.filter(|member| {
                lag == 0 && member.present != 0
                    || 2 * member.present.count_ones() >= used.count_ones()
            });
            members.extend(frequent.take(NEIGHBOURS.get(slot).copied().unwrap_or(0)));
            steps.push(lanes.map(|(step, _)| step));
        }
    }
    members.resize(members.len().next_multiple_of(TILE), Member::default());
    members.extend(targets);
    members.shrink_to_fit();
    Stencil { steps, members }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::grouping::groups;
    use crate::stats::random::stream;

    #[test]
    fn every_reading_is_a_target_once_and_is_conditioned_on_earlier_ones_only() {
        let mut random = stream(1, &[]);
        let sites: Vec<[f64; 3]> = (0..101)
            .map(|station| [random.random(), f64::from(station % 3), 0.0])
            .collect();
        let panel = Matrix::from_fn(101, 90, |station, step| {
            let is_due = station != 50 && step % [1, 3, 6][station % 3] == 0;
            if is_due && random.random_bool(0.8) {
                1.0
            } else {
                f64::NAN
            }
        });
        let counts: Vec<_> = panel
            .row_iter()
            .map(|row| row.iter().filter(|value| !value.is_nan()).count())
            .collect();
        let (mut seen, mut is_placed) = (Matrix::zeros(101, 90), [false; 101]);
        for group in groups(&sites, &counts) {
            assert!(group.neighbours.iter().all(|&station| is_placed[station]));
            group
                .own
                .iter()
                .for_each(|&station| is_placed[station] = true);
            let stations = [&group.neighbours[..], &group.own].concat();
            for Stencil { steps, members } in stencils(&group, &panel, true) {
                for (index, member) in members.iter().enumerate() {
                    for lane in (0..LANES).filter(|lane| member.present >> lane & 1 == 1) {
                        let step = steps[usize::from(member.slot)][lane];
                        let cell = (stations[usize::from(member.station)], step as usize);
                        let is_target = index >= members.len() - TARGETS;
                        assert!(!panel[cell].is_nan());
                        assert!(
                            is_target
                                || step < steps[0][lane]
                                || group.neighbours.contains(&cell.0)
                        );
                        seen[cell] += f64::from(is_target);
                    }
                }
            }
        }
        assert_eq!(
            seen,
            Matrix::from_fn(101, 90, |station, step| f64::from(
                !panel[(station, step)].is_nan()
            ))
        );
    }
}
