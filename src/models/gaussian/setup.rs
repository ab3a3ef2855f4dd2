//! What a fit decides about its model before sampling, and keeps for prediction.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::design::{self, Kind, Term};
use super::parameters::{Parameter, Parameters, Scales, Values};
use super::process::Process;
use super::{Hierarchy, Style};
use crate::models::ModelError;
use crate::models::dataset::{CovariateValues, Dataset};
use crate::models::spec::{CovarianceKind, Engine, ModelKind, ModelSpec};
use crate::models::{knots, segments};
use crate::stats::geometry::{Frame, Stretch, diameter};
use crate::stats::kernel::SMOOTHNESS;
use crate::stats::linalg::Matrix;
use crate::stats::moments::mean_and_sd;
use crate::stats::regression::CoefficientPrior;
use crate::stats::sphere::Position;
use crate::stats::transform::Transform;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub model: ModelKind,
    pub engine: Engine,
    pub covariance: CovarianceKind,
    pub transform: Transform,
    pub frame: Frame,
    pub terms: Vec<Term>,
    pub prior: CoefficientPrior,
    /// The calendar step at which each segment begins.
    pub segment_starts: Vec<i64>,
    pub knots: Option<Vec<Position>>,
    /// The parameter that turns each static covariate into a distance, if the model has those.
    pub distance_names: Vec<String>,
    /// Each station's noise variance as a multiple of the nugget, where they differ.
    pub noise_ratios: BTreeMap<String, f64>,
}

impl Setup {
    pub fn new(
        spec: &ModelSpec,
        data: &Dataset,
        covariates: &[CovariateValues],
        transform: Transform,
    ) -> Result<(Self, Parameters), ModelError> {
        let hierarchy = hierarchy(spec.model);
        let engine = super::engine::choose(spec, data)?;
        let segment_starts = segments::starts(spec.segments.as_ref(), data)?;
        let terms = design::terms(hierarchy.style, data, covariates, segment_starts.len());
        let (level, sd) = mean_and_sd(data.readings().map(|reading| transform.forward(reading)));
        let frame = Frame::around(&data.positions());
        let points = frame.points(data.positions().into_iter(), 0);
        let statics = data
            .covariates
            .iter()
            .zip(covariates)
            .filter_map(|(covariate, values)| match values {
                CovariateValues::Static(values) => Some((
                    covariate.name.clone(),
                    mean_and_sd(values.iter().copied()).1,
                )),
                CovariateValues::Varying(_) => None,
            });
        let scales = Scales {
            variance: sd * sd,
            extent_km: diameter(&points).max(0.1),
            statics: statics.collect(),
            segments: segment_starts.len(),
        };
        let mut parameters = (hierarchy.parameters)(&scales);
        if spec.covariance == CovarianceKind::Matern
            && parameters
                .iter()
                .any(|parameter| parameter.name == "range_km")
        {
            parameters.push(Parameter::between(
                "smoothness",
                SMOOTHNESS.into_inner(),
                0.8,
                0.9,
            ));
        }
        let names = terms
            .iter()
            .map(|term| &term.name)
            .chain(parameters.iter().map(|parameter| &parameter.name));
        check_names(spec, &names.map(String::as_str).collect::<Vec<_>>())?;
        parameters
            .iter_mut()
            .try_for_each(|parameter| parameter.customise(spec))?;
        let distance_names = parameters
            .iter()
            .map(|parameter| parameter.name.clone())
            .filter(|name| name.starts_with("distance_"));
        let setup = Self {
            model: spec.model,
            engine,
            covariance: spec.covariance,
            prior: design::prior(&terms, hierarchy.style, spec, (level, sd))?,
            knots: (hierarchy.style == Style::Knots)
                .then(|| knots::place(spec.knots.as_ref(), &data.positions()))
                .transpose()?,
            distance_names: distance_names.collect(),
            noise_ratios: BTreeMap::new(),
            transform,
            frame,
            terms,
            segment_starts,
        };
        Ok((setup, Parameters::new(parameters, spec.fixed.clone())))
    }

    pub fn hierarchy(&self) -> &'static Hierarchy {
        hierarchy(self.model)
    }

    /// The process that parameters define, and the stretch of its distances.
    pub fn process(&self, values: &Values) -> (Process, Stretch) {
        let process = (self.hierarchy().process)(values);
        let stretch = Stretch {
            anisotropy: process.anisotropy,
            scales: self
                .distance_names
                .iter()
                .map(|name| values[name])
                .collect(),
        };
        (process, stretch)
    }

    /// Positions and the static covariates that count as distance, a row per place.
    pub fn points(
        &self,
        positions: impl ExactSizeIterator<Item = Position>,
        mut fill: impl FnMut(usize, &mut [f64]) -> Result<(), ModelError>,
    ) -> Result<Matrix, ModelError> {
        let mut points = self.frame.points(positions, self.distance_names.len());
        let statics = self.terms.iter().filter_map(|term| match term.kind {
            Kind::Static { index, centre } => Some((index, centre)),
            _ => None,
        });
        for (column, (index, centre)) in (3..points.ncols()).zip(statics) {
            let values = points.col_as_slice_mut(column);
            fill(index, values)?;
            values.iter_mut().for_each(|value| *value -= centre);
        }
        Ok(points)
    }
}

pub fn hierarchy(model: ModelKind) -> &'static Hierarchy {
    crate::models::model(model)
        .hierarchy()
        .expect("only Bayesian models reach this engine")
}

fn check_names(spec: &ModelSpec, known: &[&str]) -> Result<(), ModelError> {
    let given = spec
        .fixed
        .keys()
        .map(|name| ("fixed", name))
        .chain(spec.priors.keys().map(|name| ("priors", name)));
    for (field, name) in given {
        if !known.contains(&name.as_str()) {
            let known = known.join(", ");
            return Err(ModelError::Invalid(format!(
                "{field}.{name} is not a parameter of this model, which has {known}"
            )));
        }
        if field == "priors" && spec.fixed.contains_key(name) {
            return Err(ModelError::Invalid(format!(
                "{name} is in both fixed and priors: give one"
            )));
        }
    }
    spec.priors
        .iter()
        .try_for_each(|(name, prior)| prior.check(name))
}
