//! Small things that are asked of the browser.

use leptos::{html::ElementType, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent, js_sys};

use crate::model::shortcut;

/// Focuses an element once it has been drawn.
pub fn focus_soon<E>(element: NodeRef<E>)
where
    E: ElementType + 'static,
    E::Output: JsCast + Clone + AsRef<HtmlElement>,
{
    request_animation_frame(move || {
        _ = element
            .try_get_untracked()
            .flatten()
            .map(|element| AsRef::<HtmlElement>::as_ref(&element).focus());
    });
}

pub fn has_focus(element: &Element) -> bool {
    document().active_element().as_ref() == Some(element)
}

/// For elements that have no `NodeRef`: those of a list, or of HTML from the server.
pub fn find_all(within: &Element, selector: &str) -> Vec<HtmlElement> {
    let Ok(nodes) = within.query_selector_all(selector) else {
        return Vec::new();
    };
    (0..nodes.length())
        .filter_map(|index| nodes.get(index)?.dyn_into().ok())
        .collect()
}

/// Scrolls no further than it must.
pub fn reveal(element: &Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Tells the scripts in `public`.
pub fn dispatch(event: &str) {
    _ = web_sys::Event::new(event).map(|event| window().dispatch_event(&event));
}

#[allow(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "whole milliseconds since 1970"
)]
pub fn now_ms() -> u64 {
    js_sys::Date::now() as u64
}

/// The time of day for today, and the date too for other days.
#[allow(clippy::cast_precision_loss, reason = "milliseconds since 1970 fit")]
pub fn local_time(ms: u64) -> String {
    let date = js_sys::Date::new(&(ms as f64).into());
    let locale = window().navigator().language().unwrap_or("en".into());
    if date.to_date_string() == js_sys::Date::new_0().to_date_string() {
        date.to_locale_time_string(&locale).into()
    } else {
        date.to_locale_string(&locale, &wasm_bindgen::JsValue::UNDEFINED)
            .into()
    }
}

/// The key press as shortcuts are spelt. Alt and Shift can change the character, so then the
/// physical key counts.
pub fn pressed_shortcut(event: &KeyboardEvent) -> String {
    let key = event.key();
    let code = event.code();
    let physical = code
        .strip_prefix("Key")
        .or(code.strip_prefix("Digit"))
        .or((code == "Space").then_some("Space"));
    let is_plain = key.len() == 1 && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let held = [
        event.ctrl_key(),
        event.alt_key(),
        event.shift_key(),
        event.meta_key(),
    ];
    shortcut::spell(held, physical.filter(|_| !is_plain).unwrap_or(&key))
}

/// `None` in a browser without notifications.
pub fn notification_permission() -> Option<web_sys::NotificationPermission> {
    window()
        .get("Notification")
        .map(|_| web_sys::Notification::permission())
}
