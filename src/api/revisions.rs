//! Changes to a network's readings: its uploads, invalidations and history.

use std::collections::HashMap;

use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::access::Caller;
use super::extract::{Json, NoParameters, Path, Query};
use super::networks::readable;
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::{AppState, Problem, compute};
use crate::air::calendar::{Calendar, Step};
use crate::air::series::Status;
use crate::formats::readings::duration_label;
use crate::store::networks::Network;
use crate::store::readings::{self, Period};
use crate::store::revisions::{self, UploadRecord};
use crate::store::undo::{UndoReport, undo};

const PAGE_UPLOADS: usize = 100;
const MAX_REASON_CHARS: usize = 1000;
const HISTORY_COLUMNS: [&str; 12] = [
    "station",
    "time",
    "variable",
    "value",
    "unit",
    "instrument",
    "duration",
    "status",
    "upload",
    "replaced_by",
    "replaced_at",
    "reason",
];

pub fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(list_uploads))
        .routes(routes!(undo_upload))
        .routes(routes!(invalidate_readings))
        .routes(routes!(list_history))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct UploadQuery {
    /// Set by the `next` link.
    after: Option<i32>,
}

/// List uploads of readings, and invalidations
#[utoipa::path(get, path = "/v1/networks/{network}/uploads", tag = "data",
    params(("network" = String, Path), UploadQuery),
    responses((status = 200, description = "Newest first, 100 to a page", body = Table<UploadRecord>)))]
async fn list_uploads(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<UploadQuery>,
    uri: Uri,
) -> Result<Json<Table<UploadRecord>>, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let below = query.after.unwrap_or(i32::MAX);
    let mut rows =
        revisions::uploads(state.store.pool(), network.id, below, PAGE_UPLOADS + 1).await?;
    let next = (rows.len() > PAGE_UPLOADS)
        .then(|| next_page(&uri, &rows[PAGE_UPLOADS - 1].upload.to_string()));
    rows.truncate(PAGE_UPLOADS);
    Ok(Json(Table {
        unit: None,
        rows,
        next,
    }))
}

/// Undo an upload or an invalidation
///
/// Each reading becomes what the other uploads, earlier and later, would have left.
#[utoipa::path(delete, path = "/v1/networks/{network}/uploads/{upload}", tag = "data",
    params(("network" = String, Path), ("upload" = i32, Path)),
    responses((status = 200, description = "What became of its readings", body = UndoReport)))]
async fn undo_upload(
    State(state): State<AppState>,
    Path((network, upload)): Path<(String, i32)>,
    _: Query<NoParameters>,
) -> Result<Json<UndoReport>, Problem> {
    Ok(Json(undo(&state.store, &network, upload).await?))
}

#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Invalidation {
    station: String,
    /// Any variable. The default is all of them.
    #[serde(alias = "variable")]
    pollutant: Option<String>,
    /// The default is all of the station's instruments.
    instrument: Option<String>,
    /// The first date or hour.
    from: String,
    /// The last date or hour, inclusive.
    to: String,
    reason: String,
}

#[derive(Serialize, ToSchema)]
struct InvalidationReport {
    /// The number by which it can be undone.
    upload: i32,
    invalidated: u64,
    request: Invalidation,
}

/// Invalidate readings
///
/// They are kept, but left out of means and of later fits.
#[utoipa::path(post, path = "/v1/networks/{network}/invalidations", tag = "data",
    params(("network" = String, Path)), request_body = Invalidation,
    responses((status = 200, description = "How many readings were marked", body = InvalidationReport)))]
async fn invalidate_readings(
    State(state): State<AppState>,
    caller: Caller,
    Path(name): Path<String>,
    _: Query<NoParameters>,
    Json(request): Json<Invalidation>,
) -> Result<Json<InvalidationReport>, Problem> {
    let reason = request.reason.trim().to_owned();
    let length = request.reason.chars().count();
    if reason.is_empty() || length > MAX_REASON_CHARS {
        return Err(Problem::invalid(format!(
            "reason has {length} characters, but must say why in at most {MAX_REASON_CHARS}"
        )));
    }
    let network = readable(&state, &caller, &name).await?;
    let starts = period(&network, Some(&request.from), Some(&request.to))?.seconds();
    let (_, mut series) = readings::select(
        &state.store,
        network.id,
        request.pollutant.as_deref(),
        Some(&request.station),
    )
    .await?;
    series.retain(|one| {
        request
            .instrument
            .as_ref()
            .is_none_or(|wanted| *wanted == one.instrument)
    });
    let ids: Vec<_> = series.iter().map(|one| one.id).collect();
    let report = |upload, invalidated| InvalidationReport {
        upload,
        invalidated,
        request,
    };
    Ok(Json(
        revisions::invalidate(&state.store, &name, &ids, starts, &reason, report).await?,
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct HistoryQuery {
    /// Any variable. The default is all of them.
    pollutant: Option<String>,
    station: Option<String>,
    /// The first date or time.
    from: Option<String>,
    /// The last date or time, inclusive.
    to: Option<String>,
    /// Rows per page.
    limit: Option<usize>,
    /// Set by the `next` link.
    after: Option<String>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it describes rows that are written cell by cell")]
struct HistoryRow {
    station: String,
    /// The start of the interval.
    time: String,
    variable: String,
    value: f64,
    unit: Option<String>,
    instrument: Option<String>,
    duration: String,
    status: String,
    /// The upload that brought this value.
    upload: i32,
    /// The upload or invalidation that ended it.
    replaced_by: i32,
    replaced_at: String,
    /// Why it was invalidated.
    reason: Option<String>,
}

/// List values that were corrected or invalidated
#[utoipa::path(get, path = "/v1/networks/{network}/readings/history", tag = "data",
    params(("network" = String, Path), HistoryQuery),
    responses((status = 200, description = "Each reading's former values, oldest first", body = Table<HistoryRow>)))]
async fn list_history(
    State(state): State<AppState>,
    caller: Caller,
    Path(network): Path<String>,
    Query(query): Query<HistoryQuery>,
    uri: Uri,
) -> Result<Response, Problem> {
    let network = readable(&state, &caller, &network).await?;
    let limit = page_rows(query.limit)?;
    let starts = period(&network, query.from.as_deref(), query.to.as_deref())?.seconds();
    let after = query
        .after
        .as_deref()
        .map_or(Some((0, 0, 0)), |cursor| serde_json::from_str(cursor).ok());
    let after =
        after.ok_or_else(|| Problem::invalid("after is not from a next link of this listing"))?;
    let (_, series) = readings::select(
        &state.store,
        network.id,
        query.pollutant.as_deref(),
        query.station.as_deref(),
    )
    .await?;
    let series: HashMap<_, _> = series.into_iter().map(|one| (one.id, one)).collect();
    let ids: Vec<_> = series.keys().copied().collect();
    let rows = revisions::history(state.store.pool(), &ids, starts, after, limit + 1).await?;
    compute(move || {
        let (zone, mut table) = (
            &network.time_zone,
            TableWriter::new(Format::Json, HISTORY_COLUMNS),
        );
        for row in rows.iter().take(limit) {
            let one = &series[&row.series];
            let instrument = Some(one.instrument.as_str()).filter(|name| !name.is_empty());
            table.row([
                Cell::Text(&one.station),
                Cell::Text(&zone.label(row.start)),
                Cell::Text(&one.variable),
                Cell::Number(row.value),
                one.unit.as_deref().map_or(Cell::Missing, Cell::Text),
                instrument.map_or(Cell::Missing, Cell::Text),
                Cell::Text(&duration_label(one.duration)),
                Cell::Text(Status::from_code(row.status).name()),
                Cell::Integer(row.upload.into()),
                Cell::Integer(row.replaced_by.into()),
                Cell::Text(&zone.label(row.replaced_at)),
                row.reason.as_deref().map_or(Cell::Missing, Cell::Text),
            ]);
        }
        let last = (rows.len() > limit).then(|| &rows[limit - 1]);
        let cursor = last.map(|row| format!("[{},{},{}]", row.series, row.start, row.upload));
        Ok(table.finish(None, cursor.map(|cursor| next_page(&uri, &cursor))))
    })
    .await
}

fn period(network: &Network, from: Option<&str>, to: Option<&str>) -> Result<Period, Problem> {
    let calendar = Calendar {
        zone: network.time_zone.clone(),
        step: Step::Hour,
    };
    Ok(Period::parse(calendar, from, to)?)
}
