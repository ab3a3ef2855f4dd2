//! What a validation tells its reader.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::comparison::Comparison;
use super::fairmode::{Fairmode, Quality};
use super::held_out::{HeldOut, Method, NEIGHBOURS};
use super::period;
use super::rows::{Reading, Row};
use super::scores::Scores;
use super::suspects::Suspect;
use crate::models::dataset::Dataset;
use crate::models::spec::ModelKind;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ValidationReport)]
pub struct Report {
    pub seed: u64,
    pub unit: String,
    /// What `brier`, `reliability` and the counts of hits refer to.
    pub threshold: f64,
    /// The stations held out in each fold. Empty for forecasts.
    pub folds: Vec<Vec<String>>,
    /// A row for each model that succeeded, in the order of the request.
    pub scores: Vec<ModelScores>,
    pub failures: Vec<Failure>,
    /// By CRPS, best first.
    pub ranking: Vec<ModelKind>,
    pub comparisons: Vec<Comparison>,
    /// By the best model's errors. Null for forecasts, and with under 5 held-out stations of 10 readings.
    pub suspect_stations: Option<Vec<Suspect>>,
    /// Null where FAIRMODE has no parameters for the pollutant, step and unit.
    pub fairmode: Option<Fairmode>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ModelFailure)]
pub struct Failure {
    pub model: ModelKind,
    pub error: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelScores {
    pub model: ModelKind,
    pub method: Method,
    /// Whether all its fits converged.
    pub converged: bool,
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(flatten)]
    pub quality: Quality,
    pub notes: Vec<String>,
}

/// One model's scores at one station, in one month or at one lead.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct GroupScores {
    pub model: ModelKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub station: Option<String>,
    /// As `2005-01`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub month: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead: Option<usize>,
    #[serde(flatten)]
    pub scores: Scores,
    #[serde(flatten)]
    pub quality: Quality,
}

#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    pub by_station: Vec<GroupScores>,
    pub by_month: Vec<GroupScores>,
    pub by_lead: Vec<GroupScores>,
}

impl Report {
    pub(super) fn add(
        &mut self,
        model: ModelKind,
        held_out: &HeldOut,
        data: &Dataset,
        breakdown: &mut Breakdown,
    ) {
        let all: Vec<&Row> = held_out.rows.iter().collect();
        let steps = |rows: &[&Row]| period(rows.iter().map(|row| &row.prediction.reading)).1;
        let score = |rows: &[&Row], steps| GroupScores {
            model,
            station: None,
            month: None,
            lead: None,
            scores: Scores::new(rows, self.threshold),
            quality: self
                .fairmode
                .as_ref()
                .map(|set| set.quality(rows, steps))
                .unwrap_or_default(),
        };
        let all_steps = steps(&all);
        for (station, rows) in grouped(&all, |reading| reading.station) {
            let station = Some(data.stations[station].id.clone());
            breakdown.by_station.push(GroupScores {
                station,
                ..score(&rows, all_steps)
            });
        }
        let month = |reading: &Reading| data.calendar.local(reading.step).date().first_of_month();
        for (month, rows) in grouped(&all, month) {
            let month = Some(month.strftime("%Y-%m").to_string());
            breakdown.by_month.push(GroupScores {
                month,
                ..score(&rows, steps(&rows))
            });
        }
        for (lead, rows) in grouped(&all, |reading| reading.lead) {
            breakdown.by_lead.push(GroupScores {
                lead: Some(lead),
                ..score(&rows, steps(&rows))
            });
        }

        let HeldOut { method, fits, .. } = held_out;
        let mut notes = fits[0].notes.clone();
        if *method == Method::KeptParameters {
            notes.push(format!(
                "The covariance parameters and the transform were kept from one fit to all stations. Each station was then predicted without its own readings, \
                 from at most the {NEIGHBOURS} nearest others. Send \"refit\": true for a fit per station."
            ));
        }
        let unsettled = fits.iter().filter(|fit| !fit.converged).count();
        if unsettled > 0 {
            notes.push(format!(
                "{unsettled} of its {} fits did not converge.",
                fits.len()
            ));
        }
        let GroupScores {
            scores, quality, ..
        } = score(&all, all_steps);
        self.scores.push(ModelScores {
            model,
            method: *method,
            converged: unsettled == 0,
            scores,
            quality,
            notes,
        });
    }
}

fn grouped<'a, Key: Ord>(
    rows: &[&'a Row],
    key: impl Fn(&Reading) -> Key,
) -> BTreeMap<Key, Vec<&'a Row>> {
    let mut groups: BTreeMap<Key, Vec<&Row>> = BTreeMap::new();
    for &row in rows {
        groups
            .entry(key(&row.prediction.reading))
            .or_default()
            .push(row);
    }
    groups
}
