//! Averages joint realisations over each stay as they are made, so that no step is kept.

use std::ops::Range;
use std::sync::Mutex;

use super::{Request, Stay};
use crate::analysis::Fitted;
use crate::analysis::covariates::TargetCovariates;
use crate::models::ModelError;
use crate::models::predictor::{Cell, Place};
use crate::models::progress::Progress;
use crate::models::scene::{BATCH, Collector, Fold, Frame, Scene};

/// The steps within any stay, ascending.
pub fn covered(stays: &[&Stay]) -> Vec<i64> {
    let mut ranges: Vec<_> = stays.iter().map(|stay| &stay.steps).collect();
    ranges.sort_by_key(|range| range.start());
    let mut steps: Vec<i64> = Vec::new();
    for range in ranges {
        let next = steps.last().map_or(i64::MIN, |last| last + 1);
        steps.extend(next.max(*range.start())..=*range.end());
    }
    steps
}

/// Each stay's mean in every realisation, stay by stay, and the guesses that they rest on.
pub fn simulate(
    fitted: &Fitted,
    stays: &[&Stay],
    request: &Request,
    progress: &Progress,
) -> Result<(Vec<f32>, Vec<String>), ModelError> {
    progress.check()?;
    // People at one address share a place. Sorting keeps the numbers apart from the rows' order.
    let address = |&row: &usize| {
        let Stay {
            position,
            covariates,
            ..
        } = stays[row];
        let covariates: Vec<_> = covariates
            .iter()
            .map(|value| value.map(f64::to_bits))
            .collect();
        (position.lon.to_bits(), position.lat.to_bits(), covariates)
    };
    let mut order: Vec<usize> = (0..stays.len()).collect();
    order.sort_by_cached_key(address);
    let (mut residents, mut visits) = (Vec::new(), Vec::new());
    for (place, rows) in (0..).zip(order.chunk_by(|a, b| address(a) == address(b))) {
        residents.push(stays[rows[0]]);
        visits.extend(rows.iter().map(|&row| Visit {
            row,
            place,
            steps: *stays[row].steps.start()..stays[row].steps.end() + 1,
        }));
    }
    let places: Vec<_> = residents
        .iter()
        .map(|stay| Place {
            position: stay.position,
            station: None,
        })
        .collect();
    let given = |covariate: usize, cell: Cell| residents[cell.place as usize].covariates[covariate];
    let covariates = TargetCovariates::new(fitted, &places, &given, request.options.covariates);
    let steps = covered(stays);
    let means = Means {
        values: Mutex::new(vec![0.0; stays.len() * request.realisations]),
        realisations: request.realisations,
        visits: &visits,
        steps: &steps,
    };
    let wanted = |index: usize| {
        let present = visits
            .iter()
            .filter(|visit| visit.steps.contains(&steps[index]));
        let mut places: Vec<u32> = present.map(|visit| visit.place).collect();
        places.dedup();
        places
    };
    let scene = Scene {
        places: &places,
        steps: &steps,
        wanted: Some(&wanted),
        covariates: &covariates,
        target: request.options.target,
        continuous: false,
        realisations: request.realisations,
        seed: request.seed,
        progress,
    };
    fitted.predictor.simulate(&scene, &means)?;
    let mut notes = covariates.notes();
    notes.extend(fitted.climatology_note(&scene.cells(steps.len() - 1)));
    Ok((
        means.values.into_inner().expect("writers do not panic"),
        notes,
    ))
}

struct Visit {
    row: usize,
    place: u32,
    steps: Range<i64>,
}

struct Means<'a> {
    values: Mutex<Vec<f32>>,
    realisations: usize,
    /// In order of place, as a frame's cells are.
    visits: &'a [Visit],
    steps: &'a [i64],
}

impl Collector for Means<'_> {
    fn begin(&self, batch: Range<usize>) -> Box<dyn Fold + '_> {
        Box::new(Sums {
            means: self,
            batch,
            sums: vec![[0.0; BATCH]; self.visits.len()],
        })
    }
}

struct Sums<'a> {
    means: &'a Means<'a>,
    batch: Range<usize>,
    sums: Vec<[f64; BATCH]>,
}

impl Fold for Sums<'_> {
    fn step(&mut self, frame: &Frame) -> Result<(), ModelError> {
        let (step, mut cell) = (self.means.steps[frame.step], 0);
        for (visit, sums) in self.means.visits.iter().zip(&mut self.sums) {
            if visit.steps.contains(&step) {
                cell += usize::from(frame.cells[cell].place != visit.place);
                for (sum, &value) in sums.iter_mut().zip(&frame.values[cell]) {
                    *sum += f64::from(value);
                }
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) {
        let mut values = self.means.values.lock().expect("writers do not panic");
        for (visit, sums) in self.means.visits.iter().zip(&self.sums) {
            let length = (visit.steps.end - visit.steps.start) as f64;
            let row = &mut values[visit.row * self.means.realisations..];
            for (mean, sum) in row[self.batch.clone()].iter_mut().zip(sums) {
                *mean = (sum / length) as f32;
            }
        }
    }
}
