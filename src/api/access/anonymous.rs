//! The lower size limits of callers without a key.

use std::ops::RangeInclusive;

use super::Caller;
use crate::api::Problem;
use crate::store::Store;
use crate::store::readings::{self, StoredSeries};

pub struct Ceiling {
    what: &'static str,
    most: usize,
}

const fn ceiling(what: &'static str, most: usize) -> Ceiling {
    Ceiling { what, most }
}

pub const MAP_CELLS: Ceiling = ceiling("cells", 250_000);
pub const PREDICTED_ROWS: Ceiling = ceiling("rows", 50_000);
pub const DRAWN_NODES: Ceiling = ceiling("rows × steps spanned × draws", 10_000_000);
pub const DRAWN_VALUES: Ceiling = ceiling("rows × draws", 200_000);
pub const REALISED_VALUES: Ceiling = ceiling("cells × steps", 100_000);
pub const EPISODE_DRAWS: Ceiling = ceiling("stations × figures × draws", 200_000_000);
pub const EXPORTED_ROWS: Ceiling = ceiling("rows in one CSV file", 500_000);
pub const EXPORTED_READINGS: Ceiling = ceiling("readings in one CSV file", 2_000_000);

impl Ceiling {
    pub fn check(&self, caller: &Caller, size: usize) -> Result<(), Problem> {
        match caller.has_key() || size <= self.most {
            true => Ok(()),
            false => Err(self.refusal(size)),
        }
    }

    fn refusal(&self, size: impl std::fmt::Display) -> Problem {
        let Self { what, most } = self;
        Problem::forbidden(format!(
            "the number of {what} is {size}, but without a key it must be at most {most}: ask for less, or send a key"
        ))
    }
}

/// Refuses a vast export before it starts, since a stream cannot be refused afterwards.
pub async fn check_export(
    store: &Store,
    caller: &Caller,
    series: &[StoredSeries],
    starts: RangeInclusive<i64>,
) -> Result<(), Problem> {
    let most = EXPORTED_READINGS.most;
    if caller.has_key() {
        return Ok(());
    }
    // Counting takes Postgres a while, so it takes a slot too.
    let _slot = super::slots::Share::current()?.slot().await?;
    match readings::exceed(store.pool(), series, starts, most).await? {
        true => Err(EXPORTED_READINGS.refusal("too high")),
        false => Ok(()),
    }
}
