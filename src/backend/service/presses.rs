//! What pressing an action means, through any door: where it applies, and that it is what was
//! agreed to.

use std::{path::PathBuf, sync::Arc};

use super::{
    actor::Actor,
    projects::{Place, Projects},
    prompts::{NewPrompt, Prompts},
    runs::{Answerer, Begun, NewRun, Relay, Runs},
    toolbox::Toolbox,
    transcript::Sessions,
};
use crate::{
    backend::store::NameSource,
    model::{
        action::{Action, Mode, Shown},
        arguments::command_taking,
        error::{Code, Result},
        fields::Fields,
        ids::{ActionId, ProjectId, RunId, SessionId},
        input,
    },
};

pub struct Presses {
    pub(super) prompts: Arc<Prompts>,
    pub(super) runs: Arc<Runs>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) projects: Arc<Projects>,
}

#[derive(Clone, Default)]
pub struct Press {
    /// May be left out when there is a session or a folder.
    pub project_id: Option<ProjectId>,
    pub session_id: Option<SessionId>,
    /// Where it is asked for from, which decides the worktree.
    pub folder: Option<PathBuf>,
    pub inputs: Fields,
    /// What a command gets as `"$@"`.
    pub arguments: Vec<String>,
    pub by: Actor,
    pub answerer: Answerer,
    /// Runs it as in the person's own terminal, whatever the action says.
    pub with_input: bool,
    /// For a command that is to mend the set-up.
    pub without_setup: bool,
    /// Gets every byte that it prints.
    pub relay: Option<Relay>,
    /// Left out by a caller that does not ask anybody.
    pub shown: Option<Shown>,
    /// It is one of a Verify or of a fix loop, so no `onFailure` prompt follows it.
    pub is_check: bool,
    pub rerun_of: Option<RunId>,
}

impl Press {
    pub fn in_session(session_id: SessionId) -> Self {
        Self {
            session_id: Some(session_id),
            ..Self::default()
        }
    }

    /// From a page, where the person can answer the command on its card.
    pub fn by_person(session_id: SessionId) -> Self {
        Self {
            answerer: Answerer::Person,
            ..Self::in_session(session_id)
        }
    }
}

/// What came of a press that nothing forbids.
pub enum Attempt<T> {
    Done(T),
    /// Nothing happened, since the action is no longer what was shown. It is now this.
    Changed(Box<Shown>),
}

impl<T> Attempt<T> {
    /// For a door that cannot ask again.
    pub fn or_refuse(self) -> Result<T> {
        match self {
            Self::Done(done) => Ok(done),
            Self::Changed(now) => Err(Code::ActionChanged.because(format!(
                "\"{}\" has changed since it was shown, so it did not run.",
                now.action.name
            ))),
        }
    }
}

impl Presses {
    pub fn start_run(&self, action_id: &ActionId, press: Press) -> Result<Attempt<Begun>> {
        self.start(self.toolbox.get(action_id)?, Some(action_id.clone()), press)
    }

    /// Runs a command that has not been saved. It is in no action's history.
    pub fn try_action(&self, fields: &Fields, press: Press) -> Result<Begun> {
        let draft = Action {
            enabled: true,
            projects: Vec::new(),
            ..Action::draft(fields)?
        };
        self.start(draft, None, press)?.or_refuse()
    }

    fn start(
        &self,
        action: Action,
        action_id: Option<ActionId>,
        press: Press,
    ) -> Result<Attempt<Begun>> {
        let mut command = action.command().cloned().ok_or_else(|| {
            Code::NotACommandAction.because(format!(
                "\"{}\" is a prompt. Post its text to a session instead.",
                action.name
            ))
        })?;
        let mut place = self.place_for(&action, &press)?;
        place.project.setup.take_if(|_| press.without_setup);
        let now = Shown {
            action,
            folder: place.folder().to_owned(),
        };
        if !allows(&press, &now) {
            return Ok(Attempt::Changed(now.into()));
        }
        command.command = command_taking(&command.command, &press.arguments)?;
        command.on_failure.take_if(|_| press.is_check);
        let begun = self.runs.start(NewRun {
            action_id,
            inputs: input::resolve(&now.action.inputs, &press.inputs)?,
            name: now.action.name,
            confirm: now.action.confirm,
            command: match press.by {
                Actor::App => command.unattended(),
                _ if press.with_input => command.attended(),
                _ => command,
            },
            rerun_of: press.rerun_of,
            arguments: press.arguments,
            answerer: press.answerer,
            relay: press.relay,
            place,
            session_id: press.session_id,
            by: press.by,
        })?;
        if let Some(session_id) = begun.run.session_id.as_ref().filter(|_| !begun.was_running) {
            self.sessions
                .mark_used(session_id, &begun.run.name, NameSource::FirstRun);
        }
        Ok(Attempt::Done(begun))
    }

    /// Sends a prompt action's text.
    pub(super) fn send(&self, action: Action, press: &Press) -> Result<Attempt<()>> {
        let folder = self.place_for(&action, press)?.folder().to_owned();
        let now = Shown { action, folder };
        let sends = now
            .action
            .prompt()
            .is_some_and(|prompt| prompt.mode == Mode::Send);
        let Some(session_id) = press
            .session_id
            .as_ref()
            .filter(|_| sends && allows(press, &now))
        else {
            return Ok(Attempt::Changed(now.into()));
        };
        self.prompts
            .send(session_id, NewPrompt::of(now.action.filled(&press.inputs)?))
            .map(Attempt::Done)
    }

    /// A click on a chip, from a page that cannot show a dialog or insert text yet.
    pub fn press_plain(&self, session_id: SessionId, action_id: &ActionId) -> Result<()> {
        let action = self.toolbox.get(action_id)?;
        let press = Press::by_person(session_id);
        if !action.is_plain() {
            return Err(Code::InvalidInput.because(format!(
                "\"{}\" needs the page to have loaded.",
                action.name
            )));
        }
        if action.prompt().is_some() {
            self.send(action, &press)?.or_refuse()
        } else {
            self.start(action, Some(action_id.clone()), press)?
                .or_refuse()
                .map(drop)
        }
    }

    /// Where the action would run, if it may run there.
    pub(super) fn place_for(&self, action: &Action, press: &Press) -> Result<Place> {
        let place = self.place_of(press)?;
        let name = &action.name;
        if !action.enabled {
            return Err(Code::ActionDisabled.because(format!("\"{name}\" is disabled.")));
        }
        if !action.covers(&place.project.id) {
            return Err(Code::ActionOutOfScope.because(format!(
                "\"{name}\" is not for the project \"{}\".",
                place.project.name
            )));
        }
        Ok(place)
    }

    pub(super) fn place_of(&self, press: &Press) -> Result<Place> {
        let session = press
            .session_id
            .as_ref()
            .map(|id| self.sessions.get(id))
            .transpose()?;
        let project_id = match (&press.project_id, &session) {
            (Some(id), Some(session)) if *id != session.project_id => {
                self.projects.get(id)?;
                return Err(Code::InvalidBody.because("That session belongs to another project."));
            }
            (_, Some(session)) => Some(&session.project_id),
            (id, None) => id.as_ref(),
        };
        match (&press.folder, project_id) {
            (Some(folder), _) => self.projects.place_holding(folder, project_id),
            (None, Some(id)) => Ok(Place {
                project: self.projects.get(id)?,
                worktree: None,
            }),
            (None, None) => {
                Err(Code::InvalidBody.because("Give a projectId, in the query or in the body."))
            }
        }
    }
}

/// `now` is the very action that would be carried out.
fn allows(press: &Press, now: &Shown) -> bool {
    press.shown.as_ref().is_none_or(|shown| shown.allows(now))
}
