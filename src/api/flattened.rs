//! Corrects the schemas that utoipa derives for `#[serde(flatten)]`, which no reply could satisfy.
//!
//! It makes a flattened field a part of an `allOf`. An absent part is then described as null, and a
//! part that denies unknown fields denies those of the other parts.

use std::collections::BTreeMap;

use utoipa::openapi::schema::{AdditionalProperties, ArrayItems};
use utoipa::openapi::{OpenApi, RefOr, Schema, Type};

type Named = BTreeMap<String, RefOr<Schema>>;

pub fn corrected(mut api: OpenApi) -> OpenApi {
    let schemas = &mut api.components.get_or_insert_default().schemas;
    let named = schemas.clone();
    schemas
        .values_mut()
        .for_each(|schema| correct(schema, &named));
    api
}

fn correct(schema: &mut RefOr<Schema>, named: &Named) {
    match schema {
        RefOr::T(Schema::AllOf(whole)) => {
            for part in &mut whole.items {
                open(part, false, named);
                correct(part, named);
            }
        }
        RefOr::T(Schema::Object(object)) => {
            for field in object.properties.values_mut() {
                correct(field, named);
            }
        }
        RefOr::T(Schema::Array(array)) => {
            if let ArrayItems::RefOrSchema(item) = &mut array.items {
                correct(item, named);
            }
        }
        _ => {}
    }
}

/// Lets a part stand beside others. A named part is copied in only if it has to change.
fn open(part: &mut RefOr<Schema>, may_be_absent: bool, named: &Named) {
    match part {
        RefOr::Ref(reference) => {
            let name = reference.ref_location.rsplit('/').next();
            let original = &named[name.unwrap_or_default()];
            let mut copy = original.clone();
            open(&mut copy, may_be_absent, named);
            if copy != *original && (may_be_absent || matches!(copy, RefOr::T(Schema::Object(_)))) {
                *part = copy;
            }
        }
        RefOr::T(Schema::OneOf(choice)) => {
            if let [present, RefOr::T(Schema::Object(null))] = &choice.items[..]
                && null.schema_type == Type::Null.into()
            {
                *part = present.clone();
                open(part, true, named);
            }
        }
        RefOr::T(Schema::AllOf(whole)) => {
            for part in &mut whole.items {
                open(part, may_be_absent, named);
            }
        }
        RefOr::T(Schema::Object(object)) => {
            object
                .additional_properties
                .take_if(|others| matches!(**others, AdditionalProperties::FreeForm(false)));
            if may_be_absent {
                object.required.clear();
            }
        }
        RefOr::T(_) => {}
    }
}
