use leptos::prelude::*;

use crate::ui::kit::storage;

/// To the other theme, or back to following the system when that is the same.
/// `public/before-hydration.js` applies the stored one before the first paint.
pub fn switch_theme() {
    let Some(html) = document().document_element() else {
        return;
    };
    let system = window()
        .match_media("(prefers-color-scheme: dark)")
        .ok()
        .flatten();
    let opposite = if system.is_some_and(|dark| dark.matches()) {
        "light"
    } else {
        "dark"
    };
    let theme = if html.get_attribute("data-theme").as_deref() == Some(opposite) {
        ""
    } else {
        opposite
    };
    _ = html.set_attribute("data-theme", theme);
    storage::remember("theme", theme);
}
