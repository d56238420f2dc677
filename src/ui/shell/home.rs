//! `/`: leads to the latest session, or asks for a first project.

use leptos::prelude::*;
use leptos_router::{NavigateOptions, hooks::use_navigate};

use super::add_project::open_add_project;
use crate::{
    rpc,
    ui::{
        kit::{Icon, blank, button, load, when},
        state::{session_path, use_app},
    },
};

#[component]
pub fn Home() -> impl IntoView {
    let (app, navigate) = (use_app(), use_navigate());
    let has_projects = Memo::new(move |_| app.workspace.with(|workspace| !workspace.projects.is_empty()));
    let latest = load(move || has_projects.get().then(|| rpc::latest_session(None)));
    Effect::new(move || {
        if let Some(session) = latest.get().flatten() {
            navigate(
                &session_path(&session),
                NavigateOptions { replace: true, ..NavigateOptions::default() },
            );
        }
    });
    when(
        move || !has_projects.get(),
        move || {
            if !app.workspace.with(|workspace| workspace.can_add_projects) {
                return blank("There is no project yet", "Ask the operator to add one.", None);
            }
            blank(
                "Add a project to begin",
                "A project is a folder on the server. Commands and the agent work in it.",
                Some(button("primary", Some(Icon::Plus), "Add a project", move || open_add_project(app))),
            )
        },
    )
}
