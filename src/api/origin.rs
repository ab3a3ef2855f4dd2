//! How a reply names the fit that it was computed from.

use axum::Extension;
use axum::http::{HeaderName, HeaderValue};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::table::{Table, TableWriter};
use crate::models::dataset::Dataset;
use crate::store::jobs::Job;

#[derive(Clone, Serialize, ToSchema)]
pub struct Origin {
    pub fit: Uuid,
    /// If false, the chains did not settle and these numbers may be off.
    pub converged: bool,
    #[serde(flatten)]
    pub freshness: Option<Freshness>,
}

/// What a live model adds to its replies.
#[derive(Clone, Serialize, ToSchema)]
pub struct Freshness {
    /// The newest step with a reading that the reply rests on.
    pub data_through: String,
    /// Whole steps that have passed since. The header `hazefield-data-age-seconds` is exact.
    pub data_age_steps: i64,
    #[serde(skip)]
    pub end: DataEnd,
}

/// When the newest step ended. The age stays out of the body, whose ETag would otherwise change every second.
#[derive(Clone, Copy)]
pub struct DataEnd(i64);

impl DataEnd {
    pub fn age_seconds(self) -> i64 {
        (Timestamp::now().as_second() - self.0).max(0)
    }

    pub fn age_header(self) -> (HeaderName, HeaderValue) {
        (
            HeaderName::from_static("hazefield-data-age-seconds"),
            self.age_seconds().into(),
        )
    }
}

impl Freshness {
    pub fn of(data: &Dataset) -> Self {
        Self {
            data_through: data.calendar.label(data.last()),
            data_age_steps: (data.calendar.index(Timestamp::now()) - data.last() - 1).max(0),
            end: DataEnd(data.calendar.seconds(data.last()).end),
        }
    }
}

/// Describes what [`Origin::table`] writes.
#[derive(Serialize, ToSchema)]
#[schema(description = "A table computed from a fit. It is never paged.")]
pub struct FitTable<Row> {
    #[serde(flatten)]
    table: Table<Row>,
    #[serde(flatten)]
    origin: Origin,
    /// Guesses that the numbers rest on, such as an interpolated covariate.
    notes: Vec<String>,
}

impl Origin {
    pub fn of(job: &Job) -> Self {
        Self {
            fit: job.id,
            converged: job.converged(),
            freshness: None,
        }
    }

    pub fn table(self, table: TableWriter, unit: Option<&str>, notes: &[String]) -> Response {
        let mut fields = json!(self);
        fields["unit"] = json!(unit);
        fields["next"] = json!(null);
        fields["notes"] = json!(notes);
        self.stamp(table.finish_with(&fields), notes)
    }

    /// For a file's own metadata. It leaves out the data's age, so that the bytes do not change with the clock.
    pub fn metadata(&self, notes: &[String]) -> Vec<(&'static str, String)> {
        let mut metadata = vec![
            ("fit", self.fit.to_string()),
            ("converged", self.converged.to_string()),
        ];
        metadata.extend(
            self.freshness
                .iter()
                .map(|data| ("data_through", data.data_through.clone())),
        );
        metadata.extend((!notes.is_empty()).then(|| ("notes", notes.join(" "))));
        metadata
    }

    /// Repeats the origin and the notes in headers, since CSV has no place for them.
    pub fn stamp(self, reply: impl IntoResponse, notes: &[String]) -> Response {
        let origin = [
            ("hazefield-fit", self.fit.to_string()),
            ("hazefield-converged", self.converged.to_string()),
        ];
        let ascii = || {
            notes
                .join(" ")
                .replace(|letter| !matches!(letter, ' '..='~'), "?")
        };
        let notes = (!notes.is_empty()).then(|| [("hazefield-notes", ascii())]);
        let freshness = self.freshness.map(|data| {
            (
                [("hazefield-data-through", data.data_through)],
                Extension(data.end),
            )
        });
        (origin, freshness, notes, reply).into_response()
    }
}
