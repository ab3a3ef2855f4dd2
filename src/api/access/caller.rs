//! Who is calling, and the one decision on what they may reach.

use std::fmt::Display;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::{StatusCode, request::Parts};
use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::rules::Need;
use crate::api::Problem;
use crate::store::keys::{Grant, Scope};
use crate::store::owners::{Owner, Visible};

/// A caller's key, if any, with what their route needs. Only the gate makes one.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(super) grant: Option<Arc<Grant>>,
    pub(super) need: Need,
}

impl Caller {
    pub fn has_key(&self) -> bool {
        self.grant.is_some()
    }

    /// Nothing without a key, and for the admin key of the settings.
    pub fn key_id(&self) -> Option<Uuid> {
        self.grant.as_ref()?.id
    }

    pub fn expires_at(&self) -> Option<DateTime<Utc>> {
        self.grant.as_ref()?.expires_at
    }

    /// Refuses a caller whose key lacks the route's scope.
    pub(super) fn check_scope(&self) -> Result<(), Problem> {
        let scope = self.need.scope();
        match &self.grant {
            None => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "this needs a key: send the header `Authorization: Bearer KEY`",
            )),
            Some(_) if self.holds(scope) => Ok(()),
            Some(_) => Err(Problem::forbidden(format!(
                "this needs a key with the scope `{}`",
                scope.name()
            ))),
        }
    }

    fn holds(&self, scope: Scope) -> bool {
        let scopes = self.grant.iter().flat_map(|grant| &grant.scopes);
        scopes
            .copied()
            .any(|held| held == scope || held == Scope::Admin)
    }

    /// What the key itself opens for this route.
    pub fn visible(&self) -> Visible<'_> {
        match self
            .grant
            .as_ref()
            .filter(|_| self.holds(self.need.scope()))
        {
            Some(grant) => Visible {
                networks: grant.networks.as_deref(),
                every_creator: grant.networks.is_none() && self.holds(Scope::Admin),
                creator: grant.id,
            },
            None => Visible {
                networks: Some(&[]),
                every_creator: false,
                creator: None,
            },
        }
    }

    /// Whether the key opens this, as opposed to its being public.
    pub fn is_entitled(&self, owner: Owner) -> bool {
        let visible = self.visible();
        match owner.network_id {
            Some(id) => visible.networks.is_none_or(|ids| ids.contains(&id)),
            None => {
                visible.every_creator
                    || (visible.creator.is_some() && visible.creator == owner.created_by)
            }
        }
    }

    /// Hands over what was found, if the caller may use it on this route.
    /// What is hidden from them gets exactly the refusal of what does not exist.
    pub fn admit<T>(
        &self,
        found: Option<T>,
        owner: impl FnOnce(&T) -> Owner,
        unknown: impl Display,
    ) -> Result<T, Problem> {
        let owner = found.as_ref().map(owner);
        let is_public = owner.is_some_and(|owner| owner.public);
        let is_allowed = (is_public && self.need == Need::Reader)
            || owner.is_some_and(|owner| self.is_entitled(owner));
        if let Some(found) = found.filter(|_| is_allowed) {
            return Ok(found);
        }
        self.check_scope()?;
        Err(match is_public {
            true => Problem::forbidden("this needs a key for this network"),
            false => Problem::not_found(unknown),
        })
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let caller = parts.extensions.get().cloned();
        caller.ok_or_else(|| Problem::internal("the route is not behind the gate"))
    }
}
