//! Controls for the flat fields of an action, or of one of its inputs. Each takes the field's name
//! in JSON.

use std::sync::atomic::{AtomicUsize, Ordering};

use leptos::{html, html::ElementType, prelude::*};
use serde_json::Value;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::{
    model::{
        action_fields::default_of_flag,
        error::Error,
        fields::{self, Fields},
    },
    ui::kit::{Checkbox, Select, SelectOption, dom},
};

#[derive(Clone, Copy)]
pub struct Form {
    pub fields: RwSignal<Fields>,
    /// Shown beside the field that it names.
    pub error: RwSignal<Option<Error>>,
    /// The field that should take the focus, until it has.
    to_focus: RwSignal<Option<String>>,
}

impl Form {
    pub fn new(fields: RwSignal<Fields>) -> Self {
        Self {
            fields,
            error: RwSignal::default(),
            to_focus: RwSignal::default(),
        }
    }

    pub fn text(self, name: &str) -> String {
        self.fields
            .read()
            .get(name)
            .and_then(fields::scalar)
            .unwrap_or_default()
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.fields.read().get(name).and_then(Value::as_bool)
    }

    pub fn list(self, name: &str) -> Vec<String> {
        self.fields
            .read()
            .get(name)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(fields::scalar)
            .collect()
    }

    pub fn set(self, name: &str, value: impl Into<Value>) {
        self.fields.write().insert(name.to_owned(), value.into());
    }

    pub fn error_at(self, name: &str) -> Option<String> {
        self.error
            .get()
            .filter(|error| error.field.as_deref() == Some(name))
            .map(|error| error.message)
    }

    pub fn focus(self, name: &str) {
        self.to_focus.set(Some(name.to_owned()));
    }

    /// Runs `focus` each time that this field is to take the focus.
    pub fn on_focus(self, name: &'static str, focus: impl Fn() + 'static) {
        Effect::new(move || {
            if self.to_focus.read().as_deref() == Some(name) {
                self.to_focus.set(None);
                focus();
            }
        });
    }

    /// A `NodeRef` for the field's control. When it is to take the focus, a fold around it opens.
    pub fn control_ref<E>(self, name: &'static str) -> NodeRef<E>
    where
        E: ElementType + 'static,
        E::Output: JsCast + Clone + AsRef<HtmlElement>,
    {
        let control = NodeRef::<E>::new();
        self.on_focus(name, move || {
            let fold = control.get_untracked().and_then(|control| {
                AsRef::<HtmlElement>::as_ref(&control)
                    .closest("details")
                    .ok()?
            });
            _ = fold.map(|fold| fold.set_attribute("open", ""));
            dom::focus_soon(control);
        });
        control
    }
}

/// Forms are built only in the browser, so the server need not agree on these.
pub fn next_number() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed)
}

/// The ids that tie a control to its label and its notes.
#[derive(Clone, Copy)]
pub struct FieldId(usize);

impl FieldId {
    pub fn next() -> Self {
        Self(next_number())
    }

    pub fn control(self) -> String {
        format!("field-{}", self.0)
    }

    pub fn notes(self) -> String {
        format!("field-{}-notes", self.0)
    }
}

/// A control with its label above, and its error and hint below.
#[component]
pub fn Field(
    form: Form,
    name: &'static str,
    id: FieldId,
    label: &'static str,
    #[prop(into)] hint: MaybeProp<String>,
    children: Children,
) -> impl IntoView {
    view! {
        <div class="field" data-field=name>
            <label for=id.control()>{label}</label>
            {children()}
            <div id=id.notes()>
                <p class="error" role="alert">
                    {move || form.error_at(name)}
                </p>
                <p class="hint">{move || hint.get()}</p>
            </div>
        </div>
    }
    .into_any()
}

#[component]
pub fn TextField(
    form: Form,
    name: &'static str,
    label: &'static str,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional, into)] hint: MaybeProp<String>,
) -> impl IntoView {
    let id = FieldId::next();
    let control = form.control_ref::<html::Input>(name);
    view! {
        <Field form name id label hint>
            <input
                node_ref=control
                id=id.control()
                placeholder=placeholder
                autocomplete="off"
                aria-describedby=id.notes()
                aria-invalid=move || form.error_at(name).is_some().to_string()
                prop:value=untrack(|| form.text(name))
                on:input=move |event| form.set(name, event_target_value(&event))
            />
        </Field>
    }
}

#[component]
pub fn TextArea(
    form: Form,
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    #[prop(optional)] is_prose: bool,
    /// The field is a list, with one item on each line.
    #[prop(optional)]
    is_list: bool,
) -> impl IntoView {
    let id = FieldId::next();
    let control = form.control_ref::<html::Textarea>(name);
    let start = untrack(|| {
        if is_list {
            form.list(name).join("\n")
        } else {
            form.text(name)
        }
    });
    let on_input = move |event| {
        let text = event_target_value(&event);
        let items = || {
            text.lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .collect()
        };
        form.set(
            name,
            if is_list {
                items()
            } else {
                Value::from(text.as_str())
            },
        );
    };
    view! {
        <Field form name id label hint>
            <textarea
                node_ref=control
                id=id.control()
                spellcheck=is_prose.to_string()
                aria-describedby=id.notes()
                aria-invalid=move || form.error_at(name).is_some().to_string()
                prop:value=start
                on:input=on_input
            ></textarea>
        </Field>
    }
}

#[component]
pub fn SelectField(
    form: Form,
    name: &'static str,
    label: &'static str,
    #[prop(into)] options: Signal<Vec<SelectOption>>,
) -> impl IntoView {
    let value = Signal::derive(move || form.text(name));
    view! {
        <div class="field" data-field=name>
            <label>
                {label}
                <Select
                    node_ref=form.control_ref(name)
                    label
                    options
                    value
                    on_choose=move |value: String| form.set(name, value)
                />
            </label>
            <p class="error" role="alert">
                {move || form.error_at(name)}
            </p>
        </div>
    }
    .into_any()
}

#[component]
pub fn FlagField(
    form: Form,
    name: &'static str,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let default = default_of_flag(name);
    let checked = Signal::derive(move || form.flag(name).unwrap_or(default));
    view! {
        <Checkbox
            label
            hint
            checked
            on_change=move |on: bool| form.set(name, on)
            attr:data-field=name
        />
    }
}
