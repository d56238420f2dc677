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
}

/// What the agent of a session is doing, and what it offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct AgentState {
    pub phase: Phase,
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
    /// Its program is on the server's PATH.
    pub found: bool,
}
