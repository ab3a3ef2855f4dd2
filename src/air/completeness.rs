//! Each regime's rules on how much must be measured for an average to count.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::calendar::Step;

pub const SECONDS_FOR_HOUR: i32 = 45 * 60;
pub const WINDOW_HOURS: i64 = 8;
pub const HOURS_FOR_WINDOW: usize = 6;

/// Whose rules say when an average is complete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Completeness {
    #[default]
    Eu,
    Us,
    China,
}

/// The 8-hour windows among which a day's maximum is sought.
pub(super) struct Windows {
    /// The hour of a window, counted from 0, that places it in a day.
    pub anchor: i64,
    /// The hours of the clock at which that hour may begin.
    pub clock: RangeInclusive<i8>,
    pub least: usize,
}

/// How much of a month was measured.
#[derive(Clone, Copy)]
pub(super) struct MonthCover {
    pub hours: u32,
    pub days_in_month: u32,
}

impl Completeness {
    pub(super) fn hours_for_day(self) -> i32 {
        match self {
            Self::Eu | Self::Us => 18,
            Self::China => 20,
        }
    }

    pub(super) fn windows(self) -> Windows {
        let (anchor, clock, least) = match self {
            // Directive 2008/50/EC, annex VII.
            Self::Eu => (WINDOW_HOURS - 1, 0..=23, 18),
            // 40 CFR part 50, appendix U.
            Self::Us => (0, 7..=23, 13),
            // HJ 663-2013: the windows that end from 08:00 to 24:00.
            Self::China => (WINDOW_HOURS - 1, 7..=23, 14),
        };
        Windows {
            anchor,
            clock,
            least,
        }
    }

    /// Takes one month, or the twelve of a year.
    pub(super) fn accepts(self, months: &[MonthCover]) -> bool {
        match self {
            Self::Eu => share(months) >= 0.75,
            Self::Us => months.chunks(3).all(|quarter| share(quarter) >= 0.75),
            // GB 3095-2012, table 4.
            Self::China => {
                let days = |month: &MonthCover| if month.days_in_month < 30 { 25 } else { 27 };
                let hours: u32 = months.iter().map(|month| month.hours).sum();
                months.iter().all(|month| month.hours >= 24 * days(month))
                    && (months.len() == 1 || hours >= 24 * 324)
            }
        }
    }

    /// What a step's value is and what it takes, for a message.
    pub fn describe(self, step: Step) -> String {
        let (hours, windows) = (self.hours_for_day(), self.windows().least);
        let (value, needs) = match (step, self) {
            (Step::Hour, _) => (
                "an hourly mean",
                "45 minutes of readings that last an hour or less".into(),
            ),
            (Step::Day, _) => ("a daily mean", format!("{hours} hours of readings")),
            (Step::DailyMaxHour, _) => ("a daily maximum", format!("{hours} hourly means")),
            (Step::DailyMax8h, _) => (
                "a daily maximum",
                format!("{windows} 8-hour windows with {HOURS_FOR_WINDOW} hourly means each"),
            ),
            (Step::Month, Self::Eu) => ("a monthly mean", "75% of its hours".into()),
            (Step::Month, Self::Us) => ("a monthly mean", "75% of its days".into()),
            (Step::Month, Self::China) => ("a monthly mean", "27 days, or 25 in February".into()),
            (Step::Year, Self::Eu) => ("a yearly mean", "75% of its hours".into()),
            (Step::Year, Self::Us) => ("a yearly mean", "75% of each quarter's days".into()),
            (Step::Year, Self::China) => {
                ("a yearly mean", "324 days and every monthly mean".into())
            }
        };
        format!("{value}, which needs {needs}")
    }
}

/// The share of the months' time that was measured.
pub(super) fn share(months: &[MonthCover]) -> f64 {
    let hours: u32 = months.iter().map(|month| month.hours).sum();
    let days: u32 = months.iter().map(|month| month.days_in_month).sum();
    (f64::from(hours) / f64::from(24 * days)).min(1.0)
}
