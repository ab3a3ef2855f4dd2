//! How a reply names the fit that it was computed from.

use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::table::{Table, TableWriter};
use crate::store::jobs::Job;

#[derive(Clone, Copy, Serialize, ToSchema)]
pub struct Origin {
    fit: Uuid,
    /// If false, the chains did not settle and these numbers may be off.
    converged: bool,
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
        }
    }

    pub fn table(self, table: TableWriter, unit: Option<&str>, notes: &[String]) -> Response {
        let fields = json!({"unit": unit, "next": null, "fit": self.fit, "converged": self.converged, "notes": notes});
        self.stamp(table.finish_with(&fields), notes)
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
        (origin, notes, reply).into_response()
    }
}
