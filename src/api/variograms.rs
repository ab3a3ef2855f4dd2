//! Variograms of a network's readings, with fitted models.

use axum::extract::State;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{OpenApi, PartialSchema, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::extract::{Json, NoParameters, Query};
use super::fields::{Fields, joined, object};
use super::long_work::compute_while_awaited;
use super::{AppState, Problem};
use crate::air::calendar::Step;
use crate::models::variograms::{Variogram, VariogramOptions};
use crate::store::snapshot::{self, DataRequest};

#[derive(OpenApi)]
#[openapi(components(schemas(VariogramOptions)))]
struct Referenced;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::with_openapi(Referenced::openapi()).routes(routes!(compute_variograms))
}

struct VariogramRequest;

impl PartialSchema for VariogramRequest {
    fn schema() -> RefOr<Schema> {
        joined([object::<DataRequest>(), object::<VariogramOptions>()])
    }
}

impl ToSchema for VariogramRequest {}

#[derive(Serialize, ToSchema)]
struct Variograms {
    /// The unit of the readings and the cutoffs.
    unit: String,
    /// The unit of the lags.
    step: Step,
    variograms: Vec<Variogram>,
}

/// Compute space-time variograms of values or indicators, and fit a model to each
///
/// Nothing is stored.
#[utoipa::path(post, path = "/v1/variograms", tag = "fits", request_body = VariogramRequest,
    responses((status = 200, description = "One variogram, or one for each cutoff", body = Variograms)))]
async fn compute_variograms(
    State(state): State<AppState>,
    _: Query<NoParameters>,
    Json(body): Json<Map<String, Value>>,
) -> Result<Json<Variograms>, Problem> {
    let mut fields = Fields::of::<VariogramRequest>(body)?;
    let (request, options): (DataRequest, VariogramOptions) = (fields.take()?, fields.take()?);
    options.check()?;
    if !request.covariates.is_empty() {
        return Err(Problem::invalid(
            "covariates are given, but a variogram has none",
        ));
    }
    let data = snapshot::load(&state.store, &request).await?;
    compute_while_awaited(move |_| {
        Ok(Json(Variograms {
            variograms: options.compute(&data)?,
            unit: data.unit,
            step: request.step,
        }))
    })
    .await
}
