//! Checks the summaries against brute-force integration.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const ROWS: usize = 70;

/// Rows from sharp to so vague that much of their mass is at the floor, with components near and far apart.
fn random(power: f64, components: usize) -> Mixtures {
    let mut rng = StdRng::seed_from_u64(7);
    let transform = Transform { power, shift: 1.5 };
    let (centre, scale) = (
        transform.forward(10.0),
        transform.forward(50.0) - transform.forward(10.0),
    );
    let (mut means, mut sds) = (Vec::new(), Vec::new());
    for row in (0..components).flat_map(|_| 0..ROWS) {
        let sd = scale * 0.92f64.powi(row as i32);
        let apart = if row % 3 == 0 { 3.0 } else { 0.2 };
        means.push((centre + apart * sd * rng.random_range(-1.0..1.0)) as f32);
        sds.push((sd * rng.random_range(0.6..1.2)) as f32);
    }
    Mixtures {
        rows: ROWS,
        components,
        means,
        sds,
        transform,
    }
}

/// The mean over a row's components of a function of their mean and sd.
fn average(mixtures: &Mixtures, row: usize, of: impl Fn(f64, f64) -> f64) -> f64 {
    let cells = (row..mixtures.means.len()).step_by(mixtures.rows);
    cells
        .map(|cell| of(mixtures.means[cell].into(), mixtures.sds[cell].into()))
        .sum::<f64>()
        / mixtures.components as f64
}

fn expectation(mixtures: &Mixtures, row: usize, of: impl Fn(f64) -> f64) -> f64 {
    average(mixtures, row, |mean, sd| {
        let nodes = (-900..1300).map(|node| f64::from(node) / 100.0);
        let sum: f64 = nodes
            .map(|z| (-0.5 * z * z).exp() * of(mixtures.transform.inverse(mean + sd * z)))
            .sum();
        sum / 100.0 / std::f64::consts::TAU.sqrt()
    })
}

fn exact_cdf(mixtures: &Mixtures, row: usize, value: f64) -> f64 {
    let y = mixtures.transform.threshold(value);
    average(mixtures, row, |mean, sd| {
        0.5 * libm::erfc((mean - y) / sd / std::f64::consts::SQRT_2)
    })
}

fn cases() -> impl Iterator<Item = Mixtures> {
    [0.0, 0.05, 0.3, 0.5, 0.9, 1.0]
        .into_iter()
        .flat_map(|power| [random(power, 1), random(power, 5)])
}

#[test]
fn moments_match_integration() {
    for mixtures in cases() {
        let (means, sds) = mixtures.mean_and_sd();
        for row in 0..ROWS {
            let mean = expectation(&mixtures, row, |z| z);
            let sd = expectation(&mixtures, row, |z| (z - mean).powi(2)).sqrt();
            let errors = [f64::from(means[row]) - mean, f64::from(sds[row]) - sd];
            assert!(
                errors.iter().all(|error| error.abs() < 3e-4 * sd),
                "{:?} row {row}: {errors:?}, sd {sd}",
                mixtures.transform
            );
        }
    }
}

#[test]
fn quantiles_invert_the_exact_distribution() {
    for mixtures in cases() {
        for p in [1e-6, 0.025, 0.3, 0.5, 0.975, 1.0 - 1e-6] {
            for (row, found) in mixtures.quantile(p).into_iter().map(f64::from).enumerate() {
                let (step, slack) = (1e-5 * (found.abs() + 1.5), 1e-4 * p.min(1.0 - p));
                let [below, above] =
                    [found - step, found + step].map(|value| exact_cdf(&mixtures, row, value));
                assert!(
                    below <= p + slack && p - slack <= above,
                    "{:?} row {row}: {below} {p} {above}",
                    mixtures.transform
                );
            }
        }
    }
}

#[test]
fn probabilities_match_the_exact_distribution() {
    for mixtures in cases() {
        for value in [-9.0, -1.5, -1.0, 9.0, 50.0] {
            let (below, above) = (mixtures.cdf(&[value; ROWS]), mixtures.p_exceed(value));
            for row in 0..ROWS {
                let exact = exact_cdf(&mixtures, row, value) as f32;
                assert!(
                    (below[row] - exact).abs() < 2e-5 && (above[row] - (1.0 - exact)).abs() < 2e-5
                );
            }
        }
    }
}

#[test]
fn point_masses_are_exact() {
    let transform = Transform {
        power: 0.5,
        shift: 0.0,
    };
    let mixtures = Mixtures {
        rows: 3,
        components: 2,
        means: vec![3.0, -1.0, 1.0, 3.0, 0.0, 3.0],
        sds: vec![0.0; 6],
        transform,
    };
    assert_eq!(
        mixtures.mean_and_sd(),
        (vec![9.0, 0.0, 5.0], vec![0.0, 0.0, 4.0])
    );
    assert_eq!(mixtures.p_exceed(1.0), [1.0, 0.0, 0.5]);
    for (p, expected) in [(0.1, [9.0, 0.0, 1.0]), (0.9, [9.0, 0.0, 9.0])] {
        assert!(
            mixtures
                .quantile(p)
                .iter()
                .zip(expected)
                .all(|(found, expected)| (found - expected).abs() < 1e-5)
        );
    }
}

#[test]
fn vague_predictions_stay_finite() {
    for mut mixtures in cases() {
        mixtures.sds.fill(1e3);
        let (means, sds) = mixtures.mean_and_sd();
        assert!(
            [means, sds, mixtures.quantile(0.999)]
                .concat()
                .iter()
                .all(|value| value.is_finite())
        );
    }
}
