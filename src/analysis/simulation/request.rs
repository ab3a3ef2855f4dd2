//! What a simulation is asked to draw, and the bounds on that.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::air::calendar::{Calendar, Step, YEARS, Zone};
use crate::air::pollutants::Pollutant;
use crate::analysis::grid::checked_bbox;
use crate::analysis::{LATITUDES, LONGITUDES, check_range};
use crate::models::ModelError;
use crate::models::spec::{CovarianceKind, TransformKind};
use crate::stats::kernel::SMOOTHNESS;

/// Time grows with the cube of this, and memory with its square.
const MAX_SITES: usize = 4000;
/// The readings then fit in one upload.
const MAX_CELLS: usize = 2_000_000;
const MAX_ID_LENGTH: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    /// Independent from step to step.
    Gp,
    Ar1Field,
    RwField,
}

/// Named and scaled as in a fit's result.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldParameters {
    #[serde(default)]
    pub intercept: f64,
    /// The field's. For `rw_field`, that of one step's change.
    pub variance: f64,
    pub range_km: f64,
    /// The variance of the noise.
    #[serde(default)]
    pub nugget: f64,
    /// For `ar1_field` only.
    pub rho: Option<f64>,
    /// For `matern` only.
    pub smoothness: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SimulatedStation {
    pub station: String,
    pub lon: f64,
    pub lat: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SimulationRequest {
    pub model: FieldKind,
    #[serde(default)]
    pub covariance: CovarianceKind,
    pub parameters: FieldParameters,
    /// The scale of the field: `none` (the default), `sqrt` or `log`.
    #[serde(default = "untransformed")]
    pub transform: TransformKind,
    /// Given sites, instead of `sites` and `bbox`.
    pub stations: Option<Vec<SimulatedStation>>,
    /// How many sites to scatter over `bbox`.
    pub sites: Option<usize>,
    /// West, south, east, north.
    pub bbox: Option<[f64; 4]>,
    pub steps: usize,
    #[serde(default)]
    pub step: Step,
    /// The first step: 2020-01-01 unless given.
    #[serde(default = "default_start")]
    pub from: String,
    /// UTC unless given.
    #[serde(default = "Zone::utc")]
    #[schema(value_type = String)]
    pub time_zone: Zone,
    /// The name of the readings' column: `pm10` unless given.
    #[serde(default = "default_pollutant")]
    pub pollutant: String,
    /// The chance that each reading is left out.
    #[serde(default)]
    pub gap_share: f64,
    /// The same request and seed give the same numbers. Without one, a seed is drawn and reported.
    pub seed: Option<u64>,
}

fn untransformed() -> TransformKind {
    TransformKind::None
}

fn default_start() -> String {
    "2020-01-01".into()
}

fn default_pollutant() -> String {
    "pm10".into()
}

fn invalid<T>(cause: impl ToString) -> Result<T, ModelError> {
    Err(ModelError::Invalid(cause.to_string()))
}

impl SimulationRequest {
    pub fn check(&self) -> Result<(), ModelError> {
        self.check_parameters()?;
        check_range("gap_share", self.gap_share, 0.0..=0.95)?;
        if self.transform == TransformKind::Auto {
            return invalid("transform is auto, but a simulation needs none, sqrt or log");
        }
        let (sites, steps) = (self.check_sites()?, self.steps);
        if !(1..=MAX_CELLS / sites).contains(&steps) {
            return invalid(format!(
                "steps is {steps}, but must be from 1 to {}: sites times steps may be at most {MAX_CELLS}",
                MAX_CELLS / sites
            ));
        }
        self.variable()?;
        self.start().map(drop)
    }

    /// The pollutant and the unit in which an upload that states none is read.
    pub(super) fn variable(&self) -> Result<(Pollutant, String), ModelError> {
        let known = Pollutant::parse(&self.pollutant);
        match known.zip(known.and_then(Pollutant::default_unit)) {
            Some((pollutant, unit)) => Ok((pollutant, unit.to_string())),
            None => invalid(format!(
                "pollutant is {:?}, but must be pm10, pm25, no2, o3, so2, api or aqi",
                self.pollutant
            )),
        }
    }

    /// The calendar, and its number for the first step.
    pub(super) fn start(&self) -> Result<(Calendar, i64), ModelError> {
        let calendar = Calendar {
            zone: self.time_zone.clone(),
            step: self.step,
        };
        let first = calendar
            .parse(&self.from)
            .or_else(|error| invalid(format!("from: {error}")))?;
        let latest = *calendar
            .parse_span(&format!("{}-12-31", YEARS.end()))
            .or_else(invalid)?
            .end();
        if first + self.steps as i64 - 1 > latest {
            return invalid(format!(
                "steps is {}, which from {} runs past the year {}",
                self.steps,
                self.from,
                YEARS.end()
            ));
        }
        Ok((calendar, first))
    }

    fn check_parameters(&self) -> Result<(), ModelError> {
        let given = &self.parameters;
        check_range("parameters.intercept", given.intercept, -1e9..=1e9)?;
        check_range("parameters.variance", given.variance, 0.0..=1e12)?;
        check_range("parameters.range_km", given.range_km, 0.001..=1e6)?;
        check_range("parameters.nugget", given.nugget, 0.0..=1e12)?;
        let optional = [
            (
                "rho",
                given.rho,
                -0.9999..=0.9999,
                "the model ar1_field",
                self.model == FieldKind::Ar1Field,
            ),
            (
                "smoothness",
                given.smoothness,
                SMOOTHNESS,
                "the covariance matern",
                self.covariance == CovarianceKind::Matern,
            ),
        ];
        for (name, value, range, owner, needed) in optional {
            let name = format!("parameters.{name}");
            match (value, needed) {
                (Some(value), true) => check_range(&name, value, range)?,
                (None, true) => return invalid(format!("{name} is missing, and {owner} needs it")),
                (Some(_), false) => {
                    return invalid(format!("{name} is given, but only {owner} has it"));
                }
                (None, false) => {}
            }
        }
        Ok(())
    }

    /// Returns their number.
    fn check_sites(&self) -> Result<usize, ModelError> {
        let (field, count) = match (&self.stations, self.sites, self.bbox) {
            (Some(stations), None, None) => ("stations", stations.len()),
            (None, Some(count), Some(bbox)) => checked_bbox(bbox).map(|_| ("sites", count))?,
            _ => return invalid("give either stations, or both sites and bbox"),
        };
        if !(1..=MAX_SITES).contains(&count) {
            return invalid(format!(
                "{field}: there are {count}, but must be from 1 to {MAX_SITES}"
            ));
        }
        let mut seen = HashSet::new();
        for (row, SimulatedStation { station, lon, lat }) in
            self.stations.iter().flatten().enumerate()
        {
            check_range(&format!("stations[{row}].lon"), *lon, LONGITUDES)?;
            check_range(&format!("stations[{row}].lat"), *lat, LATITUDES)?;
            let is_plain = station.trim() == station && !station.contains(char::is_control);
            if !is_plain || !(1..=MAX_ID_LENGTH).contains(&station.len()) {
                return invalid(format!(
                    "stations[{row}].station must be 1 to {MAX_ID_LENGTH} bytes of printable text, without spaces at its ends"
                ));
            }
            if !seen.insert(station) {
                return invalid(format!(
                    "stations[{row}].station is {station:?}, which is listed twice"
                ));
            }
        }
        Ok(count)
    }
}
