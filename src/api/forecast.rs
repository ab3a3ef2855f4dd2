//! Forecasts for a station, a point or every station.

use axum::extract::State;
use axum::response::Response;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::{Caller, anonymous};
use super::extract::{Query, parse_span};
use super::indices::categories;
use super::opened::{Opened, under_fits_and_live};
use super::origin::FitTable;
use super::predict::{Prediction, as_rows};
use super::table::Format;
use super::{AppState, Problem};
use crate::analysis::forecast::{self, ForecastRequest};
use crate::analysis::predict::predict;
use crate::analysis::{CovariatePolicy, Options};
use crate::models::dataset::Dataset;
use crate::models::predictor::Target;
use crate::stats::sphere::Position;

pub fn routes() -> OpenApiRouter<AppState> {
    under_fits_and_live(routes!(get_forecast))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ForecastQuery {
    /// How many days or hours to forecast. The default is 1.
    horizon: Option<i64>,
    /// The first of them: a date, a time or `now`. The default is the step after the data.
    from: Option<String>,
    /// Without it, or `lon` and `lat`, every station is forecast.
    station: Option<String>,
    lon: Option<f64>,
    lat: Option<f64>,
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
    format: Option<Format>,
}

impl ForecastQuery {
    fn request(&self, data: &Dataset) -> Result<ForecastRequest, Problem> {
        if self.lon.is_some() != self.lat.is_some() {
            return Err(Problem::invalid("give both lon and lat, or neither"));
        }
        let next = data.last() + 1;
        Ok(ForecastRequest {
            station: self.station.clone(),
            position: self
                .lon
                .zip(self.lat)
                .map(|(lon, lat)| Position { lon, lat }),
            first: match self.from.as_deref() {
                None => next,
                Some("now") => data.calendar.index(Timestamp::now()).max(next),
                Some(text) => *parse_span(&data.calendar, "from", text)?.start(),
            },
            horizon: self.horizon.unwrap_or(1),
        })
    }
}

/// Forecast the days or hours after the data
#[utoipa::path(get, path = "/v1/fits/{id}/forecast", tag = "fits", params(("id" = Uuid, Path), ForecastQuery),
    responses((status = 200, description = "Place by place, a row for each step",
        content((FitTable<Prediction> = "application/json"), (String = "text/csv")))))]
async fn get_forecast(
    State(state): State<AppState>,
    caller: Caller,
    Query(query): Query<ForecastQuery>,
    opened: Opened,
) -> Result<Response, Problem> {
    opened
        .reply(move |fitted, origin| {
            let options = Options {
                categories: categories(&state, query.index.as_deref(), fitted.data())?,
                ..Options::given(query.level, query.threshold, query.target, query.covariates)
            };
            let rows = forecast::rows(fitted, &query.request(fitted.data())?)?;
            anonymous::PREDICTED_ROWS.check(&caller, rows.len())?;
            let statistics = predict(fitted, &rows, &options)?;
            let table = as_rows(
                fitted,
                &rows,
                &statistics,
                None,
                query.format.unwrap_or_default(),
            )?;
            Ok(origin.table(table, Some(&fitted.data().unit), &statistics.notes))
        })
        .await
}
