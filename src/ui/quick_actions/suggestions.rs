//! Chips without typing: the project's own commands, and a few prompts to start from.

use leptos::prelude::*;
use serde_json::{Value, json};

use super::press::icon_of;
use crate::{
    model::{action::Action, suggestion::Suggestion},
    rpc,
    ui::{
        kit::{Button, Dialog, Dialogs, Icon, Requests, use_last_answer},
        state::{CurrentProject, Editing, use_toolbox},
    },
};

const FIRST_SHOWN: usize = 5;
const NONE_FOUND: &str = "No package.json, justfile, Makefile, Cargo.toml, pyproject.toml, go.mod or tasks.json here names a command.";
const STARTERS: [(&str, &str, &str); 3] = [
    (
        "Review changes",
        "Review my uncommitted changes. List bugs and risks first, then anything that could be simpler.",
        "send",
    ),
    (
        "Write tests",
        "Write tests for what I just changed, run them, and fix what fails.",
        "send",
    ),
    (
        "Explain",
        "Explain how this works, step by step: ",
        "insert",
    ),
];

#[component]
pub fn SuggestionDialog() -> impl IntoView {
    view! {
        <Dialog title="Add a chip" class="wide">
            <SuggestionList />
        </Dialog>
    }
}

#[component]
pub fn SuggestionList() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let editing = expect_context::<Editing>();
    let project = expect_context::<CurrentProject>();
    let found = use_last_answer(LocalResource::new(move || {
        let project_id = project.id();
        async move {
            match project_id {
                Some(id) => rpc::list_suggestions(id).await.map(Some),
                None => Ok(None),
            }
        }
    }));
    let shows_all = RwSignal::new(false);
    let count = move || {
        found
            .read()
            .iter()
            .flatten()
            .map(|found| found.suggestions.len())
            .sum::<usize>()
    };
    let command = move |suggestion: Suggestion| {
        let mut fields = json!(suggestion);
        fields["projects"] = json!([project.id()]);
        let Suggestion { source, detail, .. } = suggestion;
        let note = detail.map_or(source.clone(), |detail| format!("{source}: {detail}"));
        view! { <SuggestionRow fields note /> }
    };
    let commands = move || {
        let found = found.get()??;
        let none = found.suggestions.is_empty().then(|| NONE_FOUND.to_owned());
        let notes = none
            .into_iter()
            .chain(found.problems)
            .map(|note| view! { <p class="hint">{note}</p> });
        let shown = found.suggestions.into_iter().take(if shows_all.get() {
            usize::MAX
        } else {
            FIRST_SHOWN
        });
        Some(view! {
            <ul class="rows">{shown.map(command).collect_view()}</ul>
            {notes.collect_view()}
        })
    };
    let starter = |(name, text, mode)| view! { <SuggestionRow fields=json!({ "name": name, "text": text, "mode": mode }) /> };
    let write_own = move || {
        dialogs.close();
        editing.begin_new();
    };
    // Shown whole or not at all, so that nothing moves under the pointer.
    view! {
        <div class="suggestions" hidden=move || found.read().is_none() && project.id().is_some()>
            <h3>"From this project"</h3>
            {commands}
            <Show when=move || { !shows_all.get() && count() > FIRST_SHOWN }>
                <Button class="quiet" on_click=move || shows_all.set(true)>
                    {move || format!("Show all {}", count())}
                </Button>
            </Show>
            <h3>"Prompts"</h3>
            <ul class="rows">{STARTERS.into_iter().map(starter).collect_view()}</ul>
            <Button class="own" icon=Icon::Edit on_click=write_own>
                "Write your own"
            </Button>
        </div>
    }
    .into_any()
}

/// `fields` are those of the action that it would add.
#[component]
fn SuggestionRow(fields: Value, #[prop(optional)] note: Option<String>) -> impl IntoView {
    let project = expect_context::<CurrentProject>();
    let requests = expect_context::<Requests>();
    let toolbox = use_toolbox();
    let fields = fields.as_object()?.clone();
    let action = Action::draft(&fields).ok()?;
    let is_command = action.command().is_some();
    let body = StoredValue::new(action.body().to_owned());
    let is_added = Memo::new(move |_| {
        let project_id = project.id();
        let is_same = |other: &Action| {
            other.body() == *body.read_value()
                && project_id.as_ref().is_none_or(|id| other.covers(id))
        };
        toolbox.read().actions.iter().any(is_same)
    });
    let add = move |_| {
        requests.send_once(
            format!("add {}", body.get_value()),
            rpc::create_action(fields.clone()),
        )
    };
    Some(
        view! {
            <li>
                <Icon icon=icon_of(&action) />
                <div class="grow">
                    <p>
                        <strong>{action.name.clone()}</strong>
                        " "
                        <span class="muted" class:mono=is_command>
                            {body.get_value()}
                        </span>
                    </p>
                    {note
                        .map(|note| {
                            view! {
                                <p class="hint clip" title=note.clone()>
                                    {note.clone()}
                                </p>
                            }
                        })}
                </div>
                {action.confirm.then(|| view! { <span class="tag">"Asks first"</span> })}
                <button
                    type="button"
                    class="button"
                    aria-label=format!("Add {}", action.name)
                    aria-disabled=move || is_added.get().to_string()
                    on:click=add
                >
                    {move || if is_added.get() { "Added" } else { "Add" }}
                </button>
            </li>
        }
        .into_any(),
    )
}
