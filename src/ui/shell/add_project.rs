//! The dialog that adds a project, with its folder picker.

use leptos::{prelude::*, task::spawn_local};

use crate::{
    model::project::Folder,
    rpc,
    ui::{
        kit::{Icon, button, close_dialog, dialog, dom, open_dialog},
        state::{App, session_path, use_app},
    },
};

pub fn open_add_project(app: App) {
    open_dialog(app, AddProject);
}

#[component]
fn AddProject() -> impl IntoView {
    let app = use_app();
    let (path, name) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let (folder, error) = (RwSignal::new(Folder::default()), RwSignal::new(None::<String>));
    // A path that was typed stays as it is. One that was clicked fills the box.
    let browse = move |to: Option<String>| {
        let typed = path.get_untracked();
        let is_typed = to.as_ref() == Some(&typed);
        spawn_local(async move {
            let found = rpc::browse_folder(to).await;
            if path.try_get_untracked() != Some(typed) {
                return;
            }
            error.set(found.as_ref().err().map(|refusal| refusal.message.clone()));
            let Ok(found) = found else { return };
            if !is_typed {
                path.set(found.path.clone());
                // The button that had the focus may be gone with the old list.
                dom::focus_soon("dialog:not(:focus-within) #project-path".into());
            }
            folder.set(found);
        });
    };
    Effect::new(move || browse(None));
    let on_type = move |event| {
        path.set(event_target_value(&event));
        if path.read().starts_with(['/', '~']) {
            browse(Some(path.get()));
        }
    };
    let add = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let call = rpc::create_project(Some(name.get()).filter(|name| !name.trim().is_empty()), path.get());
        spawn_local(async move {
            match call.await {
                Ok(project) => {
                    close_dialog(app);
                    app.call_then(rpc::latest_session(Some(project.id)), move |session| {
                        app.go(session.as_ref().map_or("/".into(), session_path))
                    });
                }
                Err(refusal) => error.set(Some(refusal.message)),
            }
        });
    };
    let step = move |icon, label: String, to: String| view! { <li>{button("quiet", Some(icon), label, move || browse(Some(to.clone())))}</li> };
    let steps = move || {
        let Folder { path, parent, folders } = folder.get();
        let inside = folders
            .into_iter()
            .map(|name| (Icon::Folder, name.clone(), format!("{}/{name}", path.trim_end_matches('/'))));
        let up = parent.map(|parent| (Icon::Up, "Parent folder".to_owned(), parent));
        up.into_iter().chain(inside).map(|(icon, label, to)| step(icon, label, to)).collect_view()
    };
    dialog(
        "Add a project",
        "",
        view! {
            <form class="form" on:submit=add>
                <div class="field">
                    <label for="project-path">"Folder"</label>
                    <input id="project-path" class="mono" spellcheck="false" autocomplete="off" aria-describedby="project-error" prop:value=path on:input=on_type />
                    <p id="project-error" class="error" role="alert">{move || error.get()}</p>
                </div>
                <ul class="folders" aria-label="Folders">{steps}</ul>
                <div class="field">
                    <label for="project-name">"Name"</label>
                    <input id="project-name" placeholder="The folder's name" autocomplete="off" bind:value=name />
                </div>
                <div class="buttons end">
                    {button("", None, "Cancel", move || close_dialog(app))}
                    <button class="button primary">"Add project"</button>
                </div>
            </form>
        },
    )
}
