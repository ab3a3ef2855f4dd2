//! Turns the tallies into the figures and maps that users see.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Plan;
use super::events::Joint;
use super::maps::{PeriodMaps, StandardReport, period_maps, standard_report};
use super::tally::Tally;
use super::zone_report::{ZoneReport, zone_report};
use crate::models::ModelError;
use crate::models::progress::Progress;

pub struct Outcome {
    pub report: Report,
    /// Kept apart from the report, which may be public.
    pub zones: Vec<ZoneReport>,
    pub maps: Vec<StepMap>,
}

/// One step's counts and marks, for each simulated cell.
#[derive(Serialize, Deserialize)]
pub struct StepMap {
    pub counts: Vec<u16>,
    pub flagged: Vec<bool>,
    pub in_region: Vec<bool>,
}

/// Each map is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
#[derive(Serialize, ToSchema)]
#[schema(as = ExceedanceResult)]
pub struct Report {
    seed: u64,
    unit: String,
    threshold: f64,
    min_steps: usize,
    realisations: usize,
    pub notes: Vec<String>,
    lon: Vec<f64>,
    lat: Vec<f64>,
    #[serde(flatten)]
    whole: PeriodMaps,
    steps: Vec<StepReport>,
    /// The months, seasons or years that `by` asked for.
    periods: Vec<PeriodMaps>,
    /// All the cells as one zone.
    overall: ZoneReport,
    standard: Option<StandardReport>,
}

#[derive(Serialize, ToSchema)]
struct StepReport {
    time: String,
    #[serde(flatten)]
    joint: Joint,
}

pub fn assemble(plan: &Plan, tally: Tally, progress: &Progress) -> Result<Outcome, ModelError> {
    let (layout, (steps, measured)) = (&plan.layout, tally.finish());
    let each_step = steps.into_par_iter().enumerate().map(|(index, events)| {
        let (joint, flagged, in_region) = events.joint(layout, plan.critical_probability);
        (
            StepReport {
                time: layout.label(index),
                joint,
            },
            StepMap {
                counts: events.counts,
                flagged,
                in_region,
            },
        )
    });
    let (steps, maps): (Vec<_>, Vec<_>) = each_step.unzip();
    let per_period = 2 + plan.percentiles.len();
    let (of_periods, of_limits) = measured.split_at(plan.periods.len() * per_period);
    let of_periods: Vec<_> = plan
        .periods
        .iter()
        .zip(of_periods.chunks(per_period))
        .collect();
    let mut periods = Vec::new();
    for &(period, measured) in &of_periods {
        progress.report(periods.len() as f64 / (of_periods.len() + 1) as f64)?;
        periods.push(period_maps(plan, period, measured, &maps));
    }
    let each_zone = (0..plan.zones.len()).into_par_iter().map(|zone| {
        progress
            .check()
            .map(|()| zone_report(plan, zone, &of_periods, of_limits))
    });
    let mut zones = each_zone.collect::<Result<Vec<_>, _>>()?;
    let report = Report {
        seed: plan.seed,
        unit: plan.unit.clone(),
        threshold: plan.threshold,
        min_steps: plan.min_steps,
        realisations: layout.realisations,
        notes: plan.notes.clone(),
        lon: layout.grid.lon(),
        lat: layout.grid.lat(),
        whole: periods.remove(0),
        steps,
        periods,
        overall: zones.remove(0),
        standard: standard_report(plan, of_limits),
    };
    Ok(Outcome {
        report,
        zones,
        maps,
    })
}
