//! One conversation in a project.

use serde::{Deserialize, Serialize};

use super::{
    agent::Offer,
    ids::{ProjectId, SessionId},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub session_id: SessionId,
    pub project_id: ProjectId,
    pub name: String,
    /// RFC 3339.
    pub created_at: String,
    /// Verify follows each turn that changes files, and a failure starts a fix loop.
    pub auto_verify: bool,
}

/// What the agent of a session is doing, and what it offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct AgentState {
    pub phase: Phase,
    /// What a fix loop, or the Verify after a turn, is doing. It goes on while the agent is idle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixing: Option<String>,
    #[serde(flatten)]
    pub offer: Offer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Idle,
    /// As many agents as are allowed are busy in other sessions.
    WaitingForSlot,
    Starting,
    Working,
    Stopping,
}

/// Which agent is attached, and which could be.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct AgentSetting {
    pub command: Option<String>,
    /// `AGENT_COMMAND` is set, so the command cannot be changed here.
    pub locked: bool,
    pub known: Vec<KnownAgent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct KnownAgent {
    pub name: String,
    pub command: String,
    /// Its program is on the user's login PATH.
    pub found: bool,
    /// The agent's own program, if that is there and its adapter is not.
    #[serde(
        rename = "lacksAdapter",
        default,
        skip_serializing_if = "Option::is_none"
    )]
    pub lacks_adapter: Option<String>,
    /// The command that installs it.
    pub install: String,
    /// The command that signs in to it.
    #[serde(rename = "signIn")]
    pub sign_in: String,
}

/// What a test of an agent's command has shown. It sends no prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Tested {
    /// The name and version that it gave.
    pub agent: String,
    /// It says that it has a sign-in. With `false`, it has no way to say.
    pub has_sign_in: bool,
}
