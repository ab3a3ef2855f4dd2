//! Refuses a plan that is too large, or that its fit cannot simulate.

use rstar::RTree;

use super::{Layout, Plan};
use crate::analysis::Fitted;
use crate::analysis::covariates::TargetCovariates;
use crate::models::ModelError;
use crate::models::predictor::CovariateSource;
use crate::models::progress::Progress;
use crate::models::scene::{BATCH, Scene, gather};
use crate::stats::sphere::chord;

const MAX_TALLY_MIB: usize = 1536;
const MAX_BATCH_MIB: usize = 256;
const MAX_RESULT_NUMBERS: usize = 5_000_000;
/// Some cell must be this near a station.
const REACH_KM: f64 = 250.0;

impl Plan {
    pub(super) fn check_size(&self, fitted: &Fitted) -> Result<(), ModelError> {
        let Layout {
            grid,
            inside,
            realisations,
            ..
        } = &self.layout;
        let (cells, steps, measures) = (inside.len(), self.periods[0].span.len(), self.measures());
        let events: usize = measures.iter().map(|measure| measure.bounds.len()).sum();
        let mapped = measures.iter().filter(|measure| measure.mapped).count();
        let tally = cells
            * ((steps + events) * (4 * realisations.div_ceil(BATCH) + 4)
                + mapped * 4 * realisations)
            + self.periods.len() * self.zones.len() * 16 * realisations;
        let held_at = |step: usize| -> usize {
            let active = measures
                .iter()
                .filter(|measure| measure.spans.iter().any(|span| span.contains(&step)));
            active
                .map(|measure| measure.depth(0).0 * (1 + usize::from(!measure.bounds.is_empty())))
                .sum()
        };
        let held = self
            .periods
            .iter()
            .map(|period| held_at(period.span.start))
            .max()
            .unwrap_or(0);
        let numbers = grid.cells() * (4 * events + 5 * mapped) + self.zones.len() * 20 * events;
        for (size, limit, what, remedy) in [
            (
                cells * steps,
                fitted.predictor.max_nodes(),
                "nodes",
                "cells or steps",
            ),
            (
                tally >> 20,
                MAX_TALLY_MIB,
                "MiB of counts",
                "cells, steps, realisations, periods or percentiles",
            ),
            (
                (cells * held * 4 * BATCH) >> 20,
                MAX_BATCH_MIB,
                "MiB for each thread",
                "cells or percentiles",
            ),
            (
                numbers,
                MAX_RESULT_NUMBERS,
                "numbers in the result",
                "cells, periods, zones or percentiles",
            ),
        ] {
            if size > limit {
                return Err(ModelError::Invalid(format!(
                    "{cells} cells × {steps} steps × {realisations} realisations need {size} {what}, but the limit is {limit}: ask for fewer {remedy}"
                )));
            }
        }
        Ok(())
    }

    /// Refuses a grid out of the stations' reach, unknown covariates, and a model without joint draws.
    pub(super) fn check_model(&self, fitted: &Fitted) -> Result<(), ModelError> {
        let (places, stations) = (self.layout.places(), RTree::bulk_load(fitted.sites.clone()));
        let gaps = places.iter().filter_map(|place| {
            let centre = place.position.cartesian();
            stations
                .nearest_neighbor(centre)
                .map(|&station| chord(centre, station))
        });
        let nearest = gaps.fold(f64::INFINITY, f64::min);
        if nearest > REACH_KM {
            return Err(ModelError::Invalid(format!(
                "the grid is {nearest:.0} km from the nearest station, but must come within {REACH_KM} km: check bbox, and that positions are lon then lat"
            )));
        }
        let covariates = TargetCovariates::new(fitted, &places, &|_, _| None, self.covariates);
        let ends = [self.layout.steps.start, self.layout.steps.end - 1];
        let scene = Scene {
            places: &places,
            steps: &ends,
            wanted: None,
            covariates: &covariates,
            target: self.target,
            continuous: true,
            realisations: 0,
            seed: self.seed,
            progress: &Progress::default(),
        };
        for covariate in 0..fitted.covariates.len() {
            for end in 0..ends.len() {
                covariates.fill(covariate, &scene.cells(end), &mut vec![0.0; places.len()])?;
            }
        }
        gather(
            &*fitted.predictor,
            &Scene {
                places: &places[..1],
                steps: &ends[..1],
                ..scene
            },
        )
        .map(drop)
    }
}
