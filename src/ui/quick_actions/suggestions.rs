//! Chips without typing: the project's own commands, and a few prompts to start from.

use leptos::prelude::*;
use serde_json::{Value, json};

use crate::{
    model::suggestion::Suggestion,
    rpc,
    ui::{
        kit::{Erase, Icon, button, close_dialog, dialog, load, open_dialog, when},
        state::{App, use_app},
    },
};

const FIRST_SHOWN: usize = 5;
const STARTERS: [(&str, &str, &str); 3] = [
    (
        "Review changes",
        "Review my uncommitted changes. List bugs and risks first, then anything that could be simpler.",
        "send",
    ),
    ("Write tests", "Write tests for what I just changed, run them, and fix what fails.", "send"),
    ("Explain", "Explain how this works, step by step: ", "insert"),
];

pub fn open_suggestions(app: App) {
    open_dialog(app, || dialog("Add a chip", "wide", view! { <SuggestionList /> }));
}

#[component]
pub fn SuggestionList() -> impl IntoView {
    let app = use_app();
    let project_id = Memo::new(move |_| app.project_id());
    let found = load(move || Some(project_id.get()).filter(|id| !id.is_empty()).map(rpc::list_suggestions));
    let shows_all = RwSignal::new(false);
    let count = move || found.with(|found| found.as_ref().map_or(0, |found| found.suggestions.len()));
    let command = move |suggestion: Suggestion| {
        let mut fields = json!(suggestion);
        fields["projects"] = json!([project_id.get()]);
        let note = suggestion
            .detail
            .map_or(suggestion.source.clone(), |detail| format!("{}: {detail}", suggestion.source));
        row(
            app,
            if suggestion.long_running { Icon::Play } else { Icon::Command },
            suggestion.name,
            suggestion.command,
            note,
            fields,
        )
    };
    let commands = move || {
        let found = found.get()?;
        let shown =
            found.suggestions.into_iter().take(if shows_all.get() { usize::MAX } else { FIRST_SHOWN });
        let none = (shown.len() == 0).then(|| "No package.json, justfile, Makefile, Cargo.toml, pyproject.toml, go.mod or tasks.json here names a command.".to_owned());
        let notes = none.into_iter().chain(found.problems).map(|note| view! { <p class="hint">{note}</p> });
        Some(view! { <ul class="rows">{shown.map(command).collect_view()}</ul> {notes.collect_view()} })
    };
    let starters = STARTERS.map(|(name, text, mode)| {
        let icon = if mode == "send" { Icon::Prompt } else { Icon::Insert };
        row(
            app,
            icon,
            name.into(),
            text.into(),
            String::new(),
            json!({"name": name, "text": text, "mode": mode}),
        )
    });
    // Shown whole or not at all, so that nothing moves under the pointer.
    view! {
        <div class="suggestions" hidden=move || found.with(Option::is_none) && !project_id.read().is_empty()>
            <h3>"From this project"</h3>
            {commands}
            {when(move || !shows_all.get() && count() > FIRST_SHOWN, move || button("quiet", None, format!("Show all {}", count()), move || shows_all.set(true)))}
            <h3>"Prompts"</h3>
            <ul class="rows">{starters.into_iter().collect_view()}</ul>
            {button("own", Some(Icon::Edit), "Write your own", move || {
                close_dialog(app);
                app.write_action();
            })}
        </div>
    }
    .erase()
}

fn row(app: App, icon: Icon, name: String, body: String, note: String, fields: Value) -> AnyView {
    let (is_command, label, own) = (fields.get("command").is_some(), format!("Add {name}"), body.clone());
    let is_there = Memo::new(move |_| {
        let project_id = app.project_id();
        app.toolbox.with(|toolbox| {
            toolbox.actions.iter().any(|action| action.body() == own && action.covers(&project_id))
        })
    });
    let asks_first = fields["confirm"] == true;
    let purpose = format!("add {body}");
    let add = move |_| {
        app.call_once(purpose.clone(), rpc::create_action(fields.as_object().cloned().unwrap_or_default()))
    };
    view! {
        <li>
            {icon.view()}
            <div class="grow">
                <p><strong>{name}</strong> " " <span class="muted" class:mono=is_command>{body}</span></p>
                {(!note.is_empty()).then(|| view! { <p class="hint clip" title=note.clone()>{note.clone()}</p> })}
            </div>
            {asks_first.then(|| view! { <span class="tag">"Asks first"</span> })}
            <button type="button" class="button" aria-label=label aria-disabled=move || is_there.get().to_string() on:click=add>
                {move || if is_there.get() { "Added" } else { "Add" }}
            </button>
        </li>
    }
    .erase()
}
