//! A session's page: the toolbar, the transcript and the composer.

mod after_fix;
mod agent_work;
mod command_line;
mod completions;
mod composer;
mod entry;
mod header;
mod lookups;
mod outbox;
mod question;
mod report;
mod transcript;

use composer::Composer;
use header::ChatHeader;
use leptos::prelude::*;
pub use outbox::Outbox;
use transcript::Transcript;

use super::{
    kit::{EmptyPage, PageHeader, set_if_changed},
    quick_actions::QuickActionsMenu,
    state::{OpenChat, use_workspace},
};
use crate::model::{ids::SessionId, page::Page};

#[component]
pub fn ChatPage(session_id: SessionId) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let workspace = use_workspace();
    let id = StoredValue::new(session_id);
    // The socket follows this, and brings the session.
    Effect::new(move || set_if_changed(&chat.wanted, Some(id.get_value())));
    view! {
        <Show
            when=move || chat.session_id() == Some(id.get_value())
            fallback=move || {
                view! {
                    <NotLoaded is_missing=Signal::derive(move || {
                        chat.missing.get() == Some(id.get_value())
                    }) />
                }
            }
        >
            <ChatHeader session_id=id.get_value() />
            <Show when=move || !workspace.read().minimal_ui>
                <QuickActionsMenu session_id=id.get_value() />
            </Show>
            <Transcript />
            <Composer session_id=id.get_value() />
        </Show>
    }
}

#[component]
fn NotLoaded(is_missing: Signal<bool>) -> impl IntoView {
    view! {
        <Show
            when=move || is_missing.get()
            fallback=|| {
                view! {
                    <PageHeader>
                        <h1 class="muted">"Loading…"</h1>
                    </PageHeader>
                }
            }
        >
            <EmptyPage title="There is no such session" text="It may have been deleted.">
                <a class="button primary" href=Page::Home.path()>
                    "Open the latest session"
                </a>
            </EmptyPage>
        </Show>
    }
}
