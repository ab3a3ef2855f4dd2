//! What an episode report is asked for, with its defaults and limits.

use std::str::FromStr;

use crate::air::calendar::Step;
use crate::air::pollutants::Pollutant;
use crate::analysis::{ANY_NUMBER, Options, check_range};
use crate::models::ModelError;

const INDEX_BREAKS: &str = "100,200";
const MAX_BREAKS: usize = 9;
const MAX_HORIZONS: usize = 12;
const MAX_STEPS: f64 = 1000.0;

/// A request as it was written. Lists are separated by commas.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub breaks: Option<&'a str>,
    pub horizons: Option<&'a str>,
    pub max_residence: Option<u32>,
    pub level: Option<f64>,
    pub draws: Option<u32>,
    pub seed: Option<u64>,
}

/// A checked request.
#[derive(Clone, Debug)]
pub struct Request {
    pub breaks: Vec<f64>,
    pub horizons: Vec<u32>,
    pub max_residence: usize,
    pub level: f64,
    pub draws: usize,
    pub seed: u64,
}

impl Request {
    pub fn new(variable: &str, step: Step, given: Given) -> Result<Self, ModelError> {
        let is_index = Pollutant::parse(variable).is_some_and(Pollutant::is_index);
        let Some(written) = given.breaks.or(is_index.then_some(INDEX_BREAKS)) else {
            return Err(ModelError::Invalid(format!(
                "breaks is required for {variable}, such as breaks=25,50: only api and aqi have a default"
            )));
        };
        let breaks: Vec<f64> = rising("breaks", written, "numbers", MAX_BREAKS)?;
        for &value in &breaks {
            check_range("a value in breaks", value, ANY_NUMBER)?;
        }
        let usual = match step {
            Step::Hour => "1,2,3,6,12,24",
            _ => "1,2,3,7",
        };
        let written = given.horizons.unwrap_or(usual);
        let horizons: Vec<u32> = rising("horizons", written, "whole numbers", MAX_HORIZONS)?;
        for &steps in &horizons {
            check_range("a value in horizons", steps.into(), 1.0..=MAX_STEPS)?;
        }
        let max_residence = given.max_residence.unwrap_or(24);
        check_range("max_residence", max_residence.into(), 1.0..=MAX_STEPS)?;
        let draws = given.draws.unwrap_or(2000);
        check_range("draws", draws.into(), 100.0..=20_000.0)?;
        let options = Options::given(given.level, None, None, None);
        options.check()?;
        Ok(Self {
            breaks,
            horizons,
            max_residence: max_residence as usize,
            level: options.level,
            draws: draws as usize,
            seed: given.seed.unwrap_or(1),
        })
    }

    pub fn states(&self) -> usize {
        self.breaks.len() + 1
    }

    /// A value equal to a break belongs to the state below it.
    pub fn state_of(&self, value: f64) -> usize {
        self.breaks.partition_point(|&limit| limit < value)
    }

    /// For each station.
    pub fn figures(&self) -> usize {
        let states = self.states();
        states * (states * (2 + self.horizons.len()) + 3 + self.max_residence)
    }

    /// Refuses a report on this many stations if it would take too much memory or time.
    pub fn check_size(&self, stations: usize) -> Result<(), ModelError> {
        let (figures, draws) = (self.figures() as u64, self.draws as u64);
        let in_reply = figures * stations as u64;
        for (what, size, limit) in [
            ("figures × draws", figures * draws, 5_000_000),
            ("stations × figures", in_reply, 1_000_000),
            (
                "stations × figures × draws",
                in_reply * draws,
                2_000_000_000,
            ),
        ] {
            if size > limit {
                return Err(ModelError::Invalid(format!(
                    "{what} is {size}, but must be at most {limit}: each station has {figures} figures; \
                     name a station, or ask for fewer breaks, horizons or draws, or a lower max_residence"
                )));
            }
        }
        Ok(())
    }
}

fn rising<T: FromStr + PartialOrd>(
    field: &str,
    text: &str,
    kind: &str,
    most: usize,
) -> Result<Vec<T>, ModelError> {
    let items = text.split(',').map(|item| item.trim().parse().ok());
    let values: Option<Vec<T>> = items.collect();
    values
        .filter(|values| values.len() <= most && values.is_sorted_by(|a, b| a < b))
        .ok_or_else(|| {
            ModelError::Invalid(format!(
                "{field} is {text:?}, but must be 1 to {most} rising {kind}, separated by commas"
            ))
        })
}
