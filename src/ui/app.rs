//! The root of the app: which page is shown, and what surrounds every page.

use leptos::prelude::*;
use leptos_router::{
    components::{FlatRoutes, Route, Router},
    path,
};

use super::{
    chat::{ChatPage, Outbox},
    history::HistoryPage,
    kit::{DialogOutlet, EmptyPage, ToastOutlet},
    settings::{ActionsPage, AgentPage, Deletions, ProjectPage},
    shell::{self, Banners, Home, Sidebar},
    state::{self, Navigation, use_workspace},
};
use crate::model::{live::Snapshot, page::Page};

#[component]
pub fn Root(snapshot: Snapshot) -> impl IntoView {
    view! {
        <Router>
            <Frame snapshot />
        </Router>
    }
}

#[component]
fn Frame(snapshot: Snapshot) -> impl IntoView {
    state::provide(snapshot);
    provide_context(Outbox::new());
    provide_context(Deletions::new());
    shell::listen();
    view! {
        <div class="frame">
            <Sidebar />
            <main>
                <Banners />
                // One route, since `Page` has the paths.
                <FlatRoutes fallback=|| ()>
                    <Route path=path!("/*path") view=CurrentPage />
                </FlatRoutes>
                <ToastOutlet />
                <DialogOutlet />
            </main>
        </div>
    }
}

#[component]
fn CurrentPage() -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let is_minimal = use_workspace().read_untracked().minimal_ui;
    let draw = move |page: Option<Page>| {
        match page {
        None => view! { <EmptyPage title="There is no such page" text="Choose a session at the side." /> }.into_any(),
        Some(page) if is_minimal && !page.is_for_chat() => view! {
            <EmptyPage
                title="This page is locked"
                text="The operator has turned on MINIMAL_UI. You can still chat."
            />
        }
        .into_any(),
        Some(Page::Home) => view! { <Home /> }.into_any(),
        Some(Page::Chat(session_id)) => view! { <ChatPage session_id /> }.into_any(),
        Some(Page::History) => view! { <HistoryPage /> }.into_any(),
        Some(Page::ActionSettings) => view! { <ActionsPage /> }.into_any(),
        Some(Page::AgentSettings) => view! { <AgentPage /> }.into_any(),
        Some(Page::ProjectSettings(id)) => view! { <ProjectPage id /> }.into_any(),
    }
    };
    // Keyed, so that nothing of one page or session is left in the next.
    view! { <For each=move || [navigation.page.get()] key=Clone::clone children=draw /> }
}
