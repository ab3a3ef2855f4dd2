//! An index's categories as ranges of a model's own variable, for probabilities.

use super::{Basis, Category, Index};
use crate::air::calendar::Step;

#[derive(Clone, Debug, PartialEq)]
pub struct Categories {
    /// The index's title.
    pub title: String,
    pub categories: Vec<Category>,
    /// The name of each category's probability.
    pub columns: Vec<String>,
    /// The highest value in each category but the last that the scale reaches, in the variable's unit.
    pub ends: Vec<f64>,
    /// What a reply must say about the categories.
    pub notes: Vec<String>,
}

impl Index {
    /// Fails, with a sentence for the user, unless the index rates exactly this variable at this step.
    pub fn categories_of(
        &self,
        pollutant: &str,
        unit: &str,
        step: Step,
    ) -> Result<Categories, String> {
        let (basis, title) = (Basis::Step(step), &self.title);
        let whole = self.scales.iter().filter(|scale| scale.skip == 0);
        let mut own = whole.clone().filter(|scale| scale.pollutant == pollutant);
        let mut rated: Vec<_> = own
            .clone()
            .flat_map(|scale| &scale.averaging)
            .map(Basis::to_string)
            .collect();
        let Some(scale) = own.find(|scale| scale.averaging.contains(&basis)) else {
            if rated.is_empty() {
                rated = whole.map(|scale| scale.pollutant.clone()).collect();
                rated.dedup();
                return Err(format!(
                    "this fit is of {pollutant}, but the index ({title}) rates only {}",
                    rated.join(", ")
                ));
            }
            return Err(format!(
                "this fit's step is {basis}, but the index ({title}) rates {pollutant} by {}",
                rated.join(" or ")
            ));
        };
        let factor = self.factor(scale, unit)?;
        let reached = scale.ends.len() + usize::from(self.numbering.is_none());
        let reached = reached.min(self.categories.len());
        let end = |&end: &f64| match scale.truncate {
            // Everything below the next step is cut down into the band. Models hold single precision.
            Some(step) => f64::from((((end + step) / factor) as f32).next_down()),
            None => end / factor,
        };
        let is_short = reached < self.categories.len();
        let note = is_short.then(|| {
            format!(
                "The index's scale for {pollutant} by {basis} ends at {:?}, whose probability includes all higher values.",
                self.categories[reached - 1].name
            )
        });
        Ok(Categories {
            title: title.clone(),
            categories: self.categories.clone(),
            columns: self.categories.iter().map(Category::column).collect(),
            ends: scale.ends[..reached - 1].iter().map(end).collect(),
            notes: note.into_iter().collect(),
        })
    }
}
