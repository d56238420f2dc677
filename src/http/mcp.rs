//! MCP over streamable HTTP, at `/mcp`.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{FromRequestParts, Request, State},
    http::request::Parts,
    middleware::{Next, from_extractor_with_state, from_fn_with_state},
    response::Response,
};
use rmcp::{
    model::Extensions,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use serde::Deserialize;

use super::{App, extract::Unlocked};
use crate::{
    backend::service::{Caller, Service, Tool, ToolReply},
    mcp::{Server, Tools},
    model::{
        error::{Code, Error, Result},
        fields::Fields,
        limits,
    },
};

pub fn routes(app: &App) -> Router<App> {
    let mut sessions = LocalSessionManager::default();
    // An agent may think for a long while between calls. One that holds its stream open is never dropped.
    sessions.session_config.keep_alive = Some(Duration::from_hours(1));
    // Replies are kept this long for a client that resumes, and a list of many tools is megabytes.
    sessions.session_config.completed_cache_ttl = Duration::from_secs(1);
    let sessions = Arc::new(sessions);
    // The guard has checked the host.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(limits::BODY_BYTES);
    let service = Arc::clone(&app.service);
    let server =
        StreamableHttpService::new(move || Ok(Server(Arc::clone(&service))), Arc::clone(&sessions), config);
    Router::new()
        .route_service("/mcp", server)
        .route_layer(from_fn_with_state(sessions, limit_sessions))
        .route_layer(from_extractor_with_state::<Unlocked, _>(app.clone()))
}

async fn limit_sessions(
    State(sessions): State<Arc<LocalSessionManager>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    if !request.headers().contains_key("mcp-session-id")
        && sessions.sessions.read().await.len() >= limits::MCP_SESSIONS
    {
        return Err(
            Code::TooManyClients.because(format!("{} MCP sessions are already open.", limits::MCP_SESSIONS))
        );
    }
    Ok(next.run(request).await)
}

/// Which project an agent outside the app works in. An attached agent's token says so already.
#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    project_id: Option<String>,
    /// A folder in the project, in place of its id. The innermost project that holds it is used.
    folder: Option<String>,
}

fn caller(service: &Service, request: &Parts) -> Result<Caller> {
    service.unlocked()?;
    if let Some(attached) = request.extensions.get::<Caller>() {
        return Ok(attached.clone());
    }
    let project = match axum::extract::Query::try_from_uri(&request.uri).map(|scope| scope.0) {
        Ok(Scope { project_id: Some(id), .. }) => service.project(&id),
        Ok(Scope { folder: Some(folder), .. }) => service.project_holding(folder.as_ref()),
        _ => Err(Code::InvalidQuery.because("Add ?projectId=… or ?folder=… to the address.")),
    };
    Ok(Caller { project_id: project?.id, session_id: None })
}

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        caller(&app.service, parts)
    }
}

fn caller_of(service: &Service, request: &Extensions) -> Result<Caller> {
    caller(service, request.get().ok_or_else(|| Code::Internal.because("The request has no headers."))?)
}

impl Tools for Arc<Service> {
    async fn list(&self, request: &Extensions) -> Result<Vec<Tool>> {
        self.tools(&caller_of(self, request)?).await
    }

    async fn call(&self, request: &Extensions, name: &str, arguments: Fields) -> Result<ToolReply> {
        self.call_tool(&caller_of(self, request)?, name, arguments).await
    }

    async fn changed(&self) {
        // The limit lets the task of a client that has gone come to an end.
        let _ = tokio::time::timeout(Duration::from_mins(1), self.toolbox_changed()).await;
    }
}
