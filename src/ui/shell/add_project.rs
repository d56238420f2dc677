//! The dialog that adds a project.

use leptos::{ev, prelude::*};

use super::folder_picker::FolderPicker;
use crate::{
    model::page::Page,
    rpc,
    ui::{
        kit::{Button, Dialog, Dialogs, Requests},
        state::Navigation,
    },
};

#[component]
pub fn AddProjectDialog() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let navigation = expect_context::<Navigation>();
    let requests = expect_context::<Requests>();
    let path = RwSignal::new(String::new());
    let name = RwSignal::new(String::new());
    let error = RwSignal::new(None::<String>);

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

    view! {
        <Dialog title="Add a project">
            <form class="form" on:submit=on_submit>
                <FolderPicker path error />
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
