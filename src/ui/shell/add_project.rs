//! The dialog that adds a project, with its folder picker.

use leptos::{ev, html, prelude::*};

use crate::{
    model::{page::Page, project::Folder},
    rpc,
    ui::{
        kit::{Button, Dialog, Dialogs, Icon, Requests},
        state::Navigation,
    },
};

/// Where the picker was last sent.
#[derive(Clone, PartialEq)]
enum Target {
    Start,
    Clicked(String),
    Typed(String),
}

#[component]
pub fn AddProjectDialog() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let navigation = expect_context::<Navigation>();
    let requests = expect_context::<Requests>();
    let path = RwSignal::new(String::new());
    let name = RwSignal::new(String::new());
    let error = RwSignal::new(None::<String>);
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

    let add = Action::new(move |(): &()| {
        let request = rpc::create_project(
            Some(name.get()).filter(|name| !name.trim().is_empty()),
            path.get(),
        );
        async move {
            match request.await {
                Ok(project) => {
                    dialogs.close();
                    requests.send(async move {
                        let session = rpc::latest_session(Some(project.id)).await?;
                        navigation
                            .go(session
                                .map_or(Page::Home, |session| Page::Chat(session.session_id)));
                        Ok(())
                    });
                }
                Err(refusal) => _ = error.try_set(Some(refusal.message)),
            }
        }
    });
    let on_submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        add.dispatch(());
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
        <Dialog title="Add a project">
            <form class="form" on:submit=on_submit>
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
                <div class="field">
                    <label for="project-name">"Name"</label>
                    <input
                        id="project-name"
                        placeholder="The folder's name"
                        autocomplete="off"
                        bind:value=name
                    />
                </div>
                <div class="buttons end">
                    <Button on_click=move || dialogs.close()>"Cancel"</Button>
                    <button class="button primary">"Add project"</button>
                </div>
            </form>
        </Dialog>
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
