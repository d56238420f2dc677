//! Shortcuts that work wherever the focus is.

use leptos::{ev, prelude::*};

use super::palette::open_palette;
use crate::{
    model::shortcut,
    ui::{
        kit::{close_dialog, dom, is_chat_open},
        quick_actions::{press, rerun_last},
        state::App,
    },
};

pub fn listen(app: App) {
    window_event_listener(ev::keydown, move |event| {
        // Autofill sends key events that have no key.
        let is_key = wasm_bindgen::JsCast::is_instance_of::<web_sys::KeyboardEvent>(&event);
        if !is_key || event.default_prevented() || event.repeat() || event.get_modifier_state("AltGraph") {
            return;
        }
        let (keys, has_dialog) =
            (dom::pressed_shortcut(&event), dom::find::<web_sys::Element>("dialog[open]").is_some());
        let is_palette = shortcut::PALETTE.contains(&keys.as_str());
        let action = || {
            let project_id = app.project_id();
            let toolbox = app.toolbox.read();
            toolbox
                .actions
                .iter()
                .find(|action| action.shortcut.as_ref() == Some(&keys) && action.is_offered_in(&project_id))
                .cloned()
        };
        match untrack(action) {
            _ if is_palette && has_dialog => close_dialog(app),
            _ if is_palette => open_palette(app),
            _ if keys == "Escape" => return app.is_sidebar_open.set(false),
            _ if has_dialog || !is_chat_open() => return,
            _ if keys == shortcut::RERUN => untrack(|| rerun_last(app)),
            Some(action) => untrack(|| press(app, &action)),
            None => return,
        }
        event.prevent_default();
    });
}
