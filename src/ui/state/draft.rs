//! The composer's text, for the parts of the page that act on it.
//!
//! The text box owns its text, so hydration never overwrites early typing. `public/drafts.js`
//! stores it.

use std::time::Duration;

use leptos::{html, prelude::*};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, HtmlTextAreaElement, InputEvent};

use crate::{
    model::run::Run,
    ui::kit::{dom, storage},
};

const NEW_PARAGRAPH: &str = "\n\n";

#[derive(Clone, Copy, Default)]
pub struct Draft {
    pub element: NodeRef<html::Textarea>,
    /// An input method is in the middle of a word.
    pub is_composing: StoredValue<bool>,
    /// When the person last typed in it.
    pub typed_at: StoredValue<u64>,
    /// Set while the text is a shell command, and no message.
    pub command: RwSignal<Option<CommandMode>>,
    /// The message that was in the composer when that began.
    set_aside: StoredValue<String>,
    /// A command that was left without being run.
    pub left_command: StoredValue<Option<(String, CommandMode)>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandMode {
    /// The run that the command is made from.
    pub from: Option<Run>,
    /// It began with a `!`, which may have been meant as a message's first character.
    pub was_typed: bool,
}

/// The composer as a command line. `public/drafts.js` leaves the stored message alone meanwhile.
impl Draft {
    /// A command that is being typed is kept for ↑.
    pub fn begin_command(self, text: &str, mode: CommandMode) {
        if !self.text().is_empty() {
            self.end_command();
        }
        self.show_command(text, mode);
    }

    pub fn show_command(self, text: &str, mode: CommandMode) {
        let Some(composer) = self.composer() else {
            return;
        };
        if self.command.read_untracked().is_none() {
            self.set_aside.set_value(composer.value());
        }
        _ = composer.set_attribute("data-command", "");
        self.command.set(Some(mode));
        self.set(text);
        _ = composer.focus();
    }

    /// Brings the message back.
    pub fn end_command(self) {
        let Some((composer, mode)) = self.composer().zip(self.command.get_untracked()) else {
            return;
        };
        self.left_command.set_value(Some((composer.value(), mode)));
        _ = composer.remove_attribute("data-command");
        self.command.set(None);
        self.set(&self.set_aside.get_value());
    }
}

impl Draft {
    fn composer(self) -> Option<HtmlTextAreaElement> {
        self.element
            .get_untracked()
            .filter(|composer| composer.is_connected())
    }

    pub fn is_shown(self) -> bool {
        self.composer().is_some()
    }

    pub fn text(self) -> String {
        self.composer().map_or_default(|composer| composer.value())
    }

    /// For a control that is about to go, and would take the focus with it.
    pub fn focus(self) {
        dom::focus_soon(self.element);
    }

    /// It sends an `input` event as typing does, so that the draft is stored and the slash list
    /// follows.
    pub fn set(self, text: &str) {
        if let Some((composer, typed)) = self.composer().zip(web_sys::Event::new("input").ok()) {
            composer.set_value(text);
            typed.init_event_with_bubbles("input", true);
            _ = composer.dispatch_event(&typed);
        }
    }

    /// As if typed at the caret, so that the browser's undo takes it back. A selection is kept, not
    /// replaced.
    pub fn insert(self, text: &str) {
        self.end_command();
        let Some(composer) = self.composer() else {
            return;
        };
        _ = composer.focus();
        _ = composer.set_selection_start(composer.selection_end().unwrap_or_default());
        type_in(&composer, text);
    }

    pub fn before_caret(self) -> String {
        // The caret counts in UTF-16.
        let caret = self.composer().map_or(0, |composer| caret(&composer));
        String::from_utf16_lossy(
            &self
                .text()
                .encode_utf16()
                .take(caret as usize)
                .collect::<Vec<_>>(),
        )
    }

    /// As `insert`, in place of the last `typed` ahead of the caret. The caret keeps its place in
    /// the text.
    pub fn replace(self, typed: &str, text: &str) {
        let before = self.before_caret();
        let Some((composer, at)) = self.composer().zip(before.rfind(typed)) else {
            return;
        };
        let units = |text: &str| u32::try_from(text.encode_utf16().count()).unwrap_or(0);
        let (start, after) = (units(&before[..at]), units(&before[at + typed.len()..]));
        _ = composer.set_selection_range(start, start + units(typed));
        type_in(&composer, text);
        let caret = caret(&composer) + after;
        _ = composer.set_selection_range(caret, caret);
    }

    /// Puts text after the draft, as a paragraph of its own. The focus and the caret stay where
    /// they are.
    pub fn append(self, text: &str) {
        self.end_command();
        let Some(composer) = self.composer() else {
            return;
        };
        // To change the text now would end the word that an input method is composing.
        if self.is_composing.get_value() {
            let text = text.to_owned();
            return set_timeout(move || self.append(&text), Duration::from_millis(100));
        }
        let draft = composer.value();
        if draft.is_empty() {
            return self.set(text);
        }
        let [start, end] = [composer.selection_start(), composer.selection_end()]
            .map(|at| at.ok().flatten().unwrap_or(0));
        if dom::has_focus(&composer) {
            _ = composer.set_selection_range(u32::MAX, u32::MAX);
            self.insert(&[NEW_PARAGRAPH, text].concat());
        } else {
            self.set(&[&draft, NEW_PARAGRAPH, text].concat());
        }
        _ = composer.set_selection_range(start, end);
    }

    /// As `append`, when the person has asked for the text and will go on from its end.
    pub fn append_and_focus(self, text: &str) {
        self.append(text);
        if let Some(composer) = self.composer() {
            _ = composer.set_selection_range(u32::MAX, u32::MAX);
            _ = composer.focus();
        }
    }

    /// Undoes `append`, if the text is still as it was put there.
    pub fn remove_appended(self, text: &str) {
        let draft = self.text();
        let rest = draft.strip_suffix(text).and_then(|rest| {
            if rest.is_empty() {
                Some(rest)
            } else {
                rest.strip_suffix(NEW_PARAGRAPH)
            }
        });
        if let Some(rest) = rest {
            self.set(rest);
        }
    }

    /// As `append`, for text that nobody asked for just now. It waits for a pause in the typing,
    /// and for the end of a slash or shell command, so that an Enter does not send what the person
    /// has not seen.
    pub fn offer(self, text: String) {
        if let Some(composer) = self.composer() {
            self.offer_after_pause(composer, "", text);
        }
    }

    fn offer_after_pause(self, composer: HtmlTextAreaElement, earlier: &str, text: String) {
        let draft = composer.value();
        let is_command = draft.starts_with('/') || self.command.read_untracked().is_some();
        if is_command || (dom::has_focus(&composer) && draft != earlier) {
            let again = move || {
                _ = composer
                    .is_connected()
                    .then(|| self.offer_after_pause(composer, &draft, text))
            };
            return set_timeout(again, Duration::from_secs(1));
        }
        self.append(&text);
        storage::remember_in_tab(&offer_key(&composer), Some(&text));
    }

    /// For the first key at the end of an offer, which would otherwise join the offer's last word.
    pub fn set_apart_from_offer(self, key: &InputEvent) {
        let Some(composer) = self.composer() else {
            return;
        };
        let Some(offer) = storage::recall_in_tab::<String>(&offer_key(&composer)) else {
            return;
        };
        let draft = composer.value();
        let (caret, before) = (caret(&composer), self.before_caret());
        let is_at_its_end = before.ends_with(&offer);
        if is_at_its_end || !draft.contains(&offer) {
            storage::remember_in_tab(&offer_key(&composer), None::<&String>);
        }
        let begins_word = key
            .data()
            .is_some_and(|typed| !typed.starts_with(char::is_whitespace));
        if is_at_its_end && begins_word && !offer.ends_with(char::is_whitespace) {
            composer.set_value(&[&before, NEW_PARAGRAPH, &draft[before.len()..]].concat());
            _ = composer.set_selection_range(caret + 2, caret + 2);
        }
    }
}

fn caret(composer: &HtmlTextAreaElement) -> u32 {
    composer.selection_start().ok().flatten().unwrap_or(0)
}

fn type_in(composer: &HtmlTextAreaElement, text: &str) {
    // Under a dialog the composer cannot take the focus, and the text would land in the dialog.
    if dom::has_focus(composer) {
        _ = document()
            .unchecked_into::<HtmlDocument>()
            .exec_command_with_show_ui_and_value("insertText", false, text);
    }
}

/// Where the tab keeps the text that was last offered in this session's composer.
fn offer_key(composer: &HtmlTextAreaElement) -> String {
    format!(
        "offered:{}",
        composer.get_attribute("data-draft").unwrap_or_default()
    )
}
