//! Single joint realisations of a fit, to download.

use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::{Caller, anonymous};
use super::export::{Export, GridFormat, GridGeometry};
use super::extract::{Json, Path, Query, parse_span};
use super::long_work::compute_while_awaited;
use super::map::parse_bbox;
use super::opened::{Opened, under_fits_and_live};
use super::origin::Origin;
use super::{AppState, Problem};
use crate::analysis::grid::GridRequest;
use crate::analysis::realisation::{Request, Summaries, realisation};
use crate::analysis::{CovariatePolicy, Options};
use crate::formats::grids::{Layer, Raster, band_names};
use crate::models::predictor::Target;

const LAYER: &str = "value";

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(get_realisation))
}

#[derive(Deserialize)]
struct Numbered {
    number: u32,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RealisationQuery {
    /// The first day or hour.
    from: String,
    /// The last day or hour. The default is `from`.
    to: Option<String>,
    /// `west,south,east,north` in degrees. It, `nx`, `ny` and `resolution_km` are as for a map.
    bbox: Option<String>,
    nx: Option<usize>,
    ny: Option<usize>,
    resolution_km: Option<f64>,
    /// The default is 0.
    seed: Option<u64>,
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

#[derive(Serialize, ToSchema)]
#[schema(as = Realisation)]
struct RealisationReply<'a> {
    #[serde(flatten)]
    origin: Origin,
    unit: &'a str,
    /// Guesses that the numbers rest on, such as an interpolated covariate.
    notes: &'a [String],
    summary: &'a Summaries,
    time: Vec<String>,
    /// The cells' centres, from west to east.
    lon: Vec<f64>,
    /// The cells' centres, from south to north.
    lat: Vec<f64>,
    /// Indexed by `time`, `lat`, then `lon`.
    #[schema(value_type = Vec<Vec<Vec<f32>>>)]
    values: Vec<Vec<&'a [f32]>>,
}

/// Get one joint realisation on a grid over a period
///
/// The same number, seed, grid and period give the same values. JSON adds summary statistics beside those of the readings
/// and of the predictive mean.
#[utoipa::path(get, path = "/v1/fits/{id}/realisations/{number}", tag = "fits",
    params(("id" = Uuid, Path), ("number" = u32, Path, description = "From 1"), RealisationQuery),
    responses((status = 200, description = "Grids in JSON, or a file that honours `Range`",
        content((RealisationReply = "application/json"), (String = "text/csv"), (Object = "application/geo+json"), ("image/tiff"), ("image/png")))))]
async fn get_realisation(
    caller: Caller,
    Query(query): Query<RealisationQuery>,
    Opened {
        fitted,
        origin,
        slot,
    }: Opened,
    Path(Numbered { number }): Path<Numbered>,
) -> Result<Response, Problem> {
    let export = Export::asked(
        query.format,
        query.layer.as_deref(),
        query.geometry,
        query.breaks.as_deref(),
    )?;
    let calendar = &fitted.data().calendar;
    let from = parse_span(calendar, "from", &query.from)?;
    let to = parse_span(calendar, "to", query.to.as_ref().unwrap_or(&query.from))?;
    let request = Request {
        number,
        seed: query.seed.unwrap_or(0),
        steps: *from.start()..=*to.end(),
        grid: GridRequest {
            bbox: query.bbox.as_deref().map(parse_bbox).transpose()?,
            nx: query.nx,
            ny: query.ny,
            resolution_km: query.resolution_km,
        },
        options: Options::given(None, None, query.target, query.covariates),
    };
    let work = compute_while_awaited(move |progress| {
        let (data, grid) = (fitted.data(), request.check(&fitted)?);
        let times: Vec<_> = request
            .steps
            .clone()
            .map(|step| data.calendar.label(step))
            .collect();
        anonymous::REALISED_VALUES.check(&caller, grid.nx * grid.ny * times.len())?;
        if let Some(export) = &export {
            export.check(&grid, &Vec::from_iter(band_names(LAYER, &times)))?;
        }
        let drawn = realisation(&fitted, &request, progress)?;
        let notes = &drawn.notes;
        if let Some(export) = export {
            let mut metadata = origin.metadata(notes);
            metadata.extend([
                ("pollutant", data.pollutant.clone()),
                ("realisation", number.to_string()),
                ("seed", request.seed.to_string()),
            ]);
            let layers = vec![Layer {
                name: LAYER.into(),
                unit: &data.unit,
                values: drawn.values[..].into(),
            }];
            let raster = Raster {
                grid,
                times,
                layers,
                metadata,
            };
            let reply = export.reply(&format!("realisation-{number}"), &raster, Some(&fitted))?;
            return Ok(origin.stamp(reply, notes));
        }
        let maps = drawn.values.chunks(grid.cells());
        let reply = RealisationReply {
            origin: origin.clone(),
            unit: &data.unit,
            notes,
            summary: &drawn.summaries,
            time: times,
            lon: grid.lon(),
            lat: grid.lat(),
            values: maps.map(|map| map.chunks(grid.nx).collect()).collect(),
        };
        Ok(origin.stamp(Json(reply), notes))
    });
    slot.once(work).await
}
