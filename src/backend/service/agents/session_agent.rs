//! What is kept of one session's agent, whether or not it is running.

use super::Agents;
use crate::{
    backend::{logging::OrLog, runner::tree::Origin, service::changes::Change, store::AgentMemory},
    model::{
        error::{Code, Result},
        ids::{JobId, ProjectId, SessionId},
        message::{Body, MessageId},
        project::Project,
        run::Daemon,
        session::Phase,
    },
};

#[derive(Clone, Copy)]
pub(super) struct SessionAgent<'a> {
    pub agents: &'a Agents,
    pub id: &'a SessionId,
}

impl SessionAgent<'_> {
    pub fn project_id(self) -> Result<ProjectId> {
        Ok(self.agents.uses.sessions.get(self.id)?.project_id)
    }

    pub fn project(self) -> Result<Project> {
        self.agents.uses.projects.get(&self.project_id()?)
    }

    pub fn has_queued(self) -> Result<bool> {
        Ok(self.agents.uses.queue.first(self.id)?.is_some())
    }

    pub fn memory(self) -> Result<AgentMemory> {
        self.agents.uses.storage.database.agent_memory(self.id)
    }

    pub fn remember<R>(self, change: impl FnOnce(&mut AgentMemory) -> R) -> Result<R> {
        let outcome = self
            .agents
            .uses
            .storage
            .database
            .update_agent_memory(self.id, change)?;
        outcome.ok_or_else(|| Code::SessionNotFound.because("The session was deleted."))
    }

    pub fn set_phase(self, phase: Phase) {
        if let Some(worker) = self.agents.workers.lock().get_mut(self.id) {
            worker.phase = phase;
        }
        self.announce();
    }

    /// Nobody waits for an agent that is started ahead, until a prompt comes.
    pub fn show_start_if_awaited(self) {
        let is_idle = self.agents.phase(self.id) == Phase::Idle;
        if is_idle && self.has_queued() == Ok(true) {
            self.set_phase(Phase::Starting);
        }
    }

    pub fn announce(self) {
        self.agents
            .uses
            .changes
            .announce(Change::Agent(self.id.clone()));
    }

    /// `retry` is the prompt that it offers to send again.
    pub fn notice(self, text: impl Into<String>, retry: Option<MessageId>) -> Result<MessageId> {
        self.agents
            .uses
            .transcript
            .append(self.id, &Body::notice(text, retry))
    }

    /// Its own children are no daemons, also when a crash has left them without their parent.
    pub async fn note_children(self, origin: &mut Origin, job: &JobId) -> Result<()> {
        origin.note_children(job).await;
        self.remember(|memory| memory.origin = origin.clone())
    }

    /// An agent has no card, so a notice names what it left running.
    pub fn name_daemons(self, job: JobId, daemons: &[Daemon]) {
        if !daemons.is_empty() {
            let text = format!("The agent has stopped. {}", Daemon::notice(daemons));
            let notice = Body::Notice {
                text,
                retry: None,
                daemons_of: Some(job),
            };
            self.agents
                .uses
                .transcript
                .append(self.id, &notice)
                .or_log_for(self.id, "an agent's daemons were not named");
        }
    }

    /// Closes what a turn leaves open, and tells the listener.
    pub fn end_turn(self) -> Result<()> {
        self.agents.uses.questions.withdraw_of_turn(self.id)?;
        self.agents.uses.listener.turn_ended(self.id)
    }

    pub fn stop_calls(self) -> Result<()> {
        self.agents.uses.transcript.stop_calls(self.id)
    }

    /// Ends the turn that is noted as under way, if one is, when no agent is answering any more.
    pub fn end_lost_turn(self, cause: &str) -> Result<()> {
        self.stop_calls()?;
        self.end_turn()?;
        if let turn @ Some(_) = self.memory()?.turn {
            self.notice(cause, turn)?;
            self.remember(|memory| memory.turn = None)?;
        }
        Ok(())
    }
}
