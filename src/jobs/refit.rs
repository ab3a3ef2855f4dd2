//! Fits a live model to its window of readings: at once when it is defined, then at each tick of its schedule.

use chrono::{DateTime, Utc};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::JobError;
use super::fit::{self, FitRequest};
use super::read_stored;
use crate::air::calendar::{Calendar, Zone};
use crate::air::schedule::next_tick;
use crate::formats::columns::variable_name;
use crate::store::jobs::JobStatus;
use crate::store::live::{self, LiveModel, Tick};
use crate::store::{Store, StoreError, networks, readings};

pub const MAX_WINDOW_DAYS: u32 = 36_600;

/// A live model's request as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub fit: FitRequest,
    pub window_days: u32,
    pub refit: Option<String>,
}

impl Definition {
    pub fn of(live: &LiveModel) -> Result<Self, StoreError> {
        read_stored(&live.definition, "a live model's definition")
    }

    fn check(&self) -> Result<(), StoreError> {
        if !(1..=MAX_WINDOW_DAYS).contains(&self.window_days) {
            return Err(StoreError::Invalid(format!(
                "window_days is {}, but must be from 1 to {MAX_WINDOW_DAYS}",
                self.window_days
            )));
        }
        if self.fit.data.from.is_some() || self.fit.data.to.is_some() {
            return Err(StoreError::Invalid(
                "a live model's fit takes no from or to: window_days sets its period, which ends at the newest reading".into(),
            ));
        }
        Ok(())
    }

    fn next_refit(
        &self,
        zone: &Zone,
        after: Timestamp,
    ) -> Result<Option<DateTime<Utc>>, StoreError> {
        let Some(cron) = &self.refit else {
            return Ok(None);
        };
        let tick = next_tick(cron, zone, after)
            .map_err(|error| StoreError::Invalid(format!("refit: {error}")))?;
        Ok(DateTime::from_timestamp(tick.as_second(), 0))
    }

    /// The request for the window that ends at the newest reading.
    async fn window(&self, store: &Store, zone: &Zone) -> Result<FitRequest, StoreError> {
        let mut request = self.fit.clone();
        let data = &mut request.data;
        let calendar = Calendar {
            zone: zone.clone(),
            step: data.step,
        };
        let newest = readings::newest(
            store.pool(),
            &data.network,
            &data.pollutant,
            &data.exclude_stations,
        )
        .await?;
        let last = calendar.index(newest.unwrap_or_else(Timestamp::now));
        let steps = data.step.count_in(self.window_days);
        let first = (last - steps + 1).max(calendar.earliest());
        (data.from, data.to) = (Some(calendar.label(first)), Some(calendar.label(last)));
        Ok(request)
    }
}

/// Creates or redefines a live model, unless the model refuses the data. Says whether it is new.
pub async fn define(
    store: &Store,
    name: &str,
    mut definition: Definition,
) -> Result<bool, JobError> {
    definition.check()?;
    let data = &mut definition.fit.data;
    data.pollutant = variable_name(&data.pollutant);
    let network = networks::get(store.pool(), &data.network).await?;
    let next_refit = definition.next_refit(&network.time_zone, Timestamp::now())?;
    let request = definition.window(store, &network.time_zone).await?;
    let job = fit::prepare(store, &request).await?;
    Ok(live::put(store, name, &serde_json::json!(definition), job, next_refit).await?)
}

/// An error makes the queue try again. Ticks that were missed while no worker ran give one refit between them.
pub(super) async fn on_tick(store: &Store, tick: Tick) -> Result<(), StoreError> {
    let Some(live) = live::awaiting(store, tick).await? else {
        return Ok(());
    };
    let definition = Definition::of(&live)?;
    // This machine's clock may be behind the database's.
    let due = Timestamp::from_second(tick.due.timestamp()).unwrap_or_default();
    let next_refit = definition.next_refit(&live.time_zone, Timestamp::now().max(due))?;
    let request = definition.window(store, &live.time_zone).await?;
    let job = match live.latest_status {
        Some(JobStatus::Queued | JobStatus::Running) => {
            Err("the fit before it had not finished".into())
        }
        _ => match fit::prepare(store, &request).await {
            Err(JobError::Store(error)) if error.is_transient() => return Err(error),
            outcome => outcome.map_err(|error| error.to_string()),
        },
    };
    live::serve_tick(store, tick, &live.definition, job, next_refit).await
}
