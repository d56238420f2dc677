//! Chips as tools for agents. MCP over HTTP and over stdio are doors on this.

mod calls;
mod reading;

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    briefings::Briefings,
    presses::Presses,
    projects::Projects,
    runs::{Masks, Runs},
    toolbox::Toolbox,
    transcript::{Questions, Sessions},
};
use crate::backend::secrets::Secret;
use crate::model::{
    action::Action,
    error::Result,
    fields::Fields,
    ids::{ProjectId, SessionId},
    input::{Input, InputKind, Values},
    wording,
};

const READ_LOG: &str = "read_run_log";
const WAIT: &str = "wait_for_run";

pub struct Tools {
    pub(super) presses: Arc<Presses>,
    pub(super) briefings: Arc<Briefings>,
    pub(super) runs: Arc<Runs>,
    pub(super) masks: Arc<Masks>,
    pub(super) questions: Arc<Questions>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) projects: Arc<Projects>,
}

/// An agent that uses the tools.
#[derive(Clone)]
pub struct Caller {
    pub project_id: ProjectId,
    /// Set for the agent that is attached to a session, and not for one outside the app.
    pub session_id: Option<SessionId>,
    /// The project's folder in the git worktree that the agent works in, if that is another.
    pub worktree: Option<PathBuf>,
    /// Cancelled when nobody is left to read the reply.
    pub gone: CancellationToken,
}

impl Caller {
    pub fn in_project(project_id: ProjectId) -> Self {
        Self {
            project_id,
            session_id: None,
            worktree: None,
            gone: CancellationToken::new(),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    pub description: String,
    #[schema(value_type = Object)]
    pub input_schema: Value,
}

#[derive(Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolReply {
    pub text: String,
    /// The command did not succeed.
    pub is_error: bool,
}

impl Tools {
    pub async fn list(&self, caller: &Caller) -> Result<Vec<Tool>> {
        let runnable = self.runnable(caller)?;
        let mask = self
            .masks
            .for_now(
                self.projects.get(&caller.project_id)?.path.as_ref(),
                &Values::new(),
            )
            .await;
        let chips = runnable.into_iter().map(|(name, action)| {
            let mask = mask.as_ref().filter(|_| !action.is_private());
            let command = mask.map_or_default(|mask| format!(": {}", mask.apply(action.body())));
            let description = format!(
                "Runs \"{}\" in the project's folder and reports the result{command}",
                action.name
            );
            Tool {
                name,
                description: wording::shorten(&description, 1000),
                input_schema: schema(&action.inputs),
            }
        });
        let properties = json!({
            "runId": {"type": "string", "description": "The id of a command-run"},
            "fromLine": {"type": "integer", "description": "The first line to read, from 1"},
            "fromColumn": {"type": "integer", "description": "Where in that line to begin, from 1"},
            "search": {"type": "string", "description": "Only lines that hold this text, in any letter case"},
        });
        let reader = Tool {
            name: READ_LOG.into(),
            description: "Reads or searches the full log of a command-run, a page at a time."
                .into(),
            input_schema: json!({"type": "object", "properties": properties, "required": ["runId"]}),
        };
        let waiter = Tool {
            name: WAIT.into(),
            description: "Waits for a command-run that is still going, and reports the result."
                .into(),
            input_schema: json!({"type": "object", "properties": {"runId": properties["runId"]}, "required": ["runId"]}),
        };
        Ok(chips.chain([reader, waiter]).collect())
    }

    /// The actions that this agent may run, each with its tool's name.
    fn runnable(&self, caller: &Caller) -> Result<Vec<(String, Action)>> {
        self.projects.get(&caller.project_id)?;
        let mut taken = HashSet::from([READ_LOG, WAIT].map(String::from));
        let named = self
            .toolbox
            .for_agents(&caller.project_id)
            .into_iter()
            .map(|action| {
                let name = slug(&action.name, 36);
                let id = slug(action.id.as_str(), 8);
                let numbered = (2..).map(|number| format!("{name}_{id}_{number}"));
                let free = [name.clone(), format!("{name}_{id}")]
                    .into_iter()
                    .chain(numbered)
                    .find(|name| taken.insert(name.clone()));
                (free.unwrap_or_default(), action)
            });
        Ok(named.collect())
    }
}

/// Models' APIs take only such names.
fn slug(text: &str, length: usize) -> String {
    let words = wording::plain_words(text);
    if words.is_empty() {
        "action".into()
    } else {
        words
            .join("_")
            .to_ascii_lowercase()
            .chars()
            .take(length)
            .collect()
    }
}

fn schema(inputs: &[Input]) -> Value {
    let property = |input: &Input| {
        let mut property = match input.kind {
            InputKind::Text => json!({"type": "string"}),
            InputKind::Number => json!({"type": "number"}),
            InputKind::Boolean => json!({"type": "boolean"}),
            InputKind::Choice => json!({"type": "string", "enum": input.choices}),
        };
        property["description"] = input.title().into();
        let is_plain = |default: &&Value| {
            default
                .as_str()
                .is_none_or(|text| Secret::found_in(&Input::variable(&input.name), text).is_empty())
        };
        if let Some(default) = input.default.as_ref().filter(is_plain) {
            property["default"] = default.clone();
        }
        (input.name.clone(), property)
    };
    let required = inputs
        .iter()
        .filter(|input| input.required && input.default.is_none())
        .map(|input| &input.name);
    json!({
        "type": "object",
        "properties": inputs.iter().map(property).collect::<Fields>(),
        "required": required.collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}
