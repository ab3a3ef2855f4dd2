//! Chooses how many knots a predictive process gets, by cross-validation over stations.

use std::sync::Arc;

use serde::Serialize;

use super::fit::{Inputs, Learned};
use super::predictor::GaussianPredictor;
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::knots::{self, Knots};
use crate::models::predictor::{Cell, CovariateSource, Place, Target, Targets};
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::stats::transform::Transform;

const FOLDS: usize = 4;
/// The counts tried, as shares of the sites.
const SHARES: [f64; 3] = [0.15, 0.3, 0.6];

#[derive(Serialize)]
pub struct Trial {
    pub knots: usize,
    /// At held-out stations, on the transformed scale.
    pub rmse: f64,
}

/// Each count's parameters are found once, at the mode for all stations.
pub fn trials(
    inputs: &Inputs,
    transform: Transform,
    progress: &Progress,
) -> Result<Vec<Trial>, ModelError> {
    let sites = knots::distinct(&inputs.data.positions()).len();
    let mut counts: Vec<usize> = SHARES
        .iter()
        .map(|share| (share * sites as f64).ceil() as usize)
        .collect();
    counts.dedup();
    let trial = |(index, &knots): (usize, &usize)| {
        let spec = ModelSpec {
            knots: Some(Knots::Count(knots)),
            ..inputs.spec.clone()
        };
        let stage = progress.stage(
            index as f64 / counts.len() as f64,
            (index + 1) as f64 / counts.len() as f64,
        );
        let learned = Inputs {
            spec: &spec,
            ..inputs.clone()
        }
        .at_mode(transform, &stage)?;
        let squares: f64 = (0..FOLDS)
            .map(|fold| squared_errors(inputs, &learned, fold))
            .sum::<Result<_, _>>()?;
        Ok(Trial {
            knots,
            rmse: (squares / inputs.data.readings().count() as f64).sqrt(),
        })
    };
    counts.iter().enumerate().map(trial).collect()
}

fn squared_errors(inputs: &Inputs, learned: &Learned, fold: usize) -> Result<f64, ModelError> {
    let (data, stations) = (&inputs.data, inputs.data.stations.len());
    let (mut rest, mut cells, mut held) = (Dataset::clone(data), Vec::new(), Vec::new());
    for (index, value) in rest
        .values
        .iter_mut()
        .enumerate()
        .filter(|(index, value)| index % stations % FOLDS == fold && !value.is_nan())
    {
        cells.push(Cell {
            place: (index % stations) as u32,
            step: data.first + (index / stations) as i64,
        });
        held.push(
            learned
                .setup
                .transform
                .forward(std::mem::replace(value, f64::NAN)),
        );
    }
    let places: Vec<Place> = data
        .positions()
        .into_iter()
        .map(|position| Place {
            position,
            station: None,
        })
        .collect();
    let targets = Targets {
        places: &places,
        cells: &cells,
        covariates: inputs,
    };
    let predicted = GaussianPredictor::new(learned, Arc::new(rest))?.mixtures(
        &targets,
        Target::Reading,
        None,
    )?;
    Ok(predicted
        .means
        .iter()
        .zip(held)
        .map(|(&mean, held)| (f64::from(mean) - held).powi(2))
        .sum())
}

/// The places are the stations.
impl CovariateSource for Inputs<'_> {
    fn fill(&self, covariate: usize, cells: &[Cell], out: &mut [f64]) -> Result<(), ModelError> {
        for (cell, out) in cells.iter().zip(out) {
            *out = match &self.covariates[covariate] {
                CovariateValues::Static(values) => values[cell.place as usize],
                CovariateValues::Varying(values) => {
                    values[(cell.step - self.data.first) as usize * self.data.stations.len()
                        + cell.place as usize]
                }
            };
        }
        Ok(())
    }
}
