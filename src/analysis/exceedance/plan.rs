//! Checks a request and settles all that its job will need, before the job is queued.

use serde::{Deserialize, Serialize};

use super::limits::Assessment;
use super::measure::{Measure, Statistic};
use super::periods::{Grouping, Period};
use super::zones::{self, Weights, Zone};
use super::{Areas, ExceedanceRequest, Layout, population};
use crate::air::calendar::Step;
use crate::air::completeness::Completeness;
use crate::air::standards::{Standards, rank_from_top};
use crate::analysis::{CovariatePolicy, Fitted, check_range};
use crate::models::ModelError;
use crate::models::predictor::Target;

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
        let (data, layout) = (fitted.data(), Layout::new(fitted, request, areas)?);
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
}
