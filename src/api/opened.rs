//! Lets one handler answer both under a fit and under a live model.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::Response;
use jiff::Timestamp;
use serde::Deserialize;
use utoipa::PartialSchema;
use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::{Paths, Required};
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};
use uuid::Uuid;

use super::access::Caller;
use super::cache::{Slot, Version};
use super::extract::Path;
use super::origin::Origin;
use super::{AppState, Problem, compute, live, open_fits};
use crate::analysis::Fitted;

/// Extracts the fit or the live model in the path, ready to predict from, if the caller may read it.
pub struct Opened {
    pub fitted: Arc<Fitted>,
    pub origin: Origin,
    pub slot: Slot,
}

impl Opened {
    /// Computes the reply away from the async runtime, unless it is cached. It may depend on whether the caller has a key, but not on which.
    pub async fn reply(
        self,
        work: impl FnOnce(&Fitted, Origin) -> Result<Response, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let Self {
            fitted,
            origin,
            slot,
        } = self;
        slot.once(compute(move || work(&fitted, origin))).await
    }
}

#[derive(Deserialize)]
struct Named {
    id: Option<Uuid>,
    name: Option<String>,
}

impl FromRequestParts<AppState> for Opened {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &AppState) -> Result<Self, Problem> {
        let caller = Caller::from_request_parts(parts, state).await?;
        let Path(Named { id, name }) = Path::from_request_parts(parts, state).await?;
        let ((fitted, origin), data) = match (id, name) {
            (Some(id), _) => (open_fits::open(state, &caller, id).await?, None),
            (_, Some(name)) => {
                let live = live::readable(state, &caller, &name).await?;
                (
                    open_fits::open_live(state, &live).await?,
                    Some(live.data_version),
                )
            }
            _ => return Err(Problem::internal("the route names no fit or live model")),
        };
        let present = Some(fitted.data().calendar.index(Timestamp::now()));
        let version = Version {
            job: origin.fit,
            data,
            present,
        };
        let slot = state
            .results
            .slot(version, &caller, &parts.method, &parts.uri);
        Ok(Self {
            fitted,
            origin,
            slot,
        })
    }
}

/// Serves and describes routes under `/v1/fits/{id}`, whose first parameter is `id`, under `/v1/live/{name}` too.
pub fn under_fits_and_live(routes: UtoipaMethodRouter<AppState>) -> OpenApiRouter<AppState> {
    let (schemas, paths, handlers) = routes.clone();
    let name = ParameterBuilder::new()
        .name("name")
        .parameter_in(ParameterIn::Path)
        .required(Required::True)
        .schema(Some(String::schema()))
        .build();
    let mut live = Paths::new();
    for (path, mut item) in paths.paths {
        for operation in [&mut item.get, &mut item.post].into_iter().flatten() {
            operation.tags = Some(vec!["live".into()]);
            operation.operation_id = operation.operation_id.take().map(|id| id + "_live");
            if let Some(id) = operation.parameters.iter_mut().flatten().next() {
                *id = name.clone().into();
            }
        }
        live.paths
            .insert(path.replace("/fits/{id}", "/live/{name}"), item);
    }
    OpenApiRouter::new()
        .routes(routes)
        .routes((schemas, live, handlers))
}
