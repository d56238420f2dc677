//! The fields of an action that most people never need, folded away.

use leptos::{ev, prelude::*};

use super::{
    form::{Form, checkbox},
    inputs::InputsEditor,
};
use crate::{
    model::{action::Action, action_fields, limits, project::Project, shortcut, wording},
    ui::{
        kit::{Erase, dom, when},
        state::use_app,
    },
};

#[component]
pub fn MoreOptions(form: Form, is_prompt: Signal<bool>) -> impl IntoView {
    let has_timeout = move || !is_prompt.get() && !form.flag("longRunning", false);
    let typed_ms =
        move || form.text("timeoutMs").trim().parse::<u64>().unwrap_or(limits::DEFAULT_TIMEOUT_MS.into());
    let timeout = move || wording::duration(typed_ms().min(limits::TIMEOUT_MS.into()));
    let timeout_hint = move || match action_fields::timeout_remark(&form.fields.read()) {
        Some(remark) => format!("{remark} For more, make it long-running."),
        None => format!("The command is ended after {}.", timeout()),
    };
    view! {
        <details class="fold">
            <summary>"More options" <span class="hint">{move || has_timeout().then(|| format!(" · ends after {}", timeout()))}</span></summary>
            <div class="form">
                {when(has_timeout, move || form.line("timeoutMs", "Timeout (ms)", "30000", Signal::derive(timeout_hint)))}
                <div class="checks">
                    {form.switch("confirm", false, "Ask first", "Shows what it will do before it does.")}
                    {when(move || !is_prompt.get(), move || view! {
                        {form.switch("longRunning", false, "Long-running", "A dev server or watcher: no timeout, and the chip starts and stops it.")}
                        {form.switch("terminal", false, "Run on a terminal", "Tools print their colours and progress.")}
                        {form.switch("shareWithAgent", true, "Share runs with the agent", "It gets a digest with your next message.")}
                        {form.switch("agentCanRun", false, "The agent can run it", "It becomes one of the agent's tools.")}
                    })}
                </div>
                {when(move || !is_prompt.get(), move || view! { <OnFailure form /> })}
                <Shortcut form />
                <Scope form />
                <InputsEditor form is_prompt />
            </div>
        </details>
    }
    .erase()
}

#[component]
fn OnFailure(form: Form) -> impl IntoView {
    let (app, chosen) = (use_app(), untrack(|| form.text("onFailure")));
    let options = Signal::derive(move || {
        let prompts = app.toolbox.get().actions.into_iter().filter(|action| action.prompt().is_some());
        let mut options = vec![(String::new(), "Do nothing".to_owned())];
        options.extend(prompts.map(|action| (action.id, action.name)));
        if options.iter().all(|(id, _)| *id != chosen) {
            options.push((chosen.clone(), "A prompt that was deleted".into()));
        }
        options
    });
    form.choice("onFailure", "When it fails, follow with", options)
}

#[component]
fn Shortcut(form: Form) -> impl IntoView {
    let app = use_app();
    let clash = move |keys: String| {
        let toolbox = app.toolbox.read_untracked();
        let any = toolbox.actions.first()?.clone();
        let mine =
            Action { id: form.text("id"), shortcut: Some(keys), projects: form.list("projects"), ..any };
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
    form.field("shortcut", "Shortcut", "Press the keys, such as Alt+T. Backspace clears it.".into(), |id| {
        view! { <input aria-describedby=format!("{id}-notes") id=id readonly placeholder="None" prop:value=move || form.text("shortcut") on:keydown=record /> }
            .erase()
    })
}

#[component]
fn Scope(form: Form) -> impl IntoView {
    let (app, at_first) = (use_app(), untrack(|| form.list("projects")));
    let choice = move |(id, name): (String, String)| {
        let own = id.clone();
        let toggle = move |on: bool| {
            let others = form.list("projects").into_iter().filter(|other| *other != id);
            form.set("projects", others.chain(on.then(|| id.clone())).collect::<Vec<_>>());
        };
        checkbox(name, "", Signal::derive(move || form.list("projects").contains(&own)), Box::new(toggle))
    };
    let choices = move || {
        let known = app.workspace.get().projects;
        let gone = at_first
            .iter()
            .filter(|id| known.iter().all(|project| project.id != **id))
            .map(|id| (id.clone(), format!("Unknown project {id}")));
        known
            .iter()
            .map(|Project { id, name, .. }| (id.clone(), name.clone()))
            .chain(gone)
            .map(choice)
            .collect_view()
    };
    view! {
        <fieldset class="checks">
            <legend>"Only in these projects " <span class="hint">"With none ticked, it shows in all."</span></legend>
            {choices}
        </fieldset>
    }
    .erase()
}
