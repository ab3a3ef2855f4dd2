//! Chains against closed forms, and the prior against its equations and simulated networks.

use nalgebra::DMatrix;
use rand::RngExt;

use super::chain::passage_times;
use super::counts::{Visit, bic_by_order, transitions};
use super::dirichlet::{DirichletRows, fit_prior};
use crate::stats::random::stream;

pub fn square<const N: usize>(rows: [[f64; N]; N]) -> DMatrix<f64> {
    DMatrix::from_row_slice(N, N, rows.as_flattened())
}

#[test]
fn two_states_follow_the_closed_form_however_rarely_they_are_left() {
    for (up, down) in [(0.1, 0.4), (1e-30, 0.5), (1e-100, 1e-100)] {
        let times = passage_times(&square([[1.0 - up, up], [down, 1.0 - down]]));
        let exact = square([[1.0 + up / down, 1.0 / up], [1.0 / down, 1.0 + down / up]]);
        assert!(times.component_div(&exact).add_scalar(-1.0).amax() < 1e-14);
    }
}

#[test]
fn a_gap_ends_a_run() {
    let visits = [(0, 0), (1, 1), (3, 0), (4, 0), (6, 1)];
    assert_eq!(transitions(&visits, 2), [[1, 1], [0, 0]]);
    assert_eq!(bic_by_order(&visits, 2), None);
}

#[test]
fn bic_equals_a_sum_by_hand_and_finds_the_true_order() {
    // Eight steps of 0, 0, 1, 1, …: orders 0 and 1 see a fair coin, and order 2 is certain.
    let cycle: Vec<Visit> = (0..10).map(|step| (step as i64, step / 2 % 2)).collect();
    let (bic, steps) = bic_by_order(&cycle, 3).unwrap();
    let (coin, penalty) = (16.0 * 2_f64.ln(), 8_f64.ln());
    let exact = [coin + penalty, coin + 2.0 * penalty, 4.0 * penalty];
    assert!(steps == 8 && (0..3).all(|order| (bic[order] - exact[order]).abs() < 1e-12));

    let mut random = stream(1, &[]);
    for order in 0..3 {
        let mut visits: Vec<Visit> = vec![(0, 0), (1, 0)];
        for step in 2..3000 {
            let state = match order > 0 && random.random_bool(0.5) {
                true => visits[step - order].1,
                false => random.random_range(0..3),
            };
            visits.push((step as i64, state));
        }
        let (bic, _) = bic_by_order(&visits, 3).unwrap();
        assert!(
            bic.iter().all(|&other| bic[order] <= other),
            "{order}: {bic:?}"
        );
    }
}

fn prior_of(rows: &[[u64; 3]]) -> Vec<f64> {
    let rows: Vec<_> = rows.iter().map(|row| row.as_slice()).collect();
    fit_prior(&rows, 3).unwrap()
}

#[test]
fn the_prior_solves_its_score_equations() {
    let networks: [&[[u64; 3]]; 4] = [
        &[[8000, 31, 0], [8400, 12, 0], [7000, 90, 0]],
        &[[5, 3, 1], [0, 9, 2], [7, 7, 7], [1, 0, 0]],
        &[[1, 0, 0], [0, 0, 1]],
        &[[50_000, 0, 0]; 20],
    ];
    let digamma_gap =
        |base: f64, count: u64| (0..count).map(|m| 1.0 / (base + m as f64)).sum::<f64>();
    for rows in networks {
        let alpha = prior_of(rows);
        let weight: f64 = alpha.iter().sum();
        for to in 0..3 {
            let data = rows
                .iter()
                .map(|row| digamma_gap(alpha[to], row[to]) - digamma_gap(weight, row.iter().sum()));
            let score = alpha[to] * data.sum::<f64>() - (3.0 * alpha[to]).ln() / 9.0;
            assert!(score.abs() < 5e-3, "{rows:?}: {alpha:?} has score {score}");
        }
    }
    assert_eq!(prior_of(&[[90, 10, 0]]), [1.0 / 3.0; 3]);
}

#[test]
fn the_prior_is_recovered_from_many_stations() {
    let truth = [12.0, 3.0, 0.5];
    let source = DirichletRows::new(DMatrix::from_fn(3, 3, |_, to| truth[to])).unwrap();
    let mut random = stream(2, &[]);
    let station = |_| {
        let (matrix, mut counts) = (source.draw(&mut random), [0; 3]);
        for _ in 0..100 {
            let uniform: f64 = random.random();
            counts[usize::from(uniform > matrix[(0, 0)])
                + usize::from(uniform > 1.0 - matrix[(0, 2)])] += 1;
        }
        counts
    };
    let alpha = prior_of(&(0..1500).map(station).collect::<Vec<_>>());
    assert!(
        (0..3).all(|to| (alpha[to] / truth[to] - 1.0).abs() < 0.12),
        "{alpha:?}"
    );
}

#[test]
fn a_pair_of_states_can_trap_the_chain_when_neither_does_alone() {
    let weights = square([[50.0, 4.0, 0.25], [6.0, 20.0, 0.5], [1.0, 2.0, 3.0]]);
    let rows = DirichletRows::new(weights).unwrap();
    assert_eq!(
        [0, 1, 2].map(|target| rows.passage_tail_index(target)),
        [3.0, 3.0, 0.75]
    );
}
