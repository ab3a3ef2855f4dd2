//! A fit's map as web-map tiles, and the TileJSON that describes them.

use axum::extract::{OriginalUri, State};
use axum::http::{HeaderMap, header};
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Json, Path, Query};
use super::indices::categories;
use super::legend::{Ends, Legend};
use super::map::{one_step, parse_bbox};
use super::opened::{Opened, under_fits_and_live};
use super::origin::Origin;
use super::{AppState, Problem, compute};
use crate::air::calendar::Step;
use crate::analysis::grid::{Grid, GridRequest};
use crate::analysis::tile::{self, MAX_ZOOM, SIDE, Tile, TileRequest};
use crate::analysis::{CovariatePolicy, Fitted, Options, Statistic};
use crate::formats::colours::{ColourScale, Stop};
use crate::formats::png;
use crate::models::predictor::Target;

/// Interpolation is refined until it errs by no more than this many of a scale's 255 shades. The eye needs about five.
const SHADES_ALIKE: u8 = 2;

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(get_tile)).merge(under_fits_and_live(routes!(get_tilejson)))
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Layer {
    #[default]
    Mean,
    Sd,
    Median,
    Lower,
    Upper,
    PExceed,
    Category,
}

#[derive(Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct TileQuery {
    /// The day, for a daily fit. The default is the last one of the data.
    date: Option<String>,
    /// The hour, for an hourly fit.
    time: Option<String>,
    /// The default is `mean`. `p_exceed` needs `threshold`. `category` needs `index`, and shows the median's category.
    #[param(inline)]
    layer: Option<Layer>,
    threshold: Option<f64>,
    /// An index that `/v1/indices` lists.
    index: Option<String>,
    /// The probability between `lower` and `upper`. The default is 0.95.
    level: Option<f64>,
    /// The low end of the colour scale. The default comes from the fit's readings.
    min: Option<f64>,
    /// The high end of the colour scale.
    max: Option<f64>,
    /// The domain, as `west,south,east,north`. The default covers the stations.
    bbox: Option<String>,
    #[param(inline)]
    target: Option<Target>,
    #[param(inline)]
    covariates: Option<CovariatePolicy>,
}

/// What a query asks to see.
struct View {
    step: i64,
    domain: Grid,
    statistic: Statistic,
    options: Options,
    legend: Legend,
    /// The legend's scale, or for categories the one of the values beneath them.
    smooth: ColourScale,
}

impl TileQuery {
    fn view(&self, state: &AppState, fitted: &Fitted) -> Result<View, Problem> {
        let (data, layer) = (fitted.data(), self.layer.unwrap_or_default());
        let step = match (self.date.as_deref(), self.time.as_deref()) {
            (None, None) => data.last(),
            (date, time) => one_step(&data.calendar, date, time)?,
        };
        fitted.check_step(step)?;
        let statistic = match layer {
            Layer::Mean => Statistic::Mean,
            Layer::Sd => Statistic::Sd,
            Layer::Median | Layer::Category => Statistic::Median,
            Layer::Lower => Statistic::Lower,
            Layer::Upper => Statistic::Upper,
            Layer::PExceed => Statistic::PExceed,
        };
        let options = Options::given(self.level, self.threshold, self.target, self.covariates);
        options.check()?;
        statistic.check(&options)?;
        let ends = Ends {
            min: self.min,
            max: self.max,
        };
        let mut legend = Legend::of(fitted, statistic, ends)?;
        let smooth = legend.scale.clone();
        let index = categories(state, self.index.as_deref(), data)?;
        if layer == Layer::Category {
            let missing =
                || Problem::invalid("layer category needs an index: /v1/indices lists them");
            legend = Legend::of_index(&index.ok_or_else(missing)?, &data.unit)?;
        }
        let grid = GridRequest {
            bbox: self.bbox.as_deref().map(parse_bbox).transpose()?,
            ..GridRequest::default()
        };
        let domain = Grid::new(&grid, &data.positions())?;
        Ok(View {
            step,
            domain,
            statistic,
            options,
            legend,
            smooth,
        })
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct TilePath {
    /// The zoom, from 0 to 22.
    z: i64,
    /// The column, from 180° west.
    x: i64,
    /// The row, from the north, followed by `.png`.
    #[param(example = "10.png", pattern = r"^[0-9]+\.png$")]
    y: String,
}

impl TilePath {
    fn tile(&self) -> Result<Tile, Problem> {
        let row = self.y.strip_suffix(".png").and_then(|row| row.parse().ok());
        let row = row.ok_or_else(|| {
            Problem::invalid(format!(
                "the tile is {:?}, but must be a row and the format png, as in 10.png",
                self.y
            ))
        })?;
        Ok(Tile::new(self.z, self.x, row)?)
    }
}

/// Get a web-map tile
///
/// Tiles are 256 pixels wide, in Web Mercator, and transparent outside the domain.
#[utoipa::path(get, path = "/v1/fits/{id}/tiles/{z}/{x}/{y}", tag = "fits", params(("id" = Uuid, Path), TilePath, TileQuery), responses((status = 200, description = "The tile", content(("image/png")))))]
async fn get_tile(
    State(state): State<AppState>,
    Path(path): Path<TilePath>,
    Query(query): Query<TileQuery>,
    opened: Opened,
) -> Result<Response, Problem> {
    opened
        .reply(move |fitted, origin| {
            let view = query.view(&state, fitted)?;
            let (smooth, shown) = (&view.smooth, &view.legend.scale);
            let is_category = query.layer == Some(Layer::Category);
            let request = TileRequest {
                tile: path.tile()?,
                step: view.step,
                domain: view.domain,
                statistic: view.statistic,
                options: &view.options,
                is_alike: &|a, b| {
                    smooth.shade(a).abs_diff(smooth.shade(b)) <= SHADES_ALIKE
                        && (!is_category || shown.shade(a) == shown.shade(b))
                },
            };
            let (values, notes) = tile::render(fitted, &request)?;
            let picture =
                png::encode(values.chunks(SIDE), SIDE, shown).map_err(Problem::internal)?;
            Ok(origin.stamp(([(header::CONTENT_TYPE, "image/png")], picture), &notes))
        })
        .await
}

/// TileJSON 3.0.0, with the legend beside it.
#[derive(Serialize, ToSchema)]
struct TileJson {
    tilejson: &'static str,
    name: String,
    /// One URL. It fixes the date and the scale, so that its tiles always match this legend.
    tiles: Vec<String>,
    minzoom: u32,
    maxzoom: u32,
    /// The domain's west, south, east and north. East is above 180 when the domain crosses that meridian.
    bounds: [f64; 4],
    /// The longitude, latitude and zoom at which the domain fills a screen.
    center: [f64; 3],
    time: String,
    legend: Legend,
    #[serde(flatten)]
    origin: Origin,
}

/// Describe the tiles as TileJSON
///
/// The tiles' URL is built from the request's `Host` and `X-Forwarded-Proto`.
#[utoipa::path(get, path = "/v1/fits/{id}/tilejson", tag = "fits", params(("id" = Uuid, Path), TileQuery), responses((status = 200, description = "The tiles' URL, domain and legend", body = TileJson)))]
async fn get_tilejson(
    State(state): State<AppState>,
    OriginalUri(uri): OriginalUri,
    headers: HeaderMap,
    Query(query): Query<TileQuery>,
    Opened { fitted, origin, .. }: Opened,
) -> Result<Response, Problem> {
    compute(move || {
        let View {
            step,
            domain,
            legend,
            smooth,
            ..
        } = query.view(&state, &fitted)?;
        let data = fitted.data();
        let time = data.calendar.label(step);
        let (date, hour) = match data.calendar.step {
            Step::Day => (Some(time.clone()), None),
            _ => (None, Some(time.clone())),
        };
        let end = |stop: Option<&Stop>| stop.map(|stop| stop.value);
        let pinned = TileQuery {
            date,
            time: hour,
            min: end(smooth.stops.first()),
            max: end(smooth.stops.last()),
            ..query
        };
        let pinned = serde_urlencoded::to_string(pinned).map_err(Problem::internal)?;
        let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let scheme = text("x-forwarded-proto").filter(|&scheme| scheme == "https");
        let host = text("host").or(uri.authority().map(|host| host.as_str()));
        let host = host.ok_or_else(|| Problem::bad_request("the request has no Host header"))?;
        let fit = uri.path().trim_end_matches("/tilejson");
        let middle = domain.middle();
        let reply = TileJson {
            tilejson: "3.0.0",
            name: format!("{}: {}, {time}", data.pollutant, legend.title),
            tiles: vec![format!(
                "{}://{host}{fit}/tiles/{{z}}/{{x}}/{{y}}.png?{pinned}",
                scheme.unwrap_or("http")
            )],
            minzoom: 0,
            maxzoom: MAX_ZOOM,
            bounds: [domain.west, domain.south, domain.east, domain.north],
            center: [
                middle.lon,
                middle.lat,
                f64::from(tile::zoom_to_fit(&domain)),
            ],
            time,
            legend,
            origin: origin.clone(),
        };
        Ok(origin.stamp(Json(reply), &[]))
    })
    .await
}
