//! Bodies that are one flat object made of several types' fields.
//!
//! Serde's `flatten` would let unknown fields pass, and would not say which field has a bad value.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use utoipa::PartialSchema;
use utoipa::openapi::schema::AdditionalProperties;
use utoipa::openapi::{Object, RefOr, Schema};

use super::Problem;
use super::extract::from_value;

pub struct Fields(Map<String, Value>);

impl Fields {
    /// Refuses any field that the schema of `Whole` lacks.
    pub fn of<Whole: PartialSchema>(body: Map<String, Value>) -> Result<Self, Problem> {
        let known = object::<Whole>().properties;
        if let Some(name) = body.keys().find(|name| !known.contains_key(*name)) {
            let known: Vec<_> = known.keys().map(String::as_str).collect();
            return Err(Problem::invalid(format!(
                "unknown field `{name}`, expected one of {}",
                known.join(", ")
            )));
        }
        Ok(Self(body))
    }

    pub fn take<Part: PartialSchema + DeserializeOwned>(&mut self) -> Result<Part, Problem> {
        let names = object::<Part>().properties;
        from_value(
            names
                .keys()
                .filter_map(|name| self.0.remove_entry(name))
                .collect(),
        )
    }
}

/// The schema of a struct.
pub fn object<T: PartialSchema>() -> Object {
    match T::schema() {
        RefOr::T(Schema::Object(object)) => object,
        _ => panic!("{} is not a plain struct", std::any::type_name::<T>()),
    }
}

/// One object with all the parts' fields, and no others.
pub fn joined(parts: impl IntoIterator<Item = Object>) -> RefOr<Schema> {
    let mut whole = Object::new();
    whole.additional_properties = Some(AdditionalProperties::FreeForm(false).into());
    for part in parts {
        whole.properties.extend(part.properties);
        whole.required.extend(part.required);
    }
    whole.into()
}
