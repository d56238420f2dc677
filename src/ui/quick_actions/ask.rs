//! The dialog that an action with inputs or `confirm` opens before anything happens.

use std::sync::Arc;

use leptos::prelude::*;

use crate::{
    model::{
        action::{Action, Mode},
        error::Error,
        fields::{self, Fields},
        input::{self, Input, InputKind, Values},
    },
    ui::{
        kit::{Erase, button, close_dialog, dialog, dom, open_dialog, select},
        state::{App, use_app},
    },
};

type Then = Arc<dyn Fn(Fields) + Send + Sync>;

/// The form starts from `given`, or else from the values used last time.
pub fn ask_first(
    app: App,
    action: Action,
    folder: String,
    given: Option<Fields>,
    then: impl Fn(Fields) + Send + Sync + 'static,
) {
    let then: Then = Arc::new(then);
    let known =
        given.or_else(|| serde_json::from_str(&dom::recall(&storage_key(&action))?).ok()).unwrap_or_default();
    let start = |input: &Input| {
        let is_offered = |value: &String| input.kind != InputKind::Choice || input.choices.contains(value);
        let last = known.get(&input.name).and_then(fields::scalar).filter(is_offered);
        let first_choice =
            || input.choices.first().filter(|_| input.required && input.kind == InputKind::Choice).cloned();
        (
            input.name.clone(),
            last.or_else(|| fields::scalar(input.default.as_ref()?))
                .or_else(first_choice)
                .unwrap_or_default(),
        )
    };
    let values: Values = action.inputs.iter().map(start).collect();
    open_dialog(
        app,
        move || view! { <Ask action=action.clone() folder=folder.clone() start=values.clone() then=Arc::clone(&then) /> },
    );
}

fn storage_key(action: &Action) -> String {
    format!("inputs:{}", action.id)
}

#[component]
fn Ask(action: Action, folder: String, start: Values, then: Then) -> impl IntoView {
    let app = use_app();
    let (values, error) = (RwSignal::new(start), RwSignal::new(None::<Error>));
    let verb =
        action.prompt().map_or("Run", |prompt| if prompt.mode == Mode::Send { "Send" } else { "Insert" });
    let controls = action.inputs.iter().map(|input| control(input, values, error)).collect_view();
    let (title, body) = (action.name.clone(), action.body().to_owned());
    let preview = if action.command().is_some() {
        view! { <pre class="preview" tabindex="0">{body}</pre> <p class="hint">"In " <code>{folder}</code></p> }.erase()
    } else {
        let filled = move || input::fill(&body, &values.read());
        view! { <pre class="preview prose" tabindex="0" role="group" aria-label="Preview">{filled}</pre> }
            .erase()
    };
    // Keys that were meant for the composer would tick a box or pick a choice, and then confirm.
    let starts_on_button = action
        .inputs
        .first()
        .is_none_or(|first| action.confirm && matches!(first.kind, InputKind::Boolean | InputKind::Choice));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let given: Fields = values.get().into_iter().map(|(name, value)| (name, value.into())).collect();
        if let Err(refusal) = input::resolve(&action.inputs, &given) {
            return error.set(Some(refusal));
        }
        dom::remember(&storage_key(&action), &serde_json::to_string(&given).unwrap_or_default());
        close_dialog(app);
        then(given);
    };
    // The dialog puts the focus on this button while the person may still be typing. Until they have
    // moved it themselves, a space does nothing, and any other character takes the focus away.
    let is_chosen = StoredValue::new(!starts_on_button);
    let on_key = move |event: leptos::ev::KeyboardEvent| match event.key().as_str() {
        _ if is_chosen.get_value() => {}
        " " => event.prevent_default(),
        "Tab" => is_chosen.set_value(true),
        key if key.chars().count() == 1 && !event.repeat() && !event.ctrl_key() && !event.meta_key() => {
            is_chosen.set_value(true);
            let _ = dom::find::<web_sys::HtmlElement>("dialog .preview").map(|preview| preview.focus());
        }
        _ => {}
    };
    dialog(
        title,
        "",
        view! {
            <form class="form" novalidate on:submit=submit>
                {controls}
                {preview}
                <div class="buttons end">
                    {button("", None, "Cancel", move || close_dialog(app))}
                    <button class="button primary" data-first=starts_on_button on:keydown=on_key>{verb}</button>
                </div>
            </form>
        },
    )
}

fn control(input: &Input, values: RwSignal<Values>, error: RwSignal<Option<Error>>) -> AnyView {
    let (name, title) = (StoredValue::new(input.name.clone()), input.title().to_owned());
    let value = Signal::derive(move || values.read().get(&*name.read_value()).cloned().unwrap_or_default());
    let set = move |value: String| values.update(|values| _ = values.insert(name.get_value(), value));
    let refusal =
        move || error.get().filter(|error| error.field == Some(name.get_value())).map(|error| error.message);
    let control = match input.kind {
        InputKind::Boolean => {
            return view! {
                <label class="check">
                    <input type="checkbox" prop:checked=move || value.get() == "true" on:change=move |event| set(event_target_checked(&event).to_string()) />
                    {title}
                </label>
            }
            .erase();
        }
        InputKind::Choice => {
            let none = (!input.required).then(|| (String::new(), "None".to_owned()));
            let options: Vec<_> = none
                .into_iter()
                .chain(input.choices.iter().map(|choice| (choice.clone(), choice.clone())))
                .collect();
            select(title.clone(), options.into(), value, Box::new(set))
        }
        kind => view! {
            <input
                aria-label=title.clone()
                inputmode=(kind == InputKind::Number).then_some("decimal")
                autocomplete="off"
                required=input.required
                aria-invalid=move || refusal().is_some().to_string()
                prop:value=value
                on:input=move |event| set(event_target_value(&event))
            />
        }
        .erase(),
    };
    view! { <div class="field"><label>{title} {control}</label> <p class="error" role="alert">{refusal}</p></div> }.erase()
}
