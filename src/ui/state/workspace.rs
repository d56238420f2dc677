//! The projects, sessions and actions, as the socket keeps them.

use leptos::prelude::*;

use super::chat::OpenChat;
use crate::model::{ids::ProjectId, live::Workspace, project::Project, toolbox::Toolbox};

pub fn use_workspace() -> RwSignal<Workspace> {
    expect_context()
}

pub fn use_toolbox() -> RwSignal<Toolbox> {
    expect_context()
}

/// The project of the open session, or else of the one used last, or else the first.
#[derive(Clone, Copy)]
pub struct CurrentProject(pub Memo<Option<Project>>);

impl CurrentProject {
    pub(super) fn new() -> Self {
        let workspace = use_workspace();
        let chat = expect_context::<OpenChat>();
        Self(Memo::new(move |_| {
            let workspace = workspace.read();
            match chat.session.read().as_ref().or(workspace.sessions.first()) {
                Some(session) => workspace.project(&session.project_id).cloned(),
                None => workspace.projects.first().cloned(),
            }
        }))
    }

    pub fn id(self) -> Option<ProjectId> {
        self.0.read().as_ref().map(|project| project.id.clone())
    }
}
