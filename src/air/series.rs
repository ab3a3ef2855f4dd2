//! Readings as intervals of time, grouped by what measured them.

pub const HOUR: i32 = 3600;
/// As a duration, one calendar day, even where a clock change makes that 23 or 25 hours.
pub const DAY: i32 = 24 * HOUR;

/// How far a reading has come through quality control. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Provisional = 0,
    Verified = 1,
    /// Kept, but left out of averages and fits.
    Invalid = 2,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Provisional => "provisional",
            Self::Verified => "verified",
            Self::Invalid => "invalid",
        }
    }

    pub fn from_code(code: i16) -> Self {
        match code {
            0 => Self::Provisional,
            1 => Self::Verified,
            _ => Self::Invalid,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Seconds since 1970, UTC.
    pub start: i64,
    pub value: f64,
    pub status: Status,
}

/// One instrument's readings of one variable at one station, all of one duration.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub station: String,
    pub variable: String,
    /// Empty where a station's instruments are not told apart.
    pub instrument: String,
    /// Seconds.
    pub duration: i32,
    /// In order of time, each start once.
    pub readings: Vec<Reading>,
}
