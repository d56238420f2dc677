//! Fix loops: the agent takes a turn, the person's own command judges it, and so on until that
//! passes or the attempts are used up. One task (`attempts.rs`) sees a loop through to its verdict.

mod attempts;
mod verdict;

use std::{collections::HashSet, sync::Arc};

use attempts::Attempts;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{
    actor::Actor,
    changes::{Change, Changes},
    presses::Press,
    prompts::Prompts,
    runs::Runs,
    storage::Storage,
    tasks::Tasks,
    transcript::{Sessions, Transcript},
    turns::{Effect, Ended, Interruption, Turns, WorkListener},
    verifier::{Check, Verifier},
};
use crate::{
    backend::logging::OrLog,
    model::{
        action::Action,
        error::{Code, Result},
        ids::{RunId, SessionId},
        limits,
        message::Body,
        run::{Run, Sharing},
    },
};

pub struct FixLoops {
    pub(super) loops: Mutex<Vec<Arc<Loop>>>,
    /// The sessions whose Verify after a turn waits for their queue to empty.
    pub(super) due: Mutex<HashSet<SessionId>>,
    pub(super) verifier: Arc<Verifier>,
    pub(super) prompts: Arc<Prompts>,
    pub(super) turns: Arc<Turns>,
    pub(super) runs: Arc<Runs>,
    pub(super) transcript: Arc<Transcript>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) storage: Arc<Storage>,
    pub(super) changes: Changes,
    pub(super) tasks: Tasks,
}

/// A loop, or the Verify after a turn that may become one.
pub struct Loop {
    session_id: SessionId,
    state: Mutex<State>,
    /// Also cancelled when the server stops.
    stop: CancellationToken,
    turn_ends: mpsc::UnboundedSender<(Ended, Effect)>,
}

#[derive(Default)]
struct State {
    /// The folder that it has to itself, once it asks for fixes.
    folder: Option<String>,
    /// The failed run of each attempt.
    runs: Vec<RunId>,
    doing: String,
    stopped_by: Option<Interruption>,
}

impl Loop {
    fn goes_on_in(&self, session_id: &SessionId) -> bool {
        self.session_id == *session_id && !self.stop.is_cancelled()
    }
}

impl FixLoops {
    /// `action` is the failed run's, and has `verify`. A second request for the same run adds
    /// nothing.
    pub(super) fn start(
        self: &Arc<Self>,
        session_id: &SessionId,
        failed: Run,
        action: Action,
        attempts: u32,
    ) -> Result<()> {
        // Ahead of the lock, which dropping it takes.
        let task = Attempts::new(self, session_id);
        let mut loops = self.loops.lock();
        if loops.iter().any(|other| {
            other.goes_on_in(session_id) && other.state.lock().runs.contains(&failed.run_id)
        }) {
            return Ok(());
        }
        claim(&loops, &task.own, &failed)?;
        interrupt(&loops, session_id, Interruption::Prompt);
        loops.push(Arc::clone(&task.own));
        drop(loops);
        let press = Press {
            folder: failed.worktree().map(Into::into),
            inputs: failed.input_fields(),
            arguments: failed.arguments.clone(),
            ..unpressed(session_id)
        };
        task.spawn(vec![Check { action, press }], vec![failed], attempts)
    }

    /// What the session's loop is doing, until its verdict is stored or the person takes over.
    pub(super) fn doing(&self, session_id: &SessionId) -> Option<String> {
        let loops = self.loops.lock();
        let mut states = loops
            .iter()
            .filter(|own| own.session_id == *session_id)
            .map(|own| own.state.lock());
        states
            .find(|state| state.stopped_by.is_none())
            .map(|state| state.doing.clone())
    }

    fn verify_after_turn(self: &Arc<Self>, session_id: &SessionId) {
        let Ok(checks) = self.verifier.checks(&unpressed(session_id)) else {
            return;
        };
        let task = Attempts::new(self, session_id);
        self.loops.lock().push(Arc::clone(&task.own));
        task.say("Verifying the turn…".into());
        let own = Arc::clone(self);
        self.tasks.spawn(async move {
            let session_id = task.own.session_id.clone();
            let (verification, mut runs) = own.verifier.run(&checks, &task.own.stop, |_| ()).await;
            own.verifier.sum_up(&session_id, verification);
            let was_stopped =
                task.own.stop.is_cancelled() || runs.iter().any(attempts::was_stopped);
            runs.retain(|run| own.can_be_fixed(run) && !was_stopped);
            let Some(first) = runs.first() else { return };
            let claimed = claim(&own.loops.lock(), &task.own, first);
            if let Err(error) =
                claimed.and_then(|()| task.spawn(checks, runs, limits::DEFAULT_ATTEMPTS))
            {
                own.transcript
                    .append(&session_id, &Body::notice(error.message, None))
                    .or_log_for(&session_id, "a fix loop did not begin");
            }
        });
    }

    /// It has failed, and the agent may know how.
    fn can_be_fixed(&self, run: &Run) -> bool {
        run.status().is_failure()
            && self
                .runs
                .get_for_agent(&run.run_id)
                .is_ok_and(|now| now.sharing != Sharing::Held)
    }

    /// Whether that was the turn of one of a loop's prompts.
    fn is_turn_of(&self, own: &Loop, ended: Ended) -> bool {
        let last = own.state.lock().runs.last().cloned();
        let prompt = last.and_then(|run| {
            self.storage
                .database
                .prompt_about(&own.session_id, &run)
                .ok()?
        });
        prompt.is_some_and(|prompt| Some(prompt.id) == ended.prompt)
    }
}

fn unpressed(session_id: &SessionId) -> Press {
    Press {
        by: Actor::App,
        ..Press::in_session(session_id.clone())
    }
}

fn claim(loops: &[Arc<Loop>], own: &Loop, failed: &Run) -> Result<()> {
    if loops
        .iter()
        .any(|other| !other.stop.is_cancelled() && other.state.lock().folder == failed.folder)
    {
        return Err(Code::AlreadyRunning.because(
            "A fix loop is already running in this folder. Stop it, or wait for its verdict.",
        ));
    }
    let mut state = own.state.lock();
    state.folder.clone_from(&failed.folder);
    state.runs = vec![failed.run_id.clone()];
    Ok(())
}

fn interrupt(loops: &[Arc<Loop>], session_id: &SessionId, by: Interruption) {
    for own in loops.iter().filter(|own| own.goes_on_in(session_id)) {
        own.state.lock().stopped_by = Some(by);
        own.stop.cancel();
    }
}

impl WorkListener for FixLoops {
    fn interrupted(&self, session_id: &SessionId, by: Interruption) {
        interrupt(&self.loops.lock(), session_id, by);
        self.changes.announce(Change::Agent(session_id.clone()));
    }

    fn work_ended(self: Arc<Self>, session_id: &SessionId, ended: Ended, effect: Effect) {
        let loops: Vec<_> = self
            .loops
            .lock()
            .iter()
            .filter(|own| own.session_id == *session_id)
            .cloned()
            .collect();
        let mut is_loops = loops.iter().any(|own| own.goes_on_in(session_id));
        for own in loops.iter().filter(|own| self.is_turn_of(own, ended)) {
            is_loops = true;
            _ = own.turn_ends.send((ended, effect));
        }
        if ended.prompt.is_none() {
            return;
        }
        let is_due = self.due.lock().remove(session_id) || effect != Effect::Nothing;
        let is_wanted = self
            .sessions
            .get(session_id)
            .is_ok_and(|session| session.auto_verify);
        if !(is_due && is_wanted && ended.is_complete) || is_loops {
            return;
        }
        if self.prompts.has_queued(session_id) {
            self.due.lock().insert(session_id.clone());
        } else {
            self.verify_after_turn(session_id);
        }
    }
}
