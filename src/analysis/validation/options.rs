//! Shares a request's options among its models.

use crate::models;
use crate::models::dataset::Dataset;
use crate::models::spec::{Engine, ModelKind, ModelSpec};

/// An option goes only to the models that have it. If none has, it stays, and is refused.
pub(super) fn share(kinds: &[ModelKind], options: &ModelSpec, data: &Dataset) -> Vec<ModelSpec> {
    let mut specs: Vec<_> = kinds
        .iter()
        .map(|&model| for_kind(model, kinds, options))
        .collect();
    if kinds.len() == 1 || (options.fixed.is_empty() && options.priors.is_empty()) {
        return specs;
    }
    let names: Vec<_> = specs
        .iter()
        .map(|spec| models::parameter_names(spec, data))
        .collect();
    for (spec, own) in specs.iter_mut().zip(&names) {
        let stays =
            |name: &String| own.contains(name) || !names.iter().any(|other| other.contains(name));
        spec.fixed.retain(|name, _| stays(name));
        spec.priors.retain(|name, _| stays(name));
    }
    specs
}

fn for_kind(model: ModelKind, kinds: &[ModelKind], options: &ModelSpec) -> ModelSpec {
    let mut spec = ModelSpec {
        model,
        ..options.clone()
    };
    let only_others =
        |has: fn(ModelKind) -> bool| !has(model) && kinds.iter().any(|&other| has(other));
    if only_others(|kind| kind == ModelKind::Gpp) {
        spec.knots = None;
    }
    if only_others(models::is_bayesian) {
        (spec.engine, spec.fixed, spec.priors, spec.segments) = Default::default();
    }
    if only_others(|kind| models::is_bayesian(kind) && kind != ModelKind::Gpp) {
        spec.engine.take_if(|it| *it == Engine::NearestNeighbour);
    }
    if only_others(ModelKind::is_geostatistical) {
        (spec.variogram, spec.neighbours, spec.km_per_step) = Default::default();
    }
    if only_others(ModelKind::is_indicator) {
        (spec.cutoffs, spec.extra_cutoffs, spec.realisations_per_path) = Default::default();
    }
    spec
}
