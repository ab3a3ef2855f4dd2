//! A fit's posterior map for one date or hour.

use axum::extract::State;
use axum::response::Response;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::{Caller, anonymous};
use super::export::{Export, GridFormat, GridGeometry};
use super::extract::{Json, Query, parse_span};
use super::indices::categories;
use super::opened::{Opened, under_fits_and_live};
use super::origin::Origin;
use super::{AppState, Problem};
use crate::air::calendar::Calendar;
use crate::analysis::grid::GridRequest;
use crate::analysis::map::{Map, MapRequest, map_within};
use crate::analysis::{CovariatePolicy, Options};
use crate::formats::boundary;
use crate::formats::grids::{DIMENSIONLESS, Layer, Raster};
use crate::models::dataset::Dataset;
use crate::models::predictor::Target;

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(get_map, clip_map))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct MapQuery {
    /// The day, for a daily fit. One after the data gives a forecast.
    date: Option<String>,
    /// The hour, for an hourly fit. Without an offset it is on the network's clock.
    time: Option<String>,
    /// `west,south,east,north` in degrees. The default covers the stations.
    bbox: Option<String>,
    /// Cells from west to east.
    nx: Option<usize>,
    /// Cells from south to north.
    ny: Option<usize>,
    /// The side of a cell, instead of `nx` and `ny`.
    resolution_km: Option<f64>,
    /// Adds `p_exceed`, the probability of a value above this.
    threshold: Option<f64>,
    /// Adds the probability of each category of this index, such as `p_good`. `/v1/indices` lists them.
    index: Option<String>,
    /// The probability between `lower` and `upper`. The default is 0.95.
    level: Option<f64>,
    #[param(inline)]
    target: Option<Target>,
    #[param(inline)]
    covariates: Option<CovariatePolicy>,
    #[param(inline)]
    format: Option<GridFormat>,
    /// The only layer of a file. PNG and contours default to the first.
    layer: Option<String>,
    #[param(inline)]
    geometry: Option<GridGeometry>,
    /// Where contours lie, such as `20,35,50`. The default is round numbers.
    breaks: Option<String>,
}

impl MapQuery {
    fn request(&self, state: &AppState, data: &Dataset) -> Result<MapRequest, Problem> {
        Ok(MapRequest {
            step: one_step(&data.calendar, self.date.as_deref(), self.time.as_deref())?,
            grid: GridRequest {
                bbox: self.bbox.as_deref().map(parse_bbox).transpose()?,
                nx: self.nx,
                ny: self.ny,
                resolution_km: self.resolution_km,
            },
            options: Options {
                categories: categories(state, self.index.as_deref(), data)?,
                ..Options::given(self.level, self.threshold, self.target, self.covariates)
            },
        })
    }
}

/// The one step that a query's `date` or `time` names.
pub(super) fn one_step(
    calendar: &Calendar,
    date: Option<&str>,
    time: Option<&str>,
) -> Result<i64, Problem> {
    let (name, text) = match (date, time) {
        (Some(date), None) => ("date", date),
        (None, Some(time)) => ("time", time),
        _ => return Err(Problem::invalid("give either date or time")),
    };
    let span = parse_span(calendar, name, text)?;
    if span.start() != span.end() {
        return Err(Problem::invalid(format!(
            "{text} is not one step of this fit: for an hourly fit, give time={text}T12:00"
        )));
    }
    Ok(*span.start())
}

pub(super) fn parse_bbox(text: &str) -> Result<[f64; 4], Problem> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|number| number.trim().parse().ok())
        .collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| {
            Problem::invalid(format!(
                "bbox is {text:?}, but must be four numbers: west,south,east,north"
            ))
        })
}

/// Each statistic is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
/// With `index`, each of its categories adds a layer such as `p_good`.
#[derive(Serialize, ToSchema)]
#[schema(as = Map)]
struct MapReply<'a> {
    #[serde(flatten)]
    origin: Origin,
    time: &'a str,
    unit: &'a str,
    /// Guesses that the numbers rest on, such as an interpolated covariate.
    notes: &'a [String],
    /// The cells' centres, from west to east.
    lon: Vec<f64>,
    /// The cells' centres, from south to north.
    lat: Vec<f64>,
    #[serde(flatten)]
    #[schema(value_type = Layers)]
    layers: indexmap::IndexMap<&'a str, Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
struct Layers {
    mean: Vec<Vec<Option<f32>>>,
    sd: Vec<Vec<Option<f32>>>,
    median: Vec<Vec<Option<f32>>>,
    lower: Vec<Vec<Option<f32>>>,
    upper: Vec<Vec<Option<f32>>>,
    /// Present when a threshold is given.
    p_exceed: Option<Vec<Vec<Option<f32>>>>,
    /// From the cell's centre to the nearest station of the fit.
    distance_km: Vec<Vec<Option<f32>>>,
}

/// Get the posterior map of one date or hour
///
/// Values are in the pollutant's unit, and include the uncertainty of the model's parameters.
#[utoipa::path(get, path = "/v1/fits/{id}/map", tag = "fits", params(("id" = Uuid, Path), MapQuery),
    responses((status = 200, description = "Grids in JSON, or a file that honours `Range`",
        content((MapReply = "application/json"), (String = "text/csv"), (Object = "application/geo+json"), ("image/tiff"), ("image/png")))))]
async fn get_map(
    State(state): State<AppState>,
    Query(query): Query<MapQuery>,
    caller: Caller,
    opened: Opened,
) -> Result<Response, Problem> {
    reply(state, caller, opened, query, None).await
}

/// Get a map clipped to a boundary
///
/// The body is GeoJSON with polygons, in WGS84 degrees. Cells whose centres lie outside them are null, and are not computed.
/// The default `bbox` is the boundary's.
#[utoipa::path(post, path = "/v1/fits/{id}/map", tag = "fits", params(("id" = Uuid, Path), MapQuery),
    request_body(content((Object = "application/geo+json"))),
    responses((status = 200, description = "Grids in JSON, or a file that honours `Range`",
        content((MapReply = "application/json"), (String = "text/csv"), (Object = "application/geo+json"), ("image/tiff"), ("image/png")))))]
async fn clip_map(
    State(state): State<AppState>,
    Query(query): Query<MapQuery>,
    caller: Caller,
    opened: Opened,
    Json(outline): Json<Value>,
) -> Result<Response, Problem> {
    reply(state, caller, opened, query, Some(outline)).await
}

async fn reply(
    state: AppState,
    caller: Caller,
    opened: Opened,
    query: MapQuery,
    outline: Option<Value>,
) -> Result<Response, Problem> {
    let export = Export::asked(
        query.format,
        query.layer.as_deref(),
        query.geometry,
        query.breaks.as_deref(),
    )?;
    opened
        .reply(move |fitted, origin| {
            let data = fitted.data();
            let request = query.request(&state, data)?;
            let region = outline.map(boundary::read).transpose()?;
            let grid = request.grid(fitted, region.as_ref())?;
            anonymous::MAP_CELLS.check(&caller, grid.nx * grid.ny)?;
            if let Some(export) = &export {
                export.check(&grid, &request.layer_names())?;
            }
            let map = map_within(fitted, &request, region.as_ref())?;
            let (time, notes) = (&data.calendar.label(request.step), &map.statistics.notes);
            if let Some(export) = export {
                let mut metadata = origin.metadata(notes);
                metadata.extend([
                    ("pollutant", data.pollutant.clone()),
                    ("time", time.clone()),
                    ("level", request.options.level.to_string()),
                ]);
                metadata.extend(
                    request
                        .options
                        .threshold
                        .map(|level| ("threshold", level.to_string())),
                );
                let raster = Raster {
                    grid: map.grid,
                    times: vec![time.clone()],
                    layers: with_units(&map, &data.unit),
                    metadata,
                };
                let reply = export.reply("map", &raster, Some(fitted))?;
                return Ok(origin.stamp(reply, notes));
            }
            let reply = MapReply {
                origin: origin.clone(),
                time,
                unit: &data.unit,
                notes,
                lon: map.grid.lon(),
                lat: map.grid.lat(),
                layers: layers(&map),
            };
            Ok(origin.stamp(Json(reply), notes))
        })
        .await
}

/// Printing the numbers is a good part of a map's time, so the layers are printed in parallel.
fn layers(map: &Map) -> indexmap::IndexMap<&str, Box<RawValue>> {
    let columns: Vec<_> = map.layers().collect();
    let print = |(name, values): (_, &[f32])| {
        let rows: Vec<_> = values.chunks(map.grid.nx).collect();
        (name, to_raw_value(&rows).expect("numbers always serialise"))
    };
    let printed: Vec<_> = columns.into_par_iter().map(print).collect();
    printed.into_iter().collect()
}

fn with_units<'a>(map: &'a Map, unit: &'a str) -> Vec<Layer<'a>> {
    let layer = |(name, values): (&str, &'a [f32])| Layer {
        name: name.into(),
        unit: match name {
            "distance_km" => "km",
            _ if name.starts_with("p_") => DIMENSIONLESS,
            _ => unit,
        },
        values: values.into(),
    };
    map.layers().map(layer).collect()
}
