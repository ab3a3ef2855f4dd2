//! The parts in which a fit's job keeps its data, its model's state and its draws.

use uuid::Uuid;

use super::jobs::parts::{self, Part};
use super::{Store, StoreError};
use crate::air::units::Units;
use crate::models::dataset::Dataset;
use crate::models::fit::{Draws, Fit, FitState};

const DATASET: &str = "dataset";
const UNITS: &str = "units";
const STATE: &str = "state";
const DRAWS: &str = "draws";

pub fn freeze(data: &Dataset) -> Part {
    Part::binary(DATASET, data)
}

/// A fit whose covariates have no units needs no part for them.
pub fn freeze_units(units: &Units) -> Option<Part> {
    (!units.is_empty()).then(|| Part::json(UNITS, units))
}

pub fn outputs(fit: &Fit) -> Vec<Part> {
    vec![
        Part::json(STATE, &fit.state),
        Part::binary(DRAWS, &fit.draws),
    ]
}

/// The data as they were when the job was submitted.
pub async fn dataset(store: &Store, job: Uuid) -> Result<Dataset, StoreError> {
    parts::load_binary(store, job, DATASET).await
}

/// The covariates' units when the job was submitted.
pub async fn units(store: &Store, job: Uuid) -> Result<Units, StoreError> {
    match parts::load_json(store, job, UNITS).await {
        Err(StoreError::NotFound(_)) => Ok(Units::new()),
        found => found,
    }
}

pub async fn state(store: &Store, job: Uuid) -> Result<FitState, StoreError> {
    parts::load_json(store, job, STATE).await
}

pub async fn draws(store: &Store, job: Uuid) -> Result<Draws, StoreError> {
    parts::load_binary(store, job, DRAWS).await
}
