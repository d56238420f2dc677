//! The composer and the transcript, for the parts of the page that act on them from outside.

use std::time::Duration;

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

/// Announced as typing is, so that the draft is saved and the list follows.
pub fn set_draft(text: &str) {
    if let Some((composer, typed)) = composer().zip(web_sys::Event::new("input").ok()) {
        composer.set_value(text);
        typed.init_event_with_bubbles("input", true);
        let _ = composer.dispatch_event(&typed);
    }
}

/// Puts text after the draft, as a paragraph of its own. The focus and the caret stay where they are.
pub fn add_to_draft(text: &str) {
    let Some(composer) = composer() else { return };
    // To change the text now would end the word that an input method is composing.
    if composer.has_attribute("data-composing") {
        let text = text.to_owned();
        return set_timeout(move || add_to_draft(&text), Duration::from_millis(100));
    }
    let draft = composer.value();
    if draft.is_empty() {
        return set_draft(text);
    }
    let [start, end] =
        [composer.selection_start(), composer.selection_end()].map(|at| at.ok().flatten().unwrap_or(0));
    if has_focus(&composer) {
        let _ = composer.set_selection_range(u32::MAX, u32::MAX);
        insert_in_draft(&["\n\n", text].concat());
    } else {
        set_draft(&[&draft, "\n\n", text].concat());
    }
    let _ = composer.set_selection_range(start, end);
}

/// As `add_to_draft`, for text that nobody asked for just now. It waits for a pause in the typing, and for
/// the end of a slash command, so that an Enter does not send what the person has not seen.
pub fn offer_in_draft(text: String) {
    fn wait(composer: HtmlTextAreaElement, earlier: &str, text: String) {
        let draft = composer.value();
        if draft.starts_with('/') || (has_focus(&composer) && draft != earlier) {
            let again = move || _ = composer.is_connected().then(|| wait(composer, &draft, text));
            set_timeout(again, Duration::from_secs(1));
        } else {
            add_to_draft(&text);
            if draft.is_empty() {
                let _ = composer.set_attribute("data-offered", &text);
            }
        }
    }
    if let Some(composer) = composer() {
        wait(composer, "", text);
    }
}

/// For the first key after an offer, which would otherwise join the offer's last word.
pub fn set_apart_from_offer(key: &web_sys::InputEvent) {
    let Some(composer) = composer() else { return };
    let Some(offer) = composer.get_attribute("data-offered") else { return };
    let _ = composer.remove_attribute("data-offered");
    let end = u32::try_from(offer.encode_utf16().count()).ok();
    let is_at_end = composer.value() == offer && composer.selection_start().ok().flatten() == end;
    let begins_word = key.data().is_some_and(|typed| !typed.starts_with(char::is_whitespace));
    if is_at_end && begins_word && !offer.ends_with(char::is_whitespace) {
        composer.set_value(&(offer + "\n\n"));
    }
}

fn has_focus(element: &Element) -> bool {
    document().active_element().as_ref() == Some(element)
}

/// As `add_to_draft`, when the person has asked for the text and will go on from its end.
pub fn resume_draft_with(text: &str) {
    add_to_draft(text);
    if let Some(composer) = composer() {
        let _ = composer.set_selection_range(u32::MAX, u32::MAX);
        let _ = composer.focus();
    }
}

/// As if typed at the caret, so that the browser's undo takes it back. A selection is kept, not replaced.
pub fn insert_in_draft(text: &str) {
    let Some(composer) = composer() else { return };
    let _ = composer.focus();
    let _ = composer.set_selection_start(composer.selection_end().unwrap_or_default());
    // Under a dialog the composer cannot take the focus, and the text would land in the dialog.
    if has_focus(&composer) {
        let _ = document().unchecked_into::<HtmlDocument>().exec_command_with_show_ui_and_value(
            "insertText",
            false,
            text,
        );
    }
}
