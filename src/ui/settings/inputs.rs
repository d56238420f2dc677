//! Declaring the values that an action asks for.

use leptos::prelude::*;
use serde_json::Value;

use super::form::{Form, next_number};
use crate::{
    model::{
        fields::Fields,
        input::{Input, InputKind},
    },
    ui::kit::{Erase, Icon, button, dom, each, icon_button, when},
};

#[component]
pub fn InputsEditor(form: Form, is_prompt: Signal<bool>) -> impl IntoView {
    let new_row = |fields: Fields| (next_number(), ArcRwSignal::new(fields));
    let declared =
        form.fields.read_untracked().get("inputs").and_then(Value::as_array).cloned().unwrap_or_default();
    let rows =
        RwSignal::new(declared.iter().filter_map(Value::as_object).cloned().map(new_row).collect::<Vec<_>>());
    Effect::new(move || {
        form.set("inputs", rows.get().iter().map(|(_, fields)| Value::from(fields.get())).collect::<Vec<_>>())
    });
    let add = move || {
        rows.update(|rows| rows.push(new_row(Fields::new())));
        dom::focus_soon(".input-row:last-of-type input".into());
    };
    let row = move |(number, fields): (usize, ArcRwSignal<Fields>)| {
        let input = Form { fields: fields.into(), error: RwSignal::new(None) };
        let usage = move || match input.text("name").trim() {
            "" => "Letters, digits and _".to_owned(),
            name if is_prompt.get() => format!("Write {{{{{name}}}}} in the prompt"),
            name => format!("Write \"${}\" in the command", Input::variable(name)),
        };
        let kinds: Vec<_> = InputKind::ALL.map(|(word, _)| (word.to_owned(), word.to_owned())).into();
        let remove = move || {
            rows.update(|rows| rows.retain(|row| row.0 != number));
            dom::focus_soon("[data-field=inputs] > .button".into());
        };
        let lines = |text: String| text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        view! {
            <div class="input-row" role="group" aria-label="Input">
                {input.line("name", "Input name", "", Signal::derive(usage))}
                {input.line("label", "Label", "", "".into())}
                {input.choice("type", "Type", kinds.into())}
                {input.line("default", "Default", "", "".into())}
                {when(move || input.text("type") == "choice", move || input.area("choices", "Choices", "One on each line.", input.list("choices").join("\n"), lines))}
                <div class="buttons">
                    {input.switch("required", false, "Required", "")}
                    <span class="push">{icon_button(Icon::Trash, "Remove input", remove)}</span>
                </div>
            </div>
        }
    };
    view! {
        <fieldset class="checks" data-field="inputs">
            <legend>"Inputs " <span class="hint">"Values to ask for on each click."</span></legend>
            {each(move || rows.get(), |row| row.0.to_string(), row)}
            <p class="error" role="alert">{move || form.error_at("inputs")}</p>
            {button("", Some(Icon::Plus), "Add input", add)}
        </fieldset>
    }
    .erase()
}
