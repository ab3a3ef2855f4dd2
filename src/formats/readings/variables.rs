//! The variables met in a file, and the conversion of each to its stored unit.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::layout::Layout;
use super::{Known, Understood, UploadOptions};
use crate::air::pollutants::Pollutant;
use crate::air::units::{DEFAULT_REFERENCE_CELSIUS, Unit};
use crate::formats::columns::{narrow, variable_name};
use crate::formats::error::{FormatError, quoted};
use crate::formats::table::check_name;

/// The most variables in one network.
const MAX_VARIABLES: usize = 500;
/// Remembering more spellings than this would let a file fill the memory.
const MAX_SPELLINGS: usize = 10_000;

/// How to store the values under one spelling of a variable and a unit.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub variable: usize,
    pub pollutant: Option<Pollutant>,
    pub factor: f64,
}

pub struct Variables<'a> {
    known: &'a Known,
    option: Option<Unit>,
    celsius: f64,
    layout: &'a Layout,
    units: IndexMap<String, Option<Unit>>,
    conversions: HashMap<String, Conversion>,
    key: String,
}

impl<'a> Variables<'a> {
    pub fn new(
        options: &UploadOptions,
        known: &'a Known,
        layout: &'a Layout,
    ) -> Result<Self, FormatError> {
        let celsius = options
            .reference_temperature
            .unwrap_or(DEFAULT_REFERENCE_CELSIUS);
        if !(0.0..=40.0).contains(&celsius) {
            return Err(FormatError::Invalid(format!(
                "reference_temperature is {celsius}, but must be from 0 to 40 °C"
            )));
        }
        let option = options.unit.as_deref().map(Unit::parse);
        Ok(Self {
            known,
            option,
            celsius,
            layout,
            units: IndexMap::new(),
            conversions: HashMap::new(),
            key: String::new(),
        })
    }

    pub fn name(&self, variable: usize) -> &str {
        self.units
            .get_index(variable)
            .expect("conversions hold indices of this map")
            .0
    }

    /// `cell` is the row's unit, which may be blank, and `heading` the column's.
    pub fn conversion(
        &mut self,
        name: &str,
        cell: &str,
        heading: Option<&Unit>,
        understood: &mut Understood,
    ) -> Result<Conversion, String> {
        self.key.clear();
        self.key.extend([name, "\0", cell]);
        if let Some(&conversion) = self.conversions.get(&self.key) {
            return Ok(conversion);
        }
        let name = variable_name(name);
        let is_meant = self.layout.has_one_value() || Pollutant::parse(&name).is_some();
        let stated = if cell.is_empty() || !is_meant {
            heading.cloned()
        } else {
            Some(Unit::parse(&cell.chars().map(narrow).collect::<String>()))
        };
        if let (Some(stated), Some(heading)) = (&stated, heading)
            && heading.is_concentration()
            && stated.is_concentration()
            && stated != heading
        {
            return Err(format!(
                "the heading has {name:.60} in {heading}, but the row's unit is {stated}; change one, or set columns=ignore:HEADING for the column of units"
            ));
        }
        let conversion = self.resolve(name, stated, understood)?;
        if self.conversions.len() < MAX_SPELLINGS {
            self.conversions.insert(self.key.clone(), conversion);
        }
        Ok(conversion)
    }

    fn resolve(
        &mut self,
        name: String,
        stated: Option<Unit>,
        understood: &mut Understood,
    ) -> Result<Conversion, String> {
        check_name(&name)
            .map_err(|cause| format!("the variable's name {} {cause}", quoted(&name)))?;
        let pollutant = Pollutant::parse(&name);
        let stated = self.stated_unit(&name, pollutant, stated)?;
        let stored = self
            .units
            .get(&name)
            .or(self.known.units.get(&name))
            .cloned()
            .flatten();
        let unit = stored
            .or(stated.clone())
            .or(pollutant.and_then(Pollutant::default_unit));
        let factor = match (&stated, &unit) {
            (Some(from), Some(to)) if from != to => {
                let factor = from.factor(to, pollutant, self.celsius);
                let factor = factor.ok_or_else(|| {
                    format!("{name} is stored in {to}, and {from} cannot be converted to that")
                })?;
                understood.notes.insert(format!(
                    "{name} was converted from {from} to {to}, by a factor of {factor:.5}"
                ));
                factor
            }
            (None, Some(unit)) => {
                understood.notes.insert(format!(
                    "{name} states no unit, and was taken to be in {unit}"
                ));
                1.0
            }
            (None, None) if pollutant.is_some() => {
                return Err(format!(
                    "{name} must state its unit: set unit=mg/m3, ug/m3, ppm or ppb, or write a heading such as \"{name} (ppm)\""
                ));
            }
            _ => 1.0,
        };
        understood
            .units
            .insert(name.clone(), unit.as_ref().map(Unit::to_string));
        let (variable, _) = self.units.insert_full(name, unit);
        let added = self
            .units
            .keys()
            .filter(|name| !self.known.units.contains_key(*name));
        if self.known.units.len() + added.count() > MAX_VARIABLES {
            return Err(format!("a network holds at most {MAX_VARIABLES} variables"));
        }
        Ok(Conversion {
            variable,
            pollutant,
            factor,
        })
    }

    /// The file's own unit, or for a concentration or a file's only variable that of `unit=`.
    fn stated_unit(
        &self,
        name: &str,
        pollutant: Option<Pollutant>,
        stated: Option<Unit>,
    ) -> Result<Option<Unit>, String> {
        let is_sole = self.layout.has_one_value() && self.layout.variable.is_none();
        let stated = stated.or(self.option.clone().filter(|_| is_sole));
        if let Some(Unit::Other(text)) = &stated {
            check_name(text).map_err(|cause| format!("the unit of {name} {cause}"))?;
        }
        let Some(pollutant) = pollutant else {
            return Ok(stated);
        };
        if pollutant.is_index() {
            return Ok(pollutant.default_unit());
        }
        match (
            stated.filter(|unit| unit.is_concentration() || self.option.is_none()),
            &self.option,
        ) {
            (Some(stated), Some(option)) if stated != *option => Err(format!(
                "the file has {name} in {stated}, but unit= says {option}"
            )),
            (stated, option) => match stated.or(option.clone()) {
                Some(Unit::Other(text)) => Err(format!(
                    "{} is no unit of {name}; set unit=ug/m3, mg/m3, ng/m3, ppb or ppm",
                    quoted(&text)
                )),
                Some(unit @ (Unit::Ppb | Unit::Ppm)) if pollutant.molar_mass().is_none() => {
                    Err(format!("{name} is not a gas, so it cannot be in {unit}"))
                }
                unit => Ok(unit),
            },
        }
    }
}
