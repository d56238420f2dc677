//! The projects and their sessions.

use leptos::prelude::*;

use super::{
    add_project::AddProjectDialog, new_session::use_new_session, palette::Palette,
    theme::switch_theme,
};
use crate::{
    model::{error::Result, ids::ProjectId, page::Page, project::Project, session::Session},
    rpc,
    ui::{
        kit::{Button, Confirm, Dialogs, Icon, IconButton, Requests, SidebarOpen, use_last_answer},
        state::{Navigation, use_workspace},
    },
};

const MATCHES_SHOWN: usize = 200;

#[component]
pub fn Sidebar() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let page = expect_context::<Navigation>().page;
    let SidebarOpen(is_open) = expect_context();
    let workspace = use_workspace();
    Effect::watch(
        move || page.track(),
        move |(), _, _| is_open.set(false),
        false,
    );

    let search = RwSignal::new(String::new());
    let is_searching = Memo::new(move |_| !search.read().trim().is_empty());
    let found = use_last_answer(LocalResource::new(move || {
        workspace.track();
        find_sessions(search.get())
    }));
    let sessions = Memo::new(move |_| {
        found
            .get()
            .flatten()
            .filter(|_| is_searching.get())
            .unwrap_or_else(|| workspace.read().sessions.clone())
    });
    let is_on_settings =
        Signal::derive(move || page.read().as_ref().is_some_and(Page::is_settings));
    let is_on_history = Signal::derive(move || page.get() == Some(Page::History));
    view! {
        <div class="scrim" class:open=is_open on:click=move |_| is_open.set(false)></div>
        <nav class="sidebar" class:open=is_open aria-label="Projects and sessions">
            <div class="sidebar-head">
                <a class="brand" href=Page::Home.path()>
                    <Icon icon=Icon::Bolt />
                    "Quick Actions"
                </a>
                <IconButton
                    icon=Icon::Search
                    label="Open the palette (Ctrl+K)"
                    on_click=move || dialogs.open(Palette)
                />
            </div>
            <input
                type="search"
                class="sidebar-search"
                aria-label="Search sessions"
                placeholder="Search sessions"
                bind:value=search
            />
            <div class="projects">
                <For
                    each=move || workspace.read().projects.clone()
                    key=|project| (project.id.clone(), project.name.clone())
                    let(project)
                >
                    <ProjectGroup project sessions />
                </For>
                <Show when=move || is_searching.get() && sessions.read().is_empty()>
                    <p class="hint">"No session has that in its name."</p>
                </Show>
                <Show when=move || workspace.read().can_add_projects>
                    <Button
                        class="quiet side-link"
                        icon=Icon::Plus
                        on_click=move || dialogs.open(AddProjectDialog)
                    >
                        "Add project"
                    </Button>
                </Show>
            </div>
            <div class="sidebar-foot">
                <Show when=move || !workspace.read().minimal_ui>
                    <SideLink page=Page::History is_current=is_on_history>
                        <Icon icon=Icon::Clock />
                        "History"
                    </SideLink>
                    <SideLink page=Page::ActionSettings is_current=is_on_settings>
                        <Icon icon=Icon::Sliders />
                        "Settings"
                    </SideLink>
                </Show>
                <IconButton icon=Icon::Theme label="Switch theme" on_click=switch_theme />
            </div>
        </nav>
    }
    .into_any()
}

/// `None` when nothing is searched for.
async fn find_sessions(search: String) -> Result<Option<Vec<Session>>> {
    if search.trim().is_empty() {
        return Ok(None);
    }
    let mut found = rpc::search_sessions(search).await?;
    found.truncate(MATCHES_SHOWN);
    Ok(Some(found))
}

#[component]
fn SideLink(page: Page, is_current: Signal<bool>, children: Children) -> impl IntoView {
    view! {
        <a
            class="side-link"
            href=page.path()
            aria-current=move || is_current.get().then_some("page")
        >
            {children()}
        </a>
    }
}

#[component]
fn ProjectGroup(project: Project, sessions: Memo<Vec<Session>>) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let workspace = use_workspace();
    let new_session = use_new_session();
    let id = StoredValue::new(project.id);
    let name = StoredValue::new(project.name);
    let own_sessions = move || {
        sessions
            .read()
            .iter()
            .filter(|session| *id.read_value() == session.project_id)
            .cloned()
            .collect::<Vec<_>>()
    };
    let remove = move || {
        let id = id.get_value();
        let name = name.get_value();
        dialogs.open(move || view! { <RemoveProject id=id.clone() name=name.clone() /> });
    };
    view! {
        <div class="project">
            <div class="project-head">
                <span class="clip" title=project.path>
                    {name.get_value()}
                </span>
                <Show when=move || !workspace.read().minimal_ui>
                    <span class="on-hover">
                        <a
                            class="button quiet square"
                            href=Page::ProjectSettings(id.get_value()).path()
                            aria-label=format!("Set up project {}", name.get_value())
                            title="Set up project"
                        >
                            <Icon icon=Icon::Sliders />
                        </a>
                        <IconButton
                            icon=Icon::Trash
                            label=format!("Remove project {}", name.get_value())
                            on_click=remove
                        />
                    </span>
                </Show>
                <IconButton
                    icon=Icon::Plus
                    label=format!("New session in {}", name.get_value())
                    on_click=move || new_session(id.get_value())
                />
            </div>
            <ul>
                <For
                    each=own_sessions
                    key=|session| (session.session_id.clone(), session.name.clone())
                    let(session)
                >
                    <SessionLink session />
                </For>
            </ul>
        </div>
    }
    .into_any()
}

#[component]
fn SessionLink(session: Session) -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let workspace = use_workspace();
    let page = Page::Chat(session.session_id.clone());
    let own = Some(page.clone());
    view! {
        <li>
            <SideLink page is_current=Signal::derive(move || *navigation.page.read() == own)>
                <span class="clip">{session.name}</span>
                <Show when=move || workspace.read().asking.contains(&session.session_id)>
                    <span class="tag asking push">"Needs you"</span>
                </Show>
            </SideLink>
        </li>
    }
}

#[component]
fn RemoveProject(id: ProjectId, name: String) -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let requests = expect_context::<Requests>();
    let remove = move || {
        let removed = rpc::delete_project(id.clone());
        requests.send(async move { removed.await.map(|()| navigation.go(Page::Home)) });
    };
    view! {
        <Confirm
            title=format!("Remove {name}?")
            text="Its sessions and runs are deleted. The folder and its files are not touched."
            verb="Remove project"
            on_confirm=remove
        />
    }
}
