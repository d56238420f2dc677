//! Form controls.

use leptos::{html, prelude::*};

#[derive(Clone, PartialEq)]
pub struct SelectOption {
    pub value: String,
    pub label: String,
}

impl SelectOption {
    pub fn new(value: impl ToString, label: impl Into<String>) -> Self {
        Self {
            value: value.to_string(),
            label: label.into(),
        }
    }
}

#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] options: Signal<Vec<SelectOption>>,
    #[prop(into)] value: Signal<String>,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] node_ref: NodeRef<html::Select>,
    #[prop(into)] on_choose: Callback<String>,
) -> impl IntoView {
    let option = move |option: SelectOption| {
        let is_chosen = option.value == *value.read();
        view! {
            <option value=option.value selected=is_chosen prop:selected=is_chosen>
                {option.label}
            </option>
        }
    };
    // It shows what `value` says, also when a choice is refused.
    let on_change = move |event| {
        let element = event_target::<web_sys::HtmlSelectElement>(&event);
        on_choose.run(element.value());
        element.set_value(&value.get_untracked());
    };
    view! {
        <select node_ref=node_ref aria-label=label autofocus=autofocus on:change=on_change>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    #[prop(optional)] hint: &'static str,
    #[prop(into)] checked: Signal<bool>,
    #[prop(optional)] autofocus: bool,
    #[prop(into)] on_change: Callback<bool>,
) -> impl IntoView {
    view! {
        <label class="check">
            <input
                type="checkbox"
                autofocus=autofocus
                checked=checked
                prop:checked=checked
                on:change=move |event| on_change.run(event_target_checked(&event))
            />
            <span>{label} " " <span class="hint">{hint}</span></span>
        </label>
    }
    .into_any()
}
