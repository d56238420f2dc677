//! What happens when an action is pressed, by chip, palette, shortcut or `/`.

use leptos::prelude::*;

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
        kit::{Choice, Icon, dom, insert_in_draft, scroll_to_end},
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
        let (icon, detail) =
            if stops(app, &action) { (Icon::Stop, "Stop it") } else { (icon_of(&action), action.body()) };
        let pressed = action.clone();
        Choice {
            keys: action.shortcut.clone(),
            ..Choice::new(icon, &action.name, detail, move || press(app, &pressed))
        }
    };
    app.offered(usize::MAX).into_iter().map(choice).collect()
}

/// Whether a press would stop the action rather than start it.
pub fn stops(app: App, action: &Action) -> bool {
    action.command().is_some_and(|command| command.long_running)
        && app.chip(&action.id).is_some_and(|chip| chip.running.is_some())
}

pub fn press(app: App, action: &Action) {
    match app.chip(&action.id).and_then(|chip| chip.running) {
        Some(run_id) if stops(app, action) => {
            let stopped = format!("Stopped \"{}\".", action.name);
            app.call_then(rpc::stop_run(run_id), move |()| app.say(stopped));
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
    if app.chip(&action.id).is_some_and(|chip| chip.running.is_some()) {
        return app.say(format!("\"{}\" is already running.", action.name));
    }
    let given: Fields =
        run.inputs.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    if action.confirm || input::resolve(&action.inputs, &given).is_err() {
        ask_then_perform(app, &action, Some(given));
    } else {
        perform(app, &action, given);
    }
}

pub fn last_run(app: App) -> Option<Run> {
    app.entries.with(|slots| {
        slots.iter().rev().find_map(|(_, entry)| entry.with(|entry| entry.message.run().cloned()))
    })
}

pub fn rerun_last(app: App) {
    match last_run(app) {
        Some(run) => rerun(app, &run),
        None => app.say("No command has run here lately."),
    }
}

fn ask_then_perform(app: App, action: &Action, given: Option<Fields>) {
    let asked = action.clone();
    let folder = app.project().map(|project| project.path).unwrap_or_default();
    ask_first(app, action.clone(), folder, given, move |given| match app.action(&asked.id) {
        // It was edited while the dialog was open, and what runs must be what was shown.
        Some(edited) if edited.body() != asked.body() => ask_then_perform(app, &edited, Some(given)),
        _ => perform(app, &asked, given),
    });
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
