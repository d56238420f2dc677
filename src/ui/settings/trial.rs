//! Trying a command before it is saved.

use leptos::{prelude::*, task::spawn_local};

use super::edit::Edit;
use crate::{
    model::{action::Shown, fields::Fields, ids::RunId},
    rpc,
    ui::{
        kit::{Button, Dialogs, Icon, Requests, Toasts},
        quick_actions::ask_first,
        run::RunById,
        state::{CurrentProject, use_workspace},
    },
};

/// It puts the id of the run that it starts in `trial`.
#[component]
pub fn TryButton(edit: Edit, trial: RwSignal<Option<RunId>>) -> impl IntoView {
    let CurrentProject(current) = expect_context();
    let dialogs = expect_context::<Dialogs>();
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let workspace = use_workspace();
    // The open project, unless the action is limited to others.
    let project = move || {
        let scope = edit.form.list("projects");
        let mut projects = current.get().into_iter().chain(workspace.get().projects);
        projects
            .find(|project| scope.is_empty() || scope.iter().any(|id| id == project.id.as_str()))
    };
    let try_it = move || {
        let mut fields = edit.fields();
        if edit.form.text("name").trim().is_empty() {
            fields.insert("name".into(), "Trial".into());
        }
        let Some(action) = edit.check(&fields) else {
            return;
        };
        let Some(project) = project() else {
            return toasts.error("There is no project to try it in.");
        };
        let run = move |inputs| {
            let started = rpc::try_action(fields.clone(), project.id.clone(), inputs);
            requests.send(async move { started.await.map(|run_id| trial.try_set(Some(run_id))) });
        };
        if action.asks_first() {
            ask_first(
                dialogs,
                Shown {
                    action,
                    folder: project.path,
                },
                None,
                run,
            )
        } else {
            run(Fields::new())
        }
    };
    view! {
        <span class="hint push clip">
            {move || project().map(|project| format!("In {}", project.name))}
        </span>
        <Button icon=Icon::Play on_click=try_it>
            "Try it"
        </Button>
    }
}

/// A trial has no card elsewhere to stop it from, so it ends with its editor.
#[component]
pub fn Trial(run_id: RunId) -> impl IntoView {
    let own = run_id.clone();
    on_cleanup(move || spawn_local(async { _ = rpc::stop_run(own).await }));
    view! { <RunById run_id /> }
}
