//! `/agent`, a session's agent, and `/tools`.

use std::time::Duration;

use axum::{Json, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, State};
use crate::{
    backend::service::{Caller, Tool, ToolReply},
    http::{
        extract::{JsonBody, Path, Unlocked},
        mcp::Scope,
    },
    model::{
        error::Result,
        fields::Fields,
        ids::SessionId,
        session::{AgentSetting, AgentState, Tested},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_agent, set_agent))
        .routes(routes!(test_agent))
        .routes(routes!(get_agent_state, pick_option))
        .routes(routes!(restart_agent))
        .routes(routes!(list_tools))
        .routes(routes!(call_tool))
}

/// See which agent is attached
#[utoipa::path(get, path = "/agent", tag = "Agent", responses((status = 200, description = "The setting", body = AgentSetting)))]
async fn get_agent(Unlocked(parts): Unlocked) -> Json<AgentSetting> {
    Json(parts.agents.setting().await)
}

#[derive(Deserialize, ToSchema)]
struct AgentCommand {
    /// Such as `opencode acp`. `null` detaches the agent.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    command: Option<String>,
}

/// Attach or detach an agent
#[utoipa::path(put, path = "/agent", tag = "Agent", request_body = AgentCommand,
    responses((status = 200, description = "Saved", body = AgentSetting)))]
async fn set_agent(
    Unlocked(parts): Unlocked,
    JsonBody(agent): JsonBody<AgentCommand>,
) -> Result<Json<AgentSetting>> {
    parts.agents.choose(agent.command.as_deref())?;
    Ok(Json(parts.agents.setting().await))
}

/// Check that a command starts an agent
#[utoipa::path(post, path = "/agent/test", tag = "Agent", request_body = AgentCommand,
    responses((status = 200, description = "It does", body = Tested)))]
async fn test_agent(
    Unlocked(parts): Unlocked,
    JsonBody(agent): JsonBody<AgentCommand>,
) -> Result<Json<Tested>> {
    parts
        .agents
        .test(&agent.command.unwrap_or_default())
        .await
        .map(Json)
}

/// See what a session's agent is doing and offers
#[utoipa::path(get, path = "/sessions/{id}/agent", tag = "Agent", params(("id" = String, Path)),
    responses((status = 200, description = "Its state", body = AgentState)))]
async fn get_agent_state(service: State, Path(id): Path<SessionId>) -> Result<Json<AgentState>> {
    service.agent_state(&id).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Pick {
    picker_id: String,
    value: String,
}

/// Pick the agent's model or mode
#[utoipa::path(patch, path = "/sessions/{id}/agent", tag = "Agent", params(("id" = String, Path)), request_body = Pick,
    responses((status = 204, description = "Passed on")))]
async fn pick_option(
    service: State,
    Path(id): Path<SessionId>,
    JsonBody(pick): JsonBody<Pick>,
) -> Result<StatusCode> {
    service
        .pick(&id, &pick.picker_id, &pick.value)
        .map(|()| StatusCode::NO_CONTENT)
}

/// Restart a session's agent
///
/// It reads its sign-in and its settings anew, and goes on with the conversation if it can.
#[utoipa::path(post, path = "/sessions/{id}/agent/restart", tag = "Agent", params(("id" = String, Path)),
    responses((status = 204, description = "It has been told to end")))]
async fn restart_agent(service: State, Path(id): Path<SessionId>) -> Result<StatusCode> {
    service.restart_agent(&id).map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct ToolList {
    tools: Vec<Tool>,
}

/// List the tools that MCP offers
#[utoipa::path(get, path = "/tools", tag = "Agent", params(Scope), responses((status = 200, description = "The tools", body = ToolList)))]
async fn list_tools(Unlocked(parts): Unlocked, caller: Caller) -> Result<Json<ToolList>> {
    Ok(Json(ToolList {
        tools: parts.tools.list(&caller).await?,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Call {
    name: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    arguments: Fields,
    /// After this long, the reply has the run's id for `wait_for_run`. Without it, the call waits
    /// for the end.
    wait_ms: Option<u64>,
}

/// Call a tool as an agent
#[utoipa::path(post, path = "/tools/call", tag = "Agent", params(Scope), request_body = Call,
    responses((status = 200, description = "What the agent reads", body = ToolReply)))]
async fn call_tool(
    Unlocked(parts): Unlocked,
    caller: Caller,
    JsonBody(call): JsonBody<Call>,
) -> Result<Json<ToolReply>> {
    parts
        .tools
        .call(
            &caller,
            &call.name,
            call.arguments,
            call.wait_ms.map(Duration::from_millis),
        )
        .await
        .map(Json)
}
