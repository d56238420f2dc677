//! What the attached agent does and offers, in this app's own words rather than the protocol's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{fields::Fields, form::Field};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub kind: CallKind,
    pub status: Progress,
    /// What the tool was given: a command line if it has one, and its other arguments.
    pub input: String,
    pub output: String,
    pub diffs: Vec<FileDiff>,
    /// What the person chose when the agent asked whether it may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

impl ToolCall {
    pub fn is_lookup(&self) -> bool {
        matches!(self.kind, CallKind::Read | CallKind::Search)
    }

    /// Whether it may hold a chip's command or output. An agent reaches chips in many ways, its
    /// shell among them, so the text counts too.
    pub fn may_show_chip(&self) -> bool {
        const SIGNS: [&str; 5] = [
            "quick_actions",
            "<command-run",
            "quick-actions run",
            "quick-actions log",
            "quick-actions list",
        ];
        let has_sign = |text: &String| SIGNS.iter().any(|sign| text.contains(sign));
        self.kind == CallKind::Chip
            || [&self.title, &self.input, &self.output]
                .into_iter()
                .any(has_sign)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Read,
    Search,
    Edit,
    Execute,
    /// Its input is a plan in Markdown, for the person to approve.
    Plan,
    /// It asks the person, who sees that as a question.
    Question,
    /// One of this app's own tools.
    Chip,
    #[default]
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct FileDiff {
    pub path: String,
    /// Hunks in unified format, without file headers. Their line numbers may count from the start
    /// of an excerpt.
    pub patch: String,
    /// How many lines it adds and removes, also where `patch` leaves its middle out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "ssr", schema(value_type = Option<Vec<usize>>))]
    pub lines: Option<(usize, usize)>,
}

impl FileDiff {
    pub fn count_lines(patch: &str) -> (usize, usize) {
        let count = |sign| patch.lines().filter(|line| line.starts_with(sign)).count();
        (count('+'), count('-'))
    }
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
    /// The turn or the agent ended first.
    Stopped,
}

impl Progress {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Pending | Self::InProgress)
    }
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
    /// What the option that allows is sent with, if the agent wants more than a yes or no.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The call is a message of its own too, which is given the answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub folds: bool,
}

impl Permission {
    /// A question of yes or no, each with its id and its name.
    pub fn between(call: ToolCall, yes: (&str, &str), no: (&str, &str)) -> Self {
        let option = |(id, name): (&str, &str), allows| PermissionOption {
            id: id.into(),
            name: name.into(),
            allows,
            always: false,
        };
        Self {
            call,
            options: vec![option(yes, true), option(no, false)],
            fields: Vec::new(),
            folds: false,
        }
    }
}

/// What the person says to a question.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub option_id: String,
    /// For a question that has `fields`, by their names.
    #[serde(default)]
    #[cfg_attr(feature = "ssr", schema(value_type = Object))]
    pub values: Fields,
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
    /// It is known to take no images.
    #[serde(
        rename = "textOnly",
        default,
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub text_only: bool,
}

impl Offer {
    pub fn picker(&self, id: &str) -> Option<&Picker> {
        self.pickers.iter().find(|picker| picker.id == id)
    }

    /// Shows what was picked, ahead of the agent taking it.
    pub fn show_picks(&mut self, picks: &BTreeMap<String, String>) {
        for picker in &mut self.pickers {
            if let Some(value) = picks.get(&picker.id) {
                picker.current.clone_from(value);
            }
        }
    }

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
