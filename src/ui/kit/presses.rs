//! What counts as a press. A key that is held, the second half of a double click, and a click that
//! was aimed at what a button was a moment ago, do not.

use leptos::{ev, prelude::*};
use leptos_use_event_listener::{UseEventListenerOptions, use_event_listener_with_options};
use leptos_use_timeout_fn::{UseTimeoutFnReturn, use_timeout_fn};
use leptos_use_window::use_window;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, KeyboardEvent, MouseEvent};

/// Longer than it takes to see a change and hold back a click.
const REACTION_MS: f64 = 600.0;

/// Stops such events before any control gets them.
pub fn ignore_unmeant() {
    let filter = |event: Event| {
        if is_unmeant(&event) == Some(true) {
            event.prevent_default();
            event.stop_propagation();
        }
    };
    for name in ["click", "keydown"] {
        let options = UseEventListenerOptions::default().capture(true);
        _ = use_event_listener_with_options(use_window(), ev::Custom::new(name), filter, options);
    }
}

fn is_unmeant(event: &Event) -> Option<bool> {
    let target: Element = event.target()?.dyn_into().ok()?;
    let is_in = |selector| target.closest(selector).ok().flatten().is_some();
    if let Some(click) = event.dyn_ref::<MouseEvent>() {
        return Some(
            is_in("button[aria-disabled=true]")
                || (click.detail() > 1 && is_in("button:not([data-repeats])")),
        );
    }
    let key = event
        .dyn_ref::<KeyboardEvent>()
        .filter(|key| key.repeat())?;
    Some(match key.key().as_str() {
        // A held Enter may make new lines, or step through matches.
        "Enter" if is_in("textarea[data-draft]") => !key.shift_key(),
        "Enter" if is_in(".card-keys") => true,
        "Enter" => !is_in("textarea, [type=search], [data-repeats]"),
        " " => is_in("button"),
        _ => false,
    })
}

/// True for a moment after `holds` has stopped holding. A button that changes then is disabled
/// meanwhile.
pub fn use_just_ended(holds: Memo<bool>) -> Signal<bool> {
    let UseTimeoutFnReturn {
        start, is_pending, ..
    } = use_timeout_fn(|()| {}, REACTION_MS);
    Effect::new(move |held: Option<bool>| {
        if !holds.get() && held == Some(true) {
            start(());
        }
        holds.get()
    });
    is_pending
}
