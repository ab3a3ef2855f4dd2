//! Follows requests through a model whose answers reveal what it was asked.

use std::sync::Arc;

use super::grid::GridRequest;
use super::map::{MapRequest, map_within};
use super::predict::{Row, predict};
use super::*;
use crate::air::calendar::{Calendar, Step, Zone};
use crate::models::ModelError;
use crate::models::dataset::{Covariate, CovariateValues, Dataset, Station};
use crate::models::predictor::{MAX_CELLS_PER_CALL, Marginals, Predictor, Target, Targets};
use crate::stats::mixture::Mixtures;
use crate::stats::sphere::Position;
use crate::stats::transform::Transform;

/// Gaussian around lon + 10 lat + 100 step + the covariates, with an sd of 2 for a reading and 1 for the truth.
struct Linear {
    covariates: usize,
}

impl Predictor for Linear {
    fn predict(
        &self,
        targets: &Targets,
        target: Target,
        _: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let Targets {
            places,
            cells,
            covariates,
        } = *targets;
        let rows = cells.len();
        assert!(rows <= MAX_CELLS_PER_CALL && cells.is_sorted_by_key(|cell| cell.step));
        let mut means = Vec::new();
        for cell in cells {
            let position = places[cell.place as usize].position;
            means.push((position.lon + 10.0 * position.lat + 100.0 * cell.step as f64) as f32);
        }
        let mut values = vec![0.0; rows];
        for covariate in 0..self.covariates {
            covariates.fill(covariate, cells, &mut values)?;
            means
                .iter_mut()
                .zip(&values)
                .for_each(|(mean, &value)| *mean += value as f32);
        }
        let sds = vec![if target == Target::Reading { 2.0 } else { 1.0 }; rows];
        Ok(Marginals::Mixtures(Mixtures {
            rows,
            components: 1,
            means,
            sds,
            transform: Transform::IDENTITY,
        }))
    }

    fn memory_bytes(&self) -> usize {
        0
    }
}

/// Stations A and B at lon 0 and 2 on the equator, for the first two days of 1970.
fn fitted(covariates: usize) -> Fitted {
    let all = [
        ("altitude", CovariateValues::Static(vec![1000.0, 3000.0])),
        (
            "wind",
            CovariateValues::Varying(vec![10.0, 30.0, 50.0, 70.0]),
        ),
    ];
    let data = Dataset {
        pollutant: "pm10".into(),
        unit: "µg/m³".into(),
        calendar: Calendar {
            zone: Zone::utc(),
            step: Step::Day,
        },
        first: 0,
        steps: 2,
        stations: [("A", 0.0), ("B", 2.0)]
            .map(|(id, lon)| Station {
                id: id.into(),
                position: Position { lon, lat: 0.0 },
            })
            .into(),
        values: vec![1.0; 4],
        covariates: all
            .into_iter()
            .take(covariates)
            .map(|(name, values)| Covariate::new(name, values))
            .collect(),
    };
    Fitted::new(Box::new(Linear { covariates }), Arc::new(data)).unwrap()
}

fn at(lon: f64, step: i64, covariates: &[f64]) -> Row {
    Row {
        station: None,
        position: Some(Position { lon, lat: 0.0 }),
        step,
        covariates: covariates.iter().copied().map(Some).collect(),
    }
}

fn named(id: &str, step: i64) -> Row {
    Row {
        station: Some(id.into()),
        step,
        ..Row::default()
    }
}

#[test]
fn options_choose_the_interval_threshold_and_target() {
    let options = Options {
        level: 0.6826895,
        threshold: Some(4.0),
        target: Target::True,
        ..Options::default()
    };
    let found = predict(&fitted(0), &[at(5.0, 0, &[])], &options).unwrap();
    let expected = [5.0, 1.0, 5.0, 4.0, 6.0, 0.841_344_7];
    assert_eq!(found.columns().count(), expected.len());
    for ((name, column), expected) in found.columns().zip(expected) {
        assert!((column[0] - expected).abs() < 1e-5, "{name} is {column:?}");
    }
}

#[test]
fn rows_keep_their_order_across_chunks() {
    let targets = || (0..70_000).map(|row| (row % 97, row * 7 % 5));
    let rows: Vec<_> = targets()
        .map(|(lon, step)| at(lon as f64, step, &[]))
        .collect();
    let found = predict(&fitted(0), &rows, &Options::default()).unwrap();
    assert!(
        found
            .mean
            .into_iter()
            .eq(targets().map(|(lon, step)| (lon + 100 * step) as f32))
    );
    assert_eq!(
        predict(&fitted(0), &[], &Options::default()).unwrap(),
        Statistics::default()
    );
}

#[test]
fn a_map_equals_predictions_at_its_centres() {
    let grid = GridRequest {
        bbox: Some([-1.0, -1.0, 3.0, 2.0]),
        nx: Some(300),
        ny: Some(230),
        resolution_km: None,
    };
    let options = Options {
        threshold: Some(2150.0),
        covariates: CovariatePolicy::Interpolate,
        ..Options::default()
    };
    let found = map_within(
        &fitted(2),
        &MapRequest {
            step: 1,
            grid,
            options: options.clone(),
        },
        None,
    )
    .unwrap();
    let mut rows = Vec::new();
    for lat in found.grid.lat() {
        rows.extend(found.grid.lon().into_iter().map(|lon| Row {
            position: Some(Position { lon, lat }),
            step: 1,
            ..Row::default()
        }));
    }
    assert!(found.statistics == predict(&fitted(2), &rows, &options).unwrap());
    assert_eq!(found.statistics.notes.len(), 2);
}

#[test]
fn each_row_gets_its_own_covariates_or_its_stations() {
    let rows = [
        at(1.0, 0, &[500.0, 10.0]),
        at(1.0, 0, &[500.0, 20.0]),
        at(1.0, 0, &[600.0, 10.0]),
        at(1.0, 0, &[500.0, 30.0]),
        named("B", 1),
        Row {
            covariates: vec![None, Some(20.0)],
            ..named("B", 1)
        },
        Row {
            station: Some("held out".into()),
            ..at(2.0, 2, &[0.0, 0.0])
        },
    ];
    let found = predict(&fitted(2), &rows, &Options::default()).unwrap();
    assert_eq!(
        found.mean,
        [511.0, 521.0, 611.0, 531.0, 3172.0, 3122.0, 202.0]
    );
    assert!(found.notes.is_empty());
}

#[test]
fn guessed_covariates_are_reported() {
    let options = Options {
        covariates: CovariatePolicy::Interpolate,
        ..Options::default()
    };
    let between = predict(&fitted(1), &[at(1.0, 0, &[])], &options).unwrap();
    assert_eq!(between.mean, [2001.0]);
    assert!(between.notes[0].contains("\"altitude\" was interpolated"));
    let ahead = predict(&fitted(2), &[named("A", 3)], &options).unwrap();
    assert_eq!((ahead.mean[0], ahead.notes.len()), (1350.0, 1));
    assert!(ahead.notes[0].contains("\"wind\" was held"));
}

#[test]
fn bad_requests_are_refused_with_the_cause() {
    let refuse = |row: Row, options: Options, cause: &str| {
        let result = predict(&fitted(2), &[named("A", 0), row], &options);
        assert!(
            matches!(&result, Err(ModelError::Invalid(text)) if text.contains(cause)),
            "{result:?}"
        );
    };
    for (row, cause) in [
        (at(0.0, 0, &[]), "\"altitude\" is unknown at lon 0.0000"),
        (
            named("A", 2),
            "\"wind\" is unknown at station \"A\" for 1970-01-03",
        ),
        (named("A", -1), "row 2: time 1969-12-31 is before"),
        (named("A", 2 + MAX_HORIZON_STEPS), "at most 366 steps"),
        (named("C", 0), "row 2: station \"C\" is not in this fit"),
        (
            Row {
                station: Some("A".into()),
                ..at(1.0, 0, &[])
            },
            "111.2 km from station \"A\"",
        ),
        (Row::default(), "either a station or"),
        (at(181.0, 0, &[]), "lon is 181"),
        (at(1.0, 0, &[f64::INFINITY]), "altitude is inf"),
    ] {
        refuse(row, Options::default(), cause);
    }
    refuse(
        named("A", 0),
        Options {
            level: 95.0,
            ..Options::default()
        },
        "level is 95",
    );
    refuse(
        named("A", 0),
        Options {
            threshold: Some(f64::NAN),
            ..Options::default()
        },
        "threshold is NaN",
    );
}
