//! The editor of one action. What was typed stays in it until a save has succeeded.

use leptos::{ev, prelude::*, task::spawn_local};
use serde_json::Value;

use super::{
    differences::differences_table,
    form::Form,
    options::MoreOptions,
    unsaved::{self, Typed},
};
use crate::{
    model::{
        action::Action,
        action_fields::{self, KEYS},
        error::{Code, Error},
        fields::Fields,
        merge::{Merge, merge},
        project::Project,
    },
    rpc,
    ui::{
        kit::{Erase, Icon, button, dom, each, when},
        quick_actions::ask_first,
        run::RunById,
        state::{App, Edited, use_app},
    },
};

#[derive(Clone, Copy)]
struct Draft {
    form: Form,
    is_prompt: RwSignal<bool>,
}

impl Draft {
    /// Every field, with `null` for those that are not set, and without the other kind's text.
    fn fields(self) -> Fields {
        let (typed, unused) =
            (self.form.fields.read(), if self.is_prompt.get() { "command" } else { "text" });
        KEYS.iter()
            .map(|&key| {
                (key.to_owned(), typed.get(key).filter(|_| key != unused).cloned().unwrap_or_default())
            })
            .collect()
    }

    fn differs_from(self, base: Option<&Action>) -> bool {
        let fields = self.fields();
        match base {
            Some(base) => base.patched(&fields).ok().as_ref() != Some(base),
            None => fields.values().any(|value| !value.is_null() && *value != Value::Array(Vec::new())),
        }
    }

    /// The validator that the server uses, so most mistakes need no request.
    fn check(self, fields: &Fields) -> Option<Action> {
        self.form.error.set(None);
        Action::from_fields(String::new(), fields).map_err(|error| self.refuse(error)).ok()
    }

    fn refuse(self, mut error: Error) {
        let Some(is_prompt) = self.is_prompt.try_get_untracked() else { return };
        if is_prompt && error.field.as_deref() == Some("command") {
            error = error.at("text");
        }
        if let Some(field) = &error.field {
            let _ = dom::find::<web_sys::Element>(&format!("details:has([data-field='{field}'])"))
                .map(|fold| fold.set_attribute("open", ""));
            dom::focus_soon(format!("[data-field='{field}'] :is(input, textarea, select)"));
        }
        self.form.error.set(Some(error));
    }
}

#[component]
pub fn Editor(edited: Edited) -> impl IntoView {
    let app = use_app();
    let kept = unsaved::recall(&edited);
    let is_resumed = kept.is_some();
    let start = kept.unwrap_or_else(|| untrack(|| unsaved::untouched(app, &edited)));
    let own = edited.clone();
    let is_prompt = RwSignal::new(start.is_prompt);
    let form = Form { fields: RwSignal::new(start.fields), error: RwSignal::new(None) };
    let (draft, is_saving, base) =
        (Draft { form, is_prompt }, RwSignal::new(false), RwSignal::new(start.base));
    Effect::new(|| dom::focus_soon("[data-field=name] input".into()));
    Effect::new(move || {
        let typed = Typed { fields: form.fields.get(), is_prompt: is_prompt.get(), base: base.get() };
        unsaved::keep(&own, Some(&typed).filter(|typed| draft.differs_from(typed.base.as_ref())));
    });
    let edited = StoredValue::new(edited);
    // What was typed while a save was on its way is an edit of what that saved.
    let go_on = move |saved: Action| {
        let next = Edited::Action(saved.id.clone());
        if next == edited.get_value() {
            return base.set(Some(saved));
        }
        unsaved::keep(&edited.get_value(), None);
        unsaved::keep(
            &next,
            Some(&Typed { fields: form.fields.get(), is_prompt: is_prompt.get(), base: Some(saved) }),
        );
        app.editing.set(Some(next));
    };
    let save_as = move |fields: Fields, from: Option<Action>| {
        let edited = edited.get_value();
        let Some(sent) = draft.check(&fields).filter(|_| !is_saving.get()) else { return };
        let typed = draft.fields();
        let remark =
            action_fields::timeout_remark(&fields).map(|remark| format!(" {remark}")).unwrap_or_default();
        is_saving.set(true);
        spawn_local(async move {
            let saved = match from {
                Some(base) => rpc::update_action(base.id.clone(), fields, Some(base)).await,
                None => rpc::create_action(fields).await,
            };
            is_saving.set(false);
            match saved {
                Ok(action) => {
                    app.say(format!("Saved \"{}\".{remark}", action.name));
                    let has_typed_on = !form.fields.is_disposed() && draft.fields() != typed;
                    if has_typed_on {
                        go_on(Action { id: action.id, ..sent })
                    } else {
                        close_editor(app, &edited)
                    }
                }
                Err(error) => draft.refuse(error),
            }
        });
    };
    let save = move || save_as(draft.fields(), base.get());
    let code = move || form.error.read().as_ref().map(|error| error.code);
    let kind = move |label: &'static str, prompt: bool| {
        view! { <button type="button" aria-pressed=move || (is_prompt.get() == prompt).to_string() on:click=move |_| is_prompt.set(prompt)>{label}</button> }
    };
    let area = move |key, label, hint| form.area(key, label, hint, form.text(key), Value::from);
    let modes = [("send", "Send it at once"), ("insert", "Insert it in the composer")]
        .map(|(value, label)| (value.to_owned(), label.to_owned()));
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) && !event.default_prevented() {
            save();
        }
    };
    let trial = RwSignal::new(None::<String>);
    view! {
        <form class="form panel" novalidate on:keydown=on_key on:submit=move |event| {
            event.prevent_default();
            save();
        }>
            <div class="buttons">
                <h2>{move || if base.read().is_some() { "Edit action" } else { "New action" }}</h2>
                {is_resumed.then(|| view! { <span class="hint">"With the changes that you had not saved"</span> })}
                <div class="segments push" role="group" aria-label="Kind">{kind("Command", false)} {kind("Prompt", true)}</div>
            </div>
            {form.line("name", "Name", "The chip's label", "".into())}
            {when(move || !is_prompt.get(), move || area("command", "Command", "Runs in bash, in the project's folder."))}
            {when(move || is_prompt.get(), move || view! {
                {area("text", "Prompt text", "Delivered exactly as written.")}
                {form.choice("mode", "On click", modes.to_vec().into())}
            })}
            <MoreOptions form is_prompt=is_prompt.into() />
            <p class="error" role="alert">{move || form.error.get().filter(|error| error.field.is_none()).map(|error| error.message)}</p>
            {when(move || matches!(code(), Some(Code::EditConflict | Code::ActionNotFound)), move || conflict(app, draft, base, save_as))}
            <div class="buttons">
                <button class="button primary">"Save"</button>
                {button("", None, "Cancel", move || close_editor(app, &edited.get_value()))}
                {when(move || !is_prompt.get(), move || view! {
                    <span class="hint push clip">{move || trial_project(app, form).map(|project| format!("In {}", project.name))}</span>
                    {button("", Some(Icon::Play), "Try it", move || try_it(app, draft, trial))}
                })}
            </div>
        </form>
        {each(move || Vec::from_iter(trial.get()), Clone::clone, |run_id| view! { <Trial run_id /> })}
    }
    .erase()
}

fn close_editor(app: App, edited: &Edited) {
    unsaved::keep(edited, None);
    app.editing.update(|open| _ = open.take_if(|open| open == edited));
    let is_edited = |action: &Action| matches!(edited, Edited::Action(id) if *id == action.id);
    let place = app.toolbox.read_untracked().actions.iter().position(is_edited);
    dom::focus_soon(place.map_or(".new-action".into(), |place| {
        format!(".action-row:nth-child({}) .buttons > button", place + 1)
    }));
}

/// What to do about a save that met another's edit, or found its action gone.
fn conflict(
    app: App,
    draft: Draft,
    base: RwSignal<Option<Action>>,
    save_as: impl Fn(Fields, Option<Action>) + Copy + Send + 'static,
) -> AnyView {
    let saved = move || app.action(&base.get()?.id);
    let merged = move || {
        let (base, saved) = (base.get()?, saved()?);
        Some((merge(&base, &saved, &base.patched(&draft.fields()).ok()?), saved))
    };
    // What does not conflict is kept from both.
    let replace = move || match merged() {
        Some((Merge { fields, .. }, saved)) => save_as(fields, Some(saved)),
        None => save_as(draft.fields(), base.get()),
    };
    view! {
        {move || merged().map(|(merged, _)| differences_table(merged.conflicts, ["Saved now", "Mine"]))}
        <div class="buttons">
            {when(move || saved().is_some(), move || button("", None, "Replace it with mine", replace))}
            {button("", None, "Save mine as a new action", move || save_as(draft.fields(), None))}
        </div>
    }
    .erase()
}

/// The open project, unless the action is limited to others.
fn trial_project(app: App, form: Form) -> Option<Project> {
    let scope = form.list("projects");
    app.project()
        .into_iter()
        .chain(app.workspace.get().projects)
        .find(|project| scope.is_empty() || scope.contains(&project.id))
}

fn try_it(app: App, draft: Draft, trial: RwSignal<Option<String>>) {
    let mut fields = draft.fields();
    if draft.form.text("name").trim().is_empty() {
        fields.insert("name".into(), "Trial".into());
    }
    let Some(action) = draft.check(&fields) else { return };
    let Some(project) = trial_project(app, draft.form) else {
        return app.complain("There is no project to try it in.");
    };
    let run = move |inputs| {
        app.call_then(rpc::try_action(fields.clone(), project.id.clone(), inputs), move |run_id| {
            trial.set(Some(run_id))
        })
    };
    if action.asks_first() { ask_first(app, action, project.path, None, run) } else { run(Fields::new()) }
}

/// A trial has no card elsewhere to stop it from, so it ends with its editor.
#[component]
fn Trial(run_id: String) -> impl IntoView {
    let own = run_id.clone();
    on_cleanup(move || spawn_local(async { _ = rpc::stop_run(own).await }));
    view! { <RunById run_id /> }
}
