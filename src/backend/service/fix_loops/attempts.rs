//! The task of one fix loop.

use std::sync::Arc;

use tokio::sync::{broadcast::error::RecvError, mpsc};

use super::{FixLoops, Loop, verdict::End};
use crate::{
    backend::{
        logging::OrLog,
        service::{
            changes::Change,
            prompts::request_to_fix,
            turns::{Effect, Ended, Interruption},
            verifier::Check,
        },
        store::FixProgress,
    },
    model::{
        error::Result,
        ids::SessionId,
        message::{Delivery, MessageId},
        outcome::Status,
        run::Run,
    },
};

/// Dropping it frees its folder.
pub(super) struct Attempts {
    loops: Arc<FixLoops>,
    pub own: Arc<Loop>,
    turn_ends: mpsc::UnboundedReceiver<(Ended, Effect)>,
    /// Written ahead of the end of a turn that goes on.
    early_verdict: Option<MessageId>,
}

impl Drop for Attempts {
    fn drop(&mut self) {
        self.loops
            .loops
            .lock()
            .retain(|other| !Arc::ptr_eq(other, &self.own));
        self.say(String::new());
    }
}

pub(super) fn was_stopped(run: &Run) -> bool {
    matches!(run.status(), Status::Cancelled | Status::Interrupted)
}

impl Attempts {
    pub fn new(loops: &Arc<FixLoops>, session_id: &SessionId) -> Self {
        let (sender, turn_ends) = mpsc::unbounded_channel();
        let own = Loop {
            session_id: session_id.clone(),
            state: parking_lot::Mutex::default(),
            stop: loops.tasks.closing.child_token(),
            turn_ends: sender,
        };
        Self {
            loops: Arc::clone(loops),
            own: own.into(),
            turn_ends,
            early_verdict: None,
        }
    }

    pub fn say(&self, doing: String) {
        self.own.state.lock().doing = doing;
        self.loops
            .changes
            .announce(Change::Agent(self.own.session_id.clone()));
    }

    /// Returns once the first prompt is stored.
    pub fn spawn(mut self, checks: Vec<Check>, failed: Vec<Run>, most: u32) -> Result<()> {
        let mut progress = FixProgress {
            subject: match &checks[..] {
                [only] => format!("\"{}\"", only.action.name),
                _ => "Verify".into(),
            },
            commands: checks
                .iter()
                .map(|check| check.action.body().into())
                .collect(),
            runs: Vec::new(),
            // The agent's turns are followed in the project's own folder.
            is_blind: failed[0].in_worktree,
        };
        self.ask(&mut progress, &failed, most)?;
        self.loops.tasks.clone().spawn(async move {
            let end = self.see_through(&mut progress, checks, failed, most).await;
            let end = end.unwrap_or_else(|error| End::Fault(error.message));
            // From here on another may begin.
            self.own.stop.cancel();
            self.conclude(&progress, &end);
        });
        Ok(())
    }

    fn conclude(&mut self, progress: &FixProgress, end: &End) {
        let id = &self.own.session_id;
        self.early_verdict = self
            .loops
            .conclude(id, progress, end, self.early_verdict)
            .or_log_for(id, "a verdict was not stored");
    }

    fn ask(&self, progress: &mut FixProgress, failed: &[Run], most: u32) -> Result<()> {
        let session_id = &self.own.session_id;
        progress.runs.push(failed[0].run_id.clone());
        self.own.state.lock().runs.clone_from(&progress.runs);
        self.say(format!(
            "Fixing {}, attempt {} of {most}",
            progress.subject,
            progress.runs.len()
        ));
        self.loops
            .storage
            .database
            .update_agent_memory(session_id, |memory| memory.fix = Some(progress.clone()))?;
        let text = request_to_fix(failed, progress.runs.len() > 1);
        let text = format!(
            "{text} It is run again when you have finished. Mend the cause, and do not weaken what checks it."
        );
        self.loops
            .prompts
            .ask_once_about(session_id, &failed[0].run_id, text)
    }

    async fn see_through(
        &mut self,
        progress: &mut FixProgress,
        mut checks: Vec<Check>,
        mut failed: Vec<Run>,
        most: u32,
    ) -> Result<End> {
        loop {
            let Some((ended, effect)) = self.await_turn(progress, &failed[0]).await? else {
                return Ok(self.stopped().unwrap_or(End::NotDelivered));
            };
            progress.is_blind |= effect == Effect::Unknown;
            if let Some(end) = self
                .stopped()
                .or((!ended.is_complete).then_some(End::TurnFailed))
            {
                return Ok(end);
            }
            for check in &mut checks {
                let earlier = failed
                    .iter()
                    .find(|run| run.action_id.as_ref() == Some(&check.action.id));
                check.press.rerun_of = earlier.map(|run| run.run_id.clone());
            }
            let (verification, runs) = self
                .loops
                .verifier
                .run(&checks, &self.own.stop, |_| ())
                .await;
            if verification.success {
                return Ok(End::Passed {
                    is_stale: verification.runs.iter().any(|run| run.stale),
                });
            }
            let refusal = verification
                .runs
                .into_iter()
                .find_map(|run| run.error)
                .map(End::Fault);
            if let Some(end) = self
                .stopped()
                .or(runs.iter().any(was_stopped).then_some(End::Stopped))
            {
                return Ok(end);
            }
            let is_idle = effect == Effect::Nothing && !failed[0].in_worktree;
            let has_failed = runs.iter().any(|run| run.status().is_failure());
            failed = runs
                .into_iter()
                .filter(|run| self.loops.can_be_fixed(run))
                .collect();
            let end = if !has_failed {
                refusal.unwrap_or(End::Stopped)
            } else if is_idle {
                End::NothingChanged
            } else if progress.runs.len() >= most as usize {
                End::OutOfAttempts
            } else if failed.is_empty() {
                End::Held
            } else {
                self.ask(progress, &failed, most)?;
                continue;
            };
            return Ok(end);
        }
    }

    fn stopped(&self) -> Option<End> {
        let end = match self.own.state.lock().stopped_by {
            Some(Interruption::Stop) => End::Stopped,
            Some(Interruption::Prompt) => End::TakenOver,
            None => End::ServerStopped,
        };
        self.own.stop.is_cancelled().then_some(end)
    }

    /// `None` if the prompt about this run is withdrawn, or cannot be delivered.
    async fn await_turn(
        &mut self,
        progress: &FixProgress,
        run: &Run,
    ) -> Result<Option<(Ended, Effect)>> {
        let own = Arc::clone(&self.own);
        let mut changes = self.loops.changes.subscribe();
        loop {
            if own.stop.is_cancelled() {
                self.loops
                    .prompts
                    .withdraw_about(&own.session_id, &run.run_id)?;
            }
            let prompt = self
                .loops
                .storage
                .database
                .prompt_about(&own.session_id, &run.run_id)?;
            match prompt
                .as_ref()
                .and_then(|message| message.prompt())
                .map(|prompt| prompt.delivery)
            {
                Some(Delivery::Sent) => break,
                Some(Delivery::Queued) => {}
                Some(Delivery::Unsent) | None => return Ok(None),
            }
            let message_changes = async {
                while !matches!(
                    changes.recv().await,
                    Ok(Change::Message(..) | Change::Workspace) | Err(RecvError::Lagged(_))
                ) {}
            };
            own.stop.run_until_cancelled(message_changes).await;
        }
        if let Some(ended) = own.stop.run_until_cancelled(self.turn_ends.recv()).await {
            return Ok(ended);
        }
        // After a prompt of the person's the turn goes on, for who knows how long.
        if let Some(end @ End::TakenOver) = self.stopped() {
            self.conclude(progress, &end);
        }
        Ok(self.turn_ends.recv().await)
    }
}
