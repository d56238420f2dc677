//! Ctrl+K: every action, session and page, by a few letters of its name.

use super::{
    add_project::open_add_project,
    sidebar::{start_session, switch_theme},
};
use crate::{
    model::{agent::PermissionOption, message::Body, session::Phase, shortcut},
    rpc,
    ui::{
        kit::{Choice, Icon, is_chat_open, open_finder},
        quick_actions::{action_choices, last_run, open_suggestions, rerun_last},
        run::{fix, open_search},
        state::{App, session_path},
    },
};
use leptos::prelude::*;

pub fn open_palette(app: App) {
    open_finder(app, "Palette", "Find an action, a session or a page", untrack(|| choices(app)));
}

/// The actions, and what the latest card and the agent offer.
fn chat_choices(app: App) -> Vec<Choice> {
    let mut choices = action_choices(app);
    if let Some(run) = last_run(app) {
        let rerun = Choice::new(Icon::Again, "Rerun the last command", &run.name, move || rerun_last(app));
        choices.push(Choice { keys: Some(shortcut::RERUN.into()), ..rerun });
        let on_card = |icon, label, act: fn(App, String)| {
            let id = run.run_id.clone();
            Choice::new(icon, label, &run.name, move || act(app, id.clone()))
        };
        choices.push(on_card(Icon::Search, "Search the last log", |_, id| open_search(&id)));
        choices
            .extend(run.is_running().then(|| {
                on_card(Icon::Stop, "Stop the last command", |app, id| app.call(rpc::stop_run(id)))
            }));
        let failed = run.clone();
        let fix = Choice::new(Icon::Prompt, "Fix this", &run.name, move || fix(app, &failed));
        choices.extend(run.status.is_failure().then_some(fix));
    }
    let stop_agent =
        Choice::new(Icon::Stop, "Stop the agent", "", move || app.call(rpc::abort_turn(app.session_id())));
    choices.extend((app.agent.read().phase != Phase::Idle).then_some(stop_agent));
    for (id, entry) in app.entries.get() {
        if let Body::Permission { request, answer: None } = &entry.read().message.body {
            choices.extend(request.options.iter().cloned().map(
                |PermissionOption { id: option, name, allows, .. }| {
                    let answer = move || app.call(rpc::answer_question(app.session_id(), id, option.clone()));
                    Choice::new(
                        if allows { Icon::Check } else { Icon::Cross },
                        &name,
                        &request.call.title,
                        answer,
                    )
                },
            ));
        }
    }
    choices
}

fn choices(app: App) -> Vec<Choice> {
    let (workspace, is_chat) = (app.workspace.get(), is_chat_open());
    let mut choices = if is_chat { chat_choices(app) } else { Vec::new() };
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
    if !workspace.minimal_ui {
        choices.push(Choice::new(Icon::Plus, "New action", "", move || app.write_action()));
        choices.push(Choice::new(Icon::Bolt, "Add a suggested chip", "", move || open_suggestions(app)));
    }
    choices.push(Choice::new(Icon::Theme, "Switch theme", "", switch_theme));
    choices
}
