//! A table made from stored series, as pages of JSON or as one stream of CSV.

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use super::Problem;
use super::access::slots::Share;
use super::download::CSV_TYPE;
use super::table::{Format, TableWriter};
use crate::store::readings::StoredSeries;

/// The series that give one run of rows.
pub type Group = Vec<StoredSeries>;

/// The table, the room that is left in it, and where the group's further rows begin.
pub type Written<Cursor> = (TableWriter, usize, Option<Cursor>);

pub trait Listing: Clone + Send + Sync + 'static {
    /// A place among one group's rows.
    type Cursor: Send;
    const BEGINNING: Self::Cursor;

    fn parse_cursor(text: &str) -> Option<Self::Cursor>;

    fn cursor_text(cursor: Self::Cursor) -> String;

    fn columns(&self) -> &'static [&'static str];

    /// Writes up to `room` of a group's rows.
    fn write(
        self,
        table: TableWriter,
        group: Group,
        cursor: Self::Cursor,
        room: usize,
    ) -> impl Future<Output = Result<Written<Self::Cursor>, Problem>> + Send;
}

/// Sends a group at a time, so that neither memory nor a connection is held for the whole.
pub fn csv<L: Listing>(listing: L, groups: Vec<Group>, share: Share) -> Response {
    let header = TableWriter::new(Format::Csv, listing.columns()).drain();
    let rows = stream::iter(groups).then(move |group| {
        let listing = listing.clone();
        let mut table = TableWriter::new(Format::Csv, listing.columns());
        table.drain();
        share.clone().patient().scope(async move {
            let (mut table, ..) = listing
                .write(table, group, L::BEGINNING, usize::MAX)
                .await?;
            Ok::<_, Problem>(table.drain())
        })
    });
    let body = Body::from_stream(stream::iter([Ok(header)]).chain(rows));
    ([(header::CONTENT_TYPE, CSV_TYPE)], body).into_response()
}

/// A page and the `after` of the next, which names a series and a cursor.
pub async fn page<L: Listing>(
    listing: L,
    groups: Vec<Group>,
    after: Option<&str>,
    mut room: usize,
) -> Result<(TableWriter, Option<String>), Problem> {
    let resume = |after: &str| {
        let (id, cursor) = after.split_once('_')?;
        let id: i32 = id.parse().ok()?;
        let holds_id = |group: &Group| group.iter().any(|one| one.id == id);
        Some((groups.iter().position(holds_id)?, L::parse_cursor(cursor)?))
    };
    let (skip, mut cursor) = after
        .map_or(Some((0, L::BEGINNING)), resume)
        .ok_or_else(|| Problem::invalid("after is not from a next link of this listing"))?;
    let mut table = TableWriter::new(Format::Json, listing.columns());
    for group in groups.into_iter().skip(skip) {
        let id = group[0].id;
        let next;
        (table, room, next) = listing.clone().write(table, group, cursor, room).await?;
        if let Some(next) = next {
            return Ok((table, Some(format!("{id}_{}", L::cursor_text(next)))));
        }
        cursor = L::BEGINNING;
    }
    Ok((table, None))
}
