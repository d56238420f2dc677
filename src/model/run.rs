//! One run of a command, as it is served. `backend/store/run_record.rs` has its stored form.

use serde::{Deserialize, Serialize};

use super::{
    action::Action,
    fields::Fields,
    ids::{ActionId, ProjectId, RunId, SessionId, empty_when_none},
    input::Values,
    link::Link,
    log::{Diagnostic, Tally},
    outcome::{Outcome, Status},
    project::Project,
    wording,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[allow(
    clippy::struct_excessive_bools,
    reason = "independent facts of the wire format"
)]
pub struct Run {
    pub run_id: RunId,
    /// Empty for a command that is in no action: a one-off, or a trial before a save.
    #[serde(with = "empty_when_none")]
    #[cfg_attr(feature = "ssr", schema(value_type = String))]
    pub action_id: Option<ActionId>,
    pub project_id: ProjectId,
    pub session_id: Option<SessionId>,
    pub name: String,
    pub command: String,
    /// What the command got as `"$@"`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// Where it ran. Missing from a run of version 0.1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Its folder is in another git worktree than the project's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_worktree: bool,
    #[cfg_attr(feature = "ssr", schema(value_type = std::collections::BTreeMap<String, String>))]
    pub inputs: Values,
    pub started_by: Starter,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub long_running: bool,
    /// While it runs, a person can type to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_input: bool,
    /// What it is waiting for someone to type just now, as far as that can be told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiting_for: Option<Awaited>,
    /// It was held back from its start. So is any run that is made from it, even after a Share.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub began_private: bool,
    /// Its action asks first, and so does any run that is made from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub confirm: bool,
    #[serde(flatten)]
    #[cfg_attr(feature = "ssr", schema(value_type = super::outcome::OutcomeFields))]
    pub outcome: Outcome,
    /// The signal that its shell died of, such as `SIGSEGV`, if the app did not send that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// The command did not run. The exit code and the output are the project's set-up's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub setup_failed: bool,
    pub duration_ms: u64,
    /// Part of `stdout` or `stderr` is left out. A marker in it, or a notice, says which.
    pub truncated: bool,
    /// The log was removed to make room. The start and the end of the output remain.
    pub log_expired: bool,
    pub sharing: Sharing,
    /// What the person should know about this run, such as a profile that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The three likeliest causes of a failure, or the errors of a running watcher's latest build.
    /// For a log of over 2 MB, this and `tally` are set a moment after the run has ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Diagnostic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tally: Option<Tally>,
    /// The first of `links`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The local addresses that a long-running or one-off command printed. Its own come first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// How long this action's recent successful runs took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usual_ms: Option<u64>,
    /// The text that the action's `onFailure` prompt puts in the composer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<String>,
    /// What was left running when the run was stopped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub daemons: Vec<Daemon>,
    /// An agent has been sent some of it. Holding it back cannot undo that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_sent: bool,
    /// Its action had `verify`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verify: bool,
    /// The files are no longer those that it judged. Only on a finished `verify` run, in a folder
    /// whose changes are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stale_because: Option<String>,
    /// The failed run that a fix loop repeats with this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun_of: Option<RunId>,
    #[serde(skip)]
    pub basis: Option<Basis>,
}

/// The files that a `verify` run has judged. It is stored, and never served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Basis {
    /// The fingerprint of all that git does not ignore, at its end.
    pub all: u64,
    pub tracked: u64,
    /// A tracked file that changed while it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disturbed_by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Awaited {
    Answer,
    /// A password, or any line that its terminal will not show.
    Secret,
}

/// A process that detached itself, as the tmux server does, and that others may be using.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Daemon {
    pub pid: u32,
    pub name: String,
}

impl Daemon {
    pub fn notice(daemons: &[Self]) -> String {
        let names: Vec<_> = daemons
            .iter()
            .map(|Self { pid, name }| format!("{name} (pid {pid})"))
            .collect();
        format!(
            "Left running, since others may be using it: {}.",
            names.join(", ")
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Starter {
    Person,
    Agent,
    /// A fix loop, or the Verify after a turn.
    App,
}

/// Whether the agent knows of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Sharing {
    /// Its digest goes ahead of the next prompt.
    Pending,
    /// The agent's present conversation has it.
    Seen,
    /// Only an earlier conversation had it.
    Forgotten,
    Held,
}

impl Run {
    /// Whether what is made from it needs confirming. `action` is its action as that is now.
    pub fn asks_first(&self, action: Option<&Action>) -> bool {
        self.confirm || action.is_some_and(|action| action.confirm)
    }

    pub fn status(&self) -> Status {
        self.outcome.status()
    }

    pub fn is_running(&self) -> bool {
        self.outcome == Outcome::Running
    }

    /// It has failed, or it is a watcher whose latest build has.
    pub fn needs_fix(&self) -> bool {
        self.status().is_failure() || self.is_running() && !self.errors.is_empty()
    }

    /// Its values, as a press gives them.
    pub fn input_fields(&self) -> Fields {
        let values = self.inputs.iter();
        values
            .map(|(name, value)| (name.clone(), value.as_str().into()))
            .collect()
    }

    /// Whether a run that is made from it is held back.
    pub fn is_private(&self) -> bool {
        self.began_private || self.sharing == Sharing::Held
    }

    /// A command that gets its arguments, with a comment for each.
    pub fn with_arguments_noted(&self, command: &str) -> String {
        let notes = self
            .arguments
            .iter()
            .map(|argument| ["\n# Argument: ", argument].concat());
        std::iter::once(command.to_owned()).chain(notes).collect()
    }

    pub fn is_one_off(&self) -> bool {
        self.action_id.is_none() && self.session_id.is_some()
    }

    /// It may be a server, which is of use before it ends.
    pub fn may_never_end(&self) -> bool {
        self.long_running || self.is_one_off()
    }

    /// Whether both are one action in one folder, or one is the other's server run as a one-off.
    pub fn serves_as(&self, other: &Self) -> bool {
        self.folder == other.folder
            && (other.is_run_of(self.action_id.as_ref(), &self.command)
                || self.is_one_off() && other.serves(&self.command))
    }

    /// Whether it is that action's run, or its server run as a one-off.
    pub fn is_run_of(&self, action_id: Option<&ActionId>, command: &str) -> bool {
        action_id.is_some() && action_id == self.action_id.as_ref()
            || self.is_one_off() && self.serves(command)
    }

    fn serves(&self, command: &str) -> bool {
        self.long_running && self.command == command
    }

    /// It belongs to its project more than to the session that started it.
    pub fn is_server(&self) -> bool {
        self.long_running || !self.links.is_empty()
    }

    /// Its folder, if that is in another git worktree than the project's own.
    pub fn worktree(&self) -> Option<&str> {
        self.folder.as_deref().filter(|_| self.in_worktree)
    }

    /// Its folder, if that is not the one that the project has now.
    pub fn other_folder(&self, project: Option<&Project>) -> Option<&str> {
        self.folder
            .as_deref()
            .filter(|folder| project.is_none_or(|project| project.path != *folder))
    }

    /// For when there is more to tell an agent that has seen this run.
    pub fn mark_unseen(&mut self) {
        if self.sharing == Sharing::Seen {
            self.sharing = Sharing::Pending;
        }
    }

    /// Such as "Failed, exit code 1, 2.4 s".
    pub fn summary(&self) -> String {
        let exit = self
            .outcome
            .exit_code()
            .map(|code| format!(", exit code {code}"))
            .or_else(|| Some(format!(", {}", self.signal.as_ref()?)))
            .unwrap_or_default();
        format!(
            "{}{exit}, {}",
            self.status().label(),
            wording::duration(self.duration_ms)
        )
    }
}

/// A run with its output, each stream kept to 1,000,000 bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct RunResult {
    #[serde(flatten)]
    pub run: Run,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(rename_all = "camelCase")]
pub struct RunFilter {
    pub project_id: Option<ProjectId>,
    pub session_id: Option<SessionId>,
    pub action_id: Option<ActionId>,
    pub status: Option<Status>,
    /// The `next` of the page before.
    pub before: Option<i64>,
    /// 50 when not set, and at most 500.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct RunPage {
    /// Newest first.
    pub runs: Vec<Run>,
    /// Pass it as `before` for older runs. `null` on the last page.
    pub next: Option<i64>,
}

/// An action's latest runs in one project, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pub action_id: ActionId,
    pub runs: Vec<(Status, u64)>,
}
