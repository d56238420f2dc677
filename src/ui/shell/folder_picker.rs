//! Choosing a folder on the server, by typing its path or by clicking through.

use leptos::{html, prelude::*};

use crate::{
    model::project::Folder,
    rpc,
    ui::kit::{Button, Icon},
};

/// Where the picker was last sent.
#[derive(Clone, PartialEq)]
enum Target {
    Start,
    Clicked(String),
    Typed(String),
}

/// `error` is shown under the path.
#[component]
pub fn FolderPicker(path: RwSignal<String>, error: RwSignal<Option<String>>) -> impl IntoView {
    let folder = RwSignal::new(Folder::default());
    let path_box = NodeRef::<html::Input>::new();

    let browse = Action::new(move |target: &Target| {
        let typed_before = path.get_untracked();
        let (to, is_typed) = match target.clone() {
            Target::Start => (None, false),
            Target::Clicked(to) => (Some(to), false),
            Target::Typed(to) => (Some(to), true),
        };
        async move {
            let found = rpc::browse_folder(to).await;
            // An answer is stale once the person has typed on.
            if path.try_get_untracked() != Some(typed_before) {
                return;
            }
            error.set(found.as_ref().err().map(|refusal| refusal.message.clone()));
            let Ok(found) = found else { return };
            if !is_typed {
                path.set(found.path.clone());
                request_animation_frame(move || keep_focus_in_dialog(path_box));
            }
            folder.set(found);
        }
    });
    browse.dispatch(Target::Start);
    let on_type = move |event| {
        path.set(event_target_value(&event));
        if path.read().starts_with(['/', '~']) {
            browse.dispatch(Target::Typed(path.get()));
        }
    };

    let step = move |icon, label: String, to: String| {
        view! {
            <li>
                <Button
                    class="quiet"
                    icon
                    on_click=move || _ = browse.dispatch(Target::Clicked(to.clone()))
                >
                    {label}
                </Button>
            </li>
        }
    };
    let steps = move |Folder {
                          path,
                          parent,
                          folders,
                      }| {
        let up = parent.map(|parent| step(Icon::Up, "Parent folder".to_owned(), parent));
        let inside = folders.into_iter().map(|name| {
            step(
                Icon::Folder,
                name.clone(),
                format!("{}/{name}", path.trim_end_matches('/')),
            )
        });
        up.into_iter().chain(inside).collect_view()
    };
    view! {
        <div class="field">
            <label for="project-path">"Folder"</label>
            <input
                node_ref=path_box
                id="project-path"
                class="mono"
                spellcheck="false"
                autocomplete="off"
                autofocus
                aria-describedby="project-error"
                prop:value=path
                on:input=on_type
            />
            <p id="project-error" class="error" role="alert">
                {move || error.get()}
            </p>
        </div>
        <ul class="folders" aria-label="Folders">
            // Keyed, so that no button becomes another folder's while it has the focus.
            <For
                each=move || [folder.get()]
                key=|folder| (folder.path.clone(), folder.folders.clone())
                children=steps
            />
        </ul>
    }
}

/// The button that had the focus may be gone with the old list.
fn keep_focus_in_dialog(path_box: NodeRef<html::Input>) {
    if document()
        .active_element()
        .and_then(|focused| focused.closest("dialog").ok()?)
        .is_none()
    {
        _ = path_box
            .try_get_untracked()
            .flatten()
            .map(|path_box| path_box.focus());
    }
}
