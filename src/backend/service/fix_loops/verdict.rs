//! How a fix loop ends.

use tokio::task::block_in_place;

use super::FixLoops;
use crate::{
    backend::{logging::OrLog, service::changes::Change, store::FixProgress},
    model::{
        error::Result,
        ids::SessionId,
        message::{Body, Delivery, MessageId},
        verdict::{FixOutcome, Verdict},
        wording,
    },
};

const BLIND: &str = "Not all changes on the way are known, so tests may have been edited unseen.";

pub(super) enum End {
    Passed { is_stale: bool },
    OutOfAttempts,
    NothingChanged,
    Stopped,
    TakenOver,
    ServerStopped,
    NotDelivered,
    TurnFailed,
    Held,
    Fault(String),
}

impl End {
    fn told(&self, subject: &str, attempts: usize) -> (FixOutcome, String) {
        let after = format!("after {}", wording::count(attempts, "attempt"));
        let stopped = |cause: &str| {
            (
                FixOutcome::Stopped,
                format!("Stopped fixing {subject}. {cause}")
                    .trim_end()
                    .into(),
            )
        };
        match self {
            Self::Passed { is_stale: false } => {
                (FixOutcome::Passed, format!("{subject} passes, {after}."))
            }
            Self::Passed { is_stale: true } => (
                FixOutcome::Passed,
                format!("{subject} passed {after}, but files changed while it ran."),
            ),
            Self::OutOfAttempts => (
                FixOutcome::GaveUp,
                format!("{subject} still fails, {after}."),
            ),
            Self::NothingChanged => (
                FixOutcome::GaveUp,
                format!("{subject} still fails, and the agent's last turn changed nothing."),
            ),
            Self::Stopped => stopped(""),
            Self::TakenOver => stopped("You sent a message of your own."),
            Self::ServerStopped => stopped("The server stopped."),
            Self::NotDelivered => stopped("The agent did not get the request."),
            Self::TurnFailed => stopped("The agent did not finish its turn."),
            Self::Held => stopped("It still fails, and that run is held back from the agent."),
            Self::Fault(cause) => stopped(cause),
        }
    }
}

impl FixLoops {
    /// Writes the verdict, or brings the `earlier` one up to date.
    pub(super) fn conclude(
        &self,
        session_id: &SessionId,
        progress: &FixProgress,
        end: &End,
        earlier: Option<MessageId>,
    ) -> Result<MessageId> {
        let database = &self.storage.database;
        let mut sent = Vec::new();
        for run_id in &progress.runs {
            let prompt = database.prompt_about(session_id, run_id)?;
            let prompt = prompt.filter(|message| {
                message
                    .prompt()
                    .is_some_and(|prompt| prompt.delivery == Delivery::Sent)
            });
            sent.extend(prompt.map(|message| message.id));
        }
        let first = sent.first().copied().unwrap_or(MessageId::MAX);
        let mut together =
            block_in_place(|| self.turns.since(session_id, first, &progress.commands))?;
        let is_blind = progress.is_blind || together.has_gaps;
        together
            .changed
            .notes
            .extend(is_blind.then(|| BLIND.into()));
        let (outcome, summary) = end.told(&progress.subject, sent.len());
        let attempts = sent.len().try_into().unwrap_or(u32::MAX);
        let body = Body::Verdict(Verdict {
            outcome,
            attempts,
            summary,
            tests_changed: together.tests,
            in_doubt: is_blind || matches!(end, End::Passed { is_stale: true }),
            changed: together.changed,
        });
        if let Some(id) = earlier {
            return self.transcript.rewrite(session_id, id, &body).map(|()| id);
        }
        let id = self.transcript.append(session_id, &body)?;
        // The next loop may have begun.
        database.update_agent_memory(session_id, |memory| {
            memory.fix.take_if(|fix| fix.runs == progress.runs)
        })?;
        self.changes
            .announce(Change::Verdict(session_id.clone(), id));
        Ok(id)
    }

    /// Ends the loops that a server which was killed has left, so that none goes on by itself.
    pub(in crate::backend::service) fn recover(&self) -> Result<()> {
        for id in self.storage.database.unsettled_sessions()? {
            let end = || {
                let Some(progress) = self.storage.database.agent_memory(&id)?.fix else {
                    return Ok(());
                };
                progress
                    .runs
                    .iter()
                    .try_for_each(|run_id| self.prompts.withdraw_about(&id, run_id))?;
                self.conclude(&id, &progress, &End::ServerStopped, None)
                    .map(drop)
            };
            end().or_log_for(&id, "a fix loop was not ended");
        }
        Ok(())
    }
}
