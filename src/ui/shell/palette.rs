//! Ctrl+K: every action, session and page, by a few letters of its name.

use super::{
    add_project::open_add_project,
    sidebar::{start_session, switch_theme},
};
use crate::{
    model::shortcut,
    ui::{
        kit::{Choice, Icon, open_finder},
        quick_actions::{action_choices, is_chat_open, rerun_last},
        state::{App, session_path},
    },
};
use leptos::prelude::*;

pub fn open_palette(app: App) {
    open_finder(app, "Palette", "Find an action, a session or a page", untrack(|| choices(app)));
}

fn choices(app: App) -> Vec<Choice> {
    let (workspace, is_chat) = (app.workspace.get(), is_chat_open());
    let mut choices = if is_chat { action_choices(app) } else { Vec::new() };
    if is_chat && !workspace.minimal_ui {
        let rerun = Choice::new(Icon::Again, "Rerun the last command", "", move || rerun_last(app));
        choices.push(Choice { keys: Some(shortcut::RERUN.into()), ..rerun });
    }
    for session in &workspace.sessions {
        let (project, path) = (
            workspace.projects.iter().find(|project| project.id == session.project_id),
            session_path(session),
        );
        choices.push(Choice::new(
            Icon::Prompt,
            &session.name,
            project.map_or("", |project| &project.name),
            move || app.go(&path),
        ));
    }
    for project in workspace.projects {
        let label = format!("New session in {}", project.name);
        choices.push(Choice::new(Icon::Plus, &label, "", move || start_session(app, project.id.clone())));
    }
    let pages = [
        (Icon::Sliders, "Settings: Quick Actions", "/settings/quick-actions"),
        (Icon::Sliders, "Settings: Agent", "/settings/agent"),
        (Icon::Clock, "History", "/history"),
    ];
    let pages = pages.into_iter().filter(|_| !workspace.minimal_ui);
    choices.extend(pages.map(|(icon, label, path)| Choice::new(icon, label, "", move || app.go(path))));
    choices.extend(
        workspace
            .can_add_projects
            .then(|| Choice::new(Icon::Folder, "Add project", "", move || open_add_project(app))),
    );
    choices.push(Choice::new(Icon::Theme, "Switch theme", "", switch_theme));
    choices
}
