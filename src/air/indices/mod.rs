//! Air-quality indices, as `config/indices.toml` and users' settings state them.

mod categories;
mod concentrations;
mod rating;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use categories::Categories;
pub use concentrations::{Basis, Rated, Rater};
pub use rating::Rating;

use super::completeness::Completeness;
use super::pollutants::Pollutant;
use super::units::Unit;

const MAX_CATEGORIES: usize = 12;

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct Indices(pub BTreeMap<String, Index>);

impl Indices {
    /// The error is a sentence for the user.
    pub fn find(&self, name: &str) -> Result<&Index, String> {
        let index = self.0.get(&name.to_lowercase()).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            format!(
                "index is {name:.64}, but must be one of {}",
                known.join(", ")
            )
        })?;
        match index.fault() {
            Some(fault) => Err(format!("in the settings, index {name} needs {fault}")),
            None => Ok(index),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub title: String,
    pub source: String,
    /// The first day in force. An index can be applied to any date.
    pub from: Option<String>,
    /// The last day in force.
    pub until: Option<String>,
    /// Whose rules say when an average is complete.
    pub completeness: Completeness,
    /// The temperature at which gases are converted between mass and volume.
    pub reference_celsius: f64,
    /// Without it, the index is the category's number, counted from 1.
    pub numbering: Option<Numbering>,
    /// One for each band, from the cleanest. The last also takes any further bands.
    pub categories: Vec<Category>,
    pub scales: Vec<Scale>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Numbering {
    /// The index at the upper end of each band.
    pub ends: Vec<f64>,
    pub rounding: Rounding,
    /// Whether the last band's line goes on past its end.
    #[serde(default)]
    pub continues: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    Nearest,
    Up,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Category {
    pub name: String,
    /// As prescribed, in the form `#RRGGBB`.
    pub colour: String,
}

impl Category {
    /// The name of its probability in a reply.
    fn column(&self) -> String {
        let name = self.name.to_lowercase();
        format!("p_{}", name.replace(|c: char| !c.is_alphanumeric(), "_"))
    }
}

/// One pollutant's bands.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    pub pollutant: String,
    /// The averages that it applies to.
    pub averaging: Vec<Basis>,
    #[serde(default = "micrograms")]
    pub unit: String,
    /// Concentrations are cut down to a multiple of this, and each band begins one such step above the last.
    pub truncate: Option<f64>,
    /// How many of the first bands it lacks. It then applies only to concentrations over `above`.
    #[serde(default)]
    pub skip: usize,
    #[serde(default)]
    pub above: f64,
    /// The highest concentration in each band.
    pub ends: Vec<f64>,
}

fn micrograms() -> String {
    Unit::Micrograms.to_string()
}

impl Index {
    /// What turns a variable's values into a scale's unit.
    fn factor(&self, scale: &Scale, unit: &str) -> Result<f64, String> {
        let (gas, target) = (Pollutant::parse(&scale.pollutant), Unit::parse(&scale.unit));
        let factor = Unit::parse(unit).factor(&target, gas, self.reference_celsius);
        factor.ok_or_else(|| {
            let Scale { pollutant, .. } = scale;
            format!("{pollutant} is in {unit}, which cannot be converted to the index's {target}")
        })
    }

    fn fault(&self) -> Option<&'static str> {
        let rises = |from: f64, ends: &[f64], gap: f64| {
            let starts = [&from].into_iter().chain(ends);
            let mut bands = starts.zip(ends);
            !ends.is_empty() && bands.all(|(start, end)| end.is_finite() && start + gap < *end)
        };
        let mut columns: Vec<_> = self.categories.iter().map(Category::column).collect();
        columns.push("p_exceed".into());
        columns.sort();
        if !(2..=MAX_CATEGORIES).contains(&self.categories.len())
            || columns.windows(2).any(|pair| pair[0] == pair[1])
        {
            return Some("2 to 12 categories with different names");
        }
        let bands = match &self.numbering {
            Some(numbering) if rises(0.0, &numbering.ends, 0.0) => numbering.ends.len(),
            Some(_) => return Some("a numbering whose ends rise"),
            None => self.categories.len() - 1,
        };
        let is_sound = |scale: &Scale| {
            scale.truncate.is_none_or(|step| step > 0.0)
                && rises(scale.above, &scale.ends, scale.truncate.unwrap_or(0.0))
                && scale.skip.saturating_add(scale.ends.len()) <= bands
        };
        (!self.scales.iter().all(is_sound))
            .then_some("scales whose ends rise, no more of them than bands, and truncate above 0")
    }
}
