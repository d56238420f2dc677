//! The root of the app: its routes, and what surrounds every page.

use leptos::prelude::*;
use leptos_router::{
    components::{Route, Router, Routes},
    hooks::use_navigate,
    path,
};

use super::{
    chat::{ChatPage, Outbox},
    history::HistoryPage,
    kit::{Erase, blank},
    settings::{ActionsPage, AgentPage, Deletions},
    shell::{self, Banners, Home, Sidebar, Toasts},
    state::{App, use_app},
};
use crate::model::live::Snapshot;

#[component]
pub fn Root(snapshot: Snapshot) -> impl IntoView {
    let app = App::new(snapshot);
    provide_context(app);
    provide_context(Outbox::new());
    provide_context(Deletions::new());
    Effect::new(move || shell::come_alive(app));
    view! {
        <Router>
            <Frame />
        </Router>
    }
}

#[component]
fn Frame() -> impl IntoView {
    let (app, navigate) = (use_app(), use_navigate());
    Effect::new(move || {
        if let Some(path) = app.destination.get() {
            navigate(&path, leptos_router::NavigateOptions::default());
        }
    });
    view! {
        <div class="frame">
            <Sidebar />
            <main>
                <Banners />
                <Routes fallback=|| blank("There is no such page", "Choose a session at the side.", None)>
                    <Route path=path!("/") view=Home />
                    <Route path=path!("/sessions/:id") view=ChatPage />
                    <Route path=path!("/history") view=|| unlocked(HistoryPage) />
                    <Route path=path!("/settings/quick-actions") view=|| unlocked(ActionsPage) />
                    <Route path=path!("/settings/agent") view=|| unlocked(AgentPage) />
                </Routes>
                <Toasts />
                {move || app.dialog.get().map(|dialog| untrack(|| dialog.run()))}
            </main>
        </div>
    }
    .erase()
}

fn unlocked<Page: IntoView>(page: impl FnOnce() -> Page) -> AnyView {
    let app = use_app();
    if untrack(|| app.is_minimal()) {
        return blank(
            "This page is locked",
            "The operator has turned on MINIMAL_UI. You can still chat.",
            None,
        );
    }
    untrack(page).erase()
}
