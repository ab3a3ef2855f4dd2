//! Rules of thumb that a model has to beat. Their spreads are their own errors on the fit's data.

mod errors;
mod idw;
mod persistence;

pub use idw::Idw;
pub use persistence::Persistence;

use serde::Serialize;

use super::ModelError;
use super::dataset::Dataset;
use super::fit::{Draws, Fit, FitReport, FitState};
use super::spec::ModelSpec;

/// About the most readings whose errors make one spread.
const MAX_ERRORS: usize = 30_000;

/// The indices of the panel's readings, thinned evenly in each station's series.
fn sampled_cells(data: &Dataset) -> Vec<usize> {
    let (width, stride) = (
        data.stations.len(),
        data.readings().count().div_ceil(MAX_ERRORS),
    );
    let of_station = |station| {
        data.series(station)
            .map(move |(step, _)| step * width + station)
    };
    (0..width)
        .flat_map(of_station)
        .step_by(stride.max(1))
        .collect()
}

fn too_little(data: &Dataset, need: &str) -> ModelError {
    ModelError::Invalid(format!(
        "too little data of {} to fit: {need}",
        data.pollutant
    ))
}

fn finished(spec: &ModelSpec, learned: &impl Serialize, note: &str) -> Fit {
    let unused = "Covariates, covariance and transform have no effect on it, and target=true gives the spread of a reading.";
    Fit {
        report: FitReport {
            converged: true,
            notes: vec![note.into(), unused.into()],
            ..FitReport::default()
        },
        draws: Draws::default(),
        state: FitState::new(spec, learned),
    }
}
