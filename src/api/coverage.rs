//! `/v1/networks/{network}/coverage`: when each station has readings, and where the gaps are.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::extract::{Json, Path, Query};
use super::networks::readable;
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step, instant};
use crate::air::series::HOUR;
use crate::store::readings::{self, Period};
use crate::store::{coverage, networks};

const MAX_STEPS: i64 = 1100;
const MAX_CELLS: i64 = 4_000_000;

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(get_coverage))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct CoverageQuery {
    /// Any variable.
    pollutant: String,
    /// The first date or time.
    from: Option<String>,
    /// The last date or time, inclusive.
    to: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Coverage {
    /// The shortest of `hour`, `day`, `month` and `year` that holds a reading and gives at most 1,100 steps.
    step: Step,
    /// The start of each step, from the period's first reading to its last.
    times: Vec<String>,
    rows: Vec<StationCoverage>,
}

#[derive(Serialize, ToSchema)]
struct StationCoverage {
    station: String,
    /// How much of each step the valid readings cover, by the station's most complete instrument.
    #[schema(value_type = Vec<u32>)]
    percent: Vec<u8>,
}

/// Show how completely each station covers each step
#[utoipa::path(get, path = "/v1/networks/{network}/coverage", tag = "data",
    params(("network" = String, Path), CoverageQuery),
    responses((status = 200, description = "A row per station that measures the variable, or none if the period is empty", body = Coverage)))]
async fn get_coverage(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<CoverageQuery>,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let db = state.store.pool();
    let hours = Calendar {
        zone: network.time_zone,
        step: Step::Hour,
    };
    let period = Period::parse(hours.clone(), query.from.as_deref(), query.to.as_deref())?;
    let variables = networks::variables(db, network.id).await?;
    let variable = networks::pick(&variables, &query.pollutant)?;
    let series = readings::list_series(db, network.id, Some(&variable.name), None).await?;
    let Some((first, last)) = coverage::span(db, &series, period.seconds()).await? else {
        let (times, rows) = (Vec::new(), Vec::new());
        return Ok(Json(Coverage {
            step: Step::Day,
            times,
            rows,
        })
        .into_response());
    };

    let is_hourly = series.iter().all(|one| one.duration <= HOUR);
    let most_steps = MAX_STEPS.min(MAX_CELLS / series.len() as i64);
    let (calendar, first, last) = [Step::Hour, Step::Day, Step::Month, Step::Year]
        .into_iter()
        .skip(usize::from(!is_hourly))
        .map(|step| {
            let calendar = hours.with_step(step);
            let [first, last] = [first, last].map(|second| calendar.index(instant(second)));
            (calendar, first, last)
        })
        .find(|(_, first, last)| last - first < most_steps)
        .ok_or_else(|| {
            Problem::invalid(format!(
                "{} series over these years are more than {MAX_CELLS} values: narrow from and to",
                series.len()
            ))
        })?;
    let edges: Vec<_> = (first..=last + 1)
        .map(|step| calendar.start(step).as_second())
        .collect();
    let percentages = coverage::percentages(db, &series, &edges).await?;

    compute(move || {
        let mut rows: Vec<StationCoverage> = Vec::new();
        for (one, percent) in series.into_iter().zip(percentages) {
            match rows.last_mut().filter(|row| row.station == one.station) {
                Some(row) => {
                    for (best, other) in row.percent.iter_mut().zip(percent) {
                        *best = other.max(*best);
                    }
                }
                None => rows.push(StationCoverage {
                    station: one.station,
                    percent,
                }),
            }
        }
        let times = (first..=last).map(|step| calendar.label(step)).collect();
        Ok(Json(Coverage {
            step: calendar.step,
            times,
            rows,
        })
        .into_response())
    })
    .await
}
