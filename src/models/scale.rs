//! The transforms that a request allows, and what a report says about the one that was used.

use super::dataset::Dataset;
use super::fit::FitReport;
use super::spec::TransformKind;
use crate::stats::transform::Transform;

const POWER_STEPS: u8 = 20;

pub fn candidates(kind: TransformKind, data: &Dataset) -> Vec<Transform> {
    let with_power = |power| Transform::for_readings(power, data.readings());
    match kind {
        TransformKind::None => vec![Transform::IDENTITY],
        TransformKind::Sqrt => vec![with_power(0.5)],
        TransformKind::Log => vec![with_power(0.0)],
        TransformKind::Auto => {
            // All powers share the logarithm's shift, or their likelihoods would not compare.
            let shift = with_power(0.0).shift;
            let powers = (0..=POWER_STEPS).map(|step| f64::from(step) / f64::from(POWER_STEPS));
            powers.map(|power| Transform { power, shift }).collect()
        }
    }
}

pub fn describe(transform: Transform, data: &Dataset, report: &mut FitReport) {
    report.detail("transform", transform);
    let (shift, floor, unit) = (transform.shift, transform.floor(), &data.unit);
    if shift != 0.0 {
        report.notes.push(format!("Readings were shifted by {shift:.4} {unit} before the transform, because some are zero or negative."));
    }
    let raised = data.readings().filter(|&reading| reading < floor).count();
    if raised > 0 {
        report.notes.push(format!(
            "{raised} readings below {floor:.4} {unit} were modelled as equal to it."
        ));
    }
}
