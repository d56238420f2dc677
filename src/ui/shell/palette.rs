//! Ctrl+K: every action, session and page, by a few letters of its name.

use leptos::prelude::*;

use super::{add_project::AddProjectDialog, new_session::use_new_session, theme::switch_theme};
use crate::{
    model::{
        agent::{Answer, PermissionOption},
        fields::Fields,
        message::Body,
        page::Page,
        run::Run,
        shortcut,
    },
    rpc,
    ui::{
        kit::{Choice, Dialogs, Finder, Icon, Requests},
        quick_actions::{SuggestionDialog, use_presser},
        run::use_sharer,
        state::{CardRequest, Draft, Editing, Navigation, OpenChat, use_workspace},
    },
};

/// The choices are those of the moment when it opens.
#[component]
pub fn Palette() -> impl IntoView {
    let is_chat = expect_context::<Draft>().is_shown();
    let choices = untrack(|| {
        [
            if is_chat { chat_choices() } else { Vec::new() },
            session_choices(),
            app_choices(),
        ]
        .concat()
    });
    view! { <Finder title="Palette" prompt="Find an action, a session or a page" choices /> }
}

/// The actions, and what the latest card and the agent offer.
fn chat_choices() -> Vec<Choice> {
    let chat = expect_context::<OpenChat>();
    let mut choices = use_presser().choices();
    choices.extend(chat.last_run().into_iter().flat_map(run_choices));
    if use_presser().can_verify() {
        choices.push(Choice::new(Icon::Check, "Verify", "", move || {
            chat.verify()
        }));
    }
    if chat.is_agent_busy() {
        choices.push(Choice::new(Icon::Stop, "Stop the agent", "", move || {
            chat.stop_agent()
        }));
    }
    if use_workspace().read().agent_attached {
        choices.push(Choice::new(Icon::Again, "Restart agent", "", move || {
            chat.restart_agent()
        }));
    }
    for slot in chat.entries.get() {
        let Body::Permission {
            request,
            answer: None,
        } = &slot.entry.read().message.body
        else {
            continue;
        };
        for PermissionOption {
            id, name, allows, ..
        } in request.options.clone()
        {
            // A form is filled in where it is.
            if allows && !request.fields.is_empty() {
                continue;
            }
            let icon = if allows { Icon::Check } else { Icon::Cross };
            choices.push(Choice::new(icon, &name, &request.call.title, move || {
                chat.answer(
                    slot.id,
                    Answer {
                        option_id: id.clone(),
                        values: Fields::new(),
                    },
                )
            }));
        }
    }
    choices
}

fn run_choices(run: Run) -> Vec<Choice> {
    let chat = expect_context::<OpenChat>();
    let requests = expect_context::<Requests>();
    let presser = use_presser();
    let sharer = use_sharer();
    let name = run.name.clone();
    let search = CardRequest::Search(run.run_id.clone());
    let mut choices = vec![
        Choice::new(Icon::Again, "Rerun the last command", &name, move || {
            presser.rerun_last()
        })
        .with_keys(Some(shortcut::RERUN.into())),
        Choice::new(Icon::Search, "Search the last log", &name, move || {
            chat.card_request.set(Some(search.clone()))
        }),
    ];
    if run.is_running() {
        let run_id = run.run_id.clone();
        choices.push(Choice::new(
            Icon::Stop,
            "Stop the last command",
            &name,
            move || requests.send(rpc::stop_run(run_id.clone())),
        ));
    }
    if run.needs_fix() {
        choices.push(Choice::new(Icon::Prompt, "Fix this", &name, move || {
            sharer.ask_for_fix(&run)
        }));
    }
    choices
}

fn session_choices() -> Vec<Choice> {
    let navigation = expect_context::<Navigation>();
    let new_session = use_new_session();
    let workspace = use_workspace().get();
    let mut choices = Vec::new();
    for session in &workspace.sessions {
        let project = workspace
            .project(&session.project_id)
            .map_or("", |project| &project.name);
        let page = Page::Chat(session.session_id.clone());
        choices.push(Choice::new(
            Icon::Prompt,
            &session.name,
            project,
            move || navigation.go(page.clone()),
        ));
    }
    for project in workspace.projects {
        let label = format!("New session in {}", project.name);
        choices.push(Choice::new(Icon::Plus, &label, "", move || {
            new_session(project.id.clone())
        }));
    }
    choices
}

fn app_choices() -> Vec<Choice> {
    let dialogs = expect_context::<Dialogs>();
    let editing = expect_context::<Editing>();
    let navigation = expect_context::<Navigation>();
    let workspace = use_workspace().read();
    let page =
        |icon, label, page: Page| Choice::new(icon, label, "", move || navigation.go(page.clone()));
    let mut choices = Vec::new();
    if !workspace.minimal_ui {
        choices.push(page(
            Icon::Sliders,
            "Settings: Quick Actions",
            Page::ActionSettings,
        ));
        choices.push(page(Icon::Sliders, "Settings: Agent", Page::AgentSettings));
        choices.push(page(Icon::Clock, "History", Page::History));
    }
    if workspace.can_add_projects {
        choices.push(Choice::new(Icon::Folder, "Add project", "", move || {
            dialogs.open(AddProjectDialog)
        }));
    }
    if !workspace.minimal_ui {
        choices.push(Choice::new(Icon::Plus, "New action", "", move || {
            editing.begin_new()
        }));
        choices.push(Choice::new(
            Icon::Bolt,
            "Add a suggested chip",
            "",
            move || dialogs.open(SuggestionDialog),
        ));
    }
    choices.push(Choice::new(Icon::Theme, "Switch theme", "", switch_theme));
    choices
}
