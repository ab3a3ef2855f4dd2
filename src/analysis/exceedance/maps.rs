//! The report's maps, for each period and for each limit of a standard.

use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::events::{Events, Joint};
use super::limits::NotAssessed;
use super::periods::Period;
use super::summary::Summary;
use super::tally::Measured;
use super::{Plan, StepMap};
use crate::air::standards::Limit;

#[derive(Serialize, ToSchema)]
pub(super) struct PeriodMaps {
    /// Such as `all`, `2014-04`, `2014-MAM` or `2014`.
    period: String,
    from: String,
    to: String,
    /// Above the threshold at every step.
    p_every_step: Vec<Vec<Option<f64>>>,
    se_every_step: Vec<Vec<Option<f64>>>,
    /// Above it at `min_steps` or more.
    p_at_least: Vec<Vec<Option<f64>>>,
    se_at_least: Vec<Vec<Option<f64>>>,
    /// The period's mean is above it.
    p_mean_above: Vec<Vec<Option<f64>>>,
    se_mean_above: Vec<Vec<Option<f64>>>,
    expected_steps: Vec<Vec<Option<f64>>>,
    /// For being above at every step.
    joint: JointMaps,
    joint_at_least: JointMaps,
    period_mean: SummaryMaps,
    percentiles: Vec<PercentileMaps>,
}

#[derive(Serialize, ToSchema)]
struct JointMaps {
    #[serde(flatten)]
    figures: Joint,
    flagged: Vec<Vec<Option<bool>>>,
    in_region: Vec<Vec<Option<bool>>>,
}

#[derive(Serialize, ToSchema)]
struct SummaryMaps {
    mean: Vec<Vec<Option<f64>>>,
    sd: Vec<Vec<Option<f64>>>,
    lower: Vec<Vec<Option<f64>>>,
    median: Vec<Vec<Option<f64>>>,
    upper: Vec<Vec<Option<f64>>>,
}

#[derive(Serialize, ToSchema)]
struct PercentileMaps {
    percentile: f64,
    #[serde(flatten)]
    maps: SummaryMaps,
}

#[derive(Serialize, ToSchema)]
pub(super) struct StandardReport {
    name: String,
    title: String,
    source: String,
    from: Option<String>,
    until: Option<String>,
    limits: Vec<LimitMaps>,
    /// The pollutant's limits that this fit's step or this period cannot judge.
    not_assessed: Vec<NotAssessed>,
}

#[derive(Serialize, ToSchema)]
struct LimitMaps {
    limit: Limit,
    /// The limit's level in the fit's unit.
    threshold: f64,
    p_broken: Vec<Vec<Option<f64>>>,
    se: Vec<Vec<Option<f64>>>,
    joint: JointMaps,
}

pub(super) fn period_maps(
    plan: &Plan,
    period: &Period,
    measured: &[Measured],
    steps: &[StepMap],
) -> PeriodMaps {
    let (layout, counted, mean) = (&plan.layout, &measured[0].events, &measured[1]);
    let (p_every_step, se_every_step) = layout.probabilities(&counted[0].counts);
    let (p_at_least, se_at_least) = layout.probabilities(&counted[1].counts);
    let (p_mean_above, se_mean_above) = layout.probabilities(&mean.events[0].counts);
    let mut totals = vec![0.0; layout.inside.len()];
    for step in &steps[period.span.clone()] {
        totals
            .iter_mut()
            .zip(&step.counts)
            .for_each(|(total, &count)| *total += f64::from(count));
    }
    let percentiles = plan.percentiles.iter().zip(&measured[2..]);
    PeriodMaps {
        period: period.name.clone(),
        from: layout.label(period.span.start),
        to: layout.label(period.span.end - 1),
        p_every_step,
        se_every_step,
        p_at_least,
        se_at_least,
        p_mean_above,
        se_mean_above,
        expected_steps: layout.layer(
            totals
                .iter()
                .map(|total| total / layout.realisations as f64),
        ),
        joint: joint_maps(plan, &counted[0]),
        joint_at_least: joint_maps(plan, &counted[1]),
        period_mean: summary_maps(plan, mean),
        percentiles: percentiles
            .map(|(&percentile, measured)| PercentileMaps {
                percentile,
                maps: summary_maps(plan, measured),
            })
            .collect(),
    }
}

fn joint_maps(plan: &Plan, events: &Events) -> JointMaps {
    let (figures, flagged, in_region) = events.joint(&plan.layout, plan.critical_probability);
    JointMaps {
        figures,
        flagged: plan.layout.layer(flagged),
        in_region: plan.layout.layer(in_region),
    }
}

fn summary_maps(plan: &Plan, measured: &Measured) -> SummaryMaps {
    let of_cell = |values: &[f32]| {
        Summary::of(
            &mut values.iter().map(|&value| value.into()).collect::<Vec<_>>(),
            plan.level,
        )
    };
    let cells: Vec<_> = measured
        .values
        .par_chunks(plan.layout.realisations)
        .map(of_cell)
        .collect();
    let layer = |pick: fn(&Summary) -> f64| plan.layout.layer(cells.iter().map(pick));
    SummaryMaps {
        mean: layer(|it| it.mean),
        sd: layer(|it| it.sd),
        lower: layer(|it| it.lower),
        median: layer(|it| it.median),
        upper: layer(|it| it.upper),
    }
}

pub(super) fn standard_report(plan: &Plan, measured: &[Measured]) -> Option<StandardReport> {
    let assessment = plan.assessment.clone()?;
    let limits = assessment
        .assessed
        .into_iter()
        .zip(measured)
        .map(|(assessed, measured)| {
            let (p_broken, se) = plan.layout.probabilities(&measured.events[0].counts);
            LimitMaps {
                limit: assessed.limit,
                threshold: assessed.level,
                p_broken,
                se,
                joint: joint_maps(plan, &measured.events[0]),
            }
        });
    Some(StandardReport {
        name: assessment.name,
        title: assessment.standard.title,
        source: assessment.standard.source,
        from: assessment.standard.from,
        until: assessment.standard.until,
        limits: limits.collect(),
        not_assessed: assessment.not_assessed,
    })
}
