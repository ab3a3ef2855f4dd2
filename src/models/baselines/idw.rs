//! `idw`: the mean of a step's readings, weighted by inverse squared distance.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::errors::{Errors, marginals};
use super::{finished, sampled_cells, too_little};
use crate::models::dataset::Dataset;
use crate::models::fit::{Fit, FitState};
use crate::models::predictor::{Cell, Marginals, Predictor, Target, Targets};
use crate::models::progress::Progress;
use crate::models::spec::ModelSpec;
use crate::models::{Model, ModelError, sanity};
use crate::stats::idw::InverseDistance;

pub struct Idw;

#[derive(Serialize, Deserialize)]
struct Learned {
    within_step: Errors,
    /// The fit's stations in Cartesian kilometres, whose means stand in where a step has no readings.
    sites: Vec<[f64; 3]>,
    means: Vec<Option<f64>>,
    of_means: Errors,
}

fn station_mean(data: &Dataset, station: usize) -> f64 {
    data.series(station).map(|(_, value)| value).sum::<f64>() / data.series(station).count() as f64
}

impl Model for Idw {
    fn check_data(&self, data: &Dataset) -> Result<(), ModelError> {
        let has_pair = |step| {
            data.row(step)
                .iter()
                .filter(|value| !value.is_nan())
                .count()
                > 1
        };
        match (0..data.steps).any(has_pair) {
            true => Ok(()),
            false => Err(too_little(
                data,
                "idw needs a step with readings at 2 stations",
            )),
        }
    }

    fn check(&self, spec: &ModelSpec, _: &Dataset) -> Result<(), ModelError> {
        sanity::check_no_bayesian_options(spec)
    }

    fn fit(
        &self,
        spec: &ModelSpec,
        data: &Dataset,
        _seed: u64,
        progress: &Progress,
    ) -> Result<Fit, ModelError> {
        let (sites, width) = (data.sites(), data.stations.len());
        let means: Vec<f64> = (0..width)
            .map(|station| station_mean(data, station))
            .collect();
        let (mut within_step, mut of_means, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for cells in sampled_cells(data).chunk_by(|a, b| a % width == b % width) {
            let station = cells[0] % width;
            progress.report(station as f64 / width as f64)?;
            let weights = InverseDistance::new(sites[station], &sites);
            let mut from_others = |values: &[f64]| {
                values.clone_into(&mut others);
                others[station] = f64::NAN;
                weights.average(&others)
            };
            let usual = from_others(&means);
            for &cell in cells {
                within_step.push((from_others(data.row(cell / width)), data.values[cell]));
                of_means.push((usual, data.values[cell]));
            }
        }
        let errors = |pairs| {
            Errors::new(pairs)
                .ok_or_else(|| too_little(data, "idw needs more steps with readings at 2 stations"))
        };
        let learned = Learned {
            within_step: errors(within_step)?,
            sites,
            means: means
                .iter()
                .map(|&mean| mean.is_finite().then_some(mean))
                .collect(),
            of_means: errors(of_means)?,
        };
        let note = "idw takes its intervals from its errors at stations left out in turn, so they do not widen far from the network. \
                    For a step without readings, such as a future one, it gives the climatology: the stations' means, interpolated.";
        Ok(finished(spec, &learned, note))
    }

    fn open(&self, state: &FitState, data: Arc<Dataset>) -> Result<Box<dyn Predictor>, ModelError> {
        let learned: Learned = state.learned()?;
        Ok(Box::new(IdwPredictor {
            means: learned
                .means
                .iter()
                .map(|mean| mean.unwrap_or(f64::NAN))
                .collect(),
            sites: data.sites(),
            learned,
            data,
        }))
    }
}

struct IdwPredictor {
    learned: Learned,
    means: Vec<f64>,
    sites: Vec<[f64; 3]>,
    data: Arc<Dataset>,
}

impl Predictor for IdwPredictor {
    fn predict(
        &self,
        targets: &Targets,
        _: Target,
        lead: Option<usize>,
    ) -> Result<Marginals, ModelError> {
        let (data, learned) = (&self.data, &self.learned);
        let predict = |cell: &Cell| {
            let place = targets.places[cell.place as usize].position.cartesian();
            if lead.is_none() && (data.first..=data.last()).contains(&cell.step) {
                let readings = data.row((cell.step - data.first) as usize);
                let value = InverseDistance::new(place, &self.sites).average(readings);
                if !value.is_nan() {
                    return (value, &learned.within_step);
                }
            }
            (
                InverseDistance::new(place, &learned.sites).average(&self.means),
                &learned.of_means,
            )
        };
        Ok(marginals(
            &targets.cells.par_iter().map(predict).collect::<Vec<_>>(),
        ))
    }

    fn memory_bytes(&self) -> usize {
        size_of_val(&self.sites[..]) + 2 * size_of_val(&self.learned.sites[..])
    }
}
