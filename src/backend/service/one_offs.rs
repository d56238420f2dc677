//! Commands that the person types, or makes from a card, and that are in no action.

use std::sync::Arc;

use serde_json::json;

use super::{
    presses::{Press, Presses},
    runs::{Begun, Runs},
    storage::Storage,
    toolbox::Toolbox,
};
use crate::model::{
    action::Action,
    arguments::command_taking,
    error::Result,
    fields::{self, Fields},
    ids::{ProjectId, RunId, SessionId},
    run::Run,
};

const RECALLED: u32 = 200;

pub struct OneOffs {
    pub(super) presses: Arc<Presses>,
    pub(super) runs: Arc<Runs>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) storage: Arc<Storage>,
}

impl OneOffs {
    /// On a terminal, with input and no timeout. One that is made `from` a run keeps that run's
    /// privacy, `confirm`, values and worktree.
    pub fn run(
        &self,
        session_id: SessionId,
        command: &str,
        from: Option<&RunId>,
        without_setup: bool,
    ) -> Result<Begun> {
        let from = from.map(|id| self.runs.get_for_agent(id)).transpose()?;
        let mut fields = from.as_ref().map_or_default(|run| self.kept_from(run));
        fields.insert("name".into(), name_of(command).into());
        fields.insert("command".into(), command.into());
        let mut press = Press {
            with_input: true,
            without_setup,
            ..Press::by_person(session_id)
        };
        if let Some(run) = from {
            fields.insert(
                "longRunning".into(),
                (run.long_running && run.command == command).into(),
            );
            press.folder = run.worktree().map(Into::into);
            press.inputs = run.input_fields();
            press.arguments = if arguments_are_used(command, &run.arguments) {
                run.arguments
            } else {
                Vec::new()
            };
        }
        self.presses.try_action(&fields, press)
    }

    /// Adds the run's command to the toolbox, for its own project.
    pub fn save(&self, run_id: &RunId, name: &str) -> Result<Action> {
        let run = self.runs.get_for_agent(run_id)?;
        let mut fields = self.kept_from(&run);
        let own = json!({
            "name": name, "command": with_arguments(&run), "projects": [run.project_id],
            "interactive": run.takes_input, "longRunning": run.long_running, "noTimeout": !run.long_running,
        });
        fields.extend(fields::of(own));
        self.toolbox.create(&fields)
    }

    /// The project's latest, the newest first, and each command once.
    pub fn recent(&self, project_id: &ProjectId) -> Result<Vec<Run>> {
        let mut runs = self.storage.database.one_offs(project_id, RECALLED)?;
        let mut seen = std::collections::HashSet::new();
        runs.retain(|run| seen.insert(run.command.clone()));
        Ok(runs)
    }

    /// The fields that an action made from this run must have.
    fn kept_from(&self, run: &Run) -> Fields {
        let action = run.action_id.as_ref().and_then(|id| self.toolbox.find(id));
        let is_private = run.is_private() || action.as_ref().is_some_and(Action::is_private);
        let declared = |name: &String| {
            let mut inputs = action.iter().flat_map(|action| &action.inputs);
            inputs.find(|input| input.name == *name).map_or_else(
                || json!({"name": name, "type": "text"}),
                |input| json!(input),
            )
        };
        fields::of(json!({
            "shareWithAgent": !is_private,
            "confirm": run.asks_first(action.as_ref()),
            "inputs": run.inputs.keys().map(declared).collect::<Vec<_>>(),
        }))
    }
}

/// A chip has no arguments of its own, so its command sets them.
fn with_arguments(run: &Run) -> String {
    match shlex::try_join(run.arguments.iter().map(String::as_str)) {
        Ok(words) if !run.arguments.is_empty() => format!("set -- {words} \"$@\"\n{}", run.command),
        _ => run.command.clone(),
    }
}

fn arguments_are_used(command: &str, arguments: &[String]) -> bool {
    command_taking(command, arguments).is_ok_and(|taking| taking == command.trim())
}

/// Such as "git status". A name goes into prompts unmasked, so it has a second word only where that
/// is a subcommand, and cannot be a secret.
fn name_of(command: &str) -> String {
    const WITH_SUBCOMMANDS: [&str; 18] = [
        "git",
        "gh",
        "npm",
        "pnpm",
        "yarn",
        "bun",
        "npx",
        "deno",
        "cargo",
        "go",
        "uv",
        "pip",
        "poetry",
        "make",
        "just",
        "docker",
        "kubectl",
        "terraform",
    ];
    let is_plain = |word: &&str| {
        word.len() <= 24
            && !word.starts_with('-')
            && word
                .chars()
                .all(|c| c.is_ascii_lowercase() || "./_-:3".contains(c))
    };
    let mut words = command
        .split_whitespace()
        .skip_while(|word| word.contains('='))
        .take_while(is_plain);
    match (words.next(), words.next()) {
        (Some(program), Some(task)) if WITH_SUBCOMMANDS.contains(&program) => {
            format!("{program} {task}")
        }
        (program, _) => program.unwrap_or("Command").into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_has_no_argument_that_could_be_a_secret() {
        let names = ["A=1 git status -s", "login hunter", "\"$X\" y"].map(super::name_of);
        assert_eq!(names, ["git status", "login", "Command"]);
    }
}
