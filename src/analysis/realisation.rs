//! One joint realisation on a grid over a period, summarised beside the readings and the predictive mean.

use std::ops::RangeInclusive;

use rand::RngExt;
use serde::Serialize;
use utoipa::ToSchema;

use super::covariates::TargetCovariates;
use super::grid::{Grid, GridRequest};
use super::{Fitted, Options, check_range};
use crate::models::ModelError;
use crate::models::predictor::{Cell, MAX_CELLS_PER_CALL, Place, Targets};
use crate::models::progress::Progress;
use crate::models::scene::{Scene, gather};
use crate::stats::diagnostics::quantile;
use crate::stats::moments::mean_and_sd;
use crate::stats::random::stream;

const MAX_CELLS: f64 = 100_000.0;
const MAX_VALUES: f64 = 4_000_000.0;

pub struct Request {
    pub number: u32,
    pub seed: u64,
    pub steps: RangeInclusive<i64>,
    pub grid: GridRequest,
    pub options: Options,
}

impl Request {
    /// The grid, if the request is within the limits.
    pub fn check(&self, fitted: &Fitted) -> Result<Grid, ModelError> {
        check_range(
            "the realisation's number",
            self.number.into(),
            1.0..=u32::MAX.into(),
        )?;
        fitted.check_period(&self.steps)?;
        let grid = Grid::new(&self.grid, &fitted.data().positions())?;
        check_range("the number of cells", grid.cells() as f64, 1.0..=MAX_CELLS)?;
        check_range(
            "cells times steps",
            (grid.cells() * self.steps.clone().count()) as f64,
            1.0..=MAX_VALUES,
        )?;
        Ok(grid)
    }
}

pub struct Realisation {
    pub grid: Grid,
    /// Step by step, row by row from the south-west corner.
    pub values: Vec<f32>,
    pub summaries: Summaries,
    pub notes: Vec<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = RealisationSummaries)]
pub struct Summaries {
    pub realisation: Option<Distribution>,
    /// Every reading of the fit within the period. Null if there is none.
    pub data: Option<Distribution>,
    /// The `mean` maps of the same cells and steps.
    pub predictive_mean: Option<Distribution>,
}

/// Moments divide by `n`.
#[derive(Serialize, ToSchema)]
pub struct Distribution {
    pub n: usize,
    pub min: f32,
    pub max: f32,
    pub mean: f32,
    pub sd: f32,
    /// `sd` over `mean`. Null if the mean is zero.
    pub cv: Option<f32>,
    /// Null if all values are equal.
    pub skewness: Option<f32>,
    pub q05: f32,
    pub q25: f32,
    pub median: f32,
    pub q75: f32,
    pub q95: f32,
}

impl Distribution {
    fn of(values: impl Iterator<Item = impl Into<f64>>) -> Option<Self> {
        let mut values: Vec<f64> = values.map(Into::into).collect();
        values.sort_unstable_by(f64::total_cmp);
        let (&min, &max, n) = (values.first()?, values.last()?, values.len());
        let (mean, sd) = mean_and_sd(values.iter().copied());
        let cubes: f64 = values.iter().map(|value| (value - mean).powi(3)).sum();
        let [q05, q25, median, q75, q95] =
            [0.05, 0.25, 0.5, 0.75, 0.95].map(|p| quantile(&values, p) as f32);
        Some(Self {
            n,
            min: min as f32,
            max: max as f32,
            mean: mean as f32,
            sd: sd as f32,
            cv: (mean != 0.0).then(|| (sd / mean) as f32),
            skewness: (sd > 0.0).then(|| (cubes / n as f64 / sd.powi(3)) as f32),
            q05,
            q25,
            median,
            q75,
            q95,
        })
    }
}

pub fn realisation(
    fitted: &Fitted,
    request: &Request,
    progress: &Progress,
) -> Result<Realisation, ModelError> {
    let (data, options, grid) = (fitted.data(), &request.options, request.check(fitted)?);
    let steps: Vec<i64> = request.steps.clone().collect();
    let places: Vec<_> = (0..grid.cells())
        .map(|cell| Place {
            position: grid.centre(cell),
            station: None,
        })
        .collect();
    let covariates = TargetCovariates::new(fitted, &places, &|_, _| None, options.covariates);
    let scene = Scene {
        places: &places,
        steps: &steps,
        wanted: None,
        covariates: &covariates,
        target: options.target,
        continuous: false,
        realisations: 1,
        seed: stream(request.seed, &[request.number.into()]).random(),
        progress,
    };
    let values = gather(&*fitted.predictor, &scene)?;

    let cells: Vec<Cell> = (0..steps.len())
        .flat_map(|index| scene.cells(index))
        .collect();
    let mut means = Vec::with_capacity(cells.len());
    for cells in cells.chunks(MAX_CELLS_PER_CALL) {
        progress.check()?;
        let targets = Targets {
            places: &places,
            cells,
            covariates: &covariates,
        };
        let marginals = fitted.predictor.marginals(&targets, options.target)?;
        means.extend(marginals.mean_and_sd().0);
    }
    if values.iter().chain(&means).any(|value| !value.is_finite()) {
        return Err(ModelError::Numerical(
            "a simulated value is not finite".into(),
        ));
    }
    let measured = steps.iter().filter(|&&step| step <= data.last());
    let readings = measured.flat_map(|step| data.row((step - data.first) as usize));
    let mut notes = covariates.notes();
    notes.extend(fitted.climatology_note(&cells));
    Ok(Realisation {
        summaries: Summaries {
            realisation: Distribution::of(values.iter().copied()),
            data: Distribution::of(readings.copied().filter(|value| !value.is_nan())),
            predictive_mean: Distribution::of(means.into_iter()),
        },
        grid,
        values,
        notes,
    })
}
