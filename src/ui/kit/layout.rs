//! What pages have in common.

use leptos::prelude::*;

use super::{button::IconButton, icon::Icon};

/// Context: on a narrow screen, the sidebar lies over the page while this is set.
#[derive(Clone, Copy, Default)]
pub struct SidebarOpen(pub RwSignal<bool>);

#[component]
pub fn PageHeader(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    let SidebarOpen(is_open) = expect_context();
    view! {
        <header class="page-header">
            <span class="narrow-only">
                <IconButton
                    icon=Icon::Menu
                    label="Show sessions"
                    on_click=move || is_open.set(true)
                />
            </span>
            {children.map(|children| children())}
        </header>
    }
    .into_any()
}

/// A page with nothing to show. Its children say what to do next.
#[component]
pub fn EmptyPage(
    title: &'static str,
    text: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <PageHeader />
        <div class="empty">
            <h1>{title}</h1>
            <p>{text}</p>
            {children.map(|children| children())}
        </div>
    }
    .into_any()
}
