//! What the app says outside any page: banners that stay, and toasts that go.

use std::time::Duration;

use leptos::prelude::*;

use crate::ui::{
    kit::{Erase, Icon, button, icon_button},
    state::{Toast, use_app},
};

#[component]
pub fn Banners() -> impl IntoView {
    let app = use_app();
    let lines = Memo::new(move |_| {
        let broken = app.toolbox.with(|toolbox| toolbox.broken.clone());
        let broken = broken.map(|problem| {
            format!("quick-actions.json cannot be read, so its last good actions are in use. {problem}")
        });
        let projects = app.workspace.with(|workspace| workspace.problems.clone());
        broken
            .into_iter()
            .chain(projects.into_iter().take(3).map(|problem| format!("projects.json: {problem}")))
            .collect::<Vec<_>>()
    });
    let banner =
        |text: String| view! { <p class="banner" role="alert">{Icon::Alert.view()} <span>{text}</span></p> };
    view! {
        {move || lines.get().into_iter().map(banner).collect_view()}
        <div class="offline" role="status">
            {move || (!app.is_online.get()).then(|| view! { <p>{Icon::Spinner.view()} "Offline. Reconnecting…" <a href="" rel="external">"Reload"</a></p> })}
        </div>
    }
    .erase()
}

#[component]
pub fn Toasts() -> impl IntoView {
    let app = use_app();
    Effect::new(move |earlier: Option<Option<TimeoutHandle>>| {
        if let Some(timer) = earlier.flatten() {
            timer.clear();
        }
        let seconds = app.toast.with(|toast| {
            toast.as_ref().map(|toast| if toast.is_error || toast.undo.is_some() { 15 } else { 3 })
        })?;
        set_timeout_with_handle(move || app.toast.set(None), Duration::from_secs(seconds)).ok()
    });
    let toast = move |Toast { text, is_error, undo }| {
        let undo = undo.map(|undo| {
            button("", None, "Undo", move || {
                app.toast.set(None);
                undo();
            })
        });
        view! {
            <div class="toast" class:problem=is_error>
                {is_error.then(|| Icon::Alert.view())} <span>{text}</span> {undo}
                {icon_button(Icon::Cross, "Dismiss", move || app.toast.set(None))}
            </div>
        }
    };
    view! {
        <div class="toasts" role="status">{move || app.toast.get().map(toast)}</div>
        <div class="visually-hidden" aria-live="polite">{move || app.announcement.get()}</div>
    }
    .erase()
}
