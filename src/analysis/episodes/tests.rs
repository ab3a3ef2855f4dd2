//! Episode figures against R's markovchain and the beta distribution.

use nalgebra::DMatrix;
use statrs::distribution::{Beta, ContinuousCDF};

use super::*;
use crate::air::calendar::Step;
use crate::stats::markov::tests::square;

fn request(breaks: &str, horizons: &str) -> Request {
    let given = Given {
        breaks: Some(breaks),
        horizons: Some(horizons),
        max_residence: Some(3),
        draws: Some(20_000),
        ..Given::default()
    };
    Request::new("pm10", Step::Day, given).unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * expected;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(near),
        "{found:?} is not {expected:?}"
    );
}

/// From markovchain 0.9.1: `steadyStates`, `meanRecurrenceTime`, `meanFirstPassageTime` and `chain^5`.
#[test]
fn figures_equal_those_of_markovchain() {
    let matrix = square([
        [0.9, 0.07, 0.02, 0.01],
        [0.2, 0.6, 0.15, 0.05],
        [0.05, 0.25, 0.5, 0.2],
        [0.02, 0.08, 0.3, 0.6],
    ]);
    let request = request("1,2,3", "5");
    let mut figures = Figures::zeros(&request);
    figures.set(&matrix, &request.horizons);
    let steady = [
        0.520313613685,
        0.2101845252237,
        0.1534806367308,
        0.1160212243605,
    ];
    let returns = [
        1.921917808219,
        4.757724189902,
        6.515479876161,
        8.619112627986,
    ];
    let passage = [
        [0.0, 12.0572720422, 19.84520123839, 30.17064846416],
        [8.219178082192, 0.0, 13.188854489164, 23.9590443686],
        [11.095890410959, 6.352675207234, 0.0, 16.99658703072],
        [12.465753424658, 7.867370007536, 6.130030959752, 0.0],
    ];
    let fifth = [
        [0.6850033475, 0.1656959653, 0.0902609083, 0.0590397789],
        [0.4372250155, 0.251290526, 0.1803137765, 0.131170682],
        [0.2985525595, 0.266821404, 0.240107716, 0.1945183205],
        [0.2256231778, 0.2603089222, 0.273791342, 0.240276558],
    ];
    assert_near(&figures.steady_state, &steady, 1e-11);
    assert_near(&figures.return_time, &returns, 1e-11);
    assert_near(&figures.first_passage.concat(), &passage.concat(), 1e-11);
    assert_near(&figures.forecast[0].concat(), &fifth.concat(), 1e-11);
    assert_near(&figures.residence, &[10.0, 2.5, 2.0, 2.5], 1e-14);
    assert_near(
        &figures.residence_distribution[0],
        &[0.1, 0.09, 0.081],
        1e-14,
    );
}

fn posterior(weights: DMatrix<f64>) -> Posterior {
    let rows = DirichletRows::new(weights).unwrap();
    Posterior::new(&rows, &[true; 2], &request("1", "2"), &mut stream(1, &[]))
}

/// The chain rises with probability Beta(10, 30) and falls with Beta(8, 12).
#[test]
fn means_and_intervals_follow_the_beta_distribution() {
    let found = posterior(square([[30.0, 10.0], [8.0, 12.0]]));
    let (mean, stays) = (&found.mean, [39.0 / 9.0, 19.0 / 7.0]);
    assert_near(&mean.residence, &stays, 1e-14);
    assert_near(
        &mean.first_passage.concat(),
        &[0.0, stays[0], stays[1], 0.0],
        0.01,
    );
    assert_near(
        &mean.return_time,
        &[1.0 + 0.25 * stays[1], 1.0 + 0.4 * stays[0]],
        0.01,
    );
    let lengths = [0.25, 0.25 * 30.0 / 41.0, 0.25 * 30.0 / 41.0 * 31.0 / 42.0];
    assert_near(&mean.residence_distribution[0], &lengths, 1e-14);
    assert_near(
        &mean.forecast[0][0][..1],
        &[0.75 * 31.0 / 41.0 + 0.25 * 0.4],
        0.005,
    );
    let exact = [0.025, 0.5, 0.975].map(|p| Beta::new(10.0, 30.0).unwrap().inverse_cdf(p));
    let bounds = [&found.lower, &found.median, &found.upper];
    assert_near(&bounds.map(|bound| bound.transition[0][1]), &exact, 0.02);
    let longest_last = [exact[2], exact[1], exact[0]].map(f64::recip);
    assert_near(&bounds.map(|bound| bound.residence[0]), &longest_last, 0.02);
    assert_eq!(found.passage_basis, [Basis::PosteriorMean; 2]);
}

#[test]
fn the_mean_matrix_stands_in_where_a_mean_is_of_no_use() {
    let found = posterior(square([[99.99, 0.01], [1.5, 4.5]]));
    assert_eq!(
        found.residence_basis,
        [Basis::NoPosteriorMean, Basis::PosteriorMean]
    );
    assert_eq!(
        found.passage_basis,
        [Basis::InfiniteVariance, Basis::NoPosteriorMean]
    );
    assert_near(&found.mean.residence, &[1e4, 10.0], 1e-12);
    assert_near(
        &found.mean.first_passage.concat(),
        &[0.0, 1e4, 4.0, 0.0],
        1e-12,
    );
    assert!(found.upper.residence[0].is_nan() && found.lower.residence[0] > 1.0);
}
