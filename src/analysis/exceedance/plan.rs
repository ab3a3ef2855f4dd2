//! Checks a request and settles all that its job will need, before the job is queued.

use std::ops::Range;

use rstar::RTree;
use serde::{Deserialize, Serialize};

use super::limits::Assessment;
use super::measure::{Measure, Statistic};
use super::periods::{Grouping, Period};
use super::zones::{self, Weights, Zone};
use super::{ExceedanceRequest, Layer, population};
use crate::air::calendar::{Calendar, Step};
use crate::air::completeness::Completeness;
use crate::air::standards::{Standards, rank_from_top};
use crate::analysis::covariates::TargetCovariates;
use crate::analysis::grid::{Grid, GridRequest};
use crate::analysis::region::{Region, cells_within};
use crate::analysis::{CovariatePolicy, Fitted, check_range};
use crate::models::ModelError;
use crate::models::predictor::{CovariateSource, Place, Target};
use crate::models::progress::Progress;
use crate::models::scene::{BATCH, Scene, gather};
use crate::models::surface::Surface;
use crate::stats::sphere::chord;

/// Three years of hours.
const MAX_STEPS: usize = 26_304;
const MAX_TALLY_MIB: usize = 1536;
const MAX_BATCH_MIB: usize = 256;
const MAX_RESULT_NUMBERS: usize = 5_000_000;
/// Some cell must be this near a station.
const REACH_KM: f64 = 250.0;

/// The request's shapes and population, once read.
#[derive(Default)]
pub struct Areas {
    pub boundary: Option<Region>,
    pub zones: Vec<(String, Region)>,
    pub population: Option<Surface>,
}

/// The cells, steps and realisations of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub grid: Grid,
    /// The cells that are simulated, in order.
    pub inside: Vec<usize>,
    pub calendar: Calendar,
    pub steps: Range<i64>,
    pub realisations: usize,
}

impl Layout {
    pub(super) fn places(&self) -> Vec<Place> {
        self.inside
            .iter()
            .map(|&cell| Place {
                position: self.grid.centre(cell),
                station: None,
            })
            .collect()
    }

    /// Lays out a value for each simulated cell as rows of the grid.
    pub fn layer<T: Clone>(&self, values: impl IntoIterator<Item = T>) -> Layer<T> {
        let mut rows = vec![vec![None; self.grid.nx]; self.grid.ny];
        for (&cell, value) in self.inside.iter().zip(values) {
            rows[cell / self.grid.nx][cell % self.grid.nx] = Some(value);
        }
        rows
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub layout: Layout,
    pub threshold: f64,
    pub min_steps: usize,
    pub(super) critical_probability: f64,
    pub(super) level: f64,
    pub(super) target: Target,
    pub(super) covariates: CovariatePolicy,
    pub(super) seed: u64,
    pub(super) unit: String,
    /// The whole period, then its parts.
    pub(super) periods: Vec<Period>,
    pub(super) percentiles: Vec<f64>,
    pub(super) assessment: Option<Assessment>,
    /// All the cells, then the user's zones.
    pub(super) zones: Vec<Zone>,
    pub(super) weights: Vec<Weights>,
    pub(super) has_population: bool,
    pub(super) notes: Vec<String>,
}

impl Plan {
    pub fn new(
        fitted: &Fitted,
        request: &ExceedanceRequest,
        areas: &Areas,
        standards: &Standards,
    ) -> Result<Self, ModelError> {
        request.check()?;
        let (data, layout) = (fitted.data(), layout(fitted, request, areas)?);
        let steps = layout.steps.clone().count();
        let assess = |name: &str| {
            let standard = standards.find(name).map_err(ModelError::Invalid)?;
            Assessment::new(name, standard, data, layout.steps.clone())
        };
        let assessment = request.standard.as_deref().map(assess).transpose()?;
        let (threshold, breaking) = (request.threshold.map(|threshold| (threshold, 1)))
            .or(assessment.as_ref().map(Assessment::threshold))
            .ok_or_else(|| ModelError::Invalid("give a threshold or a standard".into()))?;
        let min_steps = request.min_steps.unwrap_or(breaking.min(steps));
        check_range("min_steps", min_steps as f64, 1.0..=steps as f64)?;
        if data.calendar.step == Step::Year && request.by.is_some_and(|by| by != Grouping::Year) {
            return Err(ModelError::Invalid(
                "by must be year, since the fit's steps are years".into(),
            ));
        }
        let mut periods = vec![Period {
            name: "all".into(),
            span: 0..steps,
        }];
        periods.extend(
            request
                .by
                .iter()
                .flat_map(|by| by.split(&data.calendar, layout.steps.clone())),
        );

        let people = areas
            .population
            .as_ref()
            .map(|surface| population::regrid(surface, &layout.grid))
            .transpose()?;
        let weigh = |&cell: &usize| {
            [
                layout.grid.area_km2(cell),
                people.as_ref().map_or(0.0, |people| people[cell]),
            ]
        };
        let mut plan = Self {
            threshold,
            min_steps,
            critical_probability: request.critical_probability,
            level: request.level,
            target: request.target,
            covariates: request.covariates,
            seed: request.seed.unwrap_or_default(),
            unit: data.unit.clone(),
            periods,
            percentiles: request.percentiles.clone(),
            assessment,
            zones: zones::locate(&layout, &areas.zones)?,
            weights: layout.inside.iter().map(weigh).collect(),
            has_population: people.is_some(),
            notes: Vec::new(),
            layout,
        };
        plan.check_size(fitted)?;
        plan.check_model(fitted)?;
        if let Some(surface) = &areas.population {
            let all: f64 = surface
                .values()
                .iter()
                .map(|&people| f64::from(people.max(0.0)))
                .sum();
            let within = plan.zones[0].total(&plan.weights)[1];
            if within == 0.0 {
                return Err(ModelError::Invalid(
                    "population: the surface has nobody in the grid's cells".into(),
                ));
            }
            plan.notes.push(format!(
                "The cells hold {within:.0} of the population surface's {all:.0} people."
            ));
        }
        Ok(plan)
    }

    /// A note, where the fit's values were averaged under other rules than the standard's.
    pub fn completeness_note(&self, fitted: Completeness) -> Option<String> {
        let Assessment { name, standard, .. } = self.assessment.as_ref()?;
        let [used, wanted] =
            [fitted, standard.completeness].map(|rule| rule.describe(self.layout.calendar.step));
        (used != wanted).then(|| {
            format!(
                "The fit's completeness is not that of {name}. The fit takes {used}; the standard takes {wanted}. Fit again with completeness {}.",
                serde_json::json!(standard.completeness)
            )
        })
    }

    /// For each period its count of steps, its mean and its percentiles; then each limit.
    pub(super) fn measures(&self) -> Vec<Measure> {
        let mut measures = Vec::new();
        for Period { span, .. } in &self.periods {
            let measure = |statistic, bounds, mapped| Measure {
                statistic,
                spans: vec![span.clone()],
                bounds,
                mapped,
            };
            let counts = [span.len(), self.min_steps].map(|steps| steps as f32 - 0.5);
            measures.push(measure(
                Statistic::StepsAbove(self.threshold as f32),
                counts.into(),
                false,
            ));
            measures.push(measure(Statistic::Mean, vec![self.threshold as f32], true));
            for &percentile in &self.percentiles {
                measures.push(measure(
                    Statistic::Highest(vec![rank_from_top(percentile, span.len())]),
                    Vec::new(),
                    true,
                ));
            }
        }
        measures.extend(
            self.assessment
                .iter()
                .flat_map(|it| &it.assessed)
                .map(|it| it.measure.clone()),
        );
        measures
    }

    fn check_size(&self, fitted: &Fitted) -> Result<(), ModelError> {
        let Layout {
            grid,
            inside,
            realisations,
            ..
        } = &self.layout;
        let (cells, steps, measures) = (inside.len(), self.periods[0].span.len(), self.measures());
        let events: usize = measures.iter().map(|measure| measure.bounds.len()).sum();
        let mapped = measures.iter().filter(|measure| measure.mapped).count();
        let tally = cells
            * ((steps + events) * (4 * realisations.div_ceil(BATCH) + 4)
                + mapped * 4 * realisations)
            + self.periods.len() * self.zones.len() * 16 * realisations;
        let held_at = |step: usize| -> usize {
            let active = measures
                .iter()
                .filter(|measure| measure.spans.iter().any(|span| span.contains(&step)));
            active
                .map(|measure| measure.depth(0).0 * (1 + usize::from(!measure.bounds.is_empty())))
                .sum()
        };
        let held = self
            .periods
            .iter()
            .map(|period| held_at(period.span.start))
            .max()
            .unwrap_or(0);
        let numbers = grid.cells() * (4 * events + 5 * mapped) + self.zones.len() * 20 * events;
        for (size, limit, what, remedy) in [
            (
                cells * steps,
                fitted.predictor.max_nodes(),
                "nodes",
                "cells or steps",
            ),
            (
                tally >> 20,
                MAX_TALLY_MIB,
                "MiB of counts",
                "cells, steps, realisations, periods or percentiles",
            ),
            (
                (cells * held * 4 * BATCH) >> 20,
                MAX_BATCH_MIB,
                "MiB for each thread",
                "cells or percentiles",
            ),
            (
                numbers,
                MAX_RESULT_NUMBERS,
                "numbers in the result",
                "cells, periods, zones or percentiles",
            ),
        ] {
            if size > limit {
                return Err(ModelError::Invalid(format!(
                    "{cells} cells × {steps} steps × {realisations} realisations need {size} {what}, but the limit is {limit}: ask for fewer {remedy}"
                )));
            }
        }
        Ok(())
    }

    /// Refuses a grid out of the stations' reach, unknown covariates, and a model without joint draws.
    fn check_model(&self, fitted: &Fitted) -> Result<(), ModelError> {
        let (places, stations) = (self.layout.places(), RTree::bulk_load(fitted.sites.clone()));
        let gaps = places.iter().filter_map(|place| {
            let centre = place.position.cartesian();
            stations
                .nearest_neighbor(centre)
                .map(|&station| chord(centre, station))
        });
        let nearest = gaps.fold(f64::INFINITY, f64::min);
        if nearest > REACH_KM {
            return Err(ModelError::Invalid(format!(
                "the grid is {nearest:.0} km from the nearest station, but must come within {REACH_KM} km: check bbox, and that positions are lon then lat"
            )));
        }
        let covariates = TargetCovariates::new(fitted, &places, &|_, _| None, self.covariates);
        let ends = [self.layout.steps.start, self.layout.steps.end - 1];
        let scene = Scene {
            places: &places,
            steps: &ends,
            wanted: None,
            covariates: &covariates,
            target: self.target,
            continuous: true,
            realisations: 0,
            seed: self.seed,
            progress: &Progress::default(),
        };
        for covariate in 0..fitted.covariates.len() {
            for end in 0..ends.len() {
                covariates.fill(covariate, &scene.cells(end), &mut vec![0.0; places.len()])?;
            }
        }
        gather(
            &*fitted.predictor,
            &Scene {
                places: &places[..1],
                steps: &ends[..1],
                ..scene
            },
        )
        .map(drop)
    }
}

fn layout(
    fitted: &Fitted,
    request: &ExceedanceRequest,
    areas: &Areas,
) -> Result<Layout, ModelError> {
    let data = fitted.data();
    let span = |field: &str, text: &Option<String>, default: i64| match text {
        Some(text) => data
            .calendar
            .parse_span(text)
            .map_err(|error| ModelError::Invalid(format!("{field}: {error}"))),
        None => Ok(default..=default),
    };
    let (first, last) = (
        *span("from", &request.from, data.first)?.start(),
        *span("to", &request.to, data.last())?.end(),
    );
    fitted.check_period(&(first..=last))?;
    check_range(
        "the number of steps",
        (last - first + 1) as f64,
        1.0..=MAX_STEPS as f64,
    )?;

    let around_zones = (areas.zones.iter().map(|(_, region)| region.bbox())).reduce(|a, b| {
        [
            a[0].min(b[0]),
            a[1].min(b[1]),
            a[2].max(b[2]),
            a[3].max(b[3]),
        ]
    });
    let grid = GridRequest {
        bbox: request
            .bbox
            .or(areas.boundary.as_ref().map(Region::bbox))
            .or(around_zones),
        nx: request.nx,
        ny: request.ny,
        resolution_km: request.resolution_km,
    };
    let grid = Grid::new(&grid, &data.positions())?;
    Ok(Layout {
        inside: cells_within(&grid, areas.boundary.as_ref())?,
        grid,
        calendar: data.calendar.clone(),
        steps: first..last + 1,
        realisations: request.realisations,
    })
}
