//! `/settings`: the toolbox and the agent.

mod actions;
mod agent;
mod deletions;
mod differences;
mod editor;
mod form;
mod import;
mod inputs;
mod options;
mod row;
mod unsaved;

pub use actions::ActionsPage;
pub use agent::AgentPage;
pub use deletions::Deletions;
use leptos::prelude::*;
use leptos_router::components::A;

use super::kit::page_header;

fn header() -> AnyView {
    page_header(view! {
        <h1>"Settings"</h1>
        <nav class="tabs" aria-label="Settings">
            <A href="/settings/quick-actions">"Quick Actions"</A>
            <A href="/settings/agent">"Agent"</A>
        </nav>
    })
}
