//! The parts of the OpenAPI description that all routes share, and the page that shows it.

use utoipa::OpenApi as _;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::table::Format;
use super::{Problem, problem};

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

/// Any operation can answer with a problem, so handlers list only their successes.
pub fn with_problems(mut api: OpenApi) -> OpenApi {
    let reply = ResponseBuilder::new()
        .description("The request was not carried out; `detail` says why")
        .content(
            problem::CONTENT_TYPE,
            Content::new(Some(Ref::from_schema_name("Problem"))),
        )
        .build();
    for path in api.paths.paths.values_mut() {
        let operations = [
            &mut path.get,
            &mut path.put,
            &mut path.post,
            &mut path.patch,
            &mut path.delete,
        ];
        for operation in operations.into_iter().flatten() {
            operation
                .responses
                .responses
                .insert("default".into(), reply.clone().into());
        }
    }
    api
}

pub fn routes(api: OpenApi) -> SwaggerUi {
    // By default the page would show the service's address to an online validator.
    let config = Config::default().validator_url("none");
    SwaggerUi::new("/docs")
        .url("/openapi.json", api)
        .config(config)
}
