//! Fits that are ready to predict from, kept in memory up to a bound.

use std::sync::Arc;

use moka::future::Cache;
use moka::policy::EvictionPolicy;
use uuid::Uuid;

use super::auth::Caller;
use super::origin::Origin;
use super::{AppState, Problem, compute, jobs};
use crate::analysis::Fitted;
use crate::models;
use crate::settings::{CacheSettings, MIB};
use crate::store::fits;
use crate::store::jobs::JobKind;

/// Weights are 32-bit, so they count kibibytes.
const KIB: usize = 1024;

#[derive(Clone)]
pub struct OpenFits(Cache<Uuid, Arc<Fitted>>);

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
}

/// Checks access on every call. Requests that arrive together share one opening.
pub async fn open(
    state: &AppState,
    caller: Caller,
    id: Uuid,
) -> Result<(Arc<Fitted>, Origin), Problem> {
    let job = jobs::succeeded(state, caller, JobKind::Fit, id).await?;
    let load = async {
        let (learned, data) = tokio::try_join!(
            fits::state(&state.store, id),
            fits::dataset(&state.store, id)
        )?;
        let data = Arc::new(data);
        compute(move || {
            let predictor = models::open(&learned, Arc::clone(&data))?;
            Ok(Arc::new(Fitted::new(predictor, data)?))
        })
        .await
    };
    let fitted = state
        .open_fits
        .0
        .try_get_with(id, load)
        .await
        .map_err(Arc::unwrap_or_clone)?;
    Ok((fitted, Origin::of(&job)))
}
