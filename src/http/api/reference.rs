//! `/api/docs`: the OpenAPI document, and Swagger UI in a page of our own.

use std::sync::Arc;

use axum::{
    Json, Router,
    http::header,
    response::{Html, IntoResponse, Redirect},
    routing::get,
};
use utoipa::{
    OpenApi,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_swagger_ui::Config;

use crate::{
    http::{
        App,
        extract::{ErrorBody, Path},
    },
    model::{
        error::{Code, Error},
        outcome::Status,
    },
};

/// Swagger UI writes styles into the page.
const DOCS_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                           base-uri 'none'; frame-ancestors 'none'";

#[derive(OpenApi)]
#[openapi(
    info(title = "Quick Actions", description = "Send the key as `Authorization: Bearer KEY`.\n\n## Routes"),
    components(schemas(ErrorBody, Status)),
    security(("key" = []))
)]
struct Base;

/// The document without its routes.
pub fn base() -> openapi::OpenApi {
    Base::openapi()
}

pub fn routes(mut document: openapi::OpenApi) -> Router<App> {
    describe_refusals(&mut document);
    let document = Arc::new(document);
    // A deep link is a link inside a button, which screen readers cannot tell apart.
    let config = Arc::new(
        Config::from("/api/docs/json")
            .validator_url("none")
            .use_base_layout()
            .deep_linking(false),
    );
    let file = async move |Path(name): Path<String>| {
        let file = utoipa_swagger_ui::serve(&name, config).ok().flatten();
        let file = file.ok_or_else(|| Code::NotFound.because("There is no such file."))?;
        Ok::<_, Error>(([(header::CONTENT_TYPE, file.content_type)], file.bytes))
    };
    let page = (
        [(header::CONTENT_SECURITY_POLICY, DOCS_POLICY)],
        Html(include_str!("../../../public/api-reference.html")),
    );
    Router::new()
        .route("/api/docs", get(async || Redirect::to("/api/docs/")))
        .route("/api/docs/", get(page))
        .route(
            "/api/docs/json",
            get(async move || Json(&*document).into_response()),
        )
        .route("/api/docs/{name}", get(file))
}

/// Every route takes the same key and refuses in the same shape.
fn describe_refusals(reference: &mut openapi::OpenApi) {
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    reference
        .components
        .get_or_insert_default()
        .add_security_scheme("key", scheme);
    let body = ContentBuilder::new()
        .schema(Some(Ref::from_schema_name("Error")))
        .build();
    let refusal = |text: &str| {
        ResponseBuilder::new()
            .description(text)
            .content("application/json", body.clone())
            .build()
            .into()
    };
    for path in reference.paths.paths.values_mut() {
        for operation in [
            &mut path.get,
            &mut path.post,
            &mut path.put,
            &mut path.patch,
            &mut path.delete,
        ]
        .into_iter()
        .flatten()
        {
            operation.responses.responses.extend([
                (
                    "4XX".to_owned(),
                    refusal("Refused. `error` is the code, and `message` names the cause."),
                ),
                ("503".to_owned(), refusal("The server is shutting down.")),
                (
                    "507".to_owned(),
                    refusal("The data folder could not be written."),
                ),
            ]);
        }
    }
}
