//! The session's name and folder, and what can be done with the session.

use leptos::prelude::*;

use crate::{
    rpc,
    ui::{
        kit::{Icon, button, close_dialog, confirm, dialog, icon_button, open_dialog, page_header},
        state::{App, use_app},
    },
};

fn name(app: App) -> String {
    app.session.with(|session| session.as_ref().map(|session| session.name.clone()).unwrap_or_default())
}

#[component]
pub fn ChatHeader() -> impl IntoView {
    let app = use_app();
    let delete = move || {
        let (id, text) = (
            app.session_id(),
            "Whatever runs in it is stopped. Its messages, runs and logs are deleted for good.",
        );
        confirm(app, format!("Delete {}?", name(app)), text, "Delete session", move || {
            app.call_then(rpc::delete_session(id.clone()), move |()| app.go("/"));
        });
    };
    // A dev server's card scrolls away, but its address is wanted all day.
    let served = Memo::new(move |_| {
        app.chips
            .get()
            .into_iter()
            .filter_map(|chip| Some((app.action(&chip.action_id)?.name, chip.url?)))
            .collect::<Vec<_>>()
    });
    let link = |(name, url): (String, String)| {
        view! { <a class="server clip" href=url.clone() title=url.clone() target="_blank" rel="noopener noreferrer">{format!("Open {name}")}</a> }
    };
    let links = move || served.get().into_iter().map(link).collect_view();
    let export = move || format!("/api/v1/sessions/{}/export", app.session_id());
    page_header(view! {
        <h1 class="clip">{move || name(app)}</h1>
        <span class="folder clip mono">{move || app.project().map(|project| project.path)}</span>
        {links}
            <div class="buttons push">
            {icon_button(Icon::Edit, "Rename session", move || open_dialog(app, Rename))}
            <a class="button quiet square" href=export download="" rel="external" aria-label="Export as Markdown" title="Export as Markdown">
                {Icon::Download.view()}
            </a>
            {icon_button(Icon::Trash, "Delete session", delete)}
        </div>
    })
}

#[component]
fn Rename() -> impl IntoView {
    let app = use_app();
    let typed = RwSignal::new(name(app));
    let save = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        app.call_then(rpc::rename_session(app.session_id(), typed.get()), move |session| {
            app.session.set(Some(session));
            close_dialog(app);
        });
    };
    dialog(
        "Rename session",
        "",
        view! {
            <form class="form" on:submit=save>
                <input aria-label="Session name" required pattern=".*\\S.*" maxlength="200" autocomplete="off" bind:value=typed />
                <div class="buttons end">
                    {button("", None, "Cancel", move || close_dialog(app))}
                    <button class="button primary">"Rename"</button>
                </div>
            </form>
        },
    )
}
