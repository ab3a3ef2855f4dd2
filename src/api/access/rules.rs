//! What every route needs of its caller. A route that is not listed here serves nobody.

use axum::http::Method;
use utoipa::openapi::path::Operation;
use utoipa::openapi::security::SecurityRequirement;

use crate::store::jobs::JobKind::{self, Exceedance, Fit, Simulation, Validation};
use crate::store::keys::Scope::{self, Admin, Compute, Read, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    /// No look at the key, and no limit: probes must answer whatever else happens.
    Probe,
    /// Anyone for what is public, and the scope `read` for the rest.
    Reader,
    /// A key with this scope, even for what is public.
    Key(Scope),
}

impl Need {
    pub fn scope(self) -> Scope {
        match self {
            Self::Probe | Self::Reader => Read,
            Self::Key(scope) => scope,
        }
    }
}

/// Where a request names what it is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    /// Nowhere: it belongs to nobody, or is a listing, which takes the caller's `Visible`.
    Unnamed,
    NetworkInPath,
    JobInPath(JobKind),
    LiveInPath,
    NetworkInBody,
    FitInBody,
    /// A name in the path, and a network in the body's `fit`.
    LiveDefinition,
}

/// `route` is a pattern, as the router and the OpenAPI description spell it.
pub(super) fn rule(method: &Method, route: &str) -> Option<(Need, Subject)> {
    use Need::{Key, Probe, Reader};
    use Subject::*;

    let method = match method.as_str() {
        "HEAD" => "GET",
        other => other,
    };
    let parts: Vec<_> = route.split('/').skip(1).collect();
    let (collection, rest) = match parts[..] {
        ["healthz" | "readyz"] => return Some((Probe, Unnamed)),
        ["metrics"] => return Some((Reader, Unnamed)),
        ["v1", collection, ref rest @ ..] => (collection, rest),
        _ => return None,
    };
    let subject = match (method, collection, rest) {
        ("POST", "fits" | "validations" | "variograms", []) => NetworkInBody,
        ("POST", "exceedances", []) => FitInBody,
        ("PUT", "live", ["{name}"]) => LiveDefinition,
        (_, _, []) | (_, "keys", ["{id}"]) => Unnamed,
        (_, "networks", ["{network}", ..]) => NetworkInPath,
        (_, "live", ["{name}", ..]) => LiveInPath,
        (_, "fits", ["{id}", ..]) => JobInPath(Fit),
        (_, "validations", ["{id}", ..]) => JobInPath(Validation),
        (_, "exceedances", ["{id}", ..]) => JobInPath(Exceedance),
        (_, "simulations", ["{id}", ..]) => JobInPath(Simulation),
        _ => return None,
    };
    let need = match (method, collection, rest) {
        ("GET", "basemap" | "indices" | "standards", []) => Reader,
        (_, "keys", _) | ("PUT" | "DELETE", "networks", [_]) => Key(Admin),

        ("GET", "networks", _) => Reader,
        ("POST" | "DELETE", "networks", [_, _, ..]) => Key(Write),

        ("GET", "exceedances", [_, "zones"]) | ("GET", "simulations", _) => Key(Read),
        ("POST", "variograms", []) => Key(Read),
        ("GET", "fits" | "live" | "validations" | "exceedances", _) => Reader,
        ("POST", "fits" | "live", [_, "map" | "predict"]) => Reader,

        ("POST", "fits" | "validations" | "exceedances" | "simulations", [])
        | ("DELETE", "fits" | "validations" | "exceedances" | "simulations" | "live", [_])
        | ("PUT", "live", [_])
        | ("POST", "fits" | "live", [_, "exposures"]) => Key(Compute),
        _ => return None,
    };
    Some((need, subject))
}

/// States an operation's rule in its OpenAPI description.
pub fn describe(method: &Method, route: &str, operation: &mut Operation) {
    let key = |scope: Scope| SecurityRequirement::new("key", [scope.name()]);
    operation.security = rule(method, route).map(|(need, _)| match need {
        Need::Probe => vec![SecurityRequirement::default()],
        Need::Reader => vec![SecurityRequirement::default(), key(Read)],
        Need::Key(scope) => vec![key(scope)],
    });
}
