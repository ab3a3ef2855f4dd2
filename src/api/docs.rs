//! The parts of the OpenAPI description that all routes share, and the page that shows it.

use axum::http::Method;
use utoipa::OpenApi as _;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Response, ResponseBuilder};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::table::Format;
use super::{Problem, access, problem};

#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(Problem, Format)), security(("key" = [])))]
struct Outline;

pub fn outline() -> OpenApi {
    let mut outline = Outline::openapi();
    outline.info.license = None;
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    outline
        .components
        .get_or_insert_default()
        .add_security_scheme("key", bearer);
    outline
}

/// Any operation can answer with a problem, so handlers list only their successes. Nor do they state their access rules.
pub fn with_problems(mut api: OpenApi) -> OpenApi {
    let reply = ResponseBuilder::new()
        .description("The request was not carried out; `detail` says why")
        .content(
            problem::CONTENT_TYPE,
            Content::new(Some(Ref::from_schema_name("Problem"))),
        )
        .build();
    for (route, path) in &mut api.paths.paths {
        let operations = [
            (Method::GET, &mut path.get),
            (Method::PUT, &mut path.put),
            (Method::POST, &mut path.post),
            (Method::PATCH, &mut path.patch),
            (Method::DELETE, &mut path.delete),
        ];
        for (method, operation) in operations {
            let Some(operation) = operation else { continue };
            access::describe(&method, route, operation);
            if method == Method::GET {
                operation.responses.responses.extend(conditional_replies());
            }
            operation
                .responses
                .responses
                .insert("default".into(), reply.clone().into());
        }
    }
    api
}

/// What the cache makes of a successful read, given the request's headers.
fn conditional_replies() -> [(String, RefOr<Response>); 2] {
    let part = ResponseBuilder::new()
        .description("The bytes that `Range` asks for")
        .content("*/*", Content::default());
    let unchanged = Response::new("`If-None-Match` holds the current `ETag`");
    [
        ("206".into(), part.build().into()),
        ("304".into(), unchanged.into()),
    ]
}

pub fn routes(api: OpenApi) -> SwaggerUi {
    // By default the page would show the service's address to an online validator.
    let config = Config::default().validator_url("none");
    SwaggerUi::new("/docs")
        .url("/openapi.json", api)
        .config(config)
}
