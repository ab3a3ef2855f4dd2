//! Turns the tallies into the figures and maps that users see.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::events::{Events, Joint};
use super::limits::NotAssessed;
use super::periods::Period;
use super::plan::{Layout, Plan};
use super::summary::{Summary, standard_error};
use super::tally::{Measured, Tally};
use super::zones::{Exposure, summarise};
use crate::air::standards::Limit;
use crate::models::ModelError;
use crate::models::progress::Progress;

/// Rows from south to north. Cells outside the boundary are null.
pub type Layer<T> = Vec<Vec<Option<T>>>;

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

#[derive(Serialize, ToSchema)]
struct PeriodMaps {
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
struct StandardReport {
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

#[derive(Serialize, ToSchema)]
pub struct ZoneReport {
    zone: String,
    cells: usize,
    /// Part of the zone lies outside the grid or the boundary, and is not counted.
    clipped: bool,
    area_km2: f64,
    population: Option<f64>,
    #[serde(flatten)]
    whole: ZonePeriod,
    periods: Vec<ZonePeriod>,
    /// Where each of the standard's limits is broken.
    limits: Vec<ZoneLimit>,
}

#[derive(Serialize, ToSchema)]
struct ZonePeriod {
    period: String,
    every_step: Exposure,
    at_least: Exposure,
    mean_above: Exposure,
    area_weighted_mean: Summary,
    /// Null where nobody lives.
    population_weighted_mean: Option<Summary>,
}

#[derive(Serialize, ToSchema)]
struct ZoneLimit {
    limit: Limit,
    #[serde(flatten)]
    broken: Exposure,
}

impl Layout {
    /// The maps of a probability and of its Monte Carlo error.
    pub fn probabilities(&self, counts: &[u16]) -> (Layer<f64>, Layer<f64>) {
        let shares = counts
            .iter()
            .map(|&count| f64::from(count) / self.realisations as f64);
        (
            self.layer(shares.clone()),
            self.layer(shares.map(|p| standard_error(p, self.realisations))),
        )
    }

    fn label(&self, index: usize) -> String {
        self.calendar.label(self.steps.start + index as i64)
    }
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

fn period_maps(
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

fn standard_report(plan: &Plan, measured: &[Measured]) -> Option<StandardReport> {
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

fn zone_report(
    plan: &Plan,
    index: usize,
    periods: &[(&Period, &[Measured])],
    limits: &[Measured],
) -> ZoneReport {
    let (zone, realisations) = (&plan.zones[index], plan.layout.realisations);
    let [area_km2, people] = zone.total(&plan.weights);
    let of_period = |&(period, measured): &(&Period, &[Measured])| {
        let [by_area, by_people] = summarise(
            &measured[1].zone_means[index * realisations..][..realisations],
            plan.level,
        );
        ZonePeriod {
            period: period.name.clone(),
            every_step: zone.exposure(plan, &measured[0].events[0]),
            at_least: zone.exposure(plan, &measured[0].events[1]),
            mean_above: zone.exposure(plan, &measured[1].events[0]),
            area_weighted_mean: by_area,
            population_weighted_mean: (people > 0.0).then_some(by_people),
        }
    };
    let limits = plan
        .assessment
        .iter()
        .flat_map(|it| &it.assessed)
        .zip(limits);
    ZoneReport {
        zone: zone.name.clone(),
        cells: zone.cells.len(),
        clipped: zone.clipped,
        area_km2,
        population: plan.has_population.then_some(people),
        whole: of_period(&periods[0]),
        periods: periods[1..].iter().map(of_period).collect(),
        limits: limits
            .map(|(assessed, measured)| ZoneLimit {
                limit: assessed.limit.clone(),
                broken: zone.exposure(plan, &measured.events[0]),
            })
            .collect(),
    }
}
