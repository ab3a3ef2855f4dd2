//! The report's figures for one zone.

use serde::Serialize;
use utoipa::ToSchema;

use super::Plan;
use super::periods::Period;
use super::summary::Summary;
use super::tally::Measured;
use super::zones::{Exposure, summarise};
use crate::air::standards::Limit;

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

pub(super) fn zone_report(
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
