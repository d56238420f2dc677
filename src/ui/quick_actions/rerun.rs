//! Running a card's command again, and running one that is in no action.

use leptos::prelude::*;

use super::{ask::ask_first, press::Presser};
use crate::{
    model::{
        action::{Action, Pressed, Shown},
        error::Result,
        fields::Fields,
        run::Run,
    },
    rpc,
    ui::{kit::dom, state::CommandMode},
};

impl Presser {
    pub fn rerun(self, run: &Run) {
        self.again(run, false);
    }

    pub fn rerun_with_input(self, run: &Run) {
        self.again(run, true);
    }

    pub fn rerun_last(self) {
        match self.chat.last_run() {
            Some(run) => self.rerun(&run),
            None => self.toasts.note("No command has run here lately."),
        }
    }

    /// Whether Fix this starts a loop.
    pub fn loops_on(self, run: &Run) -> bool {
        self.action_of(run)
            .is_some_and(|action| action.verifies() && action.is_offered_in(&run.project_id))
    }

    fn action_of(self, run: &Run) -> Option<Action> {
        let action = self.toolbox.read().action(run.action_id.as_ref()?).cloned();
        action.filter(|action| action.command().is_some())
    }

    fn again(self, run: &Run, with_input: bool) {
        // A chip's own run would have no arguments, and may be shared.
        let is_held = run.is_private()
            && !self
                .action_of(run)
                .is_some_and(|action| action.is_private());
        if run.is_one_off() || !run.arguments.is_empty() || (with_input && is_held) {
            return self.run_command(run.command.clone(), Some(run.clone()), false, || ());
        }
        let Some(action) = self.action_of(run) else {
            return self
                .toasts
                .error(format!("\"{}\" is no longer in the toolbox.", run.name));
        };
        if run.worktree().is_none() && self.running(&action).is_some() {
            return self.note_running(&action.name);
        }
        self.begin(action, Some(run), with_input);
    }

    /// Its action keeps `noTimeout`.
    pub fn rerun_without_timeout(self, run: Run) {
        let Some(action) = self.action_of(&run) else {
            return;
        };
        let patch = Fields::from_iter([("noTimeout".into(), true.into())]);
        self.requests
            .send_once(format!("no timeout {}", action.id), async move {
                let action = rpc::update_action(action.id, patch, None).await?;
                untrack(|| {
                    if self.chat.session_id() != run.session_id {
                        return;
                    }
                    if run.arguments.is_empty() {
                        self.begin(action, Some(&run), false);
                    } else {
                        self.rerun(&run);
                    }
                });
                Ok(())
            });
    }

    /// It asks first if the run that it is made `from` did. `on_start` comes when nothing is left
    /// to ask.
    pub fn run_command(
        self,
        command: String,
        from: Option<Run>,
        without_setup: bool,
        on_start: impl Fn() + Clone + Send + Sync + 'static,
    ) {
        let Some(session_id) = self.chat.session_id() else {
            return;
        };
        let asking = from
            .as_ref()
            .filter(|run| run.asks_first(self.action_of(run).as_ref()));
        let question = asking.map(|run| self.question_about(&command, run));
        let start = move || {
            on_start();
            self.chat.scroll_to_end();
            self.chat.started_with_input.set_value(dom::now_ms());
            let (session_id, command, from) = (session_id.clone(), command.clone(), from.clone());
            self.requests.send(async move {
                let from_id = from.as_ref().map(|run| run.run_id.clone());
                let started =
                    rpc::run_one_off(session_id.clone(), command.clone(), from_id, without_setup)
                        .await;
                if let (Ok(Pressed::WasRunning), Some(from)) = (&started, &from) {
                    self.note_running(&from.name);
                }
                if started.is_err() && untrack(|| self.chat.session_id()) == Some(session_id) {
                    self.give_back(command, from);
                }
                started
            });
        };
        match question {
            Some(Ok(shown)) => ask_first(self.dialogs, shown, None, move |_| start()),
            Some(Err(error)) => self.toasts.error(error.message),
            None => start(),
        }
    }

    fn question_about(self, command: &str, from: &Run) -> Result<Shown> {
        let values = from
            .inputs
            .iter()
            .map(|(name, value)| format!("\n# {name}: {value}"));
        let text: String = [from.with_arguments_noted(command)]
            .into_iter()
            .chain(values)
            .collect();
        let fields = [("name", from.name.clone()), ("command", text)];
        let fields = fields.map(|(key, text)| (key.to_owned(), text.into()));
        let folder = from
            .worktree()
            .map(String::from)
            .or_else(|| Some(self.project.0.get()?.path));
        Ok(Shown {
            action: Action::draft(&Fields::from_iter(fields))?,
            folder: folder.unwrap_or_default(),
        })
    }

    /// A command that was refused goes back to the composer, or to ↑ if that is in use.
    fn give_back(self, command: String, from: Option<Run>) {
        let mode = CommandMode {
            from,
            was_typed: false,
        };
        if self.draft.text().is_empty() {
            self.draft.begin_command(&command, mode);
        } else {
            self.draft.left_command.set_value(Some((command, mode)));
        }
    }
}
