//! What a Bayesian fit tells its user.

use serde_json::json;

use super::setup::Setup;
use crate::models::dataset::Dataset;
use crate::models::fit::{FitReport, ParameterSummary};
use crate::models::scale;
use crate::models::spec::ModelSpec;
use crate::stats::chains::CHAINS;
use crate::stats::diagnostics::quantile;
use crate::stats::moments::mean_and_sd;
use crate::stats::sampler::{MAX_RHAT, Sample};

pub fn summarise(sample: &Sample, names: &[String], spec: &ModelSpec, report: &mut FitReport) {
    let mut unsettled = Vec::new();
    for (column, (name, diagnosis)) in names.iter().zip(&sample.diagnoses).enumerate() {
        let mut values: Vec<f64> = sample.reports[column..]
            .iter()
            .step_by(names.len())
            .copied()
            .collect();
        values.sort_unstable_by(f64::total_cmp);
        let (mean, sd) = mean_and_sd(values.iter().copied());
        let [lower, median, upper] = [0.025, 0.5, 0.975].map(|p| quantile(&values, p));
        let (ess, rhat) = (diagnosis.ess, diagnosis.rhat);
        report.parameters.insert(
            name.clone(),
            ParameterSummary {
                mean,
                sd,
                lower,
                median,
                upper,
                ess: Some(ess),
                rhat: Some(rhat),
            },
        );
        if ess < f64::from(spec.target_ess) || rhat > MAX_RHAT {
            unsettled.push(format!("{name} (ESS {ess:.0}, R-hat {rhat:.3})"));
        }
    }
    report.converged = sample.converged;
    if !sample.converged {
        let (length, unsettled) = (sample.per_chain, unsettled.join(", "));
        report.notes.push(format!(
            "The chains reached their cap of {length} draws before these converged: {unsettled}."
        ));
    }
    let Sample {
        per_chain,
        warm_up,
        failed_proposals,
        ..
    } = sample;
    report.detail("sampler", json!({"chains": CHAINS, "draws_per_chain": per_chain, "warm_up": warm_up, "failed_proposals": failed_proposals}));
}

pub fn describe(setup: &Setup, data: &Dataset, report: &mut FitReport) {
    report.detail("engine", setup.engine);
    scale::describe(setup.transform, data, report);
    if let Some(knots) = &setup.knots {
        report.detail(
            "knots",
            knots
                .iter()
                .map(|knot| [knot.lon, knot.lat])
                .collect::<Vec<_>>(),
        );
    }
    if setup.segment_starts.len() > 1 {
        report.detail(
            "segments",
            setup
                .segment_starts
                .iter()
                .map(|&start| data.calendar.label(start))
                .collect::<Vec<_>>(),
        );
    }
    if !setup.noise_ratios.is_empty() {
        report.detail("noise_ratios", &setup.noise_ratios);
    }
}
