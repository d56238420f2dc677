//! Projects and their sessions, and the way to the other pages.

use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::{add_project::open_add_project, palette::open_palette};
use crate::{
    model::{project::Project, session::Session},
    rpc,
    ui::{
        kit::{Erase, Icon, button, confirm, dom, each, icon_button, load, when},
        state::{App, session_path, use_app},
    },
};

pub fn start_session(app: App, project_id: String) {
    app.call_once(format!("new session in {project_id}"), async move {
        rpc::create_session(project_id).await.map(|session| app.go(session_path(&session)))
    });
}

/// To the other theme, or back to following the system when that is the same.
pub fn switch_theme() {
    let Some(html) = document().document_element() else { return };
    let system_is_dark = window()
        .match_media("(prefers-color-scheme: dark)")
        .ok()
        .flatten()
        .is_some_and(|query| query.matches());
    let opposite = if system_is_dark { "light" } else { "dark" };
    let theme = if html.get_attribute("data-theme").as_deref() == Some(opposite) { "" } else { opposite };
    let _ = html.set_attribute("data-theme", theme);
    dom::remember("theme", theme);
}

#[component]
pub fn Sidebar() -> impl IntoView {
    let (app, here) = (use_app(), use_location().pathname);
    Effect::watch(move || here.track(), move |(), _, _| app.is_sidebar_open.set(false), false);
    let search = RwSignal::new(String::new());
    let found = load(move || {
        app.workspace.track();
        Some(search.get()).filter(|text| !text.trim().is_empty()).map(rpc::search_sessions)
    });
    let is_searching = Memo::new(move |_| search.with(|text| !text.trim().is_empty()));
    let sessions = Memo::new(move |_| match found.get().filter(|_| is_searching.get()) {
        Some(found) => found.into_iter().take(200).collect(),
        None => app.workspace.with(|workspace| workspace.sessions.clone()),
    });
    let projects = move || app.workspace.with(|workspace| workspace.projects.clone());
    let link = move |path: &'static str, section: &'static str, icon: Icon, label: &'static str| {
        let current = move || here.with(|here| here.starts_with(section)).then_some("page");
        view! { <a class="side-link" href=path aria-current=current>{icon.view()} {label}</a> }
    };
    view! {
        <div class="scrim" class:open=app.is_sidebar_open on:click=move |_| app.is_sidebar_open.set(false)></div>
        <nav class="sidebar" class:open=app.is_sidebar_open aria-label="Projects and sessions">
            <div class="sidebar-head">
                <a class="brand" href="/">{Icon::Bolt.view()} "Quick Actions"</a>
                {icon_button(Icon::Search, "Open the palette (Ctrl+K)", move || open_palette(app))}
            </div>
            <input type="search" class="sidebar-search" aria-label="Search sessions" placeholder="Search sessions" bind:value=search />
            <div class="projects">
                {each(projects, |project| format!("{} {}", project.id, project.name), move |project| view! { <ProjectGroup project sessions /> })}
                {when(move || is_searching.get() && sessions.with(Vec::is_empty), || view! { <p class="hint">"No session has that in its name."</p> })}
                {when(
                    move || app.workspace.with(|workspace| workspace.can_add_projects),
                    move || button("quiet side-link", Some(Icon::Plus), "Add project", move || open_add_project(app)),
                )}
            </div>
            <div class="sidebar-foot">
                {when(move || !app.is_minimal(), move || view! {
                    {link("/history", "/history", Icon::Clock, "History")}
                    {link("/settings/quick-actions", "/settings", Icon::Sliders, "Settings")}
                })}
                {icon_button(Icon::Theme, "Switch theme", switch_theme)}
            </div>
        </nav>
    }
    .erase()
}

#[component]
fn ProjectGroup(project: Project, sessions: Memo<Vec<Session>>) -> impl IntoView {
    let (app, here) = (use_app(), use_location().pathname);
    let (id, name) = (StoredValue::new(project.id), StoredValue::new(project.name));
    let own = move || {
        sessions
            .get()
            .into_iter()
            .filter(|session| *id.read_value() == session.project_id)
            .collect::<Vec<_>>()
    };
    let remove = move || {
        let (id, text) =
            (id.get_value(), "Its sessions and runs are deleted. The folder and its files are not touched.");
        confirm(app, format!("Remove {}?", name.get_value()), text, "Remove project", move || {
            app.call_then(rpc::delete_project(id.clone()), move |()| app.go("/"));
        });
    };
    let row = move |session: Session| {
        let path = session_path(&session);
        let href = path.clone();
        let is_asking = move || app.workspace.read().asking.contains(&session.session_id);
        let current = move || here.with(|here| *here == path).then_some("page");
        view! { <li><a class="side-link" href=href aria-current=current><span class="clip">{session.name}</span> {when(is_asking, || view! { <span class="tag asking push">"Needs you"</span> })}</a></li> }
    };
    view! {
        <div class="project">
            <div class="project-head">
                <span class="clip" title=project.path>{name.get_value()}</span>
                {when(move || !app.is_minimal(), move || {
                    view! { <span class="on-hover">{icon_button(Icon::Trash, format!("Remove project {}", name.get_value()), remove)}</span> }
                })}
                {icon_button(Icon::Plus, format!("New session in {}", name.get_value()), move || start_session(app, id.get_value()))}
            </div>
            <ul>{each(own, |session| format!("{} {}", session.session_id, session.name), row)}</ul>
        </div>
    }
    .erase()
}
