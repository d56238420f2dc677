//! `/agent`, a session's agent, and `/tools`.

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
        session::{AgentSetting, AgentState},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_agent, set_agent))
        .routes(routes!(test_agent))
        .routes(routes!(get_agent_state, pick_option))
        .routes(routes!(list_tools))
        .routes(routes!(call_tool))
}

/// See which agent is attached
#[utoipa::path(get, path = "/agent", tag = "Agent", responses((status = 200, description = "The setting", body = AgentSetting)))]
async fn get_agent(Unlocked(parts): Unlocked) -> Json<AgentSetting> {
    Json(parts.agents.setting())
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
    parts.agents.choose(agent.command.as_deref()).map(Json)
}

#[derive(Serialize, ToSchema)]
struct Tested {
    /// The name and version that it gave.
    agent: String,
}

/// Check that a command starts an agent
#[utoipa::path(post, path = "/agent/test", tag = "Agent", request_body = AgentCommand,
    responses((status = 200, description = "It does", body = Tested)))]
async fn test_agent(
    Unlocked(parts): Unlocked,
    JsonBody(agent): JsonBody<AgentCommand>,
) -> Result<Json<Tested>> {
    Ok(Json(Tested {
        agent: parts.agents.test(agent.command.unwrap_or_default()).await?,
    }))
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
struct Call {
    name: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    arguments: Fields,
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
        .call(&caller, &call.name, call.arguments)
        .await
        .map(Json)
}
