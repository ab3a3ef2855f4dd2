//! Who is calling, and what they may do.

use axum::extract::FromRequestParts;
use axum::http::{StatusCode, header, request::Parts};
use sha2::{Digest, Sha256};

use super::{AppState, Problem};

/// Keys are compared by digest, so the time a comparison takes says nothing about the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyDigest([u8; 32]);

impl KeyDigest {
    pub fn of(key: &str) -> Self {
        Self(Sha256::digest(key).into())
    }
}

/// Extracts the caller of a route that public networks open to everyone. A wrong key is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    Anonymous,
    Admin,
}

impl Caller {
    pub fn has_key(self) -> bool {
        self != Self::Anonymous
    }

    /// Pass `false` for what does not exist, so that strangers cannot tell it from what is private.
    pub fn check_read(self, public: bool) -> Result<(), Problem> {
        match public || self.has_key() {
            true => Ok(()),
            false => Err(unauthorised(
                "this needs a key: send the header `Authorization: Bearer KEY`",
            )),
        }
    }
}

impl FromRequestParts<AppState> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Problem> {
        let Some(value) = parts.headers.get(header::AUTHORIZATION) else {
            return Ok(Self::Anonymous);
        };
        let (_, key) = value
            .to_str()
            .ok()
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| unauthorised("the Authorization header must read `Bearer KEY`"))?;
        match KeyDigest::of(key.trim()) == state.admin_key {
            true => Ok(Self::Admin),
            false => Err(unauthorised("the key is not valid")),
        }
    }
}

/// Extracts a caller who has a key. Every write and every job takes this, before its body is read.
pub struct Keyed(pub Caller);

impl FromRequestParts<AppState> for Keyed {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Problem> {
        let caller = Caller::from_request_parts(parts, state).await?;
        caller.check_read(false)?;
        Ok(Self(caller))
    }
}

fn unauthorised(detail: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, detail)
}
