//! The browser's own functions, with the error handling that they do not need left out.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent, js_sys};

use crate::model::shortcut;

pub fn find<T: JsCast>(selector: &str) -> Option<T> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

pub fn find_all(within: &Element, selector: &str) -> Vec<HtmlElement> {
    let Ok(nodes) = within.query_selector_all(selector) else { return Vec::new() };
    (0..nodes.length()).filter_map(|index| nodes.get(index)?.dyn_into().ok()).collect()
}

/// Focuses an element once it has been drawn.
pub fn focus_soon(selector: String) {
    request_animation_frame(move || _ = find::<HtmlElement>(&selector).map(|element| element.focus()));
}

pub fn reveal(selector: &str) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    if let Some(element) = find::<Element>(selector) {
        element.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

pub fn recall(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

pub fn remember(key: &str, value: &str) {
    let _ = window().local_storage().ok().flatten().map(|storage| storage.set_item(key, value));
}

/// What only this tab knows. It outlives a reload.
pub fn recall_in_tab<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_str(&window().session_storage().ok()??.get_item(key).ok()??).ok()
}

/// `None` forgets it.
pub fn remember_in_tab(key: &str, value: Option<&impl Serialize>) {
    let Ok(Some(storage)) = window().session_storage() else { return };
    let _ = match value.and_then(|value| serde_json::to_string(value).ok()) {
        Some(json) => storage.set_item(key, &json),
        None => storage.remove_item(key),
    };
}

/// A signal whose value outlives a reload of this tab. `revive` sees what comes back.
pub fn kept_in_tab<T>(key: &'static str, revive: fn(&mut T)) -> RwSignal<T>
where
    T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let signal = RwSignal::new(T::default());
    Effect::new(move |earlier: Option<()>| {
        if let Some(mut kept) = earlier.is_none().then(|| recall_in_tab(key)).flatten() {
            revive(&mut kept);
            signal.set(kept);
        }
        signal.with(|value| remember_in_tab(key, Some(value)));
    });
    signal
}

pub fn announce(event: &str) {
    let _ = web_sys::Event::new(event).map(|event| window().dispatch_event(&event));
}

#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "whole milliseconds since 1970")]
pub fn now_ms() -> u64 {
    js_sys::Date::now() as u64
}

/// The time of day for today, and the date too for other days.
#[allow(clippy::cast_precision_loss, reason = "milliseconds since 1970 fit")]
pub fn local_time(ms: u64) -> String {
    let (date, locale) =
        (js_sys::Date::new(&(ms as f64).into()), window().navigator().language().unwrap_or("en".into()));
    if date.to_date_string() == js_sys::Date::new_0().to_date_string() {
        date.to_locale_time_string(&locale).into()
    } else {
        date.to_locale_string(&locale, &wasm_bindgen::JsValue::UNDEFINED).into()
    }
}

/// The key press as shortcuts are spelt. With Alt or Shift a key types another character, so then its place counts.
pub fn pressed_shortcut(event: &KeyboardEvent) -> String {
    let (key, code) = (event.key(), event.code());
    let place =
        code.strip_prefix("Key").or(code.strip_prefix("Digit")).or((code == "Space").then_some("Space"));
    let is_plain = key.len() == 1 && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let held = [event.ctrl_key(), event.alt_key(), event.shift_key(), event.meta_key()];
    shortcut::spell(held, place.filter(|_| !is_plain).unwrap_or(&key))
}

/// Moves a highlight through a list with the arrow keys, and says whether it did.
pub fn arrow_through(event: &KeyboardEvent, highlighted: RwSignal<usize>, count: usize) -> bool {
    let step = match event.key().as_str() {
        "ArrowDown" if count > 0 => 1,
        "ArrowUp" if count > 0 => count - 1,
        _ => return false,
    };
    event.prevent_default();
    highlighted.update(|index| *index = (*index + step) % count);
    request_animation_frame(|| reveal("[role=option][aria-selected=true]"));
    true
}

/// `None` in a browser without notifications.
pub fn notification_permission() -> Option<web_sys::NotificationPermission> {
    window().get("Notification").map(|_| web_sys::Notification::permission())
}
