//! What counts as a press. A key that is held, the second half of a double click, and a click that was
//! aimed at what a button was a moment ago, do not.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, Event, KeyboardEvent, MouseEvent};

/// Longer than it takes to see a change and hold back a click.
const REACTION: Duration = Duration::from_millis(600);

/// Stops such events before any control gets them.
pub fn ignore_unmeant() {
    let listener = Closure::<dyn Fn(Event)>::new(|event: Event| {
        if is_unmeant(&event) == Some(true) {
            event.prevent_default();
            event.stop_propagation();
        }
    });
    for name in ["click", "keydown"] {
        let _ =
            window().add_event_listener_with_callback_and_bool(name, listener.as_ref().unchecked_ref(), true);
    }
    listener.forget();
}

fn is_unmeant(event: &Event) -> Option<bool> {
    let target: Element = event.target()?.dyn_into().ok()?;
    let is_in = |selector| target.closest(selector).ok().flatten().is_some();
    if let Some(click) = event.dyn_ref::<MouseEvent>() {
        return Some(
            is_in("button[aria-disabled=true]") || (click.detail() > 1 && is_in("button:not([data-steps])")),
        );
    }
    let key = event.dyn_ref::<KeyboardEvent>().filter(|key| key.repeat())?;
    Some(match key.key().as_str() {
        // There a held Enter makes new lines, or steps through matches.
        "Enter" if is_in("textarea[data-draft]") => !key.shift_key(),
        "Enter" => !is_in("textarea, [type=search], [data-steps]"),
        " " => is_in("button"),
        _ => false,
    })
}

/// True for a moment after `holds` has stopped holding. A button that changes then is `aria-disabled` meanwhile.
pub fn just_ended(holds: impl Fn() -> bool + 'static) -> RwSignal<bool> {
    let is_fresh = RwSignal::new(false);
    let note = move |holds: &bool, held: Option<&bool>, _| {
        if held == Some(&true) && !holds {
            is_fresh.set(true);
            set_timeout(move || _ = is_fresh.try_set(false), REACTION);
        }
    };
    Effect::watch(holds, note, false);
    is_fresh
}
