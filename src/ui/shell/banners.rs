//! What stays above every page for as long as it is wrong.

use leptos::prelude::*;

use crate::{
    model::toolbox::Toolbox,
    ui::{
        kit::Icon,
        state::{Connection, use_toolbox, use_workspace},
    },
};

#[component]
pub fn Banners() -> impl IntoView {
    let connection = expect_context::<Connection>();
    let toolbox = use_toolbox();
    let workspace = use_workspace();
    let lines = Memo::new(move |_| {
        let workspace = workspace.read();
        let projects = workspace
            .problems
            .iter()
            .take(3)
            .map(|problem| format!("projects.json: {problem}"));
        workspace
            .storage_fault
            .clone()
            .into_iter()
            .chain(broken_file(&toolbox.read()))
            .chain(projects)
            .collect::<Vec<_>>()
    });
    let banner = |text: String| {
        view! {
            <p class="banner" role="alert">
                <Icon icon=Icon::Alert />
                <span>{text}</span>
            </p>
        }
    };
    view! {
        {move || lines.get().into_iter().map(banner).collect_view()}
        <div class="offline" role="status">
            <Show when=move || !connection.is_online.get()>
                <p>
                    <Icon icon=Icon::Spinner />
                    "Offline. Reconnecting…"
                    <a href="" rel="external">
                        "Reload"
                    </a>
                </p>
            </Show>
        </div>
    }
    .into_any()
}

fn broken_file(toolbox: &Toolbox) -> Option<String> {
    let effect = if toolbox.actions.is_empty() {
        "no actions are loaded"
    } else {
        "its last good actions are in use"
    };
    toolbox
        .broken
        .as_ref()
        .map(|problem| format!("quick-actions.json cannot be read, so {effect}. {problem}"))
}
