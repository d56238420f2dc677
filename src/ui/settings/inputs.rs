//! Declaring the values that an action asks for.

use leptos::{html, prelude::*};
use serde_json::Value;

use super::form::{FlagField, Form, SelectField, TextArea, TextField, next_number};
use crate::{
    model::{
        fields::Fields,
        input::{Input, InputKind},
    },
    ui::kit::{Button, Icon, IconButton, SelectOption, dom},
};

#[derive(Clone)]
struct Row {
    key: usize,
    fields: ArcRwSignal<Fields>,
}

impl Row {
    fn new(fields: Fields) -> Self {
        Self {
            key: next_number(),
            fields: ArcRwSignal::new(fields),
        }
    }
}

#[component]
pub fn InputsEditor(form: Form, is_prompt: Signal<bool>) -> impl IntoView {
    let declared = form
        .fields
        .read_untracked()
        .get("inputs")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    let rows = RwSignal::new(
        declared
            .iter()
            .filter_map(Value::as_object)
            .cloned()
            .map(Row::new)
            .collect::<Vec<_>>(),
    );
    Effect::new(move || {
        form.set(
            "inputs",
            rows.get()
                .iter()
                .map(|row| row.fields.get())
                .collect::<Value>(),
        )
    });

    let add_button = NodeRef::<html::Button>::new();
    let focused_row = RwSignal::new(None);
    form.on_focus("inputs", move || {
        focused_row.set(rows.read_untracked().first().map(|row| row.key))
    });
    let add = move || {
        let row = Row::new(Fields::new());
        focused_row.set(Some(row.key));
        rows.write().push(row);
    };
    let draw_row = move |Row { key, fields }| {
        let input = Form::new(fields.into());
        Effect::new(move || _ = (focused_row.get() == Some(key)).then(|| input.focus("name")));
        let remove = move || {
            rows.write().retain(|row| row.key != key);
            dom::focus_soon(add_button);
        };
        view! { <InputRow form=input is_prompt on_remove=remove /> }
    };
    view! {
        <fieldset class="checks" data-field="inputs">
            <legend>"Inputs " <span class="hint">"Values to ask for on each click."</span></legend>
            <For each=move || rows.get() key=|row| row.key children=draw_row />
            <p class="error" role="alert">
                {move || form.error_at("inputs")}
            </p>
            <Button node_ref=add_button icon=Icon::Plus on_click=add>
                "Add input"
            </Button>
        </fieldset>
    }
    .into_any()
}

#[component]
fn InputRow(
    form: Form,
    is_prompt: Signal<bool>,
    #[prop(into)] on_remove: Callback<()>,
) -> impl IntoView {
    let usage = Signal::derive(move || match form.text("name").trim() {
        "" => "Letters, digits and _".to_owned(),
        name if is_prompt.get() => format!("Write {{{{{name}}}}} in the prompt"),
        name => format!("Write \"${}\" in the command", Input::variable(name)),
    });
    let kinds = Vec::from(InputKind::ALL.map(|(word, _)| SelectOption::new(word, word)));
    view! {
        <div class="input-row" role="group" aria-label="Input">
            <TextField form name="name" label="Input name" hint=usage />
            <TextField form name="label" label="Label" />
            <SelectField form name="type" label="Type" options=kinds />
            <TextField form name="default" label="Default" />
            <Show when=move || form.text("type") == "choice">
                <TextArea
                    form
                    name="choices"
                    label="Choices"
                    hint="One on each line."
                    is_list=true
                />
            </Show>
            <div class="buttons">
                <FlagField form name="required" label="Required" />
                <span class="push">
                    <IconButton icon=Icon::Trash label="Remove input" on_click=on_remove />
                </span>
            </div>
        </div>
    }
    .into_any()
}
