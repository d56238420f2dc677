//! Serves the server functions.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};
use leptos::{prelude::provide_context, server_fn::axum::server_fn_paths};

use super::{
    App,
    extract::{read_body, status_of},
};
use crate::{
    backend::service::Service,
    model::error::{Error, Result},
};

pub fn routes() -> Router<App> {
    server_fn_paths().fold(Router::new(), |router, (path, _)| router.route(path, post(call)))
}

async fn call(State(service): State<Arc<Service>>, request: Request) -> Result<Response> {
    let context = move || provide_context(Arc::clone(&service));
    let response = leptos_axum::handle_server_fns_with_context(context, request).await.into_response();
    if response.status() != StatusCode::INTERNAL_SERVER_ERROR {
        return Ok(response);
    }
    // Leptos gives every error this status. Ours has its own.
    let (mut parts, body) = response.into_parts();
    let body = read_body(body).await?;
    parts.status = serde_json::from_slice::<Error>(&body).map_or(parts.status, |error| status_of(error.code));
    Ok(Response::from_parts(parts, body.into()))
}
