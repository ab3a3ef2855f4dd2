//! The pollutants known by name, and the codes that loggers write in place of a reading.

use super::units::Unit;

/// No analyser drifts this far below zero, in any unit in use.
const LOWEST_READING: f64 = -50.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pollutant {
    Pm10,
    Pm25,
    No2,
    O3,
    So2,
    Co,
    Api,
    Aqi,
}

impl Pollutant {
    /// Takes a name in lower case, with `_` for punctuation.
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name.replace('_', "").as_str() {
            // Low-cost sensors report PM1.0 beside PM10.0.
            "pm10" if !name.ends_with("1_0") => Self::Pm10,
            "pm100" if name.ends_with("10_0") => Self::Pm10,
            "pm25" => Self::Pm25,
            "no2" | "nitrogendioxide" => Self::No2,
            "o3" | "ozone" => Self::O3,
            "so2" | "sulphurdioxide" | "sulfurdioxide" => Self::So2,
            "co" | "carbonmonoxide" => Self::Co,
            "api" => Self::Api,
            "aqi" => Self::Aqi,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pm10 => "pm10",
            Self::Pm25 => "pm25",
            Self::No2 => "no2",
            Self::O3 => "o3",
            Self::So2 => "so2",
            Self::Co => "co",
            Self::Api => "api",
            Self::Aqi => "aqi",
        }
    }

    /// Carbon monoxide has none: mg/m³, µg/m³ and ppm are all common.
    pub fn default_unit(self) -> Option<Unit> {
        match self {
            Self::Co => None,
            Self::Api | Self::Aqi => Some(Unit::Other("index".into())),
            _ => Some(Unit::Micrograms),
        }
    }

    pub fn is_index(self) -> bool {
        matches!(self, Self::Api | Self::Aqi)
    }

    /// Grams per mole, for gases.
    pub fn molar_mass(self) -> Option<f64> {
        match self {
            Self::No2 => Some(46.0055),
            Self::O3 => Some(47.9982),
            Self::So2 => Some(64.066),
            Self::Co => Some(28.0101),
            _ => None,
        }
    }
}

/// Whether a value stands for "no reading". Small negative concentrations are real noise.
pub fn is_sentinel(value: f64, pollutant: Option<Pollutant>) -> bool {
    const NINES: [f64; 8] = [
        999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0,
    ];
    match pollutant {
        // Smoke does reach 999 µg/m³.
        Some(_) => value < LOWEST_READING || NINES[3..].contains(&value),
        None => NINES.contains(&-value),
    }
}
