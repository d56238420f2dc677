//! Form controls on the flat fields of an action, or of one of its inputs.

use leptos::{html, prelude::*};
use serde_json::Value;

use crate::{
    model::{
        error::Error,
        fields::{self, Fields},
    },
    ui::kit::{self, Erase},
};

#[derive(Clone, Copy)]
pub struct Form {
    pub fields: RwSignal<Fields>,
    /// Shown beside the field that it names.
    pub error: RwSignal<Option<Error>>,
}

impl Form {
    pub fn text(self, key: &str) -> String {
        self.fields.read().get(key).and_then(fields::scalar).unwrap_or_default()
    }

    pub fn flag(self, key: &str, default: bool) -> bool {
        self.fields.read().get(key).and_then(Value::as_bool).unwrap_or(default)
    }

    pub fn list(self, key: &str) -> Vec<String> {
        self.fields
            .read()
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(fields::scalar)
            .collect()
    }

    pub fn set(self, key: &str, value: impl Into<Value>) {
        self.fields.update(|fields| _ = fields.insert(key.to_owned(), value.into()));
    }

    pub fn error_at(self, key: &str) -> Option<String> {
        self.error.get().filter(|error| error.field.as_deref() == Some(key)).map(|error| error.message)
    }

    /// A control with its label above, and its hint and error below. `control` is given its id.
    pub fn field(
        self,
        key: &'static str,
        label: &'static str,
        hint: Signal<String>,
        control: impl FnOnce(String) -> AnyView,
    ) -> AnyView {
        let id = format!("{key}-{}", next_number());
        self.draw_field(key, label, hint, id.clone(), control(id))
    }

    fn draw_field(
        self,
        key: &'static str,
        label: &'static str,
        hint: Signal<String>,
        id: String,
        control: AnyView,
    ) -> AnyView {
        view! {
            <div class="field" data-field=key>
                <label for=id.clone()>{label}</label>
                {control}
                <div id=format!("{id}-notes")>
                    <p class="error" role="alert">{move || self.error_at(key)}</p>
                    <p class="hint">{hint}</p>
                </div>
            </div>
        }
        .erase()
    }

    pub fn line(
        self,
        key: &'static str,
        label: &'static str,
        placeholder: &'static str,
        hint: Signal<String>,
    ) -> AnyView {
        self.field(key, label, hint, |id| {
            view! {
                <input
                    aria-describedby=format!("{id}-notes")
                    id=id
                    placeholder=placeholder
                    autocomplete="off"
                    aria-invalid=move || self.error_at(key).is_some().to_string()
                    prop:value=untrack(|| self.text(key))
                    on:input=move |event| self.set(key, event_target_value(&event))
                />
            }
            .erase()
        })
    }

    /// The text is set as a property, never as markup.
    pub fn area(
        self,
        key: &'static str,
        label: &'static str,
        hint: &'static str,
        start: String,
        read: fn(String) -> Value,
    ) -> AnyView {
        self.field(key, label, hint.into(), |id| {
            html::textarea()
                .attr("aria-describedby", format!("{id}-notes"))
                .attr("aria-invalid", move || self.error_at(key).is_some().to_string())
                .attr("spellcheck", (key == "text").to_string())
                .id(id)
                .prop("value", start)
                .on(leptos::ev::input, move |event| self.set(key, read(event_target_value(&event))))
                .erase()
        })
    }

    pub fn choice(
        self,
        key: &'static str,
        label: &'static str,
        options: Signal<Vec<(String, String)>>,
    ) -> AnyView {
        let select = kit::select(
            label.into(),
            options,
            Signal::derive(move || self.text(key)),
            Box::new(move |value| self.set(key, value)),
        );
        view! { <div class="field" data-field=key><label>{label} {select}</label> <p class="error" role="alert">{move || self.error_at(key)}</p></div> }
            .erase()
    }

    pub fn switch(
        self,
        key: &'static str,
        default: bool,
        label: &'static str,
        hint: &'static str,
    ) -> AnyView {
        checkbox(
            label.into(),
            hint,
            Signal::derive(move || self.flag(key, default)),
            Box::new(move |on| self.set(key, on)),
        )
    }
}

pub fn checkbox(label: String, hint: &'static str, is_on: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
    view! {
        <label class="check">
            <input type="checkbox" prop:checked=is_on on:change=move |event| set(event_target_checked(&event)) />
            <span>{label} " " <span class="hint">{hint}</span></span>
        </label>
    }
    .erase()
}

/// Forms are built only in the browser, so the server need not agree on these.
pub fn next_number() -> usize {
    static COUNT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}
