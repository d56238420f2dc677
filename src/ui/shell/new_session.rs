use leptos::prelude::*;

use crate::{
    model::{ids::ProjectId, page::Page},
    rpc,
    ui::{kit::Requests, state::Navigation},
};

/// Gives a function that starts a session in a project, and opens it.
pub fn use_new_session() -> impl Fn(ProjectId) + Copy + Send + Sync {
    let navigation = expect_context::<Navigation>();
    let requests = expect_context::<Requests>();
    move |project_id| {
        requests.send_once(format!("new session in {project_id}"), async move {
            rpc::create_session(project_id)
                .await
                .map(|session| navigation.go(Page::Chat(session.session_id)))
        });
    }
}
