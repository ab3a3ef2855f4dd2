//! Refuses options and data from which no model could learn anything sound.

use super::dataset::{CovariateValues, Dataset};
use super::spec::{KM_PER_STEP, ModelKind, ModelSpec, NEIGHBOURS, TARGET_ESS, VariogramChoice};
use super::{ModelError, covariates};
use crate::stats::linalg::{add_scaled, dot};
use crate::stats::moments::mean_and_sd;

const MIN_READINGS: usize = 5;
pub const MAX_COVARIATES: usize = 20;
/// A covariate adds nothing if less than this share of its variance is its own.
const LEAST_OWN_VARIANCE: f64 = 1e-9;

pub fn check_options(spec: &ModelSpec) -> Result<(), ModelError> {
    let invalid = |cause| Err(ModelError::Invalid(cause));
    within("target_ess", Some(spec.target_ess), TARGET_ESS)?;
    if spec.knots.is_some() && spec.model != ModelKind::Gpp {
        return invalid("knots are given, but only the model gpp has them".into());
    }
    if spec.engine.is_some() && !super::is_bayesian(spec.model) {
        return invalid("engine is given, but only the Bayesian models have one".into());
    }
    for (name, given) in [
        ("variogram", spec.variogram.is_some()),
        ("neighbours", spec.neighbours.is_some()),
        ("km_per_step", spec.km_per_step.is_some()),
    ] {
        if given && !spec.model.is_geostatistical() {
            return invalid(format!(
                "{name} is given, but only the models stok, sis and stsis have it"
            ));
        }
    }
    let indicator_options = spec.cutoffs.is_some()
        || !spec.extra_cutoffs.is_empty()
        || spec.realisations_per_path.is_some();
    if indicator_options && !spec.model.is_indicator() {
        return invalid(
            "only the models sis and stsis have cutoffs, extra_cutoffs and realisations_per_path"
                .into(),
        );
    }
    if let Some(VariogramChoice::Model(model)) = &spec.variogram {
        model.check().map_err(ModelError::Invalid)?;
    }
    within("neighbours", spec.neighbours, NEIGHBOURS)?;
    within("km_per_step", spec.km_per_step, KM_PER_STEP)
}

/// Refuses an option that is given and out of bounds.
pub fn within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: Option<T>,
    bounds: std::ops::RangeInclusive<T>,
) -> Result<(), ModelError> {
    match value {
        Some(value) if !bounds.contains(&value) => Err(ModelError::Invalid(format!(
            "{name} is {value}, but must be from {} to {}",
            bounds.start(),
            bounds.end()
        ))),
        _ => Ok(()),
    }
}

pub fn check_no_bayesian_options(spec: &ModelSpec) -> Result<(), ModelError> {
    let options = [
        ("fixed", !spec.fixed.is_empty()),
        ("priors", !spec.priors.is_empty()),
        ("segments", spec.segments.is_some()),
    ];
    match options.iter().find(|(_, given)| *given) {
        Some((name, _)) => Err(ModelError::Invalid(format!(
            "{name} is given, but means nothing to the model {}: leave it out",
            spec.model.name()
        ))),
        None => Ok(()),
    }
}

pub fn check_data(data: &Dataset) -> Result<(), ModelError> {
    let invalid = |cause| Err(ModelError::Invalid(cause));
    let (count, pollutant) = (data.readings().count(), &data.pollutant);
    let positions = data.positions();
    if positions
        .iter()
        .all(|position| position.distance_km(positions[0]) < 1e-3)
    {
        return invalid(format!(
            "too little data to fit: {pollutant} is measured at only one position, and a fit needs at least 2"
        ));
    }
    if count < MIN_READINGS {
        return invalid(format!(
            "too little data to fit: {pollutant} has {count} readings, and a fit needs at least {MIN_READINGS}"
        ));
    }
    let (mean, sd) = mean_and_sd(data.readings());
    if sd <= 1e-9 * mean.abs() {
        return invalid(format!(
            "every reading of {pollutant} is {mean}: a fit needs some variation"
        ));
    }
    if data.covariates.len() > MAX_COVARIATES {
        return invalid(format!(
            "there are {} covariates, but the limit is {MAX_COVARIATES}",
            data.covariates.len()
        ));
    }
    check_covariates(data)
}

/// Each covariate must vary among the readings in a way that those before it do not.
fn check_covariates(data: &Dataset) -> Result<(), ModelError> {
    let observed = || (0..data.values.len()).filter(|&cell| !data.values[cell].is_nan());
    let mut earlier: Vec<Vec<f64>> = Vec::new();
    for (covariate, values) in data
        .covariates
        .iter()
        .zip(covariates::complete(data)?.values)
    {
        let mut column: Vec<f64> = match values {
            CovariateValues::Static(values) => {
                observed().map(|cell| values[cell % values.len()]).collect()
            }
            CovariateValues::Varying(values) => observed().map(|cell| values[cell]).collect(),
        };
        let (name, (mean, sd)) = (&covariate.name, mean_and_sd(column.iter().copied()));
        if sd <= 1e-9 * mean.abs() {
            return Err(ModelError::Invalid(format!(
                "covariate {name} is constant at {mean}, so it only repeats the intercept: leave it out"
            )));
        }
        let size = sd * (column.len() as f64).sqrt();
        column
            .iter_mut()
            .for_each(|value| *value = (*value - mean) / size);
        for other in &earlier {
            let shared = dot(&column, other);
            add_scaled(&mut column, -shared, other);
        }
        let own = dot(&column, &column);
        if own < LEAST_OWN_VARIANCE {
            let others: Vec<&str> = data.covariates[..earlier.len()]
                .iter()
                .map(|other| other.name.as_str())
                .collect();
            return Err(ModelError::Invalid(format!(
                "covariate {name} duplicates a combination of {}: leave it out",
                others.join(", ")
            )));
        }
        earlier.push(column.iter().map(|value| value / own.sqrt()).collect());
    }
    Ok(())
}
