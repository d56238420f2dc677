use leptos::prelude::*;
use leptos_router::components::A;

use crate::{
    model::page::Page,
    ui::{
        kit::PageHeader,
        state::{CurrentProject, Navigation},
    },
};

#[component]
pub fn SettingsHeader() -> impl IntoView {
    let navigation = expect_context::<Navigation>();
    let current = expect_context::<CurrentProject>();
    let project_page = Memo::new(move |_| {
        let open = navigation
            .page
            .get()
            .filter(|page| matches!(page, Page::ProjectSettings(_)));
        open.or_else(|| current.id().map(Page::ProjectSettings))
    });
    view! {
        <PageHeader>
            <h1>"Settings"</h1>
            <nav class="tabs" aria-label="Settings">
                <A href=Page::ActionSettings.path()>"Quick Actions"</A>
                <A href=Page::AgentSettings.path()>"Agent"</A>
                <ShowLet some=project_page let(page)>
                    <A href=page.path()>"Project"</A>
                </ShowLet>
            </nav>
        </PageHeader>
    }
}
