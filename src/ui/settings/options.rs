//! The fields of an action that most people never need, folded away.

use leptos::{ev, html, prelude::*};

use super::{
    form::{Field, FieldId, FlagField, Form, SelectField, TextField},
    inputs::InputsEditor,
};
use crate::{
    model::{
        action::Action, action_fields, fields::Fields, ids::ProjectId, limits, shortcut, wording,
    },
    ui::{
        kit::{Checkbox, SelectOption, dom},
        state::{use_toolbox, use_workspace},
    },
};

#[component]
pub fn MoreOptions(form: Form, #[prop(into)] is_prompt: Signal<bool>) -> impl IntoView {
    let is_on = move |flag| form.flag(flag) == Some(true);
    let has_timeout = move || !is_prompt.get() && !is_on("longRunning") && !is_on("noTimeout");
    let typed_ms = move || {
        wording::parse_duration(&form.text("timeoutMs"))
            .unwrap_or(limits::DEFAULT_TIMEOUT_MS.into())
    };
    let timeout = move || wording::duration(typed_ms().min(limits::TIMEOUT_MS.into()));
    let timeout_hint = Signal::derive(move || {
        match action_fields::timeout_remark(&Fields::from_iter([(
            "timeoutMs".into(),
            typed_ms().into(),
        )])) {
            Some(remark) => format!("{remark} For more, choose No timeout."),
            None => format!(
                "Such as 90s or 5m. The command is ended after {}.",
                timeout()
            ),
        }
    });
    view! {
        <details class="fold">
            <summary>
                "More options"
                <span class="hint">
                    {move || has_timeout().then(|| format!(" · ends after {}", timeout()))}
                </span>
            </summary>
            <div class="form">
                <Show when=has_timeout>
                    <TextField
                        form
                        name="timeoutMs"
                        label="Timeout"
                        placeholder="30s"
                        hint=timeout_hint
                    />
                </Show>
                <div class="checks">
                    <FlagField
                        form
                        name="confirm"
                        label="Ask first"
                        hint="Shows what it will do before it does."
                    />
                    <Show when=move || !is_prompt.get()>
                        <FlagField
                            form
                            name="verify"
                            label="Verify"
                            hint="A test, lint or build that is safe to run at any time. Fix this reruns it."
                        />
                        <FlagField
                            form
                            name="noTimeout"
                            label="No timeout"
                            hint="A build or a suite that may take as long as it needs."
                        />
                        <FlagField
                            form
                            name="longRunning"
                            label="Long-running"
                            hint="A dev server or watcher: no timeout, and the chip starts and stops it."
                        />
                        <FlagField
                            form
                            name="terminal"
                            label="Run on a terminal"
                            hint="Tools print their colours and progress."
                        />
                        <FlagField
                            form
                            name="interactive"
                            label="Interactive"
                            hint="It runs on a terminal, and you can type to it on its card."
                        />
                        <FlagField
                            form
                            name="shareWithAgent"
                            label="Share runs with the agent"
                            hint="It gets a digest with your next message."
                        />
                        <FlagField
                            form
                            name="agentCanRun"
                            label="The agent can run it"
                            hint="It becomes one of the agent's tools."
                        />
                    </Show>
                </div>
                <Show when=move || !is_prompt.get()>
                    <OnFailure form />
                </Show>
                <Shortcut form />
                <Scope form />
                <InputsEditor form is_prompt />
            </div>
        </details>
    }
    .into_any()
}

#[component]
fn OnFailure(form: Form) -> impl IntoView {
    let toolbox = use_toolbox();
    let at_first = untrack(|| form.text("onFailure"));
    let options = Signal::derive(move || {
        let toolbox = toolbox.read();
        let prompts = toolbox
            .actions
            .iter()
            .filter(|action| action.prompt().is_some());
        let mut options = vec![SelectOption::new("", "Do nothing")];
        options.extend(prompts.map(|action| SelectOption::new(&action.id, &action.name)));
        if options.iter().all(|option| option.value != at_first) {
            options.push(SelectOption::new(&at_first, "A prompt that was deleted"));
        }
        options
    });
    view! { <SelectField form name="onFailure" label="When it fails, follow with" options /> }
}

#[component]
fn Shortcut(form: Form) -> impl IntoView {
    let toolbox = use_toolbox();
    let clash = move |keys: String| {
        let toolbox = toolbox.read_untracked();
        let mine = Action {
            id: form.text("id").into(),
            shortcut: Some(keys),
            projects: form
                .list("projects")
                .into_iter()
                .map(ProjectId::from)
                .collect(),
            ..toolbox.actions.first()?.clone()
        };
        mine.check_shortcut(&toolbox.actions).err()
    };
    let record = move |event: ev::KeyboardEvent| {
        match event.key().as_str() {
            "Tab" | "Escape" | "Control" | "Alt" | "Shift" | "Meta" => return,
            // The editor saves on this.
            "Enter" if event.ctrl_key() || event.meta_key() => return,
            "Backspace" | "Delete" => {
                form.set("shortcut", "");
                form.error.set(None);
            }
            _ => match shortcut::parse(&dom::pressed_shortcut(&event)) {
                Ok(keys) => {
                    form.set("shortcut", keys.clone());
                    form.error.set(clash(keys));
                }
                Err(error) => form.error.set(Some(error)),
            },
        }
        event.prevent_default();
    };
    let id = FieldId::next();
    let control = form.control_ref::<html::Input>("shortcut");
    view! {
        <Field
            form
            name="shortcut"
            id
            label="Shortcut"
            hint="Press the keys, such as Alt+T. Backspace clears it."
        >
            <input
                node_ref=control
                id=id.control()
                aria-describedby=id.notes()
                readonly
                placeholder="None"
                prop:value=move || form.text("shortcut")
                on:keydown=record
            />
        </Field>
    }
}

#[component]
fn Scope(form: Form) -> impl IntoView {
    let workspace = use_workspace();
    let at_first = untrack(|| form.list("projects"));
    let projects = Memo::new(move |_| {
        let workspace = workspace.read();
        let known = workspace
            .projects
            .iter()
            .map(|project| (project.id.to_string(), project.name.clone()));
        let gone = at_first
            .iter()
            .filter(|id| workspace.project(&id.as_str().into()).is_none());
        known
            .chain(gone.map(|id| (id.clone(), format!("Unknown project {id}"))))
            .collect::<Vec<_>>()
    });
    view! {
        <fieldset class="checks" data-field="projects">
            <legend>
                "Only in these projects "
                <span class="hint">"With none ticked, it shows in all."</span>
            </legend>
            <For each=move || projects.get() key=Clone::clone let((id, name))>
                <ProjectCheckbox form id name />
            </For>
        </fieldset>
    }
}

#[component]
fn ProjectCheckbox(form: Form, id: String, name: String) -> impl IntoView {
    let own = id.clone();
    let checked = Signal::derive(move || form.list("projects").contains(&own));
    let toggle = move |on: bool| {
        let others = form
            .list("projects")
            .into_iter()
            .filter(|other| *other != id);
        form.set(
            "projects",
            others.chain(on.then(|| id.clone())).collect::<Vec<_>>(),
        );
    };
    view! { <Checkbox label=name checked on_change=toggle /> }
}
