//! What the app says outside any page: banners that stay, and toasts that go.

use std::time::Duration;

use leptos::prelude::*;

use crate::ui::{
    kit::{Erase, Icon, icon_button},
    state::{Toast, use_app},
};

#[component]
pub fn Banners() -> impl IntoView {
    let app = use_app();
    let lines = Memo::new(move |_| {
        let broken = app.toolbox.with(|toolbox| {
            let effect = if toolbox.actions.is_empty() {
                "no actions are loaded"
            } else {
                "its last good actions are in use"
            };
            toolbox
                .broken
                .as_ref()
                .map(|problem| format!("quick-actions.json cannot be read, so {effect}. {problem}"))
        });
        let projects = app.workspace.with(|workspace| workspace.problems.clone());
        (app.workspace.with(|workspace| workspace.storage_fault.clone()).into_iter())
            .chain(broken)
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
        let seconds =
            app.toast.with(|toast| toast.as_ref().map(|toast| if toast.is_error { 15 } else { 3 }))?;
        set_timeout_with_handle(move || app.toast.set(None), Duration::from_secs(seconds)).ok()
    });
    let toast = move |Toast { text, is_error }| {
        view! {
            <div class="toast" class:problem=is_error>
                {is_error.then(|| Icon::Alert.view())} <span>{text}</span>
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
