//! A message as the `body` column holds it. Add fields with defaults, and never rename one.
//!
//! serde checks these against the model, so a new field or role does not compile until it is here.

use serde::{Deserialize, Serialize};

use crate::model::{
    agent::{Permission, PlanStep, ToolCall},
    changed::Changed,
    ids::{JobId, RunId},
    message::{Body, Content, Delivery, MessageId, UserMessage},
    run::Run,
    verdict::{Verdict, Verification},
};

#[derive(Serialize, Deserialize)]
pub(super) struct MessageRecord(#[serde(with = "BodyRecord")] pub Body);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Body", tag = "role", rename_all = "camelCase")]
enum BodyRecord {
    User(#[serde(with = "PromptRecord")] UserMessage),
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
        answer: Option<String>,
    },
    Notice {
        text: String,
        retry: Option<MessageId>,
        #[serde(rename = "daemonsOf", default, skip_serializing_if = "Option::is_none")]
        daemons_of: Option<JobId>,
    },
    Changes(Changed),
    Verdict(Verdict),
    Verification(Verification),
    /// A card has no body. Its row points to its run.
    #[serde(skip)]
    QuickActionRun(Box<Run>),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "UserMessage", rename_all = "camelCase")]
struct PromptRecord {
    content: Content,
    delivery: Delivery,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    about_run: Option<RunId>,
}
