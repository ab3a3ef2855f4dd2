//! How a reply names the fit that it was computed from.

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
    /// Since the end of that step.
    pub data_age_seconds: i64,
}

impl Freshness {
    pub fn of(data: &Dataset) -> Self {
        let end = data.calendar.seconds(data.last()).end;
        Self {
            data_through: data.calendar.label(data.last()),
            data_age_seconds: (Timestamp::now().as_second() - end).max(0),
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
        let converged = job
            .result
            .as_ref()
            .is_some_and(|result| result["converged"] == true);
        Self {
            fit: job.id,
            converged,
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
            [
                ("hazefield-data-through", data.data_through),
                (
                    "hazefield-data-age-seconds",
                    data.data_age_seconds.to_string(),
                ),
            ]
        });
        (origin, freshness, notes, reply).into_response()
    }
}
