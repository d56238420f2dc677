//! What happens when an action is pressed, by chip, palette, shortcut or `/`.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDocument, HtmlTextAreaElement};

use super::ask::ask_first;
use crate::{
    model::{
        action::{Action, Kind, Mode},
        fields::Fields,
        input,
        run::Run,
    },
    rpc,
    ui::{
        kit::{Choice, Icon, dom},
        state::App,
    },
};

pub fn icon_of(action: &Action) -> Icon {
    match &action.kind {
        Kind::Command(command) if command.long_running => Icon::Play,
        Kind::Command(_) => Icon::Command,
        Kind::Prompt(prompt) if prompt.mode == Mode::Insert => Icon::Insert,
        Kind::Prompt(_) => Icon::Prompt,
    }
}

pub fn action_choices(app: App) -> Vec<Choice> {
    let choice = |action: Action| {
        let pressed = action.clone();
        Choice {
            keys: action.shortcut.clone(),
            ..Choice::new(icon_of(&action), &action.name, action.body(), move || press(app, &pressed))
        }
    };
    app.offered(usize::MAX).into_iter().map(choice).collect()
}

pub fn press(app: App, action: &Action) {
    match app.chip(&action.id).and_then(|chip| chip.running) {
        Some(run_id) if action.command().is_some_and(|command| command.long_running) => {
            app.call(rpc::stop_run(run_id))
        }
        Some(run_id) => dom::reveal(&format!("[data-run='{run_id}']")),
        None if action.asks_first() => ask_then_perform(app, action, None),
        None => perform(app, action, Fields::new()),
    }
}

/// With the same values as before, as long as the action still takes them.
pub fn rerun(app: App, run: &Run) {
    let Some(action) = app.action(&run.action_id).filter(|action| action.command().is_some()) else {
        return app.complain(format!("\"{}\" is no longer in the toolbox.", run.name));
    };
    let given: Fields =
        run.inputs.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    if action.confirm || input::resolve(&action.inputs, &given).is_err() {
        ask_then_perform(app, &action, Some(given));
    } else {
        perform(app, &action, given);
    }
}

pub fn rerun_last(app: App) {
    match app.entries.with(|slots| {
        slots.iter().rev().find_map(|(_, entry)| entry.with(|entry| entry.message.run().cloned()))
    }) {
        Some(run) => rerun(app, &run),
        None => app.say("No command has run here lately."),
    }
}

fn ask_then_perform(app: App, action: &Action, given: Option<Fields>) {
    let asked = action.clone();
    ask_first(app, action.clone(), given, move |given| perform(app, &asked, given));
}

fn perform(app: App, action: &Action, given: Fields) {
    match action.prompt() {
        None => app.call(rpc::start_run(app.session_id(), action.id.clone(), given)),
        Some(prompt) => {
            let text = input::fill(&prompt.text, &input::resolve(&action.inputs, &given).unwrap_or_default());
            match prompt.mode {
                Mode::Insert => return insert_in_draft(&text),
                Mode::Send => app.call(rpc::send_prompt(app.session_id(), text)),
            }
        }
    }
    scroll_to_end();
}

/// The transcript is laid out from the bottom, where its scroll position is zero.
pub fn scroll_to_end() {
    if let Some(transcript) = dom::find::<Element>(".transcript") {
        transcript.set_scroll_top(0);
    }
}

pub fn composer() -> Option<HtmlTextAreaElement> {
    dom::find("textarea[data-draft]")
}

pub fn is_chat_open() -> bool {
    composer().is_some()
}

/// As if typed at the caret, so that the browser's undo takes it back. A selection is kept, not replaced.
pub fn insert_in_draft(text: &str) {
    let Some(composer) = composer() else { return };
    let _ = composer.focus();
    let _ = composer.set_selection_start(composer.selection_end().unwrap_or_default());
    // Under a dialog the composer cannot take the focus, and the text would land in the dialog.
    if document().active_element().as_ref() == Some(&composer) {
        let _ = document().unchecked_into::<HtmlDocument>().exec_command_with_show_ui_and_value(
            "insertText",
            false,
            text,
        );
    }
}
