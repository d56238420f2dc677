//! One item of a transcript, as it is served.

use serde::{Deserialize, Serialize};

use super::{
    agent::{Permission, PlanStep, ToolCall},
    ids::{JobId, RunId},
    run::{Run, Starter},
};

#[cfg(feature = "ssr")]
use super::{
    changed::Changed,
    verdict::{Verdict, Verification},
};
#[cfg(not(feature = "ssr"))]
use {Drawn as Changed, Drawn as Verdict, Drawn as Verification};

/// What the browser knows of a message that the server draws whole. That keeps the WASM small.
#[cfg(not(feature = "ssr"))]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawn {}

pub type MessageId = i64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Message {
    /// Grows along the transcript.
    #[cfg_attr(feature = "ssr", schema(value_type = i64))]
    pub id: MessageId,
    /// Milliseconds since 1970.
    pub timestamp: u64,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(tag = "role", rename_all = "camelCase")]
pub enum Body {
    User(UserMessage),
    Assistant {
        content: Content,
    },
    Thought {
        content: Content,
    },
    Plan {
        steps: Vec<PlanStep>,
    },
    ToolCall {
        call: ToolCall,
    },
    Permission {
        request: Permission,
        /// The name of the option that was chosen, or why none was. `null` while it waits.
        answer: Option<String>,
    },
    /// The app speaking, never the agent.
    Notice {
        text: String,
        /// The id of the prompt that Retry sends again.
        retry: Option<i64>,
        /// The job of the agent whose daemons it names, until they have been ended.
        #[serde(rename = "daemonsOf", default, skip_serializing_if = "Option::is_none")]
        daemons_of: Option<JobId>,
    },
    QuickActionRun(Box<Run>),
    /// Ends a turn during which files changed.
    Changes(Changed),
    /// Ends a fix loop.
    Verdict(Verdict),
    /// Ends a Verify.
    Verification(Verification),
}

impl Body {
    pub fn notice(text: impl Into<String>, retry: Option<MessageId>) -> Self {
        Self::Notice {
            text: text.into(),
            retry,
            daemons_of: None,
        }
    }

    #[cfg(feature = "ssr")]
    pub fn changed_mut(&mut self) -> Option<&mut Changed> {
        match self {
            Self::Changes(changed) | Self::Verdict(Verdict { changed, .. }) => Some(changed),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct UserMessage {
    pub content: Content,
    pub delivery: Delivery,
    /// Names the request that stored it, so that a repeat of that request stores nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The failed run that it is about, whose digest always goes with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about_run: Option<RunId>,
}

/// Text in the shape that pi-forge's clients read: `[{"type": "text", "text": …}]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Content([Block; 1]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename = "text")]
struct Block {
    text: String,
}

impl Content {
    pub fn new(text: String) -> Self {
        Self([Block { text }])
    }

    pub fn text(&self) -> &str {
        &self.0[0].text
    }
}

/// How far a prompt has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// No agent has it, and none gets it without a click.
    Unsent,
    Queued,
    Sent,
}

/// The id of the call in a question that the app itself asks, before an agent runs an action.
pub const CONFIRM_CALL: &str = "quick-action";

impl Message {
    /// Whether it may show one of the toolbox's commands, its output or the project's files.
    pub fn shows_command(&self) -> bool {
        match &self.body {
            Body::QuickActionRun(_)
            | Body::Changes(_)
            | Body::Verdict(_)
            | Body::Verification(_) => true,
            Body::ToolCall { call } => call.may_show_chip(),
            // To hide an open question of the agent's would hang its turn.
            Body::Permission { request, answer } => {
                request.call.id == CONFIRM_CALL
                    || (answer.is_some() && request.call.may_show_chip())
            }
            _ => false,
        }
    }

    /// A page folds a run of these into one line.
    pub fn is_lookup(&self) -> bool {
        matches!(&self.body, Body::ToolCall { call } if call.is_lookup())
    }

    /// It says whether something works, and the agent did not bring that about.
    pub fn is_result(&self) -> bool {
        matches!(self.body, Body::Verdict(_))
            || self
                .run()
                .is_some_and(|run| run.started_by != Starter::Agent)
    }

    pub fn prompt(&self) -> Option<&UserMessage> {
        match &self.body {
            Body::User(prompt) => Some(prompt),
            _ => None,
        }
    }

    pub fn queued_prompt(&self) -> Option<&UserMessage> {
        self.prompt()
            .filter(|prompt| prompt.delivery == Delivery::Queued)
    }

    pub fn run(&self) -> Option<&Run> {
        match &self.body {
            Body::QuickActionRun(run) => Some(run),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct MessagePage {
    /// Oldest first.
    pub messages: Vec<Message>,
    /// Pass it as `before` for earlier messages. `null` at the start of the transcript.
    pub next: Option<i64>,
}
