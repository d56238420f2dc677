//! What the browser keeps. Where storage is blocked or full, nothing is kept.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::from_json;

pub fn recall(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

pub fn remember(key: &str, value: &str) {
    _ = window()
        .local_storage()
        .ok()
        .flatten()
        .map(|storage| storage.set_item(key, value));
}

/// What only this tab knows. It outlives a reload.
pub fn recall_in_tab<T: DeserializeOwned>(key: &str) -> Option<T> {
    from_json(&window().session_storage().ok()??.get_item(key).ok()??)
}

/// `None` forgets it.
pub fn remember_in_tab(key: &str, value: Option<&impl Serialize>) {
    let Ok(Some(storage)) = window().session_storage() else {
        return;
    };
    _ = match value.and_then(|value| serde_json::to_string(value).ok()) {
        Some(json) => storage.set_item(key, &json),
        None => storage.remove_item(key),
    };
}

/// A signal whose value outlives a reload of this tab. Unlike with `use_session_storage`,
/// `after_reload` can change what comes back before anything sees it.
pub fn signal_in_tab<T>(key: &'static str, after_reload: fn(&mut T)) -> RwSignal<T>
where
    T: Default + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let signal = RwSignal::new(T::default());
    Effect::new(move |earlier: Option<()>| {
        if let Some(mut kept) = earlier.is_none().then(|| recall_in_tab(key)).flatten() {
            after_reload(&mut kept);
            signal.set(kept);
        }
        signal.with(|value| remember_in_tab(key, Some(value)));
    });
    signal
}
