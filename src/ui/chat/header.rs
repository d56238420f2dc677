//! The session's name and folder, and what can be done with the session.

use leptos::{ev, prelude::*};

use super::report::UncommittedDialog;
use crate::{
    model::{ids::SessionId, page::Page, wording},
    rpc,
    ui::{
        kit::{Button, Confirm, Dialog, Dialogs, Icon, IconButton, PageHeader, Requests},
        server_link::ServerLink,
        state::{CurrentProject, Navigation, OpenChat, use_toolbox, use_workspace},
    },
};

#[component]
pub fn ChatHeader(session_id: SessionId) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let dialogs = expect_context::<Dialogs>();
    let CurrentProject(project) = expect_context();
    let workspace = use_workspace();
    let name = move || chat.session.get().map(|session| session.name);
    let uncommitted = move || {
        let count = chat.checkout.read().uncommitted;
        (count > 0).then(|| wording::number(count))
    };
    let rename = move || {
        if let Some(session) = chat.session.get() {
            dialogs
                .open(move || view! { <Rename id=session.session_id.clone() name=session.name.clone() /> });
        }
    };
    let delete = move || {
        if let Some(session) = chat.session.get() {
            dialogs
                .open(move || view! { <Delete id=session.session_id.clone() name=session.name.clone() /> });
        }
    };
    view! {
        <PageHeader>
            <h1 class="clip">{name}</h1>
            <span class="folder clip mono">
                {move || project.get().map(|project| project.path)}
            </span>
            <button
                type="button"
                class="button quiet checkout"
                title="Show the uncommitted files"
                data-count=uncommitted
                hidden=move || chat.checkout.read().name.is_empty()
                on:click=move |_| dialogs.open(UncommittedDialog)
            >
                <Icon icon=Icon::Branch />
                <span class="clip">{move || chat.checkout.read().name.clone()}</span>
                <span>{move || uncommitted().map(|count| format!("· {count} uncommitted"))}</span>
            </button>
            <ServerLinks />
            <div class="buttons push">
                <Show when=move || workspace.read().agent_attached>
                    <IconButton
                        icon=Icon::Again
                        label="Restart agent"
                        on_click=move || chat.restart_agent()
                    />
                </Show>
                <IconButton icon=Icon::Edit label="Rename session" on_click=rename />
                <a
                    class="button quiet square"
                    href=format!("/api/v1/sessions/{session_id}/export")
                    download=""
                    rel="external"
                    aria-label="Export as Markdown"
                    title="Export as Markdown"
                >
                    <Icon icon=Icon::Download />
                </a>
                <IconButton icon=Icon::Trash label="Delete session" on_click=delete />
            </div>
        </PageHeader>
    }
}

/// A dev server's card scrolls away, but its address is wanted all day.
#[component]
fn ServerLinks() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let toolbox = use_toolbox();
    let servers = Memo::new(move |_| {
        let toolbox = toolbox.read();
        let chips = chat.chips.get().into_iter();
        chips
            .filter_map(|chip| Some((chip.link?, toolbox.action(&chip.action_id)?.name.clone())))
            .collect::<Vec<_>>()
    });
    let link = |(link, name): (_, String)| view! { <ServerLink link class="server clip" label=format!("Open {name}") /> };
    move || servers.get().into_iter().map(link).collect_view()
}

#[component]
fn Rename(id: SessionId, name: String) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let dialogs = expect_context::<Dialogs>();
    let requests = expect_context::<Requests>();
    let typed = RwSignal::new(name);
    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let renamed = rpc::rename_session(id.clone(), typed.get());
        requests.send(async move {
            let renamed = renamed.await?;
            // The person may have gone Back to another session meanwhile.
            if untrack(|| chat.session_id()).as_ref() == Some(&renamed.session_id) {
                chat.session.set(Some(renamed));
            }
            dialogs.close();
            Ok(())
        });
    };
    view! {
        <Dialog title="Rename session">
            <form class="form" on:submit=save>
                <input
                    aria-label="Session name"
                    required
                    pattern=".*\\S.*"
                    maxlength="200"
                    autocomplete="off"
                    autofocus
                    bind:value=typed
                />
                <div class="buttons end">
                    <Button on_click=move || dialogs.close()>"Cancel"</Button>
                    <button class="button primary">"Rename"</button>
                </div>
            </form>
        </Dialog>
    }
}

#[component]
fn Delete(id: SessionId, name: String) -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let requests = expect_context::<Requests>();
    let delete = move || {
        let deleted = rpc::delete_session(id.clone());
        requests.send(async move { deleted.await.map(|()| navigation.go(Page::Home)) });
    };
    view! {
        <Confirm
            title=format!("Delete {name}?")
            text="Whatever runs in it is stopped. Its messages, runs and logs are deleted for good."
            verb="Delete session"
            on_confirm=delete
        />
    }
}
