//! The averages that an index rates, and the rating of one station's readings.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Index, Rating, Scale};
use crate::air::averaging::{StepMean, average, running_means};
use crate::air::calendar::{Calendar, Step};
use crate::air::completeness::WINDOW_HOURS;
use crate::air::series::Series;

const NOWCAST_HOURS: i64 = 12;

/// The average that a scale applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
#[schema(as = IndexAveraging)]
pub enum Basis {
    Step(Step),
    Recent(RecentHours),
}

/// An average, at each hour, of that hour and those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecentHours {
    Nowcast,
    #[serde(rename = "last_8h")]
    Last8h,
}

impl Basis {
    fn length(self) -> Step {
        match self {
            Self::Step(step) => step.of_means(),
            Self::Recent(_) => Step::Hour,
        }
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// An index, set up for a network's variables at one step.
#[derive(Clone)]
pub struct Rater {
    pub index: Index,
    pub step: Step,
    tracks: Vec<Track>,
}

#[derive(Clone)]
struct Track {
    scale: Scale,
    basis: Basis,
    /// From the variable's unit to the scale's.
    factor: f64,
}

/// One pollutant's index at one step.
pub struct Rated<'a> {
    pub step: i64,
    pub scale: &'a Scale,
    pub basis: Basis,
    pub rating: Rating,
}

impl Rater {
    /// Takes each variable's name and unit. The error is a sentence for the user.
    pub fn new(
        index: &Index,
        step: Option<Step>,
        variables: &[(&str, &str)],
    ) -> Result<Self, String> {
        let at = |step| {
            let all = index
                .scales
                .iter()
                .flat_map(|scale| scale.averaging.iter().map(move |&basis| (scale, basis)));
            all.filter(move |(_, basis)| basis.length() == step)
        };
        let steps: Vec<_> = [Step::Day, Step::Hour]
            .into_iter()
            .filter(|&step| at(step).next().is_some())
            .collect();
        let step = step.or(steps.first().copied()).unwrap_or_default();
        if !steps.contains(&step) {
            let names: Vec<_> = steps
                .iter()
                .map(|&step| Basis::Step(step).to_string())
                .collect();
            return Err(format!(
                "step is {}, but must be {} for this index",
                Basis::Step(step),
                names.join(" or ")
            ));
        }
        let mut tracks = Vec::new();
        for (scale, basis) in at(step) {
            if let Some((_, unit)) = variables.iter().find(|(name, _)| *name == scale.pollutant) {
                let factor = index.factor(scale, unit)?;
                tracks.push(Track {
                    scale: scale.clone(),
                    basis,
                    factor,
                });
            }
        }
        if tracks.is_empty() {
            let mut names: Vec<_> = at(step)
                .map(|(scale, _)| scale.pollutant.as_str())
                .collect();
            names.dedup();
            return Err(format!(
                "there is nothing to rate: this index needs one of {}",
                names.join(", ")
            ));
        }
        Ok(Self {
            index: index.clone(),
            step,
            tracks,
        })
    }

    pub fn rates(&self, variable: &str) -> bool {
        self.tracks
            .iter()
            .any(|track| track.scale.pollutant == variable)
    }

    /// Takes one station's series in order of variable. Gives ratings by step and pollutant.
    pub fn rate(&self, series: &[Series], calendar: &Calendar) -> Vec<Rated<'_>> {
        let mut all = Vec::new();
        for own in series.chunk_by(|a, b| a.variable == b.variable) {
            let means = |step| average(own, &calendar.with_step(step), self.index.completeness);
            for track in self
                .tracks
                .iter()
                .filter(|track| track.scale.pollutant == own[0].variable)
            {
                let (scale, basis) = (&track.scale, track.basis);
                let values = match basis {
                    Basis::Step(step) => means(step),
                    Basis::Recent(RecentHours::Nowcast) => nowcasts(&means(Step::Hour)),
                    Basis::Recent(RecentHours::Last8h) => {
                        running_means(&means(Step::Hour), WINDOW_HOURS - 1)
                    }
                };
                all.extend(values.into_iter().filter_map(|(step, value)| {
                    let rating = self.index.rate(scale, value * track.factor)?;
                    Some(Rated {
                        step,
                        scale,
                        basis,
                        rating,
                    })
                }));
            }
        }
        // Of two scales for one pollutant, the worse counts.
        all.sort_by(|a, b| {
            (a.step, &a.scale.pollutant)
                .cmp(&(b.step, &b.scale.pollutant))
                .then(b.rating.severity(&a.rating))
        });
        all.dedup_by(|a, b| a.step == b.step && a.scale.pollutant == b.scale.pollutant);
        all
    }
}

/// The EPA's NowCast for particles, at each hour for which two of the last three were measured.
pub(super) fn nowcasts(hours: &[StepMean]) -> Vec<StepMean> {
    let mut candidates: Vec<_> = hours
        .iter()
        .flat_map(|&(hour, _)| [hour, hour + 1])
        .collect();
    candidates.dedup();
    let nowcast = |now: i64| {
        let through = |last: i64| hours.partition_point(|&(hour, _)| hour <= last);
        if through(now) - through(now - 3) < 2 {
            return None;
        }
        let window = &hours[through(now - NOWCAST_HOURS)..through(now)];
        let values = window.iter().map(|&(_, value)| value);
        let (least, most) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let factor = if most > 0.0 {
            (least / most).max(0.5)
        } else {
            1.0
        };
        let (mut sum, mut weights) = (0.0, 0.0);
        for &(hour, value) in window {
            let weight = factor.powi((now - hour) as i32);
            (sum, weights) = (sum + weight * value, weights + weight);
        }
        Some((now, sum / weights))
    };
    candidates.into_iter().filter_map(nowcast).collect()
}
