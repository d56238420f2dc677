//! What happens when an action is pressed, by chip, palette, shortcut or `/`.

use leptos::prelude::*;

use super::ask::ask_first;
use crate::{
    model::{
        action::{Action, Kind, Mode, Pressed, Shown},
        fields::Fields,
        ids::{RunId, SessionId},
        input,
        run::Run,
        toolbox::Toolbox,
    },
    rpc,
    ui::{
        kit::{Choice, Dialogs, Icon, Requests, Toasts, dom},
        state::{CardRequest, CurrentProject, Draft, OpenChat},
    },
};

pub fn icon_of(action: &Action) -> Icon {
    match &action.kind {
        Kind::Command(command) if command.long_running => Icon::Play,
        Kind::Command(_) => Icon::Command,
        Kind::Prompt(prompt) if prompt.mode == Mode::Insert => Icon::Insert,
        Kind::Prompt(_) => Icon::Prompt,
    }
}

/// Presses actions in the open session.
#[derive(Clone, Copy)]
pub struct Presser {
    pub(super) chat: OpenChat,
    pub(super) draft: Draft,
    pub(super) project: CurrentProject,
    pub(super) toolbox: RwSignal<Toolbox>,
    pub(super) dialogs: Dialogs,
    pub(super) requests: Requests,
    pub(super) toasts: Toasts,
}

pub fn use_presser() -> Presser {
    Presser {
        chat: expect_context(),
        draft: expect_context(),
        project: expect_context(),
        toolbox: expect_context(),
        dialogs: expect_context(),
        requests: expect_context(),
        toasts: expect_context(),
    }
}

/// What is pressed, and where.
#[derive(Clone)]
struct Press {
    session_id: SessionId,
    worktree: Option<String>,
    shown: Shown,
    with_input: bool,
}

impl Presser {
    /// The actions that can be pressed here, up to `limit`.
    pub fn offered(self, limit: usize) -> Vec<Action> {
        let offered = |id| {
            self.toolbox
                .read()
                .offered_in(&id)
                .take(limit)
                .cloned()
                .collect()
        };
        self.project.id().map_or_default(offered)
    }

    pub fn can_verify(self) -> bool {
        self.project
            .id()
            .is_some_and(|id| self.toolbox.read().offered_in(&id).any(Action::verifies))
    }

    pub fn with_shortcut(self, keys: &str) -> Option<Action> {
        self.toolbox
            .read()
            .offered_in(&self.project.id()?)
            .find(|action| action.shortcut.as_deref() == Some(keys))
            .cloned()
    }

    pub fn choices(self) -> Vec<Choice> {
        let choice = |action: Action| {
            let detail = if self.would_stop(&action) {
                "Stop it"
            } else {
                action.body()
            };
            let pressed = action.clone();
            Choice::new(self.icon(&action), &action.name, detail, move || {
                self.press(&pressed)
            })
            .with_keys(action.shortcut)
        };
        self.offered(usize::MAX).into_iter().map(choice).collect()
    }

    pub(super) fn running(self, action: &Action) -> Option<RunId> {
        self.chat.chip(&action.id)?.running
    }

    pub fn would_stop(self, action: &Action) -> bool {
        action.is_long_running() && self.running(action).is_some()
    }

    /// Of what a press would do now.
    pub fn icon(self, action: &Action) -> Icon {
        if self.would_stop(action) {
            Icon::Stop
        } else {
            icon_of(action)
        }
    }

    pub fn press(self, action: &Action) {
        match self.running(action) {
            Some(run_id) if action.is_long_running() => {
                let stopped = format!("Stopped \"{}\".", action.name);
                self.requests.send(async move {
                    rpc::stop_run(run_id)
                        .await
                        .map(|()| self.toasts.note(stopped))
                });
            }
            Some(run_id) => self
                .chat
                .card_request
                .set(Some(CardRequest::Reveal(run_id))),
            None => self.begin(action.clone(), None, false),
        }
    }

    pub(super) fn note_running(self, name: &str) {
        self.toasts.note(format!("\"{name}\" is already running."));
    }

    /// With `earlier`, in that run's folder and with its values, as long as the action takes them.
    pub(super) fn begin(self, action: Action, earlier: Option<&Run>, with_input: bool) {
        let worktree = earlier.and_then(Run::worktree).map(String::from);
        let given = earlier.map(Run::input_fields);
        let Some(session_id) = self.chat.session_id() else {
            return;
        };
        let has_values = given.as_ref().map_or(action.inputs.is_empty(), |given| {
            input::resolve(&action.inputs, given).is_ok()
        });
        let asks = action.confirm || !has_values;
        let folder = worktree
            .clone()
            .or_else(|| Some(self.project.0.get()?.path))
            .unwrap_or_default();
        let press = Press {
            session_id,
            worktree,
            shown: Shown { action, folder },
            with_input,
        };
        if asks {
            self.ask(press, given)
        } else {
            self.perform(press, given.unwrap_or_default())
        }
    }

    fn ask(self, press: Press, given: Option<Fields>) {
        ask_first(self.dialogs, press.shown.clone(), given, move |given| {
            self.perform(press.clone(), given)
        });
    }

    fn perform(self, press: Press, given: Fields) {
        let action = &press.shown.action;
        if action
            .prompt()
            .is_some_and(|prompt| prompt.mode == Mode::Insert)
        {
            return match action.filled(&given) {
                Ok(text) => self.draft.insert(&text),
                Err(error) => self.toasts.error(error.message),
            };
        }
        self.chat.scroll_to_end();
        if press.with_input || action.is_interactive() {
            self.chat.started_with_input.set_value(dom::now_ms());
        }
        self.requests.send_once(
            format!("press {} in {}", action.id, press.session_id),
            async move {
                let Press {
                    session_id,
                    worktree,
                    shown,
                    with_input,
                } = press.clone();
                let Action { id, name, .. } = shown.action.clone();
                let pressed = if shown.action.prompt().is_some() {
                    rpc::send_action(session_id, id, given.clone(), Some(shown)).await?
                } else {
                    rpc::start_run(
                        session_id,
                        id,
                        given.clone(),
                        worktree,
                        Some(shown),
                        with_input,
                    )
                    .await?
                };
                match pressed {
                    Pressed::Done => {}
                    Pressed::WasRunning => self.note_running(&name),
                    Pressed::Changed(shown) => {
                        self.toasts
                            .note(format!("\"{name}\" has changed, so look at it again."));
                        self.ask(
                            Press {
                                shown: *shown,
                                ..press
                            },
                            Some(given),
                        );
                    }
                }
                Ok(())
            },
        );
    }
}
