//! The dialog that an action with inputs or `confirm` opens before anything happens.

use leptos::{either::Either, ev, html, prelude::*};

use crate::{
    model::{
        action::{Action, Mode, Shown},
        error::Error,
        fields::{self, Fields},
        input::{self, Input, InputKind, Values},
    },
    ui::kit::{Button, Checkbox, Dialog, Dialogs, Select, SelectOption, from_json, storage},
};

/// The form starts from `given`, or else from the values used last time.
pub fn ask_first(
    dialogs: Dialogs,
    shown: Shown,
    given: Option<Fields>,
    then: impl Fn(Fields) + Clone + Send + Sync + 'static,
) {
    let last_used = || from_json(&storage::recall(&storage_key(&shown.action))?);
    let known: Fields = given.or_else(last_used).unwrap_or_default();
    let inputs = shown.action.inputs.iter();
    let start: Values = inputs
        .map(|input| (input.name.clone(), first_value(input, &known)))
        .collect();
    dialogs.open(move || {
        let on_submit = Callback::new(then.clone());
        view! { <Ask shown=shown.clone() start=start.clone() on_submit /> }
    });
}

fn storage_key(action: &Action) -> String {
    format!("inputs:{}", action.id)
}

fn first_value(input: &Input, known: &Fields) -> String {
    let is_choice = input.kind == InputKind::Choice;
    let known = known
        .get(&input.name)
        .and_then(fields::scalar)
        .filter(|value| !is_choice || input.choices.contains(value));
    let default = || fields::scalar(input.default.as_ref()?);
    let first_choice = || {
        input
            .choices
            .first()
            .filter(|_| is_choice && input.required)
            .cloned()
    };
    known
        .or_else(default)
        .or_else(first_choice)
        .unwrap_or_default()
}

#[component]
fn Ask(shown: Shown, start: Values, on_submit: Callback<Fields>) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let Shown { action, folder } = shown;
    let values = RwSignal::new(start);
    let error = RwSignal::new(None::<Error>);
    let title = action.name.clone();
    let verb = action.prompt().map_or("Run", |prompt| {
        if prompt.mode == Mode::Send {
            "Send"
        } else {
            "Insert"
        }
    });
    // Keys that were meant for the composer would tick a box or pick a choice, and then confirm.
    let starts_on_button = (action.inputs.first()).is_none_or(|first| {
        action.confirm && matches!(first.kind, InputKind::Boolean | InputKind::Choice)
    });
    let controls = action
        .inputs
        .clone()
        .into_iter()
        .enumerate()
        .map(move |(index, input)| {
            view! { <InputControl input values error autofocus=index == 0 && !starts_on_button /> }
        });

    let preview_ref = NodeRef::<html::Pre>::new();
    let body = action.body().to_owned();
    let preview = if action.command().is_some() {
        Either::Left(view! {
            <pre node_ref=preview_ref class="preview" tabindex="0">
                {body}
            </pre>
            <p class="hint">"In " <code>{folder}</code></p>
        })
    } else {
        Either::Right(view! {
            <pre
                node_ref=preview_ref
                class="preview prose"
                tabindex="0"
                role="group"
                aria-label="Preview"
            >
                {move || input::fill(&body, &values.read())}
            </pre>
        })
    };
    let submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let given: Fields = values
            .get()
            .into_iter()
            .map(|(name, value)| (name, value.into()))
            .collect();
        if let Err(refusal) = input::resolve(&action.inputs, &given) {
            return error.set(Some(refusal));
        }
        storage::remember(
            &storage_key(&action),
            &serde_json::to_string(&given).unwrap_or_default(),
        );
        dialogs.close();
        on_submit.run(given);
    };
    // The dialog puts the focus on this button while the person may still be typing. Until they
    // have moved it themselves, a space does nothing, and any other character takes the focus away.
    let has_moved_focus = StoredValue::new(!starts_on_button);
    let on_key = move |event: ev::KeyboardEvent| match event.key().as_str() {
        _ if has_moved_focus.get_value() => {}
        " " => event.prevent_default(),
        "Tab" => has_moved_focus.set_value(true),
        key if key.chars().count() == 1
            && !event.repeat()
            && !event.ctrl_key()
            && !event.meta_key() =>
        {
            has_moved_focus.set_value(true);
            _ = preview_ref.get().map(|preview| preview.focus());
        }
        _ => {}
    };
    view! {
        <Dialog title>
            <form class="form" novalidate on:submit=submit>
                {controls.collect_view()}
                {preview}
                <div class="buttons end">
                    <Button on_click=move || dialogs.close()>"Cancel"</Button>
                    <button class="button primary" autofocus=starts_on_button on:keydown=on_key>
                        {verb}
                    </button>
                </div>
            </form>
        </Dialog>
    }
}

#[component]
fn InputControl(
    input: Input,
    values: RwSignal<Values>,
    error: RwSignal<Option<Error>>,
    autofocus: bool,
) -> impl IntoView {
    let name = StoredValue::new(input.name.clone());
    let title = input.title().to_owned();
    let value = Signal::derive(move || {
        values
            .read()
            .get(&*name.read_value())
            .cloned()
            .unwrap_or_default()
    });
    let set = move |value: String| _ = values.write().insert(name.get_value(), value);
    let refusal = move || {
        error
            .get()
            .filter(|error| error.field == Some(name.get_value()))
            .map(|error| error.message)
    };
    let control = match input.kind {
        InputKind::Boolean => {
            let checked = Signal::derive(move || value.get() == "true");
            let on_change = move |on: bool| set(on.to_string());
            return view! { <Checkbox label=title checked autofocus on_change /> }.into_any();
        }
        InputKind::Choice => {
            let none = (!input.required).then(|| SelectOption::new("", "None"));
            let options: Vec<_> = none
                .into_iter()
                .chain(
                    input
                        .choices
                        .iter()
                        .map(|choice| SelectOption::new(choice, choice)),
                )
                .collect();
            view! { <Select label=title.clone() options value autofocus on_choose=set /> }
                .into_any()
        }
        InputKind::Text | InputKind::Number => view! {
            <input
                aria-label=title.clone()
                inputmode=(input.kind == InputKind::Number).then_some("decimal")
                autocomplete="off"
                autofocus=autofocus
                required=input.required
                aria-invalid=move || refusal().is_some().to_string()
                prop:value=value
                on:input=move |event| set(event_target_value(&event))
            />
        }
        .into_any(),
    };
    view! {
        <div class="field">
            <label>{title} {control}</label>
            <p class="error" role="alert">
                {refusal}
            </p>
        </div>
    }
    .into_any()
}
