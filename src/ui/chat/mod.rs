//! `/sessions/:id`: the toolbar, the transcript and the composer.

mod agent_work;
mod composer;
mod entry;
mod header;
mod outbox;
mod transcript;

use composer::Composer;
use header::ChatHeader;
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
pub use outbox::Outbox;
use transcript::Transcript;

use super::{
    kit::{Erase, blank, each, page_header, when},
    quick_actions::QuickActionsMenu,
    state::{refresh, use_app},
};

#[component]
pub fn ChatPage() -> impl IntoView {
    let (app, params) = (use_app(), use_params_map());
    let wanted = Memo::new(move |_| params.read().get("id"));
    Effect::new(move || {
        if let id @ Some(_) = wanted.get() {
            refresh(&app.wanted_session, id);
        }
    });
    let shown = Memo::new(move |_| wanted.get().filter(|id| *id == app.session_id()));
    let chat = move |_: String| {
        view! {
            <ChatHeader />
            {when(move || !app.is_minimal(), QuickActionsMenu)}
            <Transcript />
            <Composer />
        }
    };
    let is_missing = move || wanted.get() == app.missing_session.get();
    // Keyed, so that nothing of one session's page is left in the next.
    view! {
        {each(move || Vec::from_iter(shown.get()), Clone::clone, chat)}
        {when(move || shown.read().is_none() && !is_missing(), || page_header(view! { <h1 class="muted">"Loading…"</h1> }))}
        {when(move || shown.read().is_none() && is_missing(), || {
            let way_on = view! { <a class="button primary" href="/">"Open the latest session"</a> };
            blank("There is no such session", "It may have been deleted.", Some(way_on.erase()))
        })}
    }
    .erase()
}
