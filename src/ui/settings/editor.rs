//! The form for one action.

use leptos::{ev, prelude::*};

use super::{
    conflict::Conflict,
    edit::Edit,
    form::{SelectField, TextArea, TextField},
    options::MoreOptions,
    trial::{Trial, TryButton},
    unsaved,
};
use crate::{
    model::error::Code,
    ui::{
        kit::{Button, SelectOption},
        state::{Edited, use_toolbox},
    },
};

#[component]
pub fn Editor(edited: Edited) -> impl IntoView {
    let kept = unsaved::recall(&edited);
    let is_resumed = kept.is_some();
    let start =
        kept.unwrap_or_else(|| unsaved::untouched(&use_toolbox().read_untracked(), &edited));
    let edit = Edit::new(edited, start);
    let Edit {
        form,
        is_prompt,
        base,
        ..
    } = edit;
    form.focus("name");
    let trial = RwSignal::new(None);

    let on_submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        edit.save();
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter"
            && (event.ctrl_key() || event.meta_key())
            && !event.default_prevented()
        {
            edit.save();
        }
    };
    let general_error = move || {
        form.error
            .get()
            .filter(|error| error.field.is_none())
            .map(|error| error.message)
    };
    let has_conflict = move || {
        form.error
            .get()
            .is_some_and(|error| matches!(error.code, Code::EditConflict | Code::ActionNotFound))
    };
    let modes = || {
        vec![
            SelectOption::new("send", "Send it at once"),
            SelectOption::new("insert", "Insert it in the composer"),
        ]
    };
    view! {
        <form class="form panel" novalidate on:keydown=on_key on:submit=on_submit>
            <div class="buttons">
                <h2>{move || if base.read().is_some() { "Edit action" } else { "New action" }}</h2>
                {is_resumed
                    .then(|| {
                        view! {
                            <span class="hint">"With the changes that you had not saved"</span>
                        }
                    })}
                <div class="segments push" role="group" aria-label="Kind">
                    <KindButton label="Command" is_prompt value=false />
                    <KindButton label="Prompt" is_prompt value=true />
                </div>
            </div>
            <TextField form name="name" label="Name" placeholder="The chip's label" />
            <Show when=move || !is_prompt.get()>
                <TextArea
                    form
                    name="command"
                    label="Command"
                    hint="Runs in bash, in the project's folder."
                />
            </Show>
            <Show when=move || is_prompt.get()>
                <TextArea
                    form
                    name="text"
                    label="Prompt text"
                    hint="Delivered exactly as written."
                    is_prose=true
                />
                <SelectField form name="mode" label="On click" options=modes() />
            </Show>
            <MoreOptions form is_prompt />
            <p class="error" role="alert">
                {general_error}
            </p>
            <Show when=has_conflict>
                <Conflict edit />
            </Show>
            <div class="buttons">
                <button class="button primary">"Save"</button>
                <Button on_click=move || edit.cancel()>"Cancel"</Button>
                <Show when=move || !is_prompt.get()>
                    <TryButton edit trial />
                </Show>
            </div>
        </form>
        <For each=move || trial.get() key=Clone::clone let(run_id)>
            <Trial run_id />
        </For>
    }
    .into_any()
}

#[component]
fn KindButton(label: &'static str, is_prompt: RwSignal<bool>, value: bool) -> impl IntoView {
    view! {
        <button
            type="button"
            aria-pressed=move || (is_prompt.get() == value).to_string()
            on:click=move |_| is_prompt.set(value)
        >
            {label}
        </button>
    }
}
