//! An action: what a chip stands for. `action_fields` is the only way to make one from user input.

use serde::{Deserialize, Serialize};

use super::{
    error::{Code, Result},
    fields::Fields,
    ids::{ActionId, ProjectId},
    input::{self, Input},
    limits,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Action {
    pub id: ActionId,
    /// The chip's label.
    pub name: String,
    pub enabled: bool,
    #[serde(flatten)]
    pub kind: Kind,
    /// Values that are asked for on each click.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
    /// Asks the person before a click or an agent runs it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confirm: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<String>,
    /// The ids of the projects that it is limited to. Empty means all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<ProjectId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Kind {
    Command(Command),
    Prompt(Prompt),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[allow(
    clippy::struct_excessive_bools,
    reason = "independent switches of the wire format"
)]
pub struct Command {
    pub command: String,
    /// 30,000 when not set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u32>,
    /// It may take as long as it needs, whatever `timeoutMs` says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_timeout: bool,
    /// A dev server or watcher: it has no timeout, and its chip toggles it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub long_running: bool,
    /// Prints to one terminal, so that tools show colours and progress. All of that is `stdout`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub terminal: bool,
    /// Runs on a terminal that a person can type on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interactive: bool,
    /// When false, the output of its runs is held back from the agent.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub share_with_agent: bool,
    /// Offers it to agents as an MCP tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agent_can_run: bool,
    /// It judges the code, and is safe to run at any time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verify: bool,
    /// The id of the prompt action that follows a failed run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<ActionId>,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Prompt {
    pub text: String,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Send,
    Insert,
}

/// What a person was shown when they pressed an action, or agreed to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Shown {
    pub action: Action,
    /// Where it would run.
    pub folder: String,
}

/// What came of a press on a page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Pressed {
    Done,
    WasRunning,
    /// Nothing happened, since the action is now this.
    Changed(Box<Shown>),
}

impl Shown {
    /// An action that asks first runs only if it is still what was shown. Any other runs as it is
    /// now.
    pub fn allows(&self, now: &Self) -> bool {
        self == now || !(self.action.asks_first() || now.action.asks_first())
    }
}

impl Action {
    pub fn command(&self) -> Option<&Command> {
        match &self.kind {
            Kind::Command(command) => Some(command),
            Kind::Prompt(_) => None,
        }
    }

    pub fn prompt(&self) -> Option<&Prompt> {
        match &self.kind {
            Kind::Prompt(prompt) => Some(prompt),
            Kind::Command(_) => None,
        }
    }

    /// The command, or the prompt's text.
    pub fn body(&self) -> &str {
        match &self.kind {
            Kind::Command(command) => &command.command,
            Kind::Prompt(prompt) => &prompt.text,
        }
    }

    /// The command, and under it the variables that it will get.
    pub fn body_with(&self, values: &input::Values) -> String {
        let variables = values
            .iter()
            .map(|(name, value)| format!("\n{}={value}", Input::variable(name)));
        [self.body().to_owned()]
            .into_iter()
            .chain(variables)
            .collect()
    }

    /// A prompt's text, with these values and the defaults in it.
    pub fn filled(&self, given: &Fields) -> Result<String> {
        Ok(input::fill(
            self.body(),
            &input::resolve(&self.inputs, given)?,
        ))
    }

    pub fn is_private(&self) -> bool {
        self.command()
            .is_some_and(|command| !command.share_with_agent)
    }

    pub fn is_long_running(&self) -> bool {
        self.command().is_some_and(|command| command.long_running)
    }

    pub fn is_interactive(&self) -> bool {
        self.command().is_some_and(|command| command.interactive)
    }

    pub fn verifies(&self) -> bool {
        self.command().is_some_and(|command| command.verify)
    }

    pub fn agent_can_run(&self) -> bool {
        self.command().is_some_and(|command| command.agent_can_run)
    }

    pub fn on_failure(&self) -> Option<&ActionId> {
        self.command()?.on_failure.as_ref()
    }

    pub fn covers(&self, project_id: &ProjectId) -> bool {
        self.projects.is_empty() || self.projects.contains(project_id)
    }

    pub fn is_offered_in(&self, project_id: &ProjectId) -> bool {
        self.enabled && self.covers(project_id)
    }

    /// Whether a click opens a dialog before anything happens.
    pub fn asks_first(&self) -> bool {
        self.confirm || !self.inputs.is_empty()
    }

    /// Whether a click needs nothing of the page: no dialog, and no composer.
    pub fn is_plain(&self) -> bool {
        !self.asks_first() && self.prompt().is_none_or(|prompt| prompt.mode == Mode::Send)
    }

    /// Refuses a shortcut that could also mean one of the others in some project.
    pub fn check_shortcut<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let Some(keys) = &self.shortcut else {
            return Ok(());
        };
        let shares_project = |other: &Self| {
            self.projects.is_empty() || self.projects.iter().any(|id| other.covers(id))
        };
        match others.into_iter().find(|other| {
            other.id != self.id && other.shortcut == self.shortcut && shares_project(other)
        }) {
            Some(other) => Err(Code::ShortcutTaken
                .because(format!(
                    "{keys} is already the shortcut of \"{}\".",
                    other.name
                ))
                .at("shortcut")),
            None => Ok(()),
        }
    }
}

impl Command {
    /// As a person would run it in a terminal of their own.
    pub fn attended(self) -> Self {
        Self {
            interactive: true,
            no_timeout: true,
            ..self
        }
    }

    /// Nobody is there to stop it.
    pub fn unattended(self) -> Self {
        Self {
            timeout_ms: self.time_limit_ms().or(Some(limits::UNPRESSED_TIMEOUT_MS)),
            no_timeout: false,
            ..self
        }
    }

    pub fn time_limit_ms(&self) -> Option<u32> {
        (!self.long_running && !self.no_timeout)
            .then(|| self.timeout_ms.unwrap_or(limits::DEFAULT_TIMEOUT_MS))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::fields;

    #[test]
    fn a_run_that_nobody_pressed_keeps_its_timeout_or_gets_half_an_hour() {
        let limit = |no_timeout| {
            let action = Action::draft(&fields::of(
                json!({"name": "a", "command": "a", "noTimeout": no_timeout}),
            ))
            .unwrap();
            action
                .command()
                .cloned()
                .unwrap()
                .unattended()
                .time_limit_ms()
        };
        assert_eq!([limit(false), limit(true)], [Some(30_000), Some(1_800_000)]);
    }
}
