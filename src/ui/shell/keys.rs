//! Shortcuts that work wherever the focus is.

use leptos::{ev, prelude::*};
use leptos_use_event_listener::use_event_listener;
use leptos_use_window::use_window;
use wasm_bindgen::JsCast;

use super::palette::Palette;
use crate::{
    model::shortcut,
    ui::{
        kit::{Dialogs, SidebarOpen, dom},
        quick_actions::use_presser,
        state::Draft,
    },
};

pub fn listen() {
    let dialogs = expect_context::<Dialogs>();
    let draft = expect_context::<Draft>();
    let SidebarOpen(is_sidebar_open) = expect_context();
    let presser = use_presser();
    _ = use_event_listener(use_window(), ev::keydown, move |event| {
        // Autofill sends key events that have no key.
        let is_key = event.is_instance_of::<web_sys::KeyboardEvent>();
        if !is_key
            || event.default_prevented()
            || event.repeat()
            || event.get_modifier_state("AltGraph")
        {
            return;
        }
        match dom::pressed_shortcut(&event).as_str() {
            keys if shortcut::PALETTE.contains(&keys) && dialogs.is_open() => dialogs.close(),
            keys if shortcut::PALETTE.contains(&keys) => dialogs.open(Palette),
            "Escape" => return is_sidebar_open.set(false),
            _ if dialogs.is_open() || !draft.is_shown() => return,
            shortcut::RERUN => presser.rerun_last(),
            keys => match presser.with_shortcut(keys) {
                Some(action) => presser.press(&action),
                None => return,
            },
        }
        event.prevent_default();
    });
}
