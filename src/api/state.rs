//! What every handler can reach.

use std::sync::Arc;

use super::access::Gatekeeper;
use super::cache::Results;
use super::metrics::Meters;
use super::open_fits::OpenFits;
use super::outage::Probes;
use crate::settings::{Secret, Settings};
use crate::store::Store;

#[derive(Clone)]
pub struct AppState {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub(super) gatekeeper: Arc<Gatekeeper>,
    pub(super) open_fits: OpenFits,
    pub(super) results: Results,
    pub(super) meters: Arc<Meters>,
    pub(super) probes: Arc<Probes>,
}

impl AppState {
    pub fn new(store: Store, settings: Settings, admin_key: &Secret) -> Self {
        Self {
            probes: Probes::new(store.clone(), settings.database.wait()),
            store,
            gatekeeper: Arc::new(Gatekeeper::new(admin_key, &settings.limits)),
            open_fits: OpenFits::new(&settings.cache),
            results: Results::new(&settings.cache),
            meters: Arc::default(),
            settings: Arc::new(settings),
        }
    }
}
