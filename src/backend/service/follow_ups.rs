//! What follows a failed run: its action's `onFailure` prompt, a request to fix it, and an agent
//! that is ready for that request.

use std::sync::Arc;

use super::{
    fix_loops::FixLoops,
    projects::Projects,
    prompts::{NewPrompt, Prompts, request_to_fix},
    runs::{AfterRecord, RunListener, Runs},
    toolbox::Toolbox,
    turns::Interruption,
};
use crate::{
    backend::logging::OrLog,
    model::{
        action::{Command, Mode, Prompt},
        error::{Code, Result},
        fields::Fields,
        ids::{ActionId, RunId, SessionId},
        limits,
        run::{Run, Sharing, Starter},
    },
};

const PROMPT_UNUSABLE: &str = "The prompt that should follow a failure is deleted, disabled or for another project. Choose another in Settings.";
const GOES_WITHOUT_OUTPUT: &str =
    "This run is held back, so the prompt that follows it goes without its output.";

pub struct FollowUps {
    pub(super) fix_loops: Arc<FixLoops>,
    pub(super) prompts: Arc<Prompts>,
    pub(super) runs: Arc<Runs>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) projects: Arc<Projects>,
}

impl FollowUps {
    /// Asks the agent to fix a failed run, whose digest goes with the request.
    /// For a `verify` action that starts a loop of at most `attempts` turns.
    pub fn fix(&self, run_id: &RunId, attempts: Option<i64>) -> Result<()> {
        let run = self.to_fix(run_id)?;
        let session_id = run
            .session_id
            .clone()
            .ok_or_else(|| Code::SessionNotFound.because("That run has no session."))?;
        let action = run.action_id.as_ref().and_then(|id| self.toolbox.find(id));
        if let Some(action) = action.filter(|action| {
            action.verifies() && !run.is_running() && action.is_offered_in(&run.project_id)
        }) {
            let attempts = attempts
                .map_or(Ok(limits::DEFAULT_ATTEMPTS), u32::try_from)
                .ok();
            let attempts = attempts.filter(|attempts| (1..=limits::ATTEMPTS).contains(attempts));
            let attempts = attempts.ok_or_else(|| {
                Code::InvalidBody.because(format!(
                    "\"attempts\" must be from 1 to {}.",
                    limits::ATTEMPTS
                ))
            })?;
            if self.prompts.agents.is_attached() {
                return self.fix_loops.start(&session_id, run, action, attempts);
            }
        }
        self.prompts
            .turns
            .interrupt(&session_id, Interruption::Prompt);
        self.prompts
            .ask_once_about(&session_id, run_id, request_to_fix(&[run], false))
    }

    /// A server's chip is in all its project's sessions, whose agents are told of its errors anyway.
    pub fn fix_server(&self, run_id: &RunId, session_id: &SessionId) -> Result<()> {
        let run = self.to_fix(run_id)?;
        if run.session_id.as_ref() == Some(session_id) {
            return self.fix(run_id, None);
        }
        self.prompts
            .send(session_id, NewPrompt::of(request_to_fix(&[run], false)))
    }

    fn to_fix(&self, run_id: &RunId) -> Result<Run> {
        let run = self.runs.get_for_agent(run_id)?;
        if !run.needs_fix() {
            return Err(Code::RunNotFailed.because("That run has not failed."));
        }
        if run.sharing == Sharing::Held {
            return Err(
                Code::RunHeld.because("That run is held back from the agent. Share it first.")
            );
        }
        Ok(run)
    }

    /// The prompt with its defaults filled in, or a notice that says why there is none.
    fn prompt_after(&self, run: &Run, prompt_id: &ActionId) -> Result<Prompt, String> {
        let action = self
            .toolbox
            .find(prompt_id)
            .filter(|action| action.is_offered_in(&run.project_id));
        let action = action
            .filter(|_| self.projects.get(&run.project_id).is_ok())
            .ok_or(PROMPT_UNUSABLE)?;
        let mode = action.prompt().ok_or(PROMPT_UNUSABLE)?.mode;
        let text = action.filled(&Fields::new()).map_err(|error| {
            format!(
                "The prompt \"{}\" could not follow this failure. {error}",
                action.name
            )
        })?;
        // A prompt that asks first is put in the composer, where the person decides.
        Ok(Prompt {
            text,
            mode: if action.confirm { Mode::Insert } else { mode },
        })
    }
}

impl RunListener for FollowUps {
    fn run_ended(&self, run: &mut Run, command: &Command) -> Option<AfterRecord> {
        if let Some(session_id) = run
            .session_id
            .as_ref()
            .filter(|_| run.status().is_failure())
        {
            self.prompts.agents.expect_prompt(session_id);
        }
        let prompt_id = command
            .on_failure
            .as_ref()
            .filter(|_| run.status().is_failure())?;
        let session_id = run
            .session_id
            .clone()
            .filter(|_| run.started_by == Starter::Person)?;
        let Prompt { text, mode } = self
            .prompt_after(run, prompt_id)
            .map_err(|notice| run.notices.push(notice))
            .ok()?;
        if self
            .runs
            .get(&run.run_id)
            .is_ok_and(|now| now.sharing == Sharing::Held)
        {
            run.notices.push(GOES_WITHOUT_OUTPUT.into());
        }
        if mode == Mode::Insert {
            run.follow_up = Some(text);
            return None;
        }
        // After the run is stored, since its digest goes with the prompt.
        let prompts = Arc::clone(&self.prompts);
        let prompt = NewPrompt {
            about_run: Some(run.run_id.clone()),
            ..NewPrompt::of(text)
        };
        Some(Box::new(move || {
            prompts.send(&session_id, prompt).or_log_for(
                &session_id,
                "the prompt that follows a failure was not sent",
            );
        }))
    }
}
