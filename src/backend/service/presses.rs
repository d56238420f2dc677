//! What pressing an action means, through any door: where it applies, and that it is what was agreed to.

use std::{path::PathBuf, sync::Arc};

use super::{Begun, NewPrompt, Place, Service};
use crate::model::{
    action::{Action, Mode, Shown},
    error::{Code, Result},
    fields::Fields,
};

#[derive(Clone, Default)]
pub struct Press {
    /// May be left out when there is a session or a folder.
    pub project_id: Option<String>,
    pub session_id: Option<String>,
    /// Where it is asked for from, which decides the worktree.
    pub folder: Option<PathBuf>,
    pub inputs: Fields,
    pub by: Presser,
    /// Left out by a caller that does not ask anybody.
    pub shown: Option<Shown>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Presser {
    #[default]
    Person,
    AttachedAgent,
    OutsideAgent,
}

impl Press {
    pub fn in_session(session_id: &str) -> Self {
        Self { session_id: Some(session_id.to_owned()), ..Self::default() }
    }
}

impl Service {
    /// What to show a person before this press.
    pub fn show_action(&self, action_id: &str, press: &Press) -> Result<Shown> {
        Ok(Shown {
            action: self.pressed_action(action_id)?,
            folder: self.place_of(press)?.folder().to_owned(),
        })
    }

    /// Returns once the run is recorded. From then on it belongs to the server, not to the caller.
    pub fn start_run(self: &Arc<Self>, action_id: &str, press: Press) -> Result<Begun> {
        self.unlocked()?;
        self.launch(&self.action(action_id)?, press)
    }

    /// Runs a command that has not been saved. It has no card, and is in no action's history.
    pub fn try_action(self: &Arc<Self>, fields: &Fields, press: Press) -> Result<Begun> {
        self.unlocked()?;
        let draft = Action::from_fields(String::new(), fields)?;
        self.launch(&Action { enabled: true, projects: Vec::new(), ..draft }, press)
    }

    /// Sends a prompt action's text.
    pub fn send_action(self: &Arc<Self>, action_id: &str, press: &Press) -> Result<()> {
        let action = self.pressed_action(action_id)?;
        self.accept(&action, press)?;
        match (action.prompt().map(|prompt| prompt.mode), &press.session_id) {
            (Some(Mode::Send), Some(session_id)) => {
                self.send_prompt(session_id, NewPrompt::of(action.filled(&press.inputs)?))
            }
            _ => Err(Code::ActionChanged.because(format!("\"{}\" is not a prompt to send.", action.name))),
        }
    }

    /// A click on a chip, from a page that cannot show a dialog or insert text yet.
    pub fn press_plain(self: &Arc<Self>, session_id: &str, action_id: &str) -> Result<()> {
        self.unlocked()?;
        let shown = self.show_action(action_id, &Press::in_session(session_id))?;
        if !shown.action.is_plain() {
            return Err(Code::InvalidInput
                .because(format!("\"{}\" needs the page to have loaded.", shown.action.name)));
        }
        let is_prompt = shown.action.prompt().is_some();
        let press = Press { shown: Some(shown), ..Press::in_session(session_id) };
        if is_prompt {
            self.send_action(action_id, &press)
        } else {
            self.start_run(action_id, press).map(drop)
        }
    }

    /// Under `MINIMAL_UI`, all but a prompt is locked rather than missing.
    fn pressed_action(&self, id: &str) -> Result<Action> {
        self.action(id).or_else(|missing| self.unlocked().and(Err(missing)))
    }

    /// Every press passes here, with the very action that is then carried out.
    pub(super) fn accept(&self, action: &Action, press: &Press) -> Result<Place> {
        let (name, place) = (&action.name, self.place_of(press)?);
        if !action.enabled {
            return Err(Code::ActionDisabled.because(format!("\"{name}\" is disabled.")));
        }
        if !action.covers(&place.project.id) {
            return Err(Code::ActionOutOfScope
                .because(format!("\"{name}\" is not for the project \"{}\".", place.project.name)));
        }
        let now = || Shown { action: action.clone(), folder: place.folder().to_owned() };
        if press.shown.as_ref().is_some_and(|shown| !shown.allows(&now())) {
            return Err(Code::ActionChanged
                .because(format!("\"{name}\" has changed since it was shown, so it did not run.")));
        }
        Ok(place)
    }

    fn place_of(&self, press: &Press) -> Result<Place> {
        let session = press.session_id.as_deref().map(|id| self.session(id)).transpose()?;
        let project_id = match (press.project_id.as_deref(), &session) {
            (Some(id), Some(session)) if id != session.project_id => {
                self.project(id)?;
                return Err(Code::InvalidBody.because("That session belongs to another project."));
            }
            (_, Some(session)) => Some(session.project_id.as_str()),
            (id, None) => id,
        };
        match (&press.folder, project_id) {
            (Some(folder), _) => self.place_holding(folder, project_id),
            (None, Some(id)) => Ok(Place { project: self.project(id)?, worktree: None }),
            (None, None) => Err(Code::InvalidBody.because("Give a projectId, in the query or in the body.")),
        }
    }
}
