//! The one colour scale of a fit's layer, which is the same on every tile and date.

use serde::Serialize;
use utoipa::ToSchema;

use super::Problem;
use crate::air::indices::{Categories, Category};
use crate::analysis::{Fitted, Statistic};
use crate::formats::colours::{Colour, ColourScale, Ramp, Stop, round_figure};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Legend {
    pub title: String,
    /// Null for a probability.
    pub unit: Option<String>,
    #[serde(flatten)]
    pub scale: ColourScale,
}

/// The ends of a scale, where the user chooses them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ends {
    pub min: Option<f64>,
    pub max: Option<f64>,
}

impl Legend {
    pub fn of(fitted: &Fitted, statistic: Statistic, ends: Ends) -> Result<Self, Problem> {
        let (data, span) = (fitted.data(), fitted.span());
        let (ramp, low, high) = match statistic {
            Statistic::PExceed => (Ramp::Probability, 0.0, 1.0),
            Statistic::Sd => (Ramp::Uncertainty, 0.0, 1.5 * span.sd),
            // A pollutant's scale starts at 0. Another variable may lie far from it.
            _ if span.low < -0.1 * span.high.abs() || span.low > 0.5 * span.high => {
                (Ramp::Concentration, span.low, span.high)
            }
            _ => (Ramp::Concentration, 0.0, span.high),
        };
        let low = round_figure(low, f64::floor);
        let high = Some(round_figure(high, f64::ceil))
            .filter(|&high| high > low)
            .unwrap_or(low + 1.0);
        let (low, high) = (ends.min.unwrap_or(low), ends.max.unwrap_or(high));
        if !(low < high && (high - low).is_finite()) {
            return Err(Problem::invalid(format!(
                "min is {low} and max is {high}, but they must be finite, with min below max"
            )));
        }
        let title = match statistic {
            Statistic::Mean => "Mean",
            Statistic::Sd => "Standard deviation",
            Statistic::Median => "Median",
            Statistic::Lower => "Lower end of the interval",
            Statistic::Upper => "Upper end of the interval",
            Statistic::PExceed => "Probability of exceeding",
        };
        let is_probability = ramp == Ramp::Probability;
        Ok(Self {
            title: title.into(),
            unit: (!is_probability).then(|| data.unit.clone()),
            scale: match is_probability {
                true => ColourScale::linear(ramp, low, high),
                false => ColourScale::skewed(ramp, low, high),
            },
        })
    }

    /// An index's own colours.
    pub fn of_index(index: &Categories, unit: &str) -> Result<Self, Problem> {
        let starts = [0.0].iter().chain(&index.ends);
        let stop = |(category, &value): (&Category, _)| {
            let colour = Colour::parse(&category.colour).ok_or_else(|| {
                Problem::invalid(format!(
                    "in the settings, the colour of {:?} is {:?}, but must read #RRGGBB",
                    category.name, category.colour
                ))
            })?;
            Ok(Stop {
                value,
                colour,
                label: Some(category.name.clone()),
            })
        };
        let stops = index.categories.iter().zip(starts).map(stop);
        Ok(Self {
            title: index.title.clone(),
            unit: Some(unit.into()),
            scale: ColourScale {
                stops: stops.collect::<Result<_, Problem>>()?,
            },
        })
    }
}
