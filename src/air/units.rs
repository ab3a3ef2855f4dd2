//! Units of concentration, and conversion between them.

use std::collections::BTreeMap;
use std::fmt;

use super::pollutants::Pollutant;

/// The temperature at which the EU states gas concentrations. The US uses 25 °C.
pub const DEFAULT_REFERENCE_CELSIUS: f64 = 20.0;
const GAS_CONSTANT: f64 = 8.314_462_618;
const PRESSURE_KPA: f64 = 101.325;

/// Spellings of the covariates' usual units, without spaces or capitals.
const SYNONYMS: &[&[&str]] = &[
    &[
        "°c",
        "ºc",
        "℃",
        "c",
        "degc",
        "celsius",
        "degreec",
        "degreesc",
        "degreecelsius",
        "degreescelsius",
    ],
    &[
        "°f",
        "ºf",
        "℉",
        "f",
        "degf",
        "fahrenheit",
        "degreesf",
        "degreesfahrenheit",
    ],
    &["k", "kelvin"],
    &["m", "metre", "metres", "meter", "meters", "masl"],
    &["ft", "foot", "feet"],
    &["m/s", "ms-1", "ms**-1"],
    &["%", "percent"],
    &["hpa", "mbar", "mb"],
];

/// The units of those variables, attributes or surfaces that have one, by name.
pub type Units = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unit {
    Nanograms,
    Micrograms,
    Milligrams,
    Ppb,
    Ppm,
    /// Kept as written, and never converted.
    Other(String),
}

impl Unit {
    pub fn parse(text: &str) -> Self {
        let letters: String = text
            .chars()
            .map(|c| match c {
                'µ' | 'μ' | 'Μ' => 'u',
                '³' => '3',
                c => c.to_ascii_lowercase(),
            })
            .filter(|c| c.is_alphanumeric())
            .collect();
        match letters.as_str() {
            "ngm3" => Self::Nanograms,
            "ugm3" | "microgm3" => Self::Micrograms,
            "mgm3" => Self::Milligrams,
            "ppb" | "ppbv" | "partsperbillion" => Self::Ppb,
            "ppm" | "ppmv" | "partspermillion" => Self::Ppm,
            _ => Self::Other(text.trim().to_owned()),
        }
    }

    pub fn is_concentration(&self) -> bool {
        !matches!(self, Self::Other(_))
    }

    /// What to multiply by to get `target`, if the two measure the same thing.
    pub fn factor(&self, target: &Self, gas: Option<Pollutant>, celsius: f64) -> Option<f64> {
        if self == target || self.spelling() == target.spelling() {
            return Some(1.0);
        }
        let ((from, from_volume), (to, to_volume)) = (self.scale()?, target.scale()?);
        if from_volume == to_volume {
            return Some(from / to);
        }
        let litres_per_mole = GAS_CONSTANT * (celsius + 273.15) / PRESSURE_KPA;
        let per_ppb = gas?.molar_mass()? / litres_per_mole;
        Some(
            from / to
                * if from_volume {
                    per_ppb
                } else {
                    per_ppb.recip()
                },
        )
    }

    /// As [`Unit::factor`] at the default temperature, for values of `name`, or else why there is none.
    pub fn factor_to_stored(&self, name: &str, stored: &str) -> Result<f64, String> {
        let (target, gas) = (Self::parse(stored), Pollutant::parse(name));
        let factor = self.factor(&target, gas, DEFAULT_REFERENCE_CELSIUS);
        factor.ok_or_else(|| {
            let given = self.to_string();
            format!(
                "{name:.60} is stored in {stored:.60}, and {given:.60} cannot be converted to that"
            )
        })
    }

    fn spelling(&self) -> String {
        let text = self.to_string().replace([' ', '_', '.'], "");
        let lower = text.to_lowercase();
        let synonyms = SYNONYMS.iter().find(|all| all.contains(&lower.as_str()));
        synonyms.map_or(text, |all| all[0].to_owned())
    }

    /// The size in µg/m³ or ppb, and whether it is a share by volume.
    fn scale(&self) -> Option<(f64, bool)> {
        match self {
            Self::Nanograms => Some((1e-3, false)),
            Self::Micrograms => Some((1.0, false)),
            Self::Milligrams => Some((1e3, false)),
            Self::Ppb => Some((1.0, true)),
            Self::Ppm => Some((1e3, true)),
            Self::Other(_) => None,
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nanograms => "ng/m³",
            Self::Micrograms => "µg/m³",
            Self::Milligrams => "mg/m³",
            Self::Ppb => "ppb",
            Self::Ppm => "ppm",
            Self::Other(text) => text,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Pollutant::*;

    #[test]
    fn gases_convert_by_the_published_factors() {
        let published = [
            (O3, 1.9953, 1.9619),
            (No2, 1.9125, 1.8804),
            (So2, 2.6633, 2.6186),
            (Co, 1.1644, 1.1449),
        ];
        for (gas, at_20, at_25) in published {
            for (celsius, expected) in [(20.0, at_20), (25.0, at_25)] {
                let factor = Unit::Ppb
                    .factor(&Unit::Micrograms, Some(gas), celsius)
                    .unwrap();
                assert!((factor - expected).abs() < 1e-4, "{gas:?}: {factor}");
                let back = Unit::Milligrams
                    .factor(&Unit::Ppm, Some(gas), celsius)
                    .unwrap();
                assert!((factor * back - 1.0).abs() < 1e-12);
            }
        }
        assert_eq!(Unit::Ppb.factor(&Unit::Micrograms, Some(Pm10), 20.0), None);
    }

    #[test]
    fn spellings_of_one_unit_agree() {
        for text in ["µg/m³", "μg/m3", "UG/M3", "ug.m-3", "ugm-3", "ΜG/M³"] {
            assert_eq!(Unit::parse(text), Unit::Micrograms, "{text}");
        }
    }
}
