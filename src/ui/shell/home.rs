//! Leads to the latest session, or asks for a first project.

use leptos::prelude::*;

use super::add_project::AddProjectDialog;
use crate::{
    model::page::Page,
    rpc,
    ui::{
        kit::{Button, Dialogs, EmptyPage, Icon, use_last_answer},
        state::{Navigation, use_workspace},
    },
};

#[component]
pub fn Home() -> impl IntoView {
    let workspace = use_workspace();
    view! {
        <Show when=move || workspace.read().projects.is_empty() fallback=ToLatestSession>
            <NoProject />
        </Show>
    }
}

#[component]
fn ToLatestSession() -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let latest = use_last_answer(LocalResource::new(|| rpc::latest_session(None)));
    Effect::new(move || {
        if let Some(session) = latest.get().flatten() {
            navigation.redirect(Page::Chat(session.session_id));
        }
    });
}

#[component]
fn NoProject() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let workspace = use_workspace();
    view! {
        <Show
            when=move || workspace.read().can_add_projects
            fallback=|| {
                view! {
                    <EmptyPage
                        title="There is no project yet"
                        text="Ask the operator to add one."
                    />
                }
            }
        >
            <EmptyPage
                title="Add a project to begin"
                text="A project is a folder on the server. Commands and the agent work in it."
            >
                <Button
                    class="primary"
                    icon=Icon::Plus
                    on_click=move || dialogs.open(AddProjectDialog)
                >
                    "Add a project"
                </Button>
            </EmptyPage>
        </Show>
    }
}
