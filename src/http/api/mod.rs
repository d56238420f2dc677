//! REST, under `/api/v1`. One declaration gives a route and its entry in the OpenAPI document.

mod actions;
mod agent;
mod projects;
mod runs;
mod sessions;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderName, HeaderValue, header},
    middleware::map_response,
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::{
    OpenApi, ToSchema,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::{router::OpenApiRouter, routes};
use utoipa_swagger_ui::{Config, SwaggerUi};

use super::{App, extract::ErrorBody};
use crate::{
    backend::service::Service,
    model::{
        error::{Code, Result},
        run::Status,
        wording,
    },
};

type State = axum::extract::State<Arc<Service>>;

/// Swagger UI writes styles into the page.
const DOCS_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                           base-uri 'none'; frame-ancestors 'none'";

#[derive(OpenApi)]
#[openapi(info(title = "Quick Actions"), components(schemas(ErrorBody, Status)), security(("key" = [])))]
struct Reference;

pub fn routes() -> Router<App> {
    let v1 = OpenApiRouter::new()
        .routes(routes!(health))
        .merge(actions::routes())
        .merge(runs::routes())
        .merge(projects::routes())
        .merge(sessions::routes())
        .merge(agent::routes());
    let (router, mut reference) =
        OpenApiRouter::with_openapi(Reference::openapi()).nest("/api/v1", v1).split_for_parts();
    describe_refusals(&mut reference);
    let config = Config::from("/api/docs/json").validator_url("none").use_base_layout();
    let docs = Router::from(SwaggerUi::new("/api/docs").url("/api/docs/json", reference).config(config));
    router.merge(docs.layer(map_response(async |mut response: Response| {
        response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(DOCS_POLICY));
        response
    })))
}

/// Every route takes the same key and refuses in the same shape.
fn describe_refusals(reference: &mut openapi::OpenApi) {
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    reference.components.get_or_insert_default().add_security_scheme("key", scheme);
    let body = ContentBuilder::new().schema(Some(Ref::from_schema_name("Error"))).build();
    let refusal = |text: &str| {
        ResponseBuilder::new().description(text).content("application/json", body.clone()).build().into()
    };
    for path in reference.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.patch, &mut path.delete]
            .into_iter()
            .flatten()
        {
            operation.responses.responses.extend([
                ("4XX".to_owned(), refusal("Refused. `error` is the code, and `message` names the cause.")),
                ("503".to_owned(), refusal("The server is shutting down.")),
                ("507".to_owned(), refusal("The data folder could not be written.")),
            ]);
        }
    }
}

#[derive(Serialize, ToSchema)]
struct Health {
    #[schema(example = "ok")]
    status: &'static str,
}

/// Check that the server is up
#[utoipa::path(get, path = "/health", tag = "Server", security(()), responses((status = 200, description = "It is", body = Health)))]
async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// As `Json`, which is slow to grow its buffer a few bytes at a time. `bytes` is a guess at the size.
fn large_json(bytes: usize, value: &impl Serialize) -> Result<Response> {
    let mut json = Vec::with_capacity(bytes + 1000);
    serde_json::to_writer(&mut json, value).map_err(|error| Code::Internal.because(error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], json).into_response())
}

/// The headers for a download. The file's name keeps only characters that are safe anywhere.
fn attachment(name: &str, extension: &str, content_type: &str) -> [(HeaderName, String); 2] {
    let words = wording::plain_words(name);
    let stem = if words.is_empty() { "quick-actions".into() } else { words.join("-") };
    [
        (header::CONTENT_TYPE, format!("{content_type}; charset=utf-8")),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{stem}.{extension}\"")),
    ]
}
