//! Judges a station's measured values against a standard's limits, year by year.

use std::collections::{BTreeMap, BTreeSet};

use crate::air::averaging::average;
use crate::air::calendar::{Calendar, Step, Zone};
use crate::air::completeness::Completeness;
use crate::air::long_means::{self, LongMean};
use crate::air::series::Series;
use crate::air::standards::{Averaging, Limit, Standard};

const DEFAULT_COVERAGE: f64 = 0.75;
/// Sums and changes of unit must not lift a value that equals a level above it.
const ROUNDING: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Met,
    Exceeded,
    Undetermined,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::Exceeded => "exceeded",
            Self::Undetermined => "undetermined",
        }
    }
}

/// A limit, with its level in the unit of the readings.
pub struct Criterion {
    pub limit: Limit,
    pub level: f64,
}

impl Criterion {
    /// What the statistic is.
    pub fn form(&self) -> &'static str {
        match (self.limit.averaging, self.limit.percentile, self.limit.rank) {
            (Averaging::Year, ..) => "mean",
            (_, Some(_), _) => "percentile",
            (.., Some(_)) => "rank",
            _ => "count",
        }
    }

    /// How many values a year may be above the level, where the statistic is their count.
    pub fn allowed(&self) -> Option<usize> {
        let is_count =
            self.limit.averaging != Averaging::Year && self.limit.rank_among(1).is_none();
        is_count.then(|| self.limit.allowed.unwrap_or(0))
    }
}

pub struct Finding<'a> {
    pub year: i16,
    pub criterion: &'a Criterion,
    /// From the values that were measured. Nothing if there are too few to have it.
    pub statistic: Option<f64>,
    /// The statistic if every missing value were zero.
    pub lower_bound: f64,
    /// The least among the limit's years.
    pub coverage: f64,
    pub verdict: Verdict,
}

/// One year's part of a finding.
#[derive(Clone, Copy, Default)]
struct Figure {
    statistic: Option<f64>,
    lower_bound: f64,
    coverage: f64,
    is_enough: bool,
}

pub struct Judge {
    pub criteria: Vec<Criterion>,
    years: Calendar,
    rule: Completeness,
    coverage: f64,
}

impl Judge {
    /// The error is a sentence for the user.
    pub fn new(
        standard: &Standard,
        pollutant: &str,
        unit: &str,
        zone: Zone,
    ) -> Result<Self, String> {
        let criterion = |limit: &Limit| {
            let level = standard.level_in(limit, unit).ok_or_else(|| {
                format!("the standard's limits for {pollutant} cannot be converted to its unit, {unit:?}")
            })?;
            Ok(Criterion {
                limit: limit.clone(),
                level,
            })
        };
        let criteria = standard
            .limits_for(pollutant)
            .map(criterion)
            .collect::<Result<Vec<_>, String>>()?;
        if criteria.is_empty() {
            let known: BTreeSet<_> = standard
                .limits
                .iter()
                .map(|it| it.pollutant.as_str())
                .collect();
            return Err(format!(
                "the standard has no limit for {pollutant}, only for {}",
                Vec::from_iter(known).join(", ")
            ));
        }
        Ok(Self {
            criteria,
            years: Calendar {
                zone,
                step: Step::Year,
            },
            rule: standard.completeness,
            coverage: standard.coverage.unwrap_or(DEFAULT_COVERAGE),
        })
    }

    /// How many years, the judged one included, a verdict may rest on.
    pub fn years_needed(&self) -> usize {
        self.criteria
            .iter()
            .map(|it| it.limit.years)
            .max()
            .unwrap_or(1)
    }

    /// Takes one station's series. Without a year, it judges each in which the station has a value.
    pub fn findings(&self, series: &[Series], year: Option<i16>) -> Vec<Finding<'_>> {
        let figures: Vec<_> = self
            .criteria
            .iter()
            .map(|it| self.figures(it, series))
            .collect();
        let years: BTreeSet<_> = match year {
            Some(year) => [year].into(),
            None => figures.iter().flat_map(BTreeMap::keys).copied().collect(),
        };
        let of_year = |year| {
            let pairs = self.criteria.iter().zip(&figures);
            pairs.map(move |(criterion, figures)| finding(criterion, figures, year))
        };
        years.into_iter().flat_map(of_year).collect()
    }

    fn figures(&self, criterion: &Criterion, series: &[Series]) -> BTreeMap<i16, Figure> {
        let figure = |year: &LongMean, statistic, lower_bound| {
            let figure = Figure {
                statistic,
                lower_bound,
                coverage: year.coverage,
                is_enough: year.is_complete && year.coverage >= self.coverage,
            };
            (self.years.local(year.step).year(), figure)
        };
        if criterion.limit.averaging == Averaging::Year {
            let years = long_means::of_readings(series, &self.years, self.rule).into_iter();
            return years
                .map(|year| figure(&year, Some(year.mean), year.zero_filled))
                .collect();
        }
        let calendar = self.years.with_step(criterion.limit.averaging.step());
        let all = average(series, &calendar, self.rule);
        let of_year = |year: &LongMean| {
            let [first, end] =
                [year.step, year.step + 1].map(|step| calendar.index(self.years.start(step)));
            let [from, to] = [first, end].map(|edge| all.partition_point(|&(step, _)| step < edge));
            let mut values: Vec<_> = all[from..to].iter().map(|&(_, value)| value).collect();
            values.sort_by(|a, b| b.total_cmp(a));
            let ranks = [values.len(), (end - first) as usize]
                .map(|count| self.rank(&criterion.limit, count));
            if let [Some(measured), Some(whole)] = ranks {
                let at = |rank: usize| values.get(rank - 1).copied();
                return figure(year, at(measured), at(whole).unwrap_or(0.0));
            }
            let count = values.partition_point(|&value| is_above(value, criterion.level)) as f64;
            figure(year, Some(count), count)
        };
        long_means::of_steps(&all, &calendar, Step::Year, self.rule)
            .iter()
            .map(of_year)
            .collect()
    }

    fn rank(&self, limit: &Limit, values: usize) -> Option<usize> {
        match (self.rule, limit.percentile) {
            // 40 CFR part 50, appendix N: the 98th percentile of 300 values is the 6th highest, not the 7th.
            (Completeness::Us, Some(percentile)) => {
                let below = (percentile * values as f64 / 100.0 + ROUNDING) as usize;
                Some((values - below).max(1))
            }
            _ => limit.rank.or(limit.rank_among(values)),
        }
    }
}

fn finding<'a>(
    criterion: &'a Criterion,
    figures: &BTreeMap<i16, Figure>,
    year: i16,
) -> Finding<'a> {
    let used: Vec<_> = (0..criterion.limit.years as i16)
        .map(|back| figures.get(&(year - back)).copied().unwrap_or_default())
        .collect();
    let known: Vec<_> = used.iter().filter_map(|it| it.statistic).collect();
    let statistic = (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64);
    let lower_bound = used.iter().map(|it| it.lower_bound).sum::<f64>() / used.len() as f64;
    let most = criterion
        .allowed()
        .map_or(criterion.level, |count| count as f64);
    let is_enough = known.len() == used.len() && used.iter().all(|it| it.is_enough);
    let verdict = match statistic.filter(|_| is_enough) {
        Some(statistic) if is_above(statistic, most) => Verdict::Exceeded,
        Some(_) => Verdict::Met,
        None if is_above(lower_bound, most) => Verdict::Exceeded,
        None => Verdict::Undetermined,
    };
    Finding {
        year,
        criterion,
        statistic,
        lower_bound,
        coverage: used.iter().map(|it| it.coverage).fold(1.0, f64::min),
        verdict,
    }
}

fn is_above(value: f64, level: f64) -> bool {
    value > level + ROUNDING * level.abs()
}
