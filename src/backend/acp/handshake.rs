//! Greets the agent and opens its session: the earlier one if it can, else a new one.

use std::path::PathBuf;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, AuthMethod, EnvVariable, HttpHeader, Implementation, InitializeRequest,
    LoadSessionRequest, McpServer, McpServerHttp, McpServerStdio, NewSessionRequest,
    NewSessionResponse, ResumeSessionRequest, SessionId,
};
use agent_client_protocol::{Agent, JsonRpcRequest, Result, v1::ConnectionTo};
use serde::Deserialize;
use serde_json::Value;

use super::offer::Settings;
use super::{Fault, ToolServer, wording};

pub const TIME_LIMIT: Duration = Duration::from_mins(1);
const TOOL_SERVER_NAME: &str = "quick_actions";

pub type Connection = ConnectionTo<Agent>;

pub struct Setup {
    pub folder: PathBuf,
    pub resume: Option<String>,
    pub tools: Option<ToolServer>,
}

pub struct Opened {
    pub agent: String,
    pub id: SessionId,
    pub forgot: bool,
    pub settings: Settings,
    pub sign_ins: Vec<AuthMethod>,
}

pub async fn open(connection: &Connection, setup: Setup) -> Result<Opened, Fault> {
    tokio::time::timeout(TIME_LIMIT, greet_and_open(connection, setup))
        .await
        .unwrap_or(Err(Fault::Silent))
}

async fn greet_and_open(connection: &Connection, setup: Setup) -> Result<Opened, Fault> {
    let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    // The crate turns an answer in another version into an error.
    let greeting = connection
        .send_request(InitializeRequest::new(ProtocolVersion::V1).client_info(us))
        .block_task()
        .await
        .map_err(|error| {
            Fault::Explained(wording::refusal(
                "The agent refused the ACP handshake",
                &error,
                &[],
            ))
        })?;

    let asked_to_resume = setup.resume.clone();
    let (id, response) = open_session(connection, setup, &greeting.agent_capabilities)
        .await
        .map_err(|error| {
            Fault::Explained(wording::refusal(
                "The agent could not open a session",
                &error,
                &greeting.auth_methods,
            ))
        })?;
    Ok(Opened {
        agent: greeting
            .agent_info
            .map_or_else(|| "Agent".to_owned(), name_and_version),
        forgot: asked_to_resume.is_some_and(|earlier| earlier != id.to_string()),
        id,
        settings: Settings::from_response(&response),
        sign_ins: greeting.auth_methods,
    })
}

async fn open_session(
    connection: &Connection,
    setup: Setup,
    can: &AgentCapabilities,
) -> Result<(SessionId, Value)> {
    let Setup {
        folder,
        resume,
        tools,
    } = setup;
    let servers = Vec::from_iter(tools.map(|tools| mcp_server(tools, can)));
    // Agents disagree on the error for a session that they have lost, so any error moves on to the
    // next way.
    if let Some(id) = resume.map(SessionId::new) {
        let resume = ResumeSessionRequest::new(id.clone(), &folder).mcp_servers(servers.clone());
        if can.session_capabilities.resume.is_some()
            && let Ok(response) = ask(connection, resume).await
        {
            return Ok((id, response));
        }
        let load = LoadSessionRequest::new(id.clone(), &folder).mcp_servers(servers.clone());
        if can.load_session
            && let Ok(response) = ask(connection, load).await
        {
            return Ok((id, response));
        }
    }
    let response = ask(
        connection,
        NewSessionRequest::new(folder).mcp_servers(servers),
    )
    .await?;
    Ok((
        NewSessionResponse::deserialize(&response)?.session_id,
        response,
    ))
}

/// The answer stays JSON, because the crate's types drop the list of models that older agents put
/// in it.
async fn ask(connection: &Connection, request: impl JsonRpcRequest) -> Result<Value> {
    connection
        .send_request(request.to_untyped_message()?)
        .block_task()
        .await
}

fn mcp_server(tools: ToolServer, can: &AgentCapabilities) -> McpServer {
    if can.mcp_capabilities.http {
        let bearer = HttpHeader::new("Authorization", format!("Bearer {}", tools.token));
        return McpServer::Http(
            McpServerHttp::new(TOOL_SERVER_NAME, tools.url).headers(vec![bearer]),
        );
    }
    let (program, args, env) = tools.stdio;
    let env = env
        .into_iter()
        .map(|(name, value)| EnvVariable::new(name, value))
        .collect();
    McpServer::Stdio(
        McpServerStdio::new(TOOL_SERVER_NAME, program)
            .args(args)
            .env(env),
    )
}

fn name_and_version(agent: Implementation) -> String {
    wording::excerpt(&format!(
        "{} {}",
        agent.title.unwrap_or(agent.name),
        agent.version
    ))
}
