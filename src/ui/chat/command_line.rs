//! The composer while it holds a shell command: its keys, and the commands that ↑ recalls.

use leptos::{ev, prelude::*};
use web_sys::{HtmlTextAreaElement, InputEvent};

use crate::{
    model::{ids::SessionId, run::Run},
    rpc,
    ui::{
        kit::{Button, Requests, storage},
        quick_actions::Presser,
        state::{CommandMode, CurrentProject, Draft, use_workspace},
    },
};

type Command = (String, CommandMode);

#[derive(Clone, Copy)]
pub struct CommandLine {
    draft: Draft,
    project: CurrentProject,
    requests: Requests,
    is_offered: bool,
    /// Where the tab keeps this session's command through a reload.
    key: StoredValue<String>,
    /// What was being typed, and then the earlier commands. Empty until ↑ has fetched them.
    recalled: StoredValue<Vec<Command>>,
    position: StoredValue<usize>,
}

impl CommandLine {
    pub fn new(session_id: &SessionId) -> Self {
        Self {
            draft: expect_context(),

            project: expect_context(),
            requests: expect_context(),
            is_offered: !use_workspace().read_untracked().minimal_ui,
            key: StoredValue::new(format!("command:{session_id}")),
            recalled: StoredValue::default(),
            position: StoredValue::default(),
        }
    }

    pub fn is_open(self) -> bool {
        self.draft.command.read().is_some()
    }

    /// For a composer that has just been drawn, and has its message back.
    pub fn restore(self) {
        self.draft.command.set(None);
        self.draft.left_command.set_value(None);
        let Some(composer) = self
            .draft
            .element
            .get_untracked()
            .filter(|_| self.is_offered)
        else {
            return;
        };
        let kept = storage::recall_in_tab::<Command>(&self.key.read_value());
        // `public/before-hydration.js` notes what the person did while the page showed no command.
        match kept {
            Some((text, mode)) if !composer.has_attribute("data-used-early") => {
                self.draft.begin_command(&text, mode)
            }
            kept => self.draft.left_command.set_value(kept),
        }
        let text = composer.value();
        if let Some(command) = text
            .strip_prefix('!')
            .filter(|_| composer.has_attribute("data-began-with-bang"))
        {
            self.draft.set("");
            self.begin(command);
        }
    }

    fn begin(self, text: &str) {
        self.draft.begin_command(
            text,
            CommandMode {
                from: None,
                was_typed: true,
            },
        );
    }

    /// Only a key counts: pasted and inserted text is always a message.
    pub fn begin_on_bang(self, event: &InputEvent) {
        let is_bang = event.input_type() == "insertText" && event.data().as_deref() == Some("!");
        if is_bang && self.is_offered && !self.is_open() && self.draft.text().is_empty() {
            event.prevent_default();
            self.begin("");
        }
    }

    pub fn note_text(self) {
        let command = self
            .draft
            .command
            .get_untracked()
            .map(|mode| (self.draft.text(), mode));
        storage::remember_in_tab(&self.key.read_value(), command.as_ref());
        if command.is_none() {
            self.recalled.write_value().clear();
            self.position.set_value(0);
        }
    }

    pub fn run(self, presser: &Presser) {
        let from = self.draft.command.get().and_then(|mode| mode.from);
        let draft = self.draft;
        presser.run_command(draft.text(), from, false, move || {
            draft.end_command();
            draft.typed_at.set_value(0);
            draft.left_command.set_value(None);
        });
    }

    /// What was typed after a `!` stays, as the message that it may have been.
    fn leave(self) {
        let text = self.draft.text();
        let is_own = self
            .draft
            .command
            .get()
            .is_some_and(|mode| mode.was_typed && mode.from.is_none());
        let before_recall = self
            .recalled
            .read_value()
            .first()
            .cloned()
            .filter(|_| self.position.get_value() > 0);
        self.draft.end_command();
        if before_recall.is_some() {
            self.draft.left_command.set_value(before_recall);
        }
        if is_own && !text.is_empty() {
            self.draft.set(&format!("!{text}"));
        }
        self.draft.focus();
    }

    /// Says whether the key was one of its own.
    pub fn takes(self, event: &ev::KeyboardEvent) -> bool {
        let composer = event_target::<HtmlTextAreaElement>(event);
        let text = composer.value();
        // In a command of several lines, the arrows move the caret until it is at an end.
        let caret = composer.selection_start().ok().flatten().unwrap_or(0) as usize;
        let is_at = |end| !text.contains('\n') || caret == end;
        match event.key().as_str() {
            _ if !self.is_open() => return false,
            "Escape" => self.leave(),
            "Backspace" if text.is_empty() && !event.repeat() => self.leave(),
            "ArrowUp" if is_at(0) => self.recall(1),
            "ArrowDown" if is_at(text.encode_utf16().count()) => self.recall(-1),
            _ => return false,
        }
        true
    }

    fn recall(self, steps: isize) {
        let from = self.position.get_value();
        self.position.set_value(from.saturating_add_signed(steps));
        let now = (
            self.draft.text(),
            self.draft.command.get().unwrap_or_default(),
        );
        if let Some(shown) = self.recalled.write_value().get_mut(from) {
            *shown = now.clone();
        }
        if !self.recalled.read_value().is_empty() {
            return self.show_recalled();
        }
        let Some(project_id) = self.project.id().filter(|_| from == 0 && steps > 0) else {
            return;
        };
        self.requests.send(async move {
            let earlier = rpc::recent_one_offs(project_id).await?.into_iter();
            let earlier = earlier.map(|run| {
                (
                    run.command.clone(),
                    CommandMode {
                        from: Some(run),
                        was_typed: false,
                    },
                )
            });
            let left = self
                .draft
                .left_command
                .get_value()
                .filter(|(text, _)| !text.is_empty());
            let is_waiting =
                self.draft.command.read_untracked().is_some() && self.draft.text() == now.0;
            if is_waiting
                && self
                    .recalled
                    .try_set_value([now].into_iter().chain(left).chain(earlier).collect())
                    .is_none()
            {
                self.show_recalled();
            }
            Ok(())
        });
    }

    fn show_recalled(self) {
        let position = self
            .position
            .get_value()
            .min(self.recalled.read_value().len() - 1);
        self.position.set_value(position);
        let (text, mode) = self.recalled.read_value()[position].clone();
        self.draft.show_command(&text, mode);
    }
}

/// Says what the composer has become.
#[component]
pub fn CommandHint(line: CommandLine) -> impl IntoView {
    let text = move || {
        let from = line.draft.command.get().and_then(|mode| mode.from);
        let is_private = from.as_ref().is_some_and(Run::is_private);
        let kind = if is_private {
            "A private shell command"
        } else {
            "A shell command"
        };
        let folder = from
            .as_ref()
            .and_then(|run| run.worktree())
            .unwrap_or("the project's folder");
        let arguments = from
            .as_ref()
            .map(|run| run.arguments.join(" "))
            .filter(|all| !all.is_empty());
        let arguments = arguments.map_or_default(|all| format!(" \"$@\" is {all}."));
        format!("{kind}, in {folder}.{arguments}")
    };
    view! {
        <div class="buttons grow">
            <p id="command-hint" class="hint" role="status">
                {text}
                <span class="for-keyboards">" ↑ recalls, Esc leaves."</span>
            </p>
        </div>
        <Button class="quiet" on_click=move || line.leave()>
            "Cancel"
        </Button>
    }
}
