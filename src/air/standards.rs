//! Legal and advisory standards, as `config/standards.toml` and users' settings state them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calendar::Step;
use super::completeness::Completeness;
use super::pollutants::Pollutant;
use super::units::{DEFAULT_REFERENCE_CELSIUS, Unit};

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Standards(pub BTreeMap<String, Standard>);

impl Standards {
    /// The error is a sentence for the user.
    pub fn find(&self, name: &str) -> Result<&Standard, String> {
        let standard = self.0.get(&name.to_lowercase()).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!(
                "standard is {name:.64}, but must be one of {}",
                known.join(", ")
            )
        })?;
        if let Some(share) = standard
            .coverage
            .filter(|share| !(0.0..=1.0).contains(share))
        {
            return Err(format!(
                "in the settings, the coverage of standard {name} is {share}, but must be from 0 to 1"
            ));
        }
        for (index, limit) in standard.limits.iter().enumerate() {
            if let Some(fault) = limit.fault() {
                return Err(format!(
                    "in the settings, limit {} of standard {name} {fault}",
                    index + 1
                ));
            }
        }
        Ok(standard)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Standard {
    pub title: String,
    pub source: String,
    /// The first day in force. A standard can be applied to any year.
    pub from: Option<String>,
    /// The last day in force.
    pub until: Option<String>,
    /// The share of a year that a station must have measured to show compliance. The default is 0.75.
    pub coverage: Option<f64>,
    /// The temperature at which gases are converted between mass and volume. The default is 20.
    pub reference_celsius: Option<f64>,
    pub limits: Vec<Limit>,
    #[serde(default)]
    pub completeness: Completeness,
}

impl Standard {
    pub fn limits_for(&self, pollutant: &str) -> impl Iterator<Item = &Limit> {
        let known = Pollutant::parse(pollutant);
        self.limits.iter().filter(move |limit| {
            limit.pollutant == pollutant
                || (known.is_some() && Pollutant::parse(&limit.pollutant) == known)
        })
    }

    /// A limit's level in another unit, if the two measure the same thing.
    pub fn level_in(&self, limit: &Limit, unit: &str) -> Option<f64> {
        let stated = limit.unit.as_deref().map_or(Unit::Micrograms, Unit::parse);
        let celsius = self.reference_celsius.unwrap_or(DEFAULT_REFERENCE_CELSIUS);
        Some(
            limit.level
                * stated.factor(
                    &Unit::parse(unit),
                    Pollutant::parse(&limit.pollutant),
                    celsius,
                )?,
        )
    }
}

/// The values that a limit applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Averaging {
    Hour,
    Day,
    Year,
    DailyMaxHour,
    #[serde(rename = "daily_max_8h")]
    DailyMax8h,
}

impl Averaging {
    pub fn step(self) -> Step {
        match self {
            Self::Hour => Step::Hour,
            Self::Day => Step::Day,
            Self::Year => Step::Year,
            Self::DailyMaxHour => Step::DailyMaxHour,
            Self::DailyMax8h => Step::DailyMax8h,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Year => "year",
            Self::DailyMaxHour => "daily_max_hour",
            Self::DailyMax8h => "daily_max_8h",
        }
    }
}

/// Without `allowed`, `percentile` or `rank`, no value may be above the level.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub pollutant: String,
    pub averaging: Averaging,
    pub level: f64,
    /// The default is µg/m³.
    pub unit: Option<String>,
    /// How many values a year may be above the level.
    pub allowed: Option<usize>,
    /// The level applies to this percentile of a year's values.
    pub percentile: Option<f64>,
    /// The level applies to a year's value of this rank, 1 being the highest.
    pub rank: Option<usize>,
    /// The yearly figure is averaged over this many calendar years.
    #[serde(default = "one")]
    pub years: usize,
}

fn one() -> usize {
    1
}

impl Limit {
    /// Which of a year's values, counted from the highest, the level applies to. Nothing for a mean or a count.
    pub fn rank_among(&self, values: usize) -> Option<usize> {
        let of_percentile = self
            .percentile
            .map(|percentile| rank_from_top(percentile, values));
        of_percentile.or(self.rank.map(|rank| rank.min(values)))
    }

    fn fault(&self) -> Option<&'static str> {
        let forms = [
            self.allowed.is_some(),
            self.percentile.is_some(),
            self.rank.is_some(),
        ];
        if forms.into_iter().filter(|&given| given).count()
            > usize::from(self.averaging != Averaging::Year)
        {
            Some("may have one of allowed, percentile and rank, and none for a yearly mean")
        } else if !self.level.is_finite() || !(1..=10).contains(&self.years) || self.rank == Some(0)
        {
            Some("needs a finite level, years from 1 to 10 and a rank of at least 1")
        } else if self
            .percentile
            .is_some_and(|percentile| !(0.0..=100.0).contains(&percentile))
        {
            Some("needs a percentile from 0 to 100")
        } else {
            None
        }
    }
}

/// The nearest-rank percentile, counted from the highest value: the 98th of 365 is the 8th highest.
pub fn rank_from_top(percentile: f64, values: usize) -> usize {
    let from_bottom = (percentile * values as f64 / 100.0 - 1e-9).ceil() as usize;
    values + 1 - from_bottom.clamp(1, values)
}
