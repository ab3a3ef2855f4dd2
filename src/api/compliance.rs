//! `/v1/networks/{network}/compliance`: whether each station's readings meet a standard.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::extract::{Path, Query};
use super::networks::readable;
use super::table::{Cell, Format, TableWriter};
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step, YEARS, Zone};
use crate::air::standards::Standard;
use crate::analysis::compliance::{Finding, Judge};
use crate::store::networks;
use crate::store::readings::{self, Period, STATIONS_PER_QUERY};

const MAX_ROWS: usize = 500_000;
const COLUMNS: [&str; 13] = [
    "station",
    "year",
    "averaging",
    "level",
    "form",
    "allowed",
    "percentile",
    "rank",
    "years",
    "statistic",
    "lower_bound",
    "coverage",
    "verdict",
];

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(get_compliance))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ComplianceQuery {
    pollutant: String,
    /// Such as `eu-2030`.
    standard: String,
    /// The default is every year in which a station has values.
    year: Option<i16>,
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes rows that are written cell by cell")]
struct ComplianceRow {
    station: String,
    /// The last of the limit's years.
    year: i16,
    /// The values that the limit applies to.
    averaging: String,
    /// In the unit of the readings.
    level: f64,
    /// What the statistic is: `mean`, `count` (of values above the level), `percentile` or `rank`.
    form: String,
    /// The highest count that meets the limit.
    allowed: Option<usize>,
    percentile: Option<f64>,
    rank: Option<usize>,
    /// The yearly figure is averaged over this many years.
    years: usize,
    /// From the measured values.
    statistic: Option<f64>,
    /// The statistic if every missing value were zero.
    lower_bound: f64,
    /// The share of the year that was measured, or the least share among the limit's years.
    coverage: f64,
    /// `met`, `exceeded` or `undetermined`.
    verdict: String,
}

#[derive(Serialize, ToSchema)]
struct Compliance {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Vec<ComplianceRow>)]
    rows: Option<()>,
    /// The unit of the readings and the levels.
    unit: String,
    /// Always null: the table comes whole.
    next: Option<String>,
    standard: Standard,
}

/// Judge each station's readings against a standard
///
/// Only measured values count. Too few of them can prove a breach, but not compliance.
#[utoipa::path(get, path = "/v1/networks/{network}/compliance", tag = "data",
    params(("network" = String, Path), ComplianceQuery),
    responses((status = 200, description = "By station, year and limit", content((Compliance = "application/json"), (String = "text/csv")))))]
async fn get_compliance(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<ComplianceQuery>,
) -> Result<Response, Problem> {
    let (network, db) = (
        readable(&state, &caller, &network).await?,
        state.store.pool(),
    );
    let standard = state
        .settings
        .standards
        .find(&query.standard)
        .map_err(Problem::invalid)?;
    let variables = networks::variables(db, network.id).await?;
    let variable = networks::pick(&variables, &query.pollutant)?;
    let (unit, zone, year) = (
        variable.unit.clone().unwrap_or_default(),
        network.time_zone,
        query.year,
    );
    let judge = Judge::new(standard, &variable.name, &unit, zone.clone());
    let judge = Arc::new(judge.map_err(Problem::invalid)?);
    let starts = period(zone, year, judge.years_needed())?.starts();

    let series = readings::list_series(db, network.id, Some(&variable.name), None).await?;
    let by_station: Vec<_> = series.chunk_by(|a, b| a.station == b.station).collect();
    let (mut table, mut rows) = (TableWriter::new(query.format, COLUMNS), 0);
    for batch in by_station.chunks(STATIONS_PER_QUERY) {
        let loaded = readings::load(db, &batch.concat(), starts.clone()).await?;
        let judge = Arc::clone(&judge);
        (table, rows) = compute(move || {
            for series in loaded.chunk_by(|a, b| a.station == b.station) {
                for finding in judge.findings(series, year) {
                    write(&mut table, &series[0].station, &finding);
                    rows += 1;
                }
            }
            Ok((table, rows))
        })
        .await?;
        if rows > MAX_ROWS {
            return Err(Problem::invalid(format!(
                "the table has at least {rows} rows, but the limit is {MAX_ROWS}: ask for one year"
            )));
        }
    }
    Ok(table.finish_with(&Compliance {
        rows: None,
        unit,
        next: None,
        standard: standard.clone(),
    }))
}

/// The days of the years that end with `year`, as the step whose readings reach furthest past them.
fn period(zone: Zone, year: Option<i16>, years: usize) -> Result<Period, Problem> {
    if let Some(year) = year.filter(|year| !YEARS.contains(year)) {
        return Err(Problem::invalid(format!(
            "year is {year}, but must be from {} to {}",
            YEARS.start(),
            YEARS.end()
        )));
    }
    let from = year.map(|year| format!("{}-01-01", (year + 1 - years as i16).max(*YEARS.start())));
    let to = year.map(|year| format!("{year}-12-31"));
    let step = Step::DailyMax8h;
    Ok(Period::parse(
        Calendar { zone, step },
        from.as_deref(),
        to.as_deref(),
    )?)
}

fn write(table: &mut TableWriter, station: &str, finding: &Finding) {
    let (criterion, limit) = (finding.criterion, &finding.criterion.limit);
    let count = |count: usize| Cell::Integer(count as i64);
    table.row([
        Cell::Text(station),
        Cell::Integer(finding.year.into()),
        Cell::Text(limit.averaging.name()),
        Cell::Number(criterion.level),
        Cell::Text(criterion.form()),
        criterion.allowed().map_or(Cell::Missing, count),
        limit.percentile.map_or(Cell::Missing, Cell::Number),
        limit.rank.map_or(Cell::Missing, count),
        count(limit.years),
        finding.statistic.map_or(Cell::Missing, Cell::Number),
        Cell::Number(finding.lower_bound),
        Cell::Number(finding.coverage),
        Cell::Text(finding.verdict.name()),
    ]);
}
