//! MCP over streamable HTTP, at `/mcp`.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::FromRequestParts,
    http::request::Parts,
    middleware::{from_extractor_with_state, from_fn_with_state},
};
use rmcp::{
    model::Extensions,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};
use serde::Deserialize;

use super::{
    App,
    extract::Unlocked,
    mcp_clients::{self, Clients, Gone},
};
use crate::{
    backend::service::{self, Caller, Service, Tool, ToolReply},
    mcp::{PATIENCE, Server, Tools},
    model::{
        error::{Code, Error, Result},
        fields::Fields,
        ids::ProjectId,
        limits,
    },
};

pub fn routes(app: &App) -> Router<App> {
    let mut sessions = LocalSessionManager::default();
    // An agent may think for a long while between calls. One that holds its stream open is never
    // dropped.
    sessions.session_config.keep_alive = Some(Duration::from_hours(1));
    // Replies are kept this long for a client that resumes, and a list of many tools is megabytes.
    sessions.session_config.completed_cache_ttl = Duration::from_secs(1);
    let sessions = Arc::new(sessions);
    // The guard has checked the host.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(limits::BODY_BYTES);
    let service = Arc::clone(&app.service);
    let server = StreamableHttpService::new(
        move || Ok(Server(Arc::clone(&service))),
        Arc::clone(&sessions),
        config,
    );
    Router::new()
        .route_service("/mcp", server)
        .route_layer(from_fn_with_state(
            Clients::new(sessions),
            mcp_clients::track,
        ))
        .route_layer(from_extractor_with_state::<Unlocked, _>(app.clone()))
}

/// Which project an agent outside the app works in. An attached agent's token says so already.
#[derive(Default, Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    project_id: Option<ProjectId>,
    /// A folder in the project, in place of its id. The innermost project that holds it is used. In
    /// a git worktree of the project, commands run in that worktree.
    folder: Option<String>,
}

fn caller(parts: &service::Parts, request: &Parts) -> Result<Caller> {
    let scope =
        axum::extract::Query::<Scope>::try_from_uri(&request.uri).map_or_default(|scope| scope.0);
    let holding = |project_id| {
        scope
            .folder
            .as_ref()
            .map(|folder| parts.projects.place_holding(folder.as_ref(), project_id))
    };
    let (caller, place) = match (request.extensions.get::<Caller>(), &scope.project_id) {
        // Its token names its project, wherever it has started `quick-actions mcp` from.
        (Some(attached), _) => (
            attached.clone(),
            holding(Some(&attached.project_id)).and_then(Result::ok),
        ),
        (None, Some(id)) => (
            Caller::in_project(parts.projects.get(id)?.id),
            holding(Some(id)).transpose()?,
        ),
        (None, None) => {
            let missing =
                || Code::InvalidQuery.because("Add ?projectId=… or ?folder=… to the address.");
            let place = holding(None).ok_or_else(missing)??;
            (Caller::in_project(place.project.id.clone()), Some(place))
        }
    };
    let gone = request
        .extensions
        .get::<Gone>()
        .map_or_default(|gone| gone.0.clone());
    Ok(Caller {
        worktree: place.and_then(|place| place.worktree).map(Into::into),
        gone,
        ..caller
    })
}

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        caller(&*app.service.unlocked()?, parts)
    }
}

fn caller_of(parts: &service::Parts, request: &Extensions) -> Result<Caller> {
    caller(
        parts,
        request
            .get()
            .ok_or_else(|| Code::Internal.because("The request has no headers."))?,
    )
}

impl Tools for Arc<Service> {
    async fn list(&self, request: &Extensions) -> Result<Vec<Tool>> {
        let parts = self.unlocked()?;
        parts.tools.list(&caller_of(&parts, request)?).await
    }

    async fn call(&self, request: &Extensions, name: &str, arguments: Fields) -> Result<ToolReply> {
        let parts = self.unlocked()?;
        parts
            .tools
            .call(
                &caller_of(&parts, request)?,
                name,
                arguments,
                Some(PATIENCE),
            )
            .await
    }

    async fn changed(&self) {
        // The limit lets the task of a client that has gone come to an end.
        if let Ok(parts) = self.unlocked() {
            _ = tokio::time::timeout(Duration::from_mins(1), parts.toolbox.changed()).await;
        }
    }
}
