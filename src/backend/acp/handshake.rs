//! Greets the agent and opens its session: the earlier one if it can, else a new one.

use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, AuthMethod, AuthenticateRequest, ClientCapabilities,
    ElicitationCapabilities, ElicitationFormCapabilities, EnvVariable, HttpHeader, Implementation,
    InitializeRequest, InitializeResponse, LoadSessionRequest, McpServer, McpServerHttp,
    McpServerStdio, NewSessionRequest, NewSessionResponse, ResumeSessionRequest, SessionId,
};
use agent_client_protocol::{
    Agent, Error, JsonRpcMessage, JsonRpcRequest, Result, UntypedMessage, v1::ConnectionTo,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::offer::Settings;
use super::{Fault, Ready, Setup, ToolServer, signals, wording};
use crate::model::agent::Offer;

pub const TIME_LIMIT: Duration = Duration::from_mins(1);
const TOOL_SERVER_NAME: &str = "quick_actions";
/// The way to sign in with a key from the agent's environment, which needs no person.
const BY_KEY: &str = "api-key";

pub type Connection = ConnectionTo<Agent>;

pub struct Opened {
    /// Its offer has no commands or pickers yet.
    pub ready: Ready,
    pub settings: Settings,
    pub how_to_sign_in: String,
}

struct Session {
    id: SessionId,
    response: Value,
    is_resumed: bool,
    /// It is new only because the earlier one needs a sign-in.
    was_locked_out: bool,
}

pub async fn open(connection: &Connection, setup: Setup) -> Result<Opened, Fault> {
    tokio::time::timeout(TIME_LIMIT, greet_and_open(connection, setup))
        .await
        .unwrap_or(Err(Fault::Silent))
}

async fn greet_and_open(connection: &Connection, setup: Setup) -> Result<Opened, Fault> {
    let greeting = greet(connection).await.map_err(|error| {
        Fault::Explained(wording::refusal(
            "The agent refused the ACP handshake",
            &error,
            "",
        ))
    })?;
    let can = &greeting.agent_capabilities;
    let how_to_sign_in = wording::how_to_sign_in(setup.sign_in, &greeting.auth_methods);
    let refused = |error: Error| {
        Fault::Explained(wording::refusal(
            "The agent could not open a session",
            &error,
            &how_to_sign_in,
        ))
    };
    let mut session = open_session(connection, &setup, can).await;
    if let Some(way) = way_past(&session, &greeting.auth_methods)
        && ask(connection, AuthenticateRequest::new(way.id().clone()))
            .await
            .is_ok()
    {
        session = open_session(connection, &setup, can).await;
    }
    let session = session.map_err(refused)?;
    let has_sign_in = setup.checks_sign_in && has_sign_in(connection).await.map_err(refused)?;
    Ok(Opened {
        ready: Ready {
            agent: greeting
                .agent_info
                .clone()
                .map_or_else(|| "Agent".to_owned(), name_and_version),
            session_id: session.id.to_string(),
            offer: Offer {
                text_only: !can.prompt_capabilities.image,
                ..Offer::default()
            },
            is_resumed: session.is_resumed,
            can_resume: can.load_session || can.session_capabilities.resume.is_some(),
            has_sign_in,
        },
        settings: Settings::from_response(&session.response),
        how_to_sign_in,
    })
}

async fn greet(connection: &Connection) -> Result<InitializeResponse> {
    let us = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let forms = ElicitationCapabilities::new().form(ElicitationFormCapabilities::new());
    let request = InitializeRequest::new(ProtocolVersion::V1)
        .client_info(us)
        .client_capabilities(ClientCapabilities::new().elicitation(forms));
    // The crate turns an answer in another version into an error.
    connection.send_request(request).block_task().await
}

/// The way to sign in by key, where that can do no harm. Gemini CLI drops its stored login when it
/// is given another way, so its way is taken only once a new session has shown that it has a key.
fn way_past<'a>(session: &Result<Session>, ways: &'a [AuthMethod]) -> Option<&'a AuthMethod> {
    ways.iter().find(|way| match session {
        Err(error) => wording::is_signed_out(error) && &*way.id().0 == BY_KEY,
        Ok(session) => session.was_locked_out && way.id().0.ends_with(BY_KEY),
    })
}

/// An error if the agent says that it has none, and `false` if it cannot say. The method is not in
/// the protocol's stable part.
async fn has_sign_in(connection: &Connection) -> Result<bool> {
    let status = ask(connection, UntypedMessage::new("auth/status", json!({}))?).await;
    match status.unwrap_or_default()["state"].as_str() {
        Some("unauthenticated") => Err(Error::auth_required()),
        state => Ok(state == Some("authenticated")),
    }
}

async fn open_session(
    connection: &Connection,
    setup: &Setup,
    can: &AgentCapabilities,
) -> Result<Session> {
    let Setup {
        folder,
        resume,
        tools,
        ..
    } = setup;
    let servers = || tools.iter().map(|tools| mcp_server(tools, can)).collect();
    let mut was_locked_out = false;
    if let Some(id) = resume.as_deref().map(SessionId::new) {
        let resume = ResumeSessionRequest::new(id.clone(), folder)
            .mcp_servers(servers())
            .meta(signals::wanted());
        let load = LoadSessionRequest::new(id.clone(), folder)
            .mcp_servers(servers())
            .meta(signals::wanted());
        let ways = [
            can.session_capabilities
                .resume
                .is_some()
                .then(|| resume.to_untyped_message()),
            can.load_session.then(|| load.to_untyped_message()),
        ];
        // Agents disagree on the error for a session that they have lost, so any error moves on to
        // the next way.
        for way in ways.into_iter().flatten() {
            match ask(connection, way?).await {
                Ok(response) => {
                    return Ok(Session {
                        id,
                        response,
                        is_resumed: true,
                        was_locked_out: false,
                    });
                }
                Err(error) => was_locked_out |= wording::is_signed_out(&error),
            }
        }
    }
    let new = NewSessionRequest::new(folder)
        .mcp_servers(servers())
        .meta(signals::wanted());
    let response = ask(connection, new).await?;
    Ok(Session {
        id: NewSessionResponse::deserialize(&response)?.session_id,
        response,
        is_resumed: false,
        was_locked_out,
    })
}

/// The answer stays JSON, because the crate's types drop the list of models that older agents put
/// in it.
async fn ask(connection: &Connection, request: impl JsonRpcRequest) -> Result<Value> {
    connection
        .send_request(request.to_untyped_message()?)
        .block_task()
        .await
}

fn mcp_server(tools: &ToolServer, can: &AgentCapabilities) -> McpServer {
    if can.mcp_capabilities.http {
        let bearer = HttpHeader::new("Authorization", format!("Bearer {}", tools.token));
        return McpServer::Http(
            McpServerHttp::new(TOOL_SERVER_NAME, &tools.url).headers(vec![bearer]),
        );
    }
    let (program, args, env) = tools.stdio.clone();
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
