//! `/v1/networks/{network}/episodes`: how long each station stays in a band, and how soon it returns.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::{Caller, anonymous};
use super::extract::{Json, Path, Query};
use super::long_work::compute_while_awaited;
use super::networks::readable;
use super::table::{Cell, Format, TableWriter};
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step};
use crate::analysis::episodes::{
    Basis, Figures, Given, Label, Observed, Posterior, Prior, Request, StationEpisodes,
};
use crate::store::readings::{self, Period, StoredSeries};
use crate::store::{Store, networks, stations};

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(report_episodes))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct EpisodeQuery {
    /// An index, a pollutant or any other variable.
    pollutant: String,
    /// Rising limits between states, separated by commas. A value equal to one is in the state below.
    /// Required, except for `api` and `aqi`: `100,200`.
    breaks: Option<String>,
    /// The default is `day`.
    #[param(inline)]
    step: Option<Step>,
    /// Reports this station alone. The prior still comes from all.
    station: Option<String>,
    /// The first date or time.
    from: Option<String>,
    /// The last date or time, inclusive.
    to: Option<String>,
    /// Steps ahead to forecast. The default is `1,2,3,6,12,24` for hours and `1,2,3,7` for days.
    horizons: Option<String>,
    /// The longest stay in `residence_distribution`. The default is 24.
    max_residence: Option<u32>,
    /// The probability between `lower` and `upper`. The default is 0.95.
    level: Option<f64>,
    /// Posterior draws per station. The default is 2000.
    draws: Option<u32>,
    /// The default is 1.
    seed: Option<u64>,
    #[serde(default)]
    format: Format,
}

#[derive(Serialize, ToSchema)]
struct Episodes {
    /// The unit of the breaks.
    unit: Option<String>,
    /// The unit of the times.
    step: Step,
    /// States are numbered from 0, the lowest.
    breaks: Vec<f64>,
    horizons: Vec<u32>,
    level: f64,
    prior: Prior,
    warnings: Vec<String>,
    /// One for each station with two consecutive steps in the period.
    rows: Vec<StationEpisodes>,
    /// Always null: the reply is not paged.
    next: Option<String>,
}

/// Describe episodes with an empirical-Bayes Markov chain
///
/// Each row has posterior means, and the same figures again under `lower`, `median` and `upper`.
#[utoipa::path(get, path = "/v1/networks/{network}/episodes", tag = "data",
    params(("network" = String, Path), EpisodeQuery),
    responses((status = 200, description = "By station", content((Episodes = "application/json"), (String = "text/csv")))))]
async fn report_episodes(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<EpisodeQuery>,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let (db, step) = (state.store.pool(), query.step.unwrap_or_default());
    let calendar = Calendar {
        zone: network.time_zone,
        step,
    };
    let period = Period::parse(calendar, query.from.as_deref(), query.to.as_deref())?;
    let variables = networks::variables(db, network.id).await?;
    let variable = networks::pick(&variables, &query.pollutant)?;
    let given = Given {
        breaks: query.breaks.as_deref(),
        horizons: query.horizons.as_deref(),
        max_residence: query.max_residence,
        level: query.level,
        draws: query.draws,
        seed: query.seed,
    };
    let request = Request::new(&variable.name, step, given)?;
    stations::check_filter(db, network.id, query.station.as_deref()).await?;
    let series = readings::list_series(db, network.id, Some(&variable.name), None).await?;
    let groups: Vec<_> = series
        .chunk_by(|a, b| a.station == b.station)
        .map(<[_]>::to_vec)
        .collect();
    let reported = query.station.as_ref().map_or(groups.len(), |_| 1);
    request.check_size(reported)?;
    anonymous::EPISODE_DRAWS.check(&caller, reported * request.figures() * request.draws)?;
    // Two at a time, so that Postgres reads one station while another is counted.
    let mut observed: Vec<_> = stream::iter(groups)
        .map(|group| count(state.store.clone(), group, period.clone(), request.clone()))
        .buffered(2)
        .try_filter_map(|one| std::future::ready(Ok(one)))
        .try_collect()
        .await?;
    let (name, unit) = (variable.name.clone(), variable.unit.clone());
    compute_while_awaited(move |progress| {
        let prior = Prior::fit(&observed, request.states())?;
        observed.retain(|one| query.station.as_ref().is_none_or(|id| *id == one.station));
        if observed.is_empty() {
            let place = query.station.map_or("the network".into(), |id| format!("station {id:?}"));
            return Err(Problem::invalid(format!(
                "{place} has no two consecutive complete steps of {name} in the period: check step, from and to"
            )));
        }
        let rows = prior.update(observed, &request, progress)?;
        Ok(match query.format {
            Format::Csv => csv(rows, &request),
            Format::Json => Json(Episodes {
                unit,
                step,
                breaks: request.breaks,
                horizons: request.horizons,
                level: request.level,
                warnings: prior.warnings(&rows),
                prior,
                rows,
                next: None,
            })
            .into_response(),
        })
    })
    .await
}

/// Reduces one station's series to counts, so that the network's readings are never all in memory.
async fn count(
    store: Store,
    group: Vec<StoredSeries>,
    period: Period,
    request: Request,
) -> Result<Option<Observed>, Problem> {
    let series = readings::load(store.pool(), &group, period.starts()).await?;
    compute(move || {
        let means = period.means(&series);
        Ok(Observed::count(
            &group[0].station,
            &means,
            &period.calendar,
            &request,
        ))
    })
    .await
}

/// One line for each number.
fn csv(rows: Vec<StationEpisodes>, request: &Request) -> Response {
    let columns =
        "station,statistic,state,to_state,steps,value,lower,median,upper,at_mean_matrix,basis";
    let mut table = TableWriter::new(Format::Csv, columns.split(','));
    let labels = Figures::labels(request);
    for StationEpisodes {
        observed,
        posterior,
    } in rows
    {
        let mut line = |label: Label, numbers: [f64; 5], basis: &str| {
            let integer = |value: Option<i64>| value.map_or(Cell::Missing, Cell::Integer);
            let names = [
                Cell::Text(&observed.station),
                Cell::Text(label.statistic),
                Cell::Integer(label.from as i64),
                integer(label.to.map(|to| to as i64)),
                integer(label.steps.map(i64::from)),
            ];
            table.row(
                names
                    .into_iter()
                    .chain(numbers.map(Cell::Number))
                    .chain([Cell::Text(basis)]),
            );
        };
        for (from, counts) in observed.counts.iter().enumerate() {
            for (to, &count) in counts.iter().enumerate() {
                let share = observed.transition_mle[from][to];
                for (statistic, value) in [("counts", count as f64), ("transition_mle", share)] {
                    let label = Label {
                        statistic,
                        from,
                        to: Some(to),
                        steps: None,
                    };
                    line(label, [value, f64::NAN, f64::NAN, f64::NAN, f64::NAN], "");
                }
            }
        }
        let Posterior {
            mean,
            lower,
            median,
            upper,
            at_mean_matrix,
            residence_basis,
            passage_basis,
        } = posterior;
        let columns = [mean, lower, median, upper, at_mean_matrix]
            .map(|mut figures| figures.values_mut().map(|value| *value).collect::<Vec<_>>());
        for (index, &label) in labels.iter().enumerate() {
            let basis = match label.statistic {
                "residence" => residence_basis[label.from],
                "return_time" | "first_passage" => passage_basis[label.to.unwrap_or(label.from)],
                _ => Basis::PosteriorMean,
            };
            line(
                label,
                columns.each_ref().map(|column| column[index]),
                basis.name(),
            );
        }
    }
    table.finish(None, None)
}
