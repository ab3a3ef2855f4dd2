//! `gam` against dense algebra over the readings, and on data whose truth is known.

use super::*;
use crate::air::calendar::{Calendar, Step, Zone};
use crate::models::dataset::{Covariate, CovariateValues, Station};
use crate::models::predictor::{Cell, CovariateSource, Place, Target, Targets};
use crate::models::scene::{Scene, gather};
use crate::models::spec::{ModelKind, TransformKind};
use crate::stats::linalg::{self, Matrix, product};
use crate::stats::moments::mean_and_sd;
use crate::stats::penalised::OFFSET_RATIO_SCALE;
use crate::stats::random::{normal, stream};
use crate::stats::sphere::Position;

const NOISE_SD: f64 = 0.2;

fn position(site: usize) -> Position {
    let site = site as f64;
    Position {
        lon: 8.0 + 3.0 * (site * 0.618).fract(),
        lat: 50.0 + 2.0 * (site * 0.755).fract(),
    }
}

fn covariate(index: usize, site: usize, step: i64) -> f64 {
    [
        (site * 37 % 11) as f64,
        (site as f64 * 1.3 + step as f64 * 2.1).sin(),
    ][index]
}

fn truth(site: usize, step: i64) -> f64 {
    let cycle = (step as f64 * std::f64::consts::TAU / 24.0).cos();
    6.0 + position(site).lon.sin() + (step as f64 / 40.0).sin() + 0.5 * cycle
        - 0.05 * covariate(0, site, step)
        + covariate(1, site, step).powi(2)
}

struct Known;

impl CovariateSource for Known {
    fn fill(&self, index: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError> {
        for (out, cell) in out.iter_mut().zip(cells) {
            *out = covariate(index, cell.place as usize, cell.step);
        }
        Ok(())
    }
}

/// Hourly, with every seventh reading missing.
fn panel(sites: usize, steps: usize, reading: fn(f64) -> f64) -> Dataset {
    let mut random = stream(1, &[]);
    let cells = || (0..sites * steps).map(|cell| (cell % sites, (cell / sites) as i64));
    let values = cells()
        .enumerate()
        .map(|(cell, (site, step))| match cell % 7 {
            3 => f64::NAN,
            _ => reading(truth(site, step) + NOISE_SD * normal(&mut random)),
        });
    let station = |site| Station {
        id: format!("{site:03}"),
        position: position(site),
    };
    let height = CovariateValues::Static((0..sites).map(|site| covariate(0, site, 0)).collect());
    let wind = CovariateValues::Varying(
        cells()
            .map(|(site, step)| covariate(1, site, step))
            .collect(),
    );
    Dataset {
        pollutant: "pm10".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step: Step::Hour,
        },
        first: 0,
        steps,
        stations: (0..sites).map(station).collect(),
        values: values.collect(),
        covariates: vec![
            Covariate::new("height", height),
            Covariate::new("wind", wind),
        ],
    }
}

fn offset(site: usize, sd: f64, seed: u64) -> f64 {
    sd * normal(&mut stream(seed, &[site as u64]))
}

fn with_offsets(mut data: Dataset, sd: f64, seed: u64) -> Dataset {
    let sites = data.stations.len();
    let offsets = (0..sites).map(|site| offset(site, sd, seed));
    for (value, offset) in data
        .values
        .iter_mut()
        .zip(offsets.collect::<Vec<_>>().iter().cycle())
    {
        *value += offset;
    }
    data
}

fn spec(transform: TransformKind) -> ModelSpec {
    ModelSpec {
        model: ModelKind::Gam,
        transform,
        ..ModelSpec::default()
    }
}

fn fit(data: &Dataset, transform: TransformKind) -> Fit {
    crate::models::fit(&spec(transform), data, 1, &Progress::default()).unwrap()
}

/// Sites below this are asked for as stations, and the others as bare positions.
const NAMED: usize = 2;

fn at<T>(cells: &[(usize, i64)], use_targets: impl FnOnce(&Targets) -> T) -> T {
    let places: Vec<_> = (0..50)
        .map(|site| Place {
            position: position(site),
            station: (site < NAMED).then_some(site),
        })
        .collect();
    let cells: Vec<_> = cells
        .iter()
        .map(|&(site, step)| Cell {
            place: site as u32,
            step,
        })
        .collect();
    use_targets(&Targets {
        places: &places,
        cells: &cells,
        covariates: &Known,
    })
}

fn open(fit: &Fit, data: &Dataset) -> GamPredictor {
    GamPredictor::new(&fit.state.learned().unwrap(), data).unwrap()
}

fn predict(predictor: &GamPredictor, cells: &[(usize, i64)]) -> (Vec<f32>, Vec<f32>) {
    at(cells, |targets| {
        predictor.marginals(targets, Target::Reading)
    })
    .unwrap()
    .mean_and_sd()
}

#[test]
fn predictions_and_smoothness_equal_dense_algebra() {
    let data = with_offsets(panel(12, 40, |y| y), 0.3, 1);
    let fit = fit(&data, TransformKind::None);
    let (learned, predictor): (Learned, _) = (fit.state.learned().unwrap(), open(&fit, &data));
    let design = |cells: &[(usize, i64)]| {
        let splines = at(cells, |targets| {
            predictor.map_blocks(targets, |_, rows| rows)
        });
        let sites = Matrix::from_fn(cells.len(), 50, |row, site| f64::from(cells[row].0 == site));
        terms::side_by_side(cells.len(), &[splines.unwrap().remove(0), sites])
    };
    let observed = (0..480).filter(|&cell| !data.values[cell].is_nan());
    let x = design(
        &observed
            .map(|cell| (cell % 12, cell as i64 / 12))
            .collect::<Vec<_>>(),
    );
    let level = data.readings().sum::<f64>() / x.nrows() as f64;
    let y: Vec<f64> = data.readings().map(|z| z - level).collect();
    let terms = &predictor.terms.list;
    // The covariance of two sets of rows over the noise, with one term's penalty multiplied. The offsets come last.
    let scaled = |term, changed, factor| if term == changed { factor } else { 1.0 };
    let offset_penalty =
        |changed, factor| learned.offset_penalty * scaled(terms.len(), changed, factor);
    let covariance = |a: &Matrix, b: &Matrix, changed: usize, factor: f64| {
        let penalty = |column| match terms
            .iter()
            .position(|term| term.penalised.contains(&column))
        {
            Some(k) => learned.penalties[&terms[k].name] * scaled(k, changed, factor),
            None if column >= predictor.coefficients.len() => offset_penalty(changed, factor),
            None => learned.faint_penalty,
        };
        let scaled = Matrix::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] / penalty(j));
        product(scaled.as_ref(), b.transpose())
    };
    let factorise = |changed, factor| {
        let total = covariance(&x, &x, changed, factor) + Matrix::identity(y.len(), y.len());
        let (lower, mut white) = (
            linalg::cholesky(total).unwrap(),
            linalg::column(&y).to_owned(),
        );
        linalg::solve_lower(&lower, white.as_mut());
        (lower, white)
    };
    // The intercept, a plane and three straight lines are not penalised.
    let contrasts = (y.len() - 6) as f64;
    let score = |changed, factor| {
        let (lower, white) = factorise(changed, factor);
        let ratio = offset_penalty(changed, factor).powf(-0.5) / OFFSET_RATIO_SCALE;
        let log_prior = (ratio / (1.0 + ratio * ratio)).ln();
        log_prior - 0.5 * (linalg::log_det(&lower) + contrasts * white.squared_norm_l2().ln())
    };
    for term in 0..=terms.len() {
        assert!(
            score(term, 0.7).max(score(term, 1.4)) < score(0, 1.0) + 2e-3,
            "term {term}"
        );
    }

    let (lower, white) = factorise(0, 1.0);
    assert!((white.squared_norm_l2() / contrasts / learned.noise - 1.0).abs() < 1e-6);
    let cells = [(20, 5), (1, 39), (31, 0), (20, 17), (0, 3)];
    let new = design(&cells);
    let (mut shared, own) = (covariance(&x, &new, 0, 1.0), covariance(&new, &new, 0, 1.0));
    linalg::solve_lower(&lower, shared.as_mut());
    let (means, sds) = predict(&predictor, &cells);
    for row in 0..cells.len() {
        let mean = level + linalg::dot(shared.col_as_slice(row), white.col_as_slice(0));
        let variance = learned.noise * (1.0 + own[(row, row)] - shared.col(row).squared_norm_l2());
        assert!((f64::from(means[row]) - mean).abs() < 1e-4);
        assert!((f64::from(sds[row]) - variance.sqrt()).abs() < 1e-4);
    }
}

#[test]
fn few_stations_with_many_steps_give_sane_and_honest_predictions_at_new_sites() {
    const OFFSET_SD: f64 = 0.6;
    let cells: Vec<_> = (20..50).map(|site| (site, 5 * site as i64)).collect();
    for stations in [19, 12, 6] {
        let (mut errors, plain) = (Vec::new(), panel(stations, 300, |y| y));
        for seed in 0..20 {
            let data = with_offsets(plain.clone(), OFFSET_SD, seed);
            let (means, sds) = predict(&open(&fit(&data, TransformKind::None), &data), &cells);
            for (row, &(site, step)) in cells.iter().enumerate() {
                let noise = NOISE_SD * normal(&mut stream(seed, &[site as u64, 1]));
                let reading = truth(site, step) + offset(site, OFFSET_SD, seed) + noise;
                errors.push((f64::from(means[row]) - reading, f64::from(sds[row])));
            }
        }
        let count = errors.len() as f64;
        let rmse = (errors.iter().map(|(error, _)| error * error).sum::<f64>() / count).sqrt();
        let inside = errors.iter().filter(|(error, sd)| error.abs() < 1.96 * sd);
        let coverage = inside.count() as f64 / count;
        // Four coefficients are learned from the stations' means alone.
        let attainable = OFFSET_SD.hypot(NOISE_SD) * (1.0 + 4.0 / (stations as f64 - 4.0)).sqrt();
        assert!(
            rmse < 1.3 * attainable && (0.8..0.995).contains(&coverage),
            "{stations} stations: RMSE {rmse}, {coverage} inside"
        );
    }
}

#[test]
fn recovers_the_curves_and_the_transform() {
    let data = panel(30, 200, |y| y * y);
    let fit = fit(&data, TransformKind::Auto);
    assert!(fit.report.converged);
    assert_eq!(fit.report.details["transform"]["power"], 0.5);
    assert!((fit.report.parameters["nugget"].mean.sqrt() - NOISE_SD).abs() < 0.01);
    let cells: Vec<_> = (0..700)
        .map(|row| (30 + row % 9, row as i64 % 200))
        .collect();
    let (means, _) = predict(&open(&fit, &data), &cells);
    for (&(site, step), mean) in cells.iter().zip(means) {
        let error = f64::from(mean).sqrt() - truth(site, step);
        assert!(error.abs() < 0.15, "site {site}, step {step}: {error}");
    }
}

#[test]
fn the_trend_fades_beyond_the_data_and_follows_newer_data() {
    let (data, longer) = (panel(30, 120, |y| y), panel(25, 190, |y| y));
    let fit = fit(&data, TransformKind::None);
    let (means, sds) = predict(&open(&fit, &data), &[(2, 119), (2, 120), (2, 480)]);
    assert!((f64::from(means[1]) - truth(2, 120)).abs() < 0.15);
    let average_trend = (1.0 - 3f64.cos()) / 3.0;
    assert!((f64::from(means[2]) - (truth(2, 480) - 12f64.sin() + average_trend)).abs() < 0.1);
    assert!(sds[0] < sds[1] && 1.5 * sds[0] < sds[2] && sds[2] < 0.5);
    let (means, _) = predict(&open(&fit, &longer), &[(2, 185)]);
    assert!((f64::from(means[0]) - truth(2, 185)).abs() < 0.1);
}

#[test]
fn the_smallest_panels_give_finite_predictions() {
    for (sites, steps) in [(2, 4), (3, 30), (9, 1)] {
        let data = panel(sites, steps, |y| y);
        let predictor = open(&fit(&data, TransformKind::Sqrt), &data);
        let (means, sds) = predict(&predictor, &[(0, 0), (20, 50)]);
        assert!(
            means
                .iter()
                .chain(&sds)
                .all(|value| (0.0..100.0).contains(value)),
            "{means:?} {sds:?}"
        );
    }
}

#[test]
fn options_of_bayesian_models_are_refused_by_name() {
    let mut spec = spec(TransformKind::None);
    spec.fixed.insert("nugget".into(), 1.0);
    let error = crate::models::check(&spec, &panel(5, 5, |y| y)).unwrap_err();
    assert!(error.to_string().starts_with("fixed is given"));
}

#[test]
fn joint_draws_have_the_spread_of_the_coefficients_the_offsets_and_the_noise() {
    const DRAWS: usize = 5000;
    let data = with_offsets(panel(12, 40, |y| y), 0.3, 1);
    let predictor = open(&fit(&data, TransformKind::None), &data);
    let cells = [(20, 5), (21, 5), (20, 90), (21, 90)];
    let design = at(&cells, |targets| {
        predictor.map_blocks(targets, |_, rows| rows)
    });
    let loadings = product(design.unwrap()[0].as_ref(), predictor.spread.as_ref());
    let draws = at(&cells, |targets| {
        let scene = Scene {
            places: targets.places,
            steps: &[5, 90],
            wanted: Some(&|_| vec![1, 20, 21]),
            covariates: &Known,
            target: Target::Reading,
            continuous: true,
            realisations: DRAWS,
            seed: 1,
            progress: &Progress::default(),
        };
        gather(&predictor, &scene).unwrap()
    });
    let draws: Vec<_> = draws.chunks(DRAWS).collect();
    let (mean, sd) = mean_and_sd(draws[0].iter().map(|&value| f64::from(value)));
    let (means, sds) = predict(&predictor, &[(1, 5)]);
    assert!(
        (mean - f64::from(means[0])).abs() < 0.06 * sd
            && (sd / f64::from(sds[0]) - 1.0).abs() < 0.04
    );

    let draws = [1, 2, 4, 5].map(|cell| draws[cell]);
    let (means, _) = predict(&predictor, &cells);
    for weights in [
        [1.0, 0.0, 0.0, 0.0],
        [1.0; 4],
        [0.0, 0.0, 1.0, -1.0],
        [1.0, 0.0, -1.0, 0.0],
    ] {
        let combine = |value: &dyn Fn(usize) -> f32| {
            (0..4)
                .map(|cell| weights[cell] * f64::from(value(cell)))
                .sum::<f64>()
        };
        let (mean, sd) = mean_and_sd((0..DRAWS).map(|draw| combine(&|cell| draws[cell][draw])));
        let shared = product(loadings.transpose(), linalg::column(&weights)).squared_norm_l2();
        let lasting = (weights[0] + weights[2]).powi(2) + (weights[1] + weights[3]).powi(2);
        let expected = (shared
            + predictor.offset_variance * lasting
            + predictor.noise * linalg::dot(&weights, &weights))
        .sqrt();
        assert!((mean - combine(&|cell| means[cell])).abs() < 0.06 * expected);
        assert!((sd / expected - 1.0).abs() < 0.04);
    }
}
