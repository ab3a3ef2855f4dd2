//! The list of legal and advisory standards.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::AppState;
use super::extract::{Json, Query};
use super::table::Table;
use crate::air::standards::{Limit, Standard};
use crate::formats::columns::variable_name;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(list_standards))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StandardQuery {
    /// Keeps only this pollutant's limits.
    pollutant: Option<String>,
    /// Converts levels to this unit, and leaves out those that it cannot express.
    unit: Option<String>,
}

impl StandardQuery {
    fn limits_of(&self, standard: &Standard) -> Vec<Limit> {
        let limits: Vec<_> = match &self.pollutant {
            Some(name) => standard.limits_for(&variable_name(name)).cloned().collect(),
            None => standard.limits.clone(),
        };
        let Some(unit) = &self.unit else {
            return limits;
        };
        let converted = |limit: Limit| {
            Some(Limit {
                level: standard.level_in(&limit, unit)?,
                unit: Some(unit.clone()),
                ..limit
            })
        };
        limits.into_iter().filter_map(converted).collect()
    }
}

#[derive(Serialize, ToSchema)]
struct NamedStandard {
    name: String,
    #[serde(flatten)]
    standard: Standard,
}

/// List the standards and their limits
#[utoipa::path(get, path = "/v1/standards", tag = "data", params(StandardQuery),
    responses((status = 200, description = "By name. One with no limit left is omitted", body = Table<NamedStandard>)))]
async fn list_standards(
    State(state): State<AppState>,
    Query(query): Query<StandardQuery>,
) -> Json<Table<NamedStandard>> {
    let standards = state.settings.standards.0.iter();
    let rows = standards.map(|(name, standard)| NamedStandard {
        name: name.clone(),
        standard: Standard {
            limits: query.limits_of(standard),
            ..standard.clone()
        },
    });
    Json(Table::whole(
        rows.filter(|row| !row.standard.limits.is_empty()),
    ))
}
