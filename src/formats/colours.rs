//! Colour scales: which colour stands for which value.

use serde::{Serialize, Serializer};
use utoipa::ToSchema;

/// How many shades a smooth scale has. With one for "no value" they fill a PNG's palette.
const SHADES: usize = 255;
/// The intervals between a smooth scale's stops, before equal ones are dropped.
const INTERVALS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    /// Reads `#RRGGBB`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6)?;
        let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self([red, green, blue]))
    }
}

impl Serialize for Colour {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [red, green, blue] = self.0;
        serializer.collect_str(&format_args!("#{red:02x}{green:02x}{blue:02x}"))
    }
}

/// Perceptually uniform and colour-blind safe. Each runs from light for little to dark for much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ramp {
    Concentration,
    Uncertainty,
    Probability,
}

impl Ramp {
    fn colour(self, share: f64) -> Colour {
        let gradient = match self {
            Self::Concentration => colorous::MAGMA,
            Self::Uncertainty => colorous::CIVIDIS,
            Self::Probability => colorous::VIRIDIS,
        };
        // The darkest tenth would hide borders and stations.
        Colour(gradient.eval_continuous(1.0 - 0.9 * share).into_array())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Stop {
    /// For a category, the value above which it begins.
    pub value: f64,
    #[schema(value_type = String, example = "#fcfdbf")]
    pub colour: Colour,
    /// A category's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// Stops stand equally spaced along the scale. Colours blend between them, unless they are labelled categories.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct ColourScale {
    pub stops: Vec<Stop>,
}

impl ColourScale {
    /// Equal steps from `low` to a greater `high`.
    pub fn linear(ramp: Ramp, low: f64, high: f64) -> Self {
        let value = |step| low + (high - low) * f64::from(step) / 10.0;
        Self::through(ramp, (0..=10).map(value).collect())
    }

    /// Round values from `low` to a greater `high`, closer at the low end, where most concentrations lie.
    pub fn skewed(ramp: Ramp, low: f64, high: f64) -> Self {
        let inner = (1..INTERVALS)
            .map(|step| (step as f64 / INTERVALS as f64).powf(1.5))
            .map(|share| round_figure(low + (high - low) * share, f64::round))
            .filter(|&value| low < value && value < high);
        let mut values: Vec<_> = [low].into_iter().chain(inner).chain([high]).collect();
        values.dedup();
        Self::through(ramp, values)
    }

    fn through(ramp: Ramp, values: Vec<f64>) -> Self {
        let last = (values.len() - 1) as f64;
        let stop = |(index, value)| Stop {
            value,
            colour: ramp.colour(index as f64 / last),
            label: None,
        };
        Self {
            stops: values.into_iter().enumerate().map(stop).collect(),
        }
    }

    fn is_categorical(&self) -> bool {
        self.stops[0].label.is_some()
    }

    /// A value's place in [`Self::palette`]. Values beyond the ends take the ends' shades.
    pub fn shade(&self, value: f32) -> u8 {
        let (value, stops) = (f64::from(value), &self.stops);
        let passed = stops[1..].iter().filter(|stop| value > stop.value).count();
        if self.is_categorical() {
            return passed as u8;
        }
        let below = passed.min(stops.len() - 2);
        let (low, high) = (stops[below].value, stops[below + 1].value);
        let place = below as f64 + ((value - low) / (high - low)).clamp(0.0, 1.0);
        (place * (SHADES - 1) as f64 / (stops.len() - 1) as f64 + 0.5) as u8
    }

    pub fn palette(&self) -> Vec<Colour> {
        let stops = &self.stops;
        if self.is_categorical() {
            return stops.iter().map(|stop| stop.colour).collect();
        }
        let blend = |shade: usize| {
            let place = (shade * (stops.len() - 1)) as f64 / (SHADES - 1) as f64;
            let below = (place as usize).min(stops.len() - 2);
            let (low, high) = (stops[below].colour.0, stops[below + 1].colour.0);
            Colour(std::array::from_fn(|channel| {
                let (low, high) = (f64::from(low[channel]), f64::from(high[channel]));
                (low + (high - low) * (place - below as f64)).round() as u8
            }))
        };
        (0..SHADES).map(blend).collect()
    }
}

/// A figure that reads well in a legend, such as 7, 15, 25 or 80. `rounding` is `f64::round`, `ceil` or `floor`.
pub fn round_figure(value: f64, rounding: fn(f64) -> f64) -> f64 {
    if value == 0.0 {
        return 0.0;
    }
    let exponent = value.abs().log10().floor() as i32;
    let leading = value / 10_f64.powi(exponent);
    let tenths = match leading.abs() < 3.0 {
        true => 5.0 * rounding(2.0 * leading),
        false => 10.0 * rounding(leading),
    };
    // Dividing by an exact power of ten gives 0.3, where multiplying by 0.1 would not.
    match exponent > 0 {
        true => tenths * 10_f64.powi(exponent - 1),
        false => tenths / 10_f64.powi(1 - exponent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(scale: &ColourScale) -> Vec<f64> {
        scale.stops.iter().map(|stop| stop.value).collect()
    }

    #[test]
    fn stops_are_round_and_rise_at_any_magnitude() {
        let scale = |low, high| ColourScale::skewed(Ramp::Concentration, low, high);
        let expected = [0.0, 4.0, 10.0, 20.0, 30.0, 40.0, 50.0, 70.0, 80.0];
        assert_eq!(values(&scale(0.0, 80.0)), expected);
        assert_eq!(values(&scale(0.0, 0.8))[4], 0.3);
        for (low, high) in [(-15.0, 40.0), (400.0, 401.0), (0.0, 1e-9), (0.0, 1e12)] {
            let stops = values(&scale(low, high));
            assert!(stops.is_sorted_by(|a, b| a < b), "{stops:?}");
            assert_eq!((stops[0], stops[stops.len() - 1]), (low, high));
        }
    }

    #[test]
    fn more_is_always_darker() {
        for ramp in [Ramp::Concentration, Ramp::Uncertainty, Ramp::Probability] {
            let scale = ColourScale::skewed(ramp, 0.0, 80.0);
            let palette = scale.palette();
            let luma = |value: f32| {
                let [red, green, blue] = palette[usize::from(scale.shade(value))].0.map(f32::from);
                0.299 * red + 0.587 * green + 0.114 * blue
            };
            assert!((0..20).all(|step| luma(4.0 * step as f32) > luma(4.0 * step as f32 + 4.0)));
            assert_eq!((scale.shade(-5.0), scale.shade(1e9)), (0, 254));
            assert_eq!(palette[254], scale.stops.last().unwrap().colour);
        }
    }
}
