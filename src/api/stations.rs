//! `/v1/networks/{network}/stations`: where readings are taken.

use std::collections::BTreeSet;

use axum::extract::State;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::download::{FileType, file};
use super::extract::{Json, Path, Query};
use super::networks::readable;
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::upload::Upload;
use super::{AppState, Problem, compute};
use crate::formats;
use crate::formats::features::{Feature, Geometry, collection};
use crate::formats::stations::Station;
use crate::formats::table::{DecimalMark, Dialect};
use crate::store::stations::{self, Counts};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(upload_stations, list_stations))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StationOptions {
    /// Report what would happen, and store nothing.
    #[serde(default)]
    dry_run: bool,
    #[param(inline)]
    decimal: Option<DecimalMark>,
    /// For text that is neither UTF-8 nor marked as UTF-16, such as `windows-1252`.
    encoding: Option<String>,
    /// The sheet to read, for a workbook in which several hold data.
    sheet: Option<String>,
    /// What headings mean, as in `station:Code,lon:X,lat:Y`.
    columns: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StationReport {
    dry_run: bool,
    #[serde(flatten)]
    counts: Counts,
    /// Sheets or columns of the file that were not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    notes: Vec<String>,
}

/// Add or update stations
///
/// Rows have `station`, `lon`, `lat` and any attributes. A blank cell keeps the stored value.
#[utoipa::path(post, path = "/v1/networks/{network}/stations", tag = "data",
    params(("network" = String, Path), StationOptions),
    request_body(content((String = "text/csv"), (Vec<StationRow> = "application/json"))),
    responses((status = 200, description = "What the upload did", body = StationReport)))]
async fn upload_stations(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(options): Query<StationOptions>,
    upload: Upload,
) -> Result<Json<StationReport>, Problem> {
    let StationOptions {
        dry_run,
        decimal,
        encoding,
        sheet,
        columns,
    } = options;
    let dialect = Dialect {
        decimal,
        encoding,
        sheet,
        columns,
        date_order: None,
    };
    let Upload { source, turn } = upload;
    let (unread, list, _turn) = compute(move || {
        let table = formats::table::Table::open(source, dialect)?;
        Ok((table.unread(), formats::stations::read(table)?, turn))
    })
    .await?;
    readable(&state, &caller, &network).await?;
    let counts = stations::upload(&state.store, &network, list, dry_run).await?;
    Ok(Json(StationReport {
        dry_run,
        notes: unread.into_iter().collect(),
        counts,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum StationFormat {
    Json,
    Csv,
    GeoJson,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StationQuery {
    #[param(inline)]
    format: Option<StationFormat>,
    /// Rows per page of JSON.
    limit: Option<usize>,
    /// Set by the `next` link.
    after: Option<String>,
}

/// A station. Its attributes stand beside these fields.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes rows that are written cell by cell")]
struct StationRow {
    station: String,
    lon: Option<f64>,
    lat: Option<f64>,
}

/// List stations
#[utoipa::path(get, path = "/v1/networks/{network}/stations", tag = "data",
    params(("network" = String, Path), StationQuery),
    responses((status = 200, description = "The stations, by id", content((Table<StationRow> = "application/json"), (String = "text/csv"), (Object = "application/geo+json")))))]
async fn list_stations(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<StationQuery>,
    uri: axum::http::Uri,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let limit = page_rows(query.limit)?;
    let mut stations = stations::list(state.store.pool(), network.id).await?;
    compute(move || {
        let names: BTreeSet<_> = stations
            .iter()
            .flat_map(|station| station.attributes.keys())
            .cloned()
            .collect();
        stations.retain(|station| Some(&station.id) > query.after.as_ref());
        let format = match query.format {
            None | Some(StationFormat::Json) => Format::Json,
            Some(StationFormat::Csv) => Format::Csv,
            Some(StationFormat::GeoJson) => {
                return Ok(file("stations", FileType::GeoJson, as_points(stations)));
            }
        };
        let mut next = None;
        if format == Format::Json && stations.len() > limit {
            stations.truncate(limit);
            next = Some(next_page(&uri, &stations[limit - 1].id));
        }
        let columns = ["station", "lon", "lat"]
            .into_iter()
            .chain(names.iter().map(String::as_str));
        let mut table = TableWriter::new(format, columns);
        for station in &stations {
            table.row(cells(station, &names));
        }
        Ok(table.finish(None, next))
    })
    .await
}

/// A station without a position has a null geometry.
fn as_points(stations: Vec<Station>) -> Vec<u8> {
    let features = stations.into_iter().map(|station| Feature {
        geometry: station.position.map(|at| Geometry::Point([at.lon, at.lat])),
        properties: Map::from_iter(
            [("station".into(), station.id.into())]
                .into_iter()
                .chain(station.attributes),
        ),
    });
    collection(Map::new(), features)
}

fn cells<'a>(
    station: &'a Station,
    attributes: &'a BTreeSet<String>,
) -> impl Iterator<Item = Cell<'a>> {
    let [lon, lat] = station
        .position
        .map_or([Cell::Missing; 2], |at| [at.lon, at.lat].map(Cell::Number));
    let attributes = attributes
        .iter()
        .map(|name| match station.attributes.get(name) {
            Some(Value::String(text)) => Cell::Text(text),
            other => other
                .and_then(Value::as_f64)
                .map_or(Cell::Missing, Cell::Number),
        });
    [Cell::Text(&station.id), lon, lat]
        .into_iter()
        .chain(attributes)
}
