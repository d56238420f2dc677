//! What the attached agent does and offers, in this app's own words rather than the protocol's.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub id: String,
    pub title: String,
    pub status: Progress,
    /// What the tool was given: a command line if it has one, and its other arguments.
    pub input: String,
    pub output: String,
    pub diffs: Vec<FileDiff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct FileDiff {
    pub path: String,
    /// Hunks in unified format, without file headers.
    pub patch: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    #[default]
    Pending,
    InProgress,
    Completed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct PlanStep {
    pub text: String,
    pub status: Progress,
}

/// A question that the agent waits on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Permission {
    /// What the agent wants to do.
    pub call: ToolCall,
    pub options: Vec<PermissionOption>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct PermissionOption {
    pub id: String,
    pub name: String,
    pub allows: bool,
    /// The answer also holds for later requests.
    #[serde(default)]
    pub always: bool,
}

/// What the agent of one session lets the person pick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Offer {
    pub commands: Vec<SlashCommand>,
    pub pickers: Vec<Picker>,
}

impl Offer {
    /// Whether a prompt is a slash command, and not prose that begins with a path.
    pub fn has_command(&self, prompt: &str) -> bool {
        let Some(name) = prompt
            .strip_prefix('/')
            .and_then(|rest| rest.split(char::is_whitespace).next())
        else {
            return false;
        };
        // An agent that has just started may not have listed its commands yet.
        self.commands.iter().any(|command| command.name == name)
            || (self.commands.is_empty() && !name.contains('/'))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct SlashCommand {
    /// Without the slash.
    pub name: String,
    pub description: String,
}

/// A setting of the agent with a fixed set of values, such as its model or its mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Picker {
    pub id: String,
    pub name: String,
    /// Only picks the model or its effort. Any other picker may change what the agent is allowed to
    /// do.
    pub is_model: bool,
    pub current: String,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Choice {
    pub value: String,
    pub name: String,
}
