//! REST, under `/api/v1`. One declaration gives a route and its entry in the OpenAPI document.

mod actions;
mod agent;
mod changes;
mod images;
mod projects;
mod reference;
mod runs;
mod sessions;
mod starts;
mod verify;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderName, HeaderValue, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::App;
use crate::{
    backend::service::Service,
    model::{
        error::{Code, Result},
        wording,
    },
};

type State = axum::extract::State<Arc<Service>>;

pub fn routes() -> Router<App> {
    let v1 = OpenApiRouter::new()
        .routes(routes!(health))
        .merge(actions::routes())
        .merge(starts::routes())
        .merge(runs::routes())
        .merge(projects::routes())
        .merge(sessions::routes())
        .merge(images::routes())
        .merge(changes::routes())
        .merge(verify::routes())
        .merge(agent::routes());
    let (router, document) = OpenApiRouter::with_openapi(reference::base())
        .nest("/api/v1", v1)
        .split_for_parts();
    router.merge(reference::routes(document))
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

/// As `Json`, which is slow to grow its buffer a few bytes at a time. `bytes` is a guess at the
/// size.
fn large_json(bytes: usize, value: &impl Serialize) -> Result<Response> {
    let mut json = Vec::with_capacity(bytes + 1000);
    serde_json::to_writer(&mut json, value)
        .map_err(|error| Code::Internal.because(error.to_string()))?;
    Ok((
        [(
            header::CONTENT_TYPE,
            HeaderValue::from_static("application/json"),
        )],
        json,
    )
        .into_response())
}

/// The headers for a download. The file's name keeps only characters that are safe anywhere.
fn attachment(name: &str, extension: &str, content_type: &str) -> [(HeaderName, String); 2] {
    let words = wording::plain_words(name);
    let stem = if words.is_empty() {
        "quick-actions".into()
    } else {
        words.join("-")
    };
    [
        (
            header::CONTENT_TYPE,
            format!("{content_type}; charset=utf-8"),
        ),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{stem}.{extension}\""),
        ),
    ]
}
