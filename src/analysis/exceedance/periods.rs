//! Splits a run of steps into calendar months, seasons or years.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::air::calendar::Calendar;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = PeriodGrouping)]
pub enum Grouping {
    Month,
    /// DJF, MAM, JJA and SON. December counts with the year that follows.
    Season,
    Year,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Period {
    pub name: String,
    /// Counted from the run's first step.
    pub span: Range<usize>,
}

impl Grouping {
    pub fn name(self, calendar: &Calendar, step: i64) -> String {
        let clock = calendar.local(step);
        let (year, month) = (clock.year(), clock.month());
        match self {
            Self::Month => format!("{year}-{month:02}"),
            Self::Season => format!(
                "{}-{}",
                year + i16::from(month == 12),
                ["DJF", "MAM", "JJA", "SON"][month as usize % 12 / 3]
            ),
            Self::Year => year.to_string(),
        }
    }

    pub fn split(self, calendar: &Calendar, steps: Range<i64>) -> Vec<Period> {
        let mut periods: Vec<Period> = Vec::new();
        for (index, step) in steps.enumerate() {
            let name = self.name(calendar, step);
            match periods.last_mut().filter(|last| last.name == name) {
                Some(last) => last.span.end += 1,
                None => periods.push(Period {
                    name,
                    span: index..index + 1,
                }),
            }
        }
        periods
    }
}
