//! `/v1/networks/{network}/covariates`: surfaces that give a covariate between the stations.

use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query};
use super::networks::readable;
use super::table::Table;
use super::upload::Upload;
use super::{AppState, Problem, compute};
use crate::formats;
use crate::formats::columns::variable_name;
use crate::formats::stamps::DateOrder;
use crate::formats::surfaces::{Options, Span, Summary};
use crate::formats::table::{DecimalMark, Dialect};
use crate::store::surfaces;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(upload_surfaces, list_surfaces))
        .routes(routes!(get_surface, delete_surface))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct SurfaceOptions {
    /// Report what would happen, and store nothing.
    #[serde(default)]
    dry_run: bool,
    /// A name for each band or value column, separated by commas. The default is the file's own.
    name: Option<String>,
    /// With `step`, makes a GeoTIFF's bands successive times of one covariate, from this time.
    time: Option<String>,
    /// The time over which each value is a mean. For a table, the default follows the spacing of its times.
    #[param(inline)]
    step: Option<Span>,
    #[param(inline)]
    date_order: Option<DateOrder>,
    #[param(inline)]
    decimal: Option<DecimalMark>,
    /// For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
    encoding: Option<String>,
    /// The sheet to read, for a workbook in which several hold data.
    sheet: Option<String>,
    /// What headings mean, as in `lon:X,lat:Y,ignore:Id`.
    columns: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SurfaceReport {
    dry_run: bool,
    surfaces: Vec<Summary>,
    /// The names that had a surface before.
    replaced: Vec<String>,
}

/// Add or replace surfaces
///
/// Rows have `lon`, `lat`, perhaps `time`, and a column per covariate. A GeoTIFF must be in EPSG:4326.
/// Each surface replaces the whole of an earlier one of its name. Fits already submitted keep theirs.
#[utoipa::path(post, path = "/v1/networks/{network}/covariates", tag = "data",
    params(("network" = String, Path), SurfaceOptions),
    request_body(content((String = "text/csv"), (Vec<Object> = "application/json"), (String = "image/tiff"))),
    responses((status = 200, description = "What the file was understood to hold", body = SurfaceReport)))]
async fn upload_surfaces(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(options): Query<SurfaceOptions>,
    Upload { source, turn }: Upload,
) -> Result<Json<SurfaceReport>, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let SurfaceOptions {
        dry_run,
        name,
        time,
        step,
        date_order,
        decimal,
        encoding,
        sheet,
        columns,
    } = options;
    let options = Options {
        name,
        time,
        step,
        dialect: Dialect {
            date_order,
            decimal,
            encoding,
            sheet,
            columns,
        },
    };
    let zone = network.time_zone.clone();
    let (read, _turn) =
        compute(move || Ok((formats::surfaces::read(source, &options, &zone)?, turn))).await?;
    let (summaries, replaced) = surfaces::upload(&state.store, &network, read, dry_run).await?;
    Ok(Json(SurfaceReport {
        dry_run,
        surfaces: summaries,
        replaced,
    }))
}

/// List surfaces
#[utoipa::path(get, path = "/v1/networks/{network}/covariates", tag = "data", params(("network" = String, Path)),
    responses((status = 200, description = "The surfaces, by name", body = Table<Summary>)))]
async fn list_surfaces(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    _: Query<NoParameters>,
) -> Result<Json<Table<Summary>>, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let rows = surfaces::list(state.store.pool(), network.id).await?;
    Ok(Json(Table::whole(rows)))
}

/// Describe a surface
#[utoipa::path(get, path = "/v1/networks/{network}/covariates/{name}", tag = "data",
    params(("network" = String, Path), ("name" = String, Path)),
    responses((status = 200, description = "Its extent, times and range", body = Summary)))]
async fn get_surface(
    State(state): State<AppState>,
    caller: Caller,
    Path((network, name)): Path<(String, String)>,
    _: Query<NoParameters>,
) -> Result<Json<Summary>, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let all = surfaces::list(state.store.pool(), network.id).await?;
    let found = all
        .into_iter()
        .find(|summary| summary.name == variable_name(&name));
    Ok(Json(found.ok_or_else(|| surfaces::unknown(&name))?))
}

/// Remove a surface
///
/// Fits already submitted keep their copy.
#[utoipa::path(delete, path = "/v1/networks/{network}/covariates/{name}", tag = "data",
    params(("network" = String, Path), ("name" = String, Path)),
    responses((status = 204, description = "It is gone")))]
async fn delete_surface(
    State(state): State<AppState>,
    caller: Caller,
    Path((network, name)): Path<(String, String)>,
    _: Query<NoParameters>,
) -> Result<StatusCode, Problem> {
    let network = readable(&state, &caller, &network).await?;
    match surfaces::remove(state.store.pool(), network.id, &variable_name(&name)).await? {
        true => Ok(StatusCode::NO_CONTENT),
        false => Err(surfaces::unknown(&name).into()),
    }
}
