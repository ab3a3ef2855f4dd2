//! What every handler can reach.

use std::sync::Arc;

use super::auth::KeyDigest;
use super::open_fits::OpenFits;
use crate::settings::{Secret, Settings};
use crate::store::Store;

#[derive(Clone)]
pub struct AppState {
    pub store: Store,
    pub settings: Arc<Settings>,
    pub(super) admin_key: KeyDigest,
    pub(super) open_fits: OpenFits,
}

impl AppState {
    pub fn new(store: Store, settings: Settings, admin_key: &Secret) -> Self {
        Self {
            store,
            admin_key: KeyDigest::of(&admin_key.0),
            open_fits: OpenFits::new(&settings.cache),
            settings: Arc::new(settings),
        }
    }
}
