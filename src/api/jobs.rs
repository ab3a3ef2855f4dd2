//! What the routes of every kind of job share.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use chrono::DateTime;
use serde::{Deserialize, Serialize};
use utoipa::openapi::schema::AnyOfBuilder;
use utoipa::openapi::{Ref, RefOr, Schema};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::access::Caller;
use super::extract::Json;
use super::table::{Cell, Format, Table, TableWriter, next_page, page_rows};
use super::{AppState, Problem};
use crate::store::jobs::{self, Job, JobKind, JobStatus, Listing};

/// A job that is safely queued. The `Location` header has its URL.
#[derive(Serialize, ToSchema)]
pub struct Accepted {
    id: Uuid,
}

pub fn accepted(collection: &str, id: Uuid) -> Response {
    let location = [(header::LOCATION, format!("{collection}/{id}"))];
    (StatusCode::ACCEPTED, location, Json(Accepted { id })).into_response()
}

/// The schema of a job that is `Finished` once it has succeeded, and a bare [`Job`] until then.
pub fn finished_or_not<Finished: ToSchema>() -> RefOr<Schema> {
    let [finished, bare] = [Finished::name(), Job::name()].map(Ref::from_schema_name);
    AnyOfBuilder::new().item(finished).item(bare).into()
}

pub async fn check_queue_has_room(state: &AppState) -> Result<(), Problem> {
    let limit = state.settings.limits.queued_jobs;
    if jobs::count_unfinished(&state.store).await? >= limit.into() {
        let detail = format!(
            "the limit of {limit} unfinished jobs is reached: wait for some, or cancel them"
        );
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, detail));
    }
    Ok(())
}

/// The job, if the caller may use it on this route.
pub async fn readable(
    state: &AppState,
    caller: &Caller,
    kind: JobKind,
    id: Uuid,
) -> Result<Job, Problem> {
    let job = jobs::find(&state.store, kind, id).await?;
    caller.admit(job, |job| job.owner, jobs::unknown(kind, id))
}

/// The job, if the caller may read it and it has a result.
pub async fn succeeded(
    state: &AppState,
    caller: &Caller,
    kind: JobKind,
    id: Uuid,
) -> Result<Job, Problem> {
    let job = readable(state, caller, kind, id).await?;
    let state = match job.status {
        JobStatus::Succeeded => return Ok(job),
        JobStatus::Queued | JobStatus::Running => {
            "has not finished: wait until its status is `succeeded`".into()
        }
        JobStatus::Cancelled => "was cancelled".into(),
        JobStatus::Failed => format!("failed: {}", job.error.unwrap_or_default()),
    };
    Err(Problem::conflict(format!("{} {id} {state}", kind.name())))
}

/// Cancels a job that has not ended, and answers with it. Removes one that has.
pub async fn delete(
    state: &AppState,
    caller: &Caller,
    kind: JobKind,
    id: Uuid,
) -> Result<Response, Problem> {
    readable(state, caller, kind, id).await?;
    if jobs::cancel(&state.store, id).await? {
        return Ok(Json(readable(state, caller, kind, id).await?).into_response());
    }
    jobs::remove(&state.store, id).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    network: Option<String>,
    status: Option<JobStatus>,
    /// Rows per page.
    limit: Option<usize>,
    /// Where the page starts. `next` fills it in.
    after: Option<String>,
    format: Option<Format>,
}

pub async fn list(
    state: &AppState,
    caller: &Caller,
    kind: JobKind,
    query: ListQuery,
    uri: &Uri,
) -> Result<Response, Problem> {
    let page = page_rows(query.limit)?;
    let format = query.format.unwrap_or_default();
    let listing = Listing {
        kind,
        network: query.network.as_deref(),
        status: query.status,
        visible: caller.visible(),
        after: query.after.as_deref().map(parse_cursor).transpose()?,
        limit: (format == Format::Json).then_some(page + 1),
    };
    let mut rows = jobs::list(&state.store, &listing).await?;
    if format == Format::Csv {
        return Ok(as_csv(kind, &rows));
    }
    let next = (rows.len() > page).then(|| {
        rows.truncate(page);
        let last = &rows[page - 1];
        next_page(
            uri,
            &format!("{}_{}", last.created_at.timestamp_micros(), last.id),
        )
    });
    Ok(Json(Table {
        unit: None,
        rows,
        next,
    })
    .into_response())
}

fn parse_cursor(text: &str) -> Result<(DateTime<chrono::Utc>, Uuid), Problem> {
    let parse = || {
        let (micros, id) = text.split_once('_')?;
        let created_at =
            DateTime::from_timestamp_micros(micros.parse::<u64>().ok()?.try_into().ok()?)?;
        Some((created_at, id.parse().ok()?))
    };
    parse().ok_or_else(|| {
        Problem::bad_request(format!("after={text:?} did not come from a `next` link"))
    })
}

fn as_csv(kind: JobKind, jobs: &[Job]) -> Response {
    const COLUMNS: [&str; 8] = [
        "id",
        "network",
        "status",
        "progress",
        "error",
        "created_at",
        "started_at",
        "finished_at",
    ];
    let columns = COLUMNS
        .into_iter()
        .chain((kind == JobKind::Fit).then_some("converged"));
    let mut table = TableWriter::new(Format::Csv, columns.clone());
    for job in jobs {
        let fields = serde_json::json!(job);
        table.row(columns.clone().map(|name| Cell::from(&fields[name])));
    }
    table.finish(None, None)
}
