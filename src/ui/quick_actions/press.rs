//! What happens when an action is pressed, by chip, palette, shortcut or `/`.

use leptos::prelude::*;

use super::ask::ask_first;
use crate::{
    model::{
        action::{Action, Kind, Mode, Pressed, Shown},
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
        None => Pressing::new(app, action.clone(), None).begin(None),
    }
}

/// In the same folder and with the same values as before, as long as the action still takes them.
pub fn rerun(app: App, run: &Run) {
    let Some(action) = app.action(&run.action_id).filter(|action| action.command().is_some()) else {
        return app.complain(format!("\"{}\" is no longer in the toolbox.", run.name));
    };
    let worktree = run.worktree().map(String::from);
    if worktree.is_none() && app.chip(&action.id).is_some_and(|chip| chip.running.is_some()) {
        return say_running(app, &action.name);
    }
    let given = run.inputs.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
    Pressing::new(app, action, worktree).begin(Some(given));
}

fn say_running(app: App, name: &str) {
    app.say(format!("\"{name}\" is already running."));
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

/// One press, from what the page shows to what the server does.
#[derive(Clone)]
struct Pressing {
    app: App,
    session_id: String,
    worktree: Option<String>,
    shown: Shown,
}

impl Pressing {
    fn new(app: App, action: Action, worktree: Option<String>) -> Self {
        let folder = worktree.clone().or_else(|| Some(app.project()?.path)).unwrap_or_default();
        Self { app, session_id: app.session_id(), worktree, shown: Shown { action, folder } }
    }

    fn begin(self, given: Option<Fields>) {
        let action = &self.shown.action;
        let has_values = given
            .as_ref()
            .map_or(action.inputs.is_empty(), |given| input::resolve(&action.inputs, given).is_ok());
        if has_values && !action.confirm { self.perform(given.unwrap_or_default()) } else { self.ask(given) }
    }

    fn ask(self, given: Option<Fields>) {
        let Shown { action, folder } = self.shown.clone();
        ask_first(self.app, action, folder, given, move |given| self.clone().perform(given));
    }

    fn perform(self, given: Fields) {
        let (app, action) = (self.app, &self.shown.action);
        if action.prompt().is_some_and(|prompt| prompt.mode == Mode::Insert) {
            return action
                .filled(&given)
                .map_or_else(|error| app.complain(error.message), |text| insert_in_draft(&text));
        }
        scroll_to_end();
        app.call_once(format!("press {} in {}", action.id, self.session_id), async move {
            let Self { session_id, worktree, shown, .. } = self.clone();
            let (id, name) = (shown.action.id.clone(), shown.action.name.clone());
            let pressed = if shown.action.prompt().is_some() {
                rpc::send_action(session_id, id, given.clone(), Some(shown)).await?
            } else {
                rpc::start_run(session_id, id, given.clone(), worktree, Some(shown)).await?
            };
            match pressed {
                Pressed::Done => {}
                Pressed::WasRunning => say_running(app, &name),
                Pressed::Changed(shown) => {
                    app.say(format!("\"{name}\" has changed, so look at it again."));
                    Self { shown: *shown, ..self }.ask(Some(given));
                }
            }
            Ok(())
        });
    }
}
