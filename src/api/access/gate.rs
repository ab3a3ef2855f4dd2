//! Identifies each caller, and applies their rate limit and their route's rule before its handler runs.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use axum::RequestExt;
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::rates::Rates;
use super::rules::{Need, Subject, rule};
use super::slots::Slots;
use super::{Caller, KeyDigest, address};
use crate::api::body::read_body;
use crate::api::extract::{Path, json_object};
use crate::api::{AppState, Problem};
use crate::formats::error::quoted;
use crate::settings::{Limits, Secret};
use crate::store::jobs::{self, JobKind};
use crate::store::keys::{self, Grant, Scope};
use crate::store::{Store, live, networks, owners};

/// What the gate remembers between requests.
pub struct Gatekeeper {
    admin_key: KeyDigest,
    rates: Rates,
    slots: Slots,
}

impl Gatekeeper {
    pub fn new(admin_key: &Secret, limits: &Limits) -> Self {
        Self {
            admin_key: KeyDigest::of(&admin_key.0),
            rates: Rates::new(limits),
            slots: Slots::new(limits),
        }
    }

    async fn identify(
        &self,
        store: &Store,
        header: &HeaderValue,
        address: IpAddr,
    ) -> Result<Grant, Problem> {
        let unauthorised = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
        let Some(digest) = KeyDigest::of_header(header) else {
            self.rates.count_wrong_key(address)?;
            return Err(unauthorised(
                "the Authorization header must read `Bearer KEY`",
            ));
        };
        self.rates.check_may_try(address, digest)?;
        if digest == self.admin_key {
            self.rates.remember_key(digest);
            return Ok(Grant {
                id: None,
                scopes: vec![Scope::Admin],
                networks: None,
                expires_at: None,
            });
        }
        let Some(grant) = keys::grant(store, &digest.0).await? else {
            self.rates.forget_key(digest);
            self.rates.count_wrong_key(address)?;
            return Err(unauthorised(
                "the key is not valid: it is mistyped, expired or revoked",
            ));
        };
        self.rates.count_key(digest)?;
        Ok(grant)
    }
}

pub async fn gate(
    State(state): State<AppState>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (method, route) = (request.method(), route.as_str());
    let (need, subject) = rule(method, route)
        .ok_or_else(|| Problem::internal(format!("{method} {route} has no access rule")))?;
    if need == Need::Probe {
        return Ok(next.run(request).await);
    }
    let keeper = &state.gatekeeper;
    let address = address::of_client(&request, &state.settings.limits.trusted_proxies);
    let grant = match request.headers().get(header::AUTHORIZATION) {
        Some(header) => match keeper.identify(&state.store, header, address).await {
            // A key cannot be checked during an outage, which is when metrics matter most.
            Err(problem) if problem.is_server_error() && route == "/metrics" => None,
            outcome => Some(Arc::new(outcome?)),
        },
        None => None,
    };
    let share = match grant {
        Some(_) => keeper.slots.for_key(),
        None => {
            keeper.rates.count_anonymous(address)?;
            keeper.slots.for_address(address)
        }
    };
    let caller = Caller { grant, need };
    if need != Need::Reader {
        caller.check_scope()?;
    }
    // A key for every network has nothing to be kept from, other than the jobs that have none.
    let is_settled =
        caller.visible().networks.is_none() && subject != Subject::JobInPath(JobKind::Simulation);
    let mut request = match is_settled {
        true => request,
        false => check_subject(&state, &caller, subject, request).await?,
    };
    request.extensions_mut().insert(caller);
    Ok(share.scope(next.run(request)).await)
}

async fn check_subject(
    state: &AppState,
    caller: &Caller,
    subject: Subject,
    mut request: Request,
) -> Result<Request, Problem> {
    let store = &state.store;
    let Path::<HashMap<String, String>>(path) = request.extract_parts().await?;
    let mut body = Value::Null;
    if let Subject::NetworkInBody | Subject::FitInBody | Subject::LiveDefinition = subject {
        let (parts, unread) = request.into_parts();
        let limits = &state.settings.limits;
        let whole = Request::from_parts(parts.clone(), unread);
        let bytes = read_body(whole, limits.json_bytes(), limits).await?;
        body = json_object(&bytes)?;
        request = Request::from_parts(parts, Body::from(bytes));
    }
    match subject {
        Subject::Unnamed => {}
        Subject::NetworkInPath => check_network(store, caller, &path["network"]).await?,
        Subject::NetworkInBody => check_network(store, caller, network_in(&body)?).await?,
        Subject::JobInPath(kind) => {
            let id = path["id"].parse();
            let id = id.map_err(|error| Problem::bad_request(format!("id: {error}")))?;
            check_job(store, caller, kind, id).await?;
        }
        Subject::FitInBody => {
            let id = Uuid::deserialize(&body["fit"]);
            let id = id.map_err(|error| Problem::invalid(format!("fit: {error}")))?;
            check_job(store, caller, JobKind::Fit, id).await?;
        }
        Subject::LiveInPath => {
            let owner = owners::of_live(store, &path["name"]).await?;
            caller.admit(owner, Clone::clone, live::unknown(&path["name"]))?;
        }
        Subject::LiveDefinition => {
            let network = network_in(&body["fit"])?;
            check_network(store, caller, network).await?;
            check_live_name(store, caller, &path["name"], network).await?;
        }
    }
    Ok(request)
}

fn network_in(body: &Value) -> Result<&str, Problem> {
    let name = body["network"].as_str();
    name.ok_or_else(|| Problem::invalid("network must be given, as text"))
}

async fn check_network(store: &Store, caller: &Caller, name: &str) -> Result<(), Problem> {
    let owner = owners::of_network(store, name).await?;
    caller
        .admit(owner, Clone::clone, networks::unknown(name))
        .map(drop)
}

async fn check_job(store: &Store, caller: &Caller, kind: JobKind, id: Uuid) -> Result<(), Problem> {
    let owner = owners::of_job(store, kind, id).await?;
    caller
        .admit(owner, Clone::clone, jobs::unknown(kind, id))
        .map(drop)
}

/// All networks share the names of live models. A tied key that could take any free name would learn which are in use.
async fn check_live_name(
    store: &Store,
    caller: &Caller,
    name: &str,
    network: &str,
) -> Result<(), Problem> {
    let is_allowed = match owners::of_live(store, name).await? {
        Some(owner) => caller.is_entitled(owner),
        None => name
            .rsplit_once('.')
            .is_some_and(|(start, _)| start == network),
    };
    match is_allowed {
        true => Ok(()),
        false => Err(Problem::forbidden(format!(
            "this key is tied to networks, so a new live model needs a free name of the form NETWORK.WORD, such as {}",
            quoted(&format!("{network}.daily"))
        ))),
    }
}
