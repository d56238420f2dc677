//! The task that starts one session's agent, gives it the queued prompts, and stops it.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use tokio::{sync::mpsc::UnboundedReceiver, time::Instant};

use super::{
    Agents, Order,
    conversation::{Conversation, Halt, Step},
    process::Process,
    session_agent::SessionAgent,
    turn,
};
use crate::{
    backend::{acp::ToolServer, logging::OrLog, store::AgentMemory},
    model::{error::Result, ids::SessionId, message::MessageId, project::Project, session::Phase},
};

const IDLE_LIMIT: Duration = Duration::from_mins(10);

struct Worker<'a> {
    session: SessionAgent<'a>,
    token: String,
    inbox: UnboundedReceiver<Order>,
}

pub(super) async fn run(
    agents: Arc<Agents>,
    session_id: SessionId,
    token: String,
    inbox: UnboundedReceiver<Order>,
) {
    let session = SessionAgent {
        agents: &agents,
        id: &session_id,
    };
    let mut worker = Worker {
        session,
        token,
        inbox,
    };
    loop {
        while worker.inbox.try_recv().is_ok() {}
        worker.empty_queue().await;
        session.set_phase(Phase::Idle);
        // Under the lock that `Agents::wake` takes, so that no prompt slips in unnoticed.
        let mut workers = agents.workers.lock();
        if worker.inbox.is_empty() {
            workers.remove(&session_id);
            return;
        }
    }
}

impl Worker<'_> {
    async fn empty_queue(&mut self) {
        let session = self.session;
        let uses = &session.agents.uses;
        let first = || {
            uses.queue
                .first(session.id)
                .or_log_for(session.id, "the queue was not read")
                .flatten()
        };
        while let Some(queued) = first()
            && !uses.tasks.closing.is_cancelled()
        {
            let Err(error) = self.run_agent(queued.id).await else {
                continue;
            };
            tracing::warn!(session = session.id.as_str(), %error, "a prompt could not be delivered");
            self.end_unsaved_turn().await;
            let Some(next) = first() else { break };
            let set_aside = uses
                .queue
                .set_aside(session.id, next.id, Some(error.message));
            if set_aside
                .or_log_for(session.id, "a prompt was not set aside")
                .is_none()
            {
                break;
            }
        }
    }

    /// One life of the agent's process, begun for the prompt `first`.
    async fn run_agent(&mut self, first: MessageId) -> Result<()> {
        let session = self.session;
        let agents = session.agents;
        let Some(command) = agents.choice.command() else {
            return call_off(session, first, &Halt::Aborted);
        };
        session.set_phase(if agents.slots.has_free() {
            Phase::Starting
        } else {
            Phase::WaitingForSlot
        });
        let _slot = tokio::select! {
            slot = agents.slots.take() => slot,
            () = agents.uses.tasks.closing.cancelled() => return Ok(()),
            halt = next_halt(&mut self.inbox) => return call_off(session, first, &halt),
        };
        session.set_phase(Phase::Starting);
        let (project, mut process) = match self.start(&command) {
            Ok(started) => started,
            Err(error) => return call_off(session, first, &error.into()),
        };
        tracing::info!(
            session = session.id.as_str(),
            job = process.job.as_str(),
            pid = process.agent.pid,
            "agent started"
        );
        let outcome = self.deliver(&mut process, &project, first).await;
        let reason = match &outcome {
            Ok(None) => "idle",
            Ok(Some(halt)) => halt.reason(),
            Err(_) => "not_saved",
        };
        session.set_phase(Phase::Idle);
        let job = process.job.clone();
        let daemons = process.close().await;
        tracing::info!(
            session = session.id.as_str(),
            job = job.as_str(),
            reason,
            daemons = daemons.len(),
            "agent ended"
        );
        session.name_daemons(job, &daemons);
        session.remember(|memory| memory.job = None)?;
        outcome.map(drop)
    }

    fn start(&self, command: &str) -> Result<(Project, Process)> {
        let session = self.session;
        let uses = &session.agents.uses;
        let project = uses
            .projects
            .get(&uses.sessions.get(session.id)?.project_id)?;
        let resume = session.remember(|memory| {
            if memory.command.as_deref() != Some(command) {
                *memory = AgentMemory {
                    command: Some(command.to_owned()),
                    conversation: memory.conversation.take(),
                    ..AgentMemory::default()
                };
            }
            memory.conversation.clone()
        })?;
        let process = Process::start(
            command,
            project.path.clone().into(),
            resume,
            self.tool_server(),
        )?;
        session.remember(|memory| {
            memory.job = Some(process.job.clone());
            memory.origin = process.origin.clone();
        })?;
        Ok((project, process))
    }

    fn tool_server(&self) -> Option<ToolServer> {
        let uses = &self.session.agents.uses;
        let url = &uses
            .storage
            .contact()
            .filter(|_| uses.access.allows_commands())?
            .url;
        let variables = vec![
            ("QUICK_ACTIONS_URL".into(), url.clone()),
            ("QUICK_ACTIONS_TOKEN".into(), self.token.clone()),
        ];
        let program =
            std::env::current_exe().or_log_for(self.session.id, "an agent gets no tools")?;
        let stdio = (program, vec!["mcp".into()], variables);
        Some(ToolServer {
            url: format!("{url}/mcp"),
            token: self.token.clone(),
            stdio,
        })
    }

    /// Takes turns until the agent halts. `None` if it has been idle for long, or must make room.
    async fn deliver(
        &mut self,
        process: &mut Process,
        project: &Project,
        first: MessageId,
    ) -> Result<Option<Halt>> {
        let session = self.session;
        let uses = &session.agents.uses;
        let mut conversation = Conversation::new(session, &mut process.agent, &mut self.inbox);
        let has_tools =
            uses.access.allows_commands() && !uses.toolbox.for_agents(&project.id).is_empty();
        if let Err(halt) = conversation.open(has_tools).await {
            return call_off(session, first, &halt).map(|()| Some(halt));
        }
        loop {
            while let Some(queued) = uses.queue.first(session.id)? {
                session.set_phase(Phase::Working);
                if let Err(halt) = conversation.await_picks().await {
                    return call_off(session, queued.id, &halt).map(|()| Some(halt));
                }
                if let ControlFlow::Break(halt) = turn::take(&mut conversation, queued).await? {
                    return Ok(Some(halt));
                }
                process.origin.note_children(&process.job).await;
                session.remember(|memory| memory.origin = process.origin.clone())?;
            }
            session.set_phase(Phase::Idle);
            let step = tokio::select! {
                biased;
                step = conversation.step(Some(Instant::now() + IDLE_LIMIT)) => step,
                () = session.agents.slots.wanted() => Ok(Step::Deadline),
            };
            if matches!(step, Ok(Step::Deadline) | Err(_)) {
                return conversation.reply.flush().map(|()| step.err());
            }
        }
    }

    /// On a full disk it waits for the room to say so, for as long as the session is there.
    async fn end_unsaved_turn(&self) {
        let session = self.session;
        let uses = &session.agents.uses;
        while session
            .end_lost_turn("The agent's answer could not be saved.")
            .is_err()
            && uses.sessions.find(session.id) != Ok(None)
            && !uses.tasks.closing.is_cancelled()
        {
            uses.storage.check_soon();
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

/// For a prompt that was waiting for the agent, and now will not go to it.
fn call_off(session: SessionAgent, prompt: MessageId, halt: &Halt) -> Result<()> {
    let queue = &session.agents.uses.queue;
    match halt {
        // It stays queued, for the next agent or the next start of the server.
        Halt::ServerStopping | Halt::Dismissed => Ok(()),
        Halt::Aborted => queue.set_aside(session.id, prompt, None),
        Halt::Failed(cause) => queue.set_aside(session.id, prompt, Some(cause.clone())),
    }
}

async fn next_halt(inbox: &mut UnboundedReceiver<Order>) -> Halt {
    loop {
        match inbox.recv().await {
            Some(Order::Wake | Order::Pick { .. }) => {}
            Some(Order::Abort) => return Halt::Aborted,
            Some(Order::Dismiss) | None => return Halt::Dismissed,
        }
    }
}
