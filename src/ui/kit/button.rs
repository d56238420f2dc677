//! Buttons that submit no form.

use leptos::{html, prelude::*};

use super::icon::Icon;

#[component]
pub fn Button(
    /// Added to "button", such as "primary" or "quiet".
    #[prop(optional)]
    class: &'static str,
    #[prop(optional)] icon: Option<Icon>,
    /// It keeps the focus, and ignores presses.
    #[prop(optional, into)]
    disabled: MaybeProp<bool>,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] node_ref: NodeRef<html::Button>,
    #[prop(into)] on_click: Callback<()>,
    children: Children,
) -> impl IntoView {
    view! {
        <button
            type="button"
            node_ref=node_ref
            class=format!("button {class}")
            aria-disabled=move || disabled.get().unwrap_or(false).then_some("true")
            autofocus=autofocus
            on:click=move |_| on_click.run(())
        >
            {icon.map(|icon| view! { <Icon icon /> })}
            {children()}
        </button>
    }
    .into_any()
}

#[component]
pub fn IconButton(
    icon: Icon,
    #[prop(into)] label: Signal<String>,
    /// A double click or a held key presses it more than once.
    #[prop(optional)]
    repeats: bool,
    #[prop(optional)] node_ref: NodeRef<html::Button>,
    #[prop(into)] on_click: Callback<()>,
) -> impl IntoView {
    view! {
        <button
            type="button"
            node_ref=node_ref
            class="button quiet square"
            aria-label=label
            title=label
            data-repeats=repeats
            on:click=move |_| on_click.run(())
        >
            <Icon icon />
        </button>
    }
    .into_any()
}
