//! The composer and the transcript, for the parts of the page that act on them from outside.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDocument, HtmlTextAreaElement};

use super::dom;

/// The transcript is laid out from the bottom, where its scroll position is zero.
pub fn scroll_to_end() {
    if let Some(transcript) = dom::find::<Element>(".transcript") {
        transcript.set_scroll_top(0);
    }
}

pub fn composer() -> Option<HtmlTextAreaElement> {
    dom::find("textarea[data-draft]")
}

/// For a control that is about to go, and would take the focus with it.
pub fn focus_composer() {
    dom::focus_soon("textarea[data-draft]".into());
}

pub fn is_chat_open() -> bool {
    composer().is_some()
}

/// As if typed at the caret, so that the browser's undo takes it back. A selection is kept, not replaced.
pub fn insert_in_draft(text: &str) {
    let Some(composer) = composer() else { return };
    let _ = composer.focus();
    let _ = composer.set_selection_start(composer.selection_end().unwrap_or_default());
    // Under a dialog the composer cannot take the focus, and the text would land in the dialog.
    if document().active_element().as_ref() == Some(&composer) {
        let _ = document().unchecked_into::<HtmlDocument>().exec_command_with_show_ui_and_value(
            "insertText",
            false,
            text,
        );
    }
}
