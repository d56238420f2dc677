//! Who gets in. Every request passes the Host check, the Origin check and then the credential
//! check.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    App, extract,
    gate::{bearer, check_origin},
    listener::Client,
    sign_in,
};
use crate::model::{error::Result, limits};

/// What may be asked for with no credential: the health check, and what the sign-in page needs.
const OPEN: [&str; 4] = [
    "/api/v1/health",
    sign_in::PATH,
    "/pkg/quick-actions.css",
    "/favicon.svg",
];
const OPEN_BODY_BYTES: usize = 16_000;
/// All that an attached agent's token is good for.
const FOR_AGENTS: [&str; 3] = ["/mcp", "/api/v1/tools", "/api/v1/tools/call"];

pub const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
                          form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

async fn let_in(app: &App, mut request: Request, next: Next) -> Result<Response> {
    let headers = request.headers();
    let path = request.uri().path();
    check_origin(headers, &app.gate.check_host(headers)?)?;
    if let Some(signed_in) = sign_in::by_link(&app.gate, &request) {
        return Ok(signed_in);
    }
    let agent = bearer(headers)
        .filter(|_| FOR_AGENTS.contains(&path))
        .and_then(|token| app.service.caller_with(token));
    let has_key = agent.is_some() || app.gate.admits(headers);
    if let Some(client) = request.extensions().get::<Arc<Client>>() {
        client.note_request(has_key);
    }
    if !has_key && !OPEN.contains(&path) {
        return Ok(sign_in::refuse(&request));
    }
    let body_limit = if OPEN.contains(&path) {
        OPEN_BODY_BYTES
    } else {
        limits::BODY_BYTES
    };
    if let Some(agent) = agent {
        request.extensions_mut().insert(agent);
    }
    Ok(next.run(extract::buffer(request, body_limit).await?).await)
}

pub async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    let mut response = let_in(&app, request, next).await.into_response();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
