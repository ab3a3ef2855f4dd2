//! Keys as they are made and as they arrive.

use axum::http::HeaderValue;
use sha2::{Digest, Sha256};

use crate::settings::Secret;

/// Lets people and secret scanners tell what a leaked key is.
const PREFIX: &str = "hzf_";

pub fn fresh_key() -> Secret {
    // The thread's generator is cryptographic, and seeded by the operating system.
    let [high, low] = rand::random::<[u128; 2]>();
    Secret(format!("{PREFIX}{high:032x}{low:032x}"))
}

/// Keys are compared by digest, so the time a comparison takes says nothing about the key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyDigest(pub [u8; 32]);

impl KeyDigest {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }

    /// Nothing unless the header reads `Bearer KEY`.
    pub(super) fn of_header(value: &HeaderValue) -> Option<Self> {
        let (scheme, key) = value.to_str().ok()?.split_once(' ')?;
        let is_bearer = scheme.eq_ignore_ascii_case("bearer");
        is_bearer.then(|| Self::of(key.trim()))
    }
}
