//! `/settings`: the toolbox and the agent.

mod actions;
mod agent;
mod editor;
mod form;
mod import;
mod inputs;
mod options;
mod row;

pub use actions::ActionsPage;
pub use agent::AgentPage;
use leptos::prelude::*;
use leptos_router::components::A;

use super::kit::PageHeader;

fn header() -> AnyView {
    view! {
        <PageHeader>
            <h1>"Settings"</h1>
            <nav class="tabs" aria-label="Settings">
                <A href="/settings/quick-actions">"Quick Actions"</A>
                <A href="/settings/agent">"Agent"</A>
            </nav>
        </PageHeader>
    }
    .into_any()
}
