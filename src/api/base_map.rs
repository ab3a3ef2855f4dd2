//! The base map that the settings name for the web page.

use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::AppState;
use super::extract::{Json, NoParameters, Query};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(get_base_map))
}

#[derive(Serialize, ToSchema)]
struct BaseMap {
    /// A template with `{z}`, `{x}` and `{y}`. Null if the page draws only its built-in borders.
    url: Option<String>,
    /// Plain text.
    attribution: String,
}

/// Get the base map of the web page
#[utoipa::path(get, path = "/v1/basemap", tag = "data",
    responses((status = 200, description = "As the settings have it", body = BaseMap)))]
async fn get_base_map(State(state): State<AppState>, _: Query<NoParameters>) -> Json<BaseMap> {
    let page = &state.settings.page;
    Json(BaseMap {
        url: page.base_map_url.as_ref().map(|url| url.template().into()),
        attribution: page.base_map_attribution.clone(),
    })
}
