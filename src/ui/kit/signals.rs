use leptos::prelude::*;

/// As `set`, but an equal value redraws nothing.
pub fn set_if_changed<T: PartialEq>(signal: &impl Update<Value = T>, value: T) {
    signal.maybe_update(|old| {
        let is_new = *old != value;
        *old = value;
        is_new
    });
}
