use leptos::prelude::*;
use leptos_router::components::A;

use crate::{model::page::Page, ui::kit::PageHeader};

#[component]
pub fn SettingsHeader() -> impl IntoView {
    view! {
        <PageHeader>
            <h1>"Settings"</h1>
            <nav class="tabs" aria-label="Settings">
                <A href=Page::ActionSettings.path()>"Quick Actions"</A>
                <A href=Page::AgentSettings.path()>"Agent"</A>
            </nav>
        </PageHeader>
    }
}
