//! An exceedance job's grids, for one step or one period, and its zones as GeoJSON.

use axum::extract::State;
use axum::http::{Method, Uri};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};
use uuid::Uuid;

use super::access::Caller;
use super::cache::Version;
use super::download::{FileType, file};
use super::export::{Export, GridFormat, GridGeometry};
use super::extract::{Json, Path, Query};
use super::map::one_step;
use super::origin::Origin;
use super::{AppState, Problem, compute, jobs};
use crate::formats::exceedance::{Named, period_layers, zone_properties};
use crate::formats::features::{Feature, collection};
use crate::formats::grids::{DIMENSIONLESS, Raster};
use crate::jobs::exceedance;
use crate::store::jobs::{Job, JobKind};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(get_exceedance_map))
        .routes(routes!(get_exceedance_zones))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExceedanceMapQuery {
    /// One day, for a daily fit.
    date: Option<String>,
    /// One hour, for an hourly fit.
    time: Option<String>,
    /// Instead of one step: `all`, which is the default, or a period that `by` made, such as `2014-04`.
    period: Option<String>,
    #[param(inline)]
    format: Option<GridFormat>,
    /// The only layer of a file. PNG and contours default to the first.
    layer: Option<String>,
    #[param(inline)]
    geometry: Option<GridGeometry>,
    /// Where contours lie, such as `0.1,0.5,0.9`. The default is round numbers.
    breaks: Option<String>,
}

/// Each layer is `ny` rows, from south to north, of `nx` values. Cells outside a boundary are null.
///
/// A step has `p_exceed`, its Monte Carlo error `se`, and the marks `flagged` and `in_region`.
/// A period has the grids of the job's result, under flat names such as `p_at_least` and `period_mean_sd`.
#[derive(Serialize, ToSchema)]
struct ExceedanceMap {
    /// A period is `first/last`.
    time: String,
    lon: Vec<f64>,
    lat: Vec<f64>,
    #[serde(flatten)]
    #[schema(value_type = std::collections::BTreeMap<String, Vec<Vec<Value>>>)]
    layers: Map<String, Value>,
}

/// Get the grids of one step or one period, counted from the job's realisations
#[utoipa::path(get, path = "/v1/exceedances/{id}/map", tag = "exceedances", params(("id" = Uuid, Path), ExceedanceMapQuery),
    responses((status = 200, description = "Grids in JSON, or a file that honours `Range`",
        content((ExceedanceMap = "application/json"), (String = "text/csv"), (Object = "application/geo+json"), ("image/tiff"), ("image/png")))))]
async fn get_exceedance_map(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<ExceedanceMapQuery>,
    method: Method,
    uri: Uri,
) -> Result<Response, Problem> {
    let job = jobs::succeeded(&state, &caller, JobKind::Exceedance, id).await?;
    let version = Version {
        job: id,
        data: None,
        present: None,
    };
    let slot = state.results.slot(version, &caller, &method, &uri);
    slot.once(map_of(&state, job, query)).await
}

async fn map_of(
    state: &AppState,
    job: Job,
    query: ExceedanceMapQuery,
) -> Result<Response, Problem> {
    let export = Export::asked(
        query.format,
        query.layer.as_deref(),
        query.geometry,
        query.breaks.as_deref(),
    )?;
    let id = job.id;
    let layout = exceedance::layout(&state.store, id).await?;
    let mut stored = None;
    if query.date.is_some() || query.time.is_some() {
        if query.period.is_some() {
            return Err(Problem::invalid("give only one of date, time and period"));
        }
        let step = one_step(
            &layout.calendar,
            query.date.as_deref(),
            query.time.as_deref(),
        )?;
        let [time, first, last] = [step, layout.steps.start, layout.steps.end - 1]
            .map(|step| layout.calendar.label(step));
        if !layout.steps.contains(&step) {
            return Err(Problem::invalid(format!(
                "{time} is outside this job's period, {first} to {last}"
            )));
        }
        stored = Some((time, exceedance::map(&state.store, id, step).await?));
    }
    compute(move || {
        let result = job.result.unwrap_or_default();
        let of_step;
        let (time, layers) = match stored {
            None => period_layers(&result, query.period.as_deref().unwrap_or("all"))?,
            Some((time, map)) => {
                let (p_exceed, se) = layout.probabilities(&map.counts);
                let (flagged, in_region) = (layout.layer(map.flagged), layout.layer(map.in_region));
                of_step = [
                    ("p_exceed", json!(p_exceed)),
                    ("se", json!(se)),
                    ("flagged", json!(flagged)),
                    ("in_region", json!(in_region)),
                ];
                let layers = of_step.iter().map(|(name, rows)| Named {
                    name: (*name).into(),
                    unit: DIMENSIONLESS,
                    rows,
                });
                (time, layers.collect())
            }
        };
        let (origin, notes, grid) = (origin(&result)?, notes(&result), layout.grid);
        let Some(export) = export else {
            let layers = layers
                .into_iter()
                .map(|layer| (layer.name, layer.rows.clone()))
                .collect();
            let map = ExceedanceMap {
                time,
                lon: grid.lon(),
                lat: grid.lat(),
                layers,
            };
            return Ok(origin.stamp(Json(map), &notes));
        };
        let mut metadata = origin.metadata(&notes);
        metadata.push(("time", time.clone()));
        metadata.extend(settings(&result));
        let raster = Raster {
            grid,
            times: vec![time],
            layers: layers.into_iter().map(Named::layer).collect(),
            metadata,
        };
        let reply = export.reply("exceedance", &raster, None)?;
        Ok(origin.stamp(reply, &notes))
    })
    .await
}

fn origin(result: &Value) -> Result<Origin, Problem> {
    Ok(Origin {
        fit: Uuid::deserialize(&result["fit"]).map_err(Problem::internal)?,
        converged: result["converged"] == true,
        freshness: None,
    })
}

fn notes(result: &Value) -> Vec<String> {
    Vec::deserialize(&result["notes"]).unwrap_or_default()
}

/// What a reader of the file needs to know what its probabilities are of.
fn settings(result: &Value) -> Vec<(&'static str, String)> {
    let numbers =
        ["threshold", "min_steps", "realisations"].map(|name| (name, result[name].to_string()));
    let mut settings = Vec::from(numbers);
    settings.extend(
        result["unit"]
            .as_str()
            .map(|unit| ("threshold_unit", unit.into())),
    );
    if let Some(limits) = result["standard"]["limits"].as_array() {
        let limits = Value::from_iter(limits.iter().map(|maps| maps["limit"].clone()));
        settings.push(("limits", limits.to_string()));
    }
    settings
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum ZonesFormat {
    GeoJson,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ZonesQuery {
    #[param(inline)]
    #[expect(dead_code, reason = "there is only one format")]
    format: Option<ZonesFormat>,
    /// `all`, which is the default, or a period that `by` made, such as `2014-04`.
    period: Option<String>,
}

/// Get the job's zones with their figures, as GeoJSON
///
/// It needs a key, even on a public network. The figures have flat names, such as `at_least_area_km2_mean`.
#[utoipa::path(get, path = "/v1/exceedances/{id}/zones", tag = "exceedances", params(("id" = Uuid, Path), ZonesQuery),
    responses((status = 200, description = "A feature per zone", content((Object = "application/geo+json")))))]
async fn get_exceedance_zones(
    State(state): State<AppState>,
    caller: Caller,
    Path(id): Path<Uuid>,
    Query(query): Query<ZonesQuery>,
) -> Result<Response, Problem> {
    let job = jobs::succeeded(&state, &caller, JobKind::Exceedance, id).await?;
    let (zones, outlines) = tokio::try_join!(
        exceedance::zones(&state.store, id),
        exceedance::outlines(&state.store, id)
    )?;
    compute(move || {
        let (result, period) = (
            job.result.unwrap_or_default(),
            query.period.as_deref().unwrap_or("all"),
        );
        let ((time, _), origin, notes) = (
            period_layers(&result, period)?,
            origin(&result)?,
            notes(&result),
        );
        let metadata = origin
            .metadata(&notes)
            .into_iter()
            .chain([("time", time)])
            .chain(settings(&result));
        let features = outlines.iter().zip(zones.as_array().into_iter().flatten());
        let features = features.map(|(geometry, zone)| Feature {
            geometry,
            properties: zone_properties(zone, period),
        });
        let text = collection(
            Map::from_iter([("metadata".into(), metadata.collect())]),
            features,
        );
        Ok(origin.stamp(file("zones", FileType::GeoJson, text), &notes))
    })
    .await
}
