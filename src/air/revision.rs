//! Which of the values sent for one interval is in force.

use super::series::{Reading, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Replaces,
    Repeats,
    Yields,
}

/// What a new value does to a stored one, which a person may have invalidated.
pub fn judge(old: &Reading, is_invalidated: bool, new: &Reading) -> Verdict {
    let (is_same, is_provisional) = (old.value == new.value, new.status == Status::Provisional);
    if is_invalidated {
        match new.status {
            Status::Verified if !is_same => Verdict::Replaces,
            Status::Invalid if is_same => Verdict::Repeats,
            _ => Verdict::Yields,
        }
    } else if is_same && (old.status == new.status || is_provisional) {
        Verdict::Repeats
    } else if old.status == Status::Verified && is_provisional {
        Verdict::Yields
    } else {
        Verdict::Replaces
    }
}

/// What one upload, or one invalidation, said about an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Version {
    pub reading: Reading,
    pub upload: i32,
    pub is_invalidation: bool,
}

/// Those of an interval's versions, oldest first, that take effect. The last is in force.
pub fn replay(versions: impl IntoIterator<Item = Version>) -> Vec<Version> {
    let mut effective: Vec<Version> = Vec::new();
    for mut new in versions {
        let takes_effect = match effective.last() {
            None => !new.is_invalidation,
            Some(old) if new.is_invalidation => {
                new.reading.value = old.reading.value;
                true
            }
            Some(old) => {
                judge(&old.reading, old.is_invalidation, &new.reading) == Verdict::Replaces
            }
        };
        effective.extend(takes_effect.then_some(new));
    }
    effective
}
