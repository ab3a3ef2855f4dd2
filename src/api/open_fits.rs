//! Fits that are ready to predict from, kept in memory up to a bound.

use std::mem::discriminant;
use std::sync::Arc;

use jiff::Timestamp;
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use serde::Deserialize;
use uuid::Uuid;

use super::access::Caller;
use super::origin::{Freshness, Origin};
use super::{AppState, Problem, jobs, live, off_runtime};
use crate::air::units::Unit;
use crate::analysis::Fitted;
use crate::models::dataset::Dataset;
use crate::settings::{CacheSettings, MIB};
use crate::store::jobs::{Job, JobKind};
use crate::store::live::LiveModel;
use crate::store::snapshot::{self, DataRequest};
use crate::store::{self, fits};

/// Weights are 32-bit, so they count kibibytes.
const KIB: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    fit: Uuid,
    /// The version of the network's data that the fit is conditioned on. Nothing for its own frozen copy.
    version: Option<i64>,
}

#[derive(Clone)]
pub struct OpenFits(Cache<Key, Arc<Fitted>>);

impl OpenFits {
    pub fn new(settings: &CacheSettings) -> Self {
        let cache = Cache::builder()
            .max_capacity(u64::from(settings.fits_mib) * (MIB / KIB) as u64)
            .weigher(|_, fitted: &Arc<Fitted>| {
                fitted
                    .memory_bytes()
                    .div_ceil(KIB)
                    .try_into()
                    .unwrap_or(u32::MAX)
            })
            // The default policy would turn a new fit away in favour of old, once popular ones.
            .eviction_policy(EvictionPolicy::lru());
        Self(cache.build())
    }

    /// Requests that arrive together share one opening.
    async fn get(
        &self,
        key: Key,
        load: impl Future<Output = Result<Arc<Fitted>, Problem>>,
    ) -> Result<Arc<Fitted>, Problem> {
        self.0
            .try_get_with(key, Box::pin(load))
            .await
            .map_err(Arc::unwrap_or_clone)
    }

    /// The same fit on older versions of the data, oldest first.
    fn older(&self, key: Key) -> Vec<(Key, Arc<Fitted>)> {
        let is_older = |other: &Key| {
            other.fit == key.fit && other.version.is_some() && other.version < key.version
        };
        let mut older: Vec<_> = self
            .0
            .iter()
            .map(|(key, fitted)| (*key, fitted))
            .filter(|(key, _)| is_older(key))
            .collect();
        older.sort_by_key(|(key, _)| key.version);
        older
    }
}

/// Checks access on every call.
pub async fn open(
    state: &AppState,
    caller: &Caller,
    id: Uuid,
) -> Result<(Arc<Fitted>, Origin), Problem> {
    let job = jobs::succeeded(state, caller, JobKind::Fit, id).await?;
    let load = async {
        let (learned, data) = tokio::try_join!(
            fits::state(&state.store, id),
            fits::dataset(&state.store, id)
        )?;
        off_runtime(move || Ok(Arc::new(Fitted::open(&learned, Arc::new(data))?))).await
    };
    let fitted = state
        .open_fits
        .get(
            Key {
                fit: id,
                version: None,
            },
            load,
        )
        .await?;
    Ok((fitted, Origin::of(&job)))
}

/// A live model's fit in service, conditioned on data at least as new as `live` itself.
pub async fn open_live(
    state: &AppState,
    live: &LiveModel,
) -> Result<(Arc<Fitted>, Origin), Problem> {
    let fit = live.fit.ok_or_else(|| {
        let cause =
            live::refit_error(live).unwrap_or("wait until its first fit has finished".into());
        Problem::conflict(format!(
            "live model {} has no fit in service: {cause}",
            live.name
        ))
    })?;
    // Whoever may read the live model may read its fit, which is of the same network.
    let job = store::jobs::find(&state.store, JobKind::Fit, fit).await?;
    let job = job.ok_or_else(|| store::jobs::unknown(JobKind::Fit, fit))?;
    let key = Key {
        fit,
        version: Some(live.data_version),
    };
    let fitted = state
        .open_fits
        .get(key, condition(state, &job, key))
        .await?;
    let origin = Origin {
        freshness: Some(Freshness::of(fitted.data())),
        ..Origin::of(&job)
    };
    Ok((fitted, origin))
}

async fn condition(state: &AppState, job: &Job, key: Key) -> Result<Arc<Fitted>, Problem> {
    let older = state.open_fits.older(key);
    let base = older.last().map(|(_, fitted)| Arc::clone(fitted));
    let data = Arc::new(match &base {
        Some(base) => present_data(state, job, base.data()).await?,
        None => present_data(state, job, &fits::dataset(&state.store, job.id).await?).await?,
    });
    let same = Arc::clone(&data);
    let updated =
        off_runtime(move || Ok(base.map_or(Ok(None), |base| base.updated(same))?)).await?;
    let fitted = match updated {
        Some(fitted) => fitted,
        None => {
            let learned = fits::state(&state.store, job.id).await?;
            off_runtime(move || Ok(Fitted::open(&learned, data)?)).await?
        }
    };
    for (key, _) in older {
        state.open_fits.0.invalidate(&key).await;
    }
    Ok(Arc::new(fitted))
}

/// The network's data up to now. They start where the fit did, so that a filter can carry on from `earlier`.
async fn present_data(state: &AppState, job: &Job, earlier: &Dataset) -> Result<Dataset, Problem> {
    let calendar = &earlier.calendar;
    let request = DataRequest {
        from: job
            .result
            .as_ref()
            .and_then(|result| result["from"].as_str())
            .map(str::to_owned),
        to: Some(calendar.label(calendar.index(Timestamp::now()))),
        ..DataRequest::deserialize(&job.request).map_err(Problem::internal)?
    };
    let (data, units) = snapshot::load_with_units(&state.store, &request).await?;
    for (name, then) in fits::units(&state.store, job.id).await? {
        let has_changed =
            |now: &&String| Unit::parse(now).factor_to_stored(&name, &then) != Ok(1.0);
        if let Some(now) = units.get(&name).filter(has_changed) {
            return Err(Problem::conflict(format!(
                "covariate {name:?} has changed from {then} to {now} since the fit: PUT the live model again to refit it"
            )));
        }
    }
    let mut pairs = data.covariates.iter().zip(&earlier.covariates);
    if let Some((changed, _)) =
        pairs.find(|(new, old)| discriminant(&new.values) != discriminant(&old.values))
    {
        return Err(Problem::conflict(format!(
            "covariate {:?} has changed between constant and varying in time since the fit: PUT the live model again to refit it",
            changed.name
        )));
    }
    Ok(data)
}
