//! The task that starts one session's agent, listens to it, and stops it.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Order, process::Process, scribe::Scribe};
use crate::{
    backend::{
        acp::{Agent, Ending, Event, ToolServer},
        service::{Change, Presser, Service},
        store::AgentMemory,
    },
    model::{
        agent::Offer,
        error::{Code, Result},
        message::{Body, MessageId},
        session::Phase,
    },
};

const IDLE_LIMIT: Duration = Duration::from_mins(10);
const PICK_LIMIT: Duration = Duration::from_secs(30);

pub(super) struct Attendant<'a> {
    pub service: &'a Service,
    pub session_id: &'a str,
    token: String,
    inbox: UnboundedReceiver<Order>,
    pub scribe: Scribe<'a>,
}

/// What ends a wait. Everything else that the agent says is dealt with on the way.
pub(super) enum Step {
    Ready,
    Picked,
    FirstWord,
    TurnEnded(Result<Ending, String>),
    Wake,
    Abort,
    Deadline,
}

pub(super) async fn attend(
    service: Arc<Service>,
    session_id: String,
    token: String,
    inbox: UnboundedReceiver<Order>,
) {
    let scribe = Scribe::new(&service, &session_id);
    let mut attendant = Attendant { service: &service, session_id: &session_id, token, inbox, scribe };
    loop {
        while attendant.inbox.try_recv().is_ok() {}
        while let Ok(Some((id, _))) = attendant.queued()
            && !service.closing.is_cancelled()
        {
            if let Err(error) = attendant.serve(id).await {
                tracing::warn!(%error, "a prompt could not be delivered");
                attendant.close_failed_turn().await;
                let next = attendant.queued().ok().flatten();
                if next.is_none_or(|(id, _)| attendant.set_aside(id, Some(error.message)).is_err()) {
                    break;
                }
            }
        }
        attendant.set_phase(Phase::Idle);
        // Under the lock that `wake_agent` takes, so that no prompt slips in unnoticed.
        let mut desks = service.agents.desks.lock();
        if attendant.inbox.is_empty() {
            desks.remove(&session_id);
            return;
        }
    }
}

impl Attendant<'_> {
    /// One life of the agent's process, begun for the prompt `first`.
    async fn serve(&mut self, first: MessageId) -> Result<()> {
        let service = self.service;
        let Some(command) = service.agent_command() else { return self.set_aside(first, None) };
        self.set_phase(if service.agents.slots.available_permits() > 0 {
            Phase::Starting
        } else {
            Phase::WaitingForSlot
        });
        let _slot = tokio::select! {
            slot = service.agents.slot() => slot,
            () = service.closing.cancelled() => return Ok(()),
            Some(order) = next_stop(&mut self.inbox) => {
                return if matches!(order, Order::Abort) { self.set_aside(first, None) } else { Ok(()) };
            }
        };
        self.set_phase(Phase::Starting);
        let mut process = match self.start(&command) {
            Ok(process) => process,
            Err(error) => return self.set_aside(first, Some(error.message)),
        };
        let outcome = match self.greet(&mut process.agent).await {
            Ok(true) => self.converse(&mut process).await,
            refused => self.call_off(first, refused),
        };
        self.set_phase(Phase::Idle);
        let job = process.job.clone();
        service.name_daemons(self.session_id, job, &process.close().await);
        self.remember(|memory| memory.job = None)?;
        outcome
    }

    /// On a full disk, it waits for the room to say so.
    async fn close_failed_turn(&self) {
        let close = || self.service.close_cut_turn(self.session_id, "The agent's answer could not be saved.");
        while close().is_err_and(|error| error.code == Code::StorageFailed)
            && !self.service.closing.is_cancelled()
        {
            self.service.storage.needs_a_look.notify_one();
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    /// For a prompt whose wait for the agent came to nothing.
    fn call_off(&self, id: MessageId, wait: Result<bool>) -> Result<()> {
        match wait {
            // The prompt stays queued, for the next agent or the next start.
            Err(error) if error.code == Code::Unavailable => Ok(()),
            refused => self.set_aside(id, refused.err().map(|error| error.message)),
        }
    }

    fn start(&self, command: &str) -> Result<Process> {
        let project = self.service.project(&self.service.session(self.session_id)?.project_id)?;
        let resume = self.remember(|memory| {
            if memory.command != command {
                *memory = AgentMemory {
                    command: command.to_owned(),
                    conversation: memory.conversation.take(),
                    ..AgentMemory::default()
                };
            }
            memory.conversation.clone()
        })?;
        let process = Process::start(command, project.path.into(), resume, self.tool_server())?;
        self.remember(|memory| {
            (memory.job, memory.origin) = (Some(process.job.clone()), process.origin.clone())
        })?;
        Ok(process)
    }

    fn tool_server(&self) -> Option<ToolServer> {
        let url = &self.service.contact.get().filter(|_| !self.service.minimal_ui)?.url;
        let variables = vec![
            ("QUICK_ACTIONS_URL".into(), url.clone()),
            ("QUICK_ACTIONS_TOKEN".into(), self.token.clone()),
        ];
        let stdio = (std::env::current_exe().ok()?, vec!["mcp".into()], variables);
        Some(ToolServer { url: format!("{url}/mcp"), token: self.token.clone(), stdio })
    }

    /// Waits until the agent is ready, and says whether the person still wants it.
    async fn greet(&mut self, agent: &mut Agent) -> Result<bool> {
        let earlier = self.service.database.agent_memory(self.session_id)?;
        loop {
            match self.step(agent, None).await? {
                Step::Ready => break,
                Step::Abort => return Ok(false),
                _ => {}
            }
        }
        // OpenCode offers its model the tools only a moment after it says that it is ready.
        if self.service.caller_with(&self.token).is_some_and(|caller| self.service.has_runnable(&caller)) {
            tokio::time::sleep(Duration::from_millis(400)).await;
        }
        let picks = self.service.database.agent_memory(self.session_id)?.picks;
        for picker in
            earlier.offer.pickers.into_iter().filter(|picker| picker.is_model || !self.service.minimal_ui)
        {
            if let Some(value) = picks.get(&picker.id) {
                // One at a time, since a model decides which efforts there are.
                agent.pick(picker.id, value.clone());
                if !self.await_picks(agent).await? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// No prompt may run on a model or in a mode that the person has left. Says whether they still want it.
    async fn await_picks(&mut self, agent: &mut Agent) -> Result<bool> {
        let deadline = Instant::now() + PICK_LIMIT;
        while agent.is_picking() {
            match self.step(agent, Some(deadline)).await? {
                Step::Abort => return Ok(false),
                Step::Deadline => {
                    return Err(
                        Code::InvalidAgent.because("The agent did not switch to the chosen model or mode.")
                    );
                }
                _ => {}
            }
        }
        Ok(true)
    }

    /// Takes turns until the agent has been idle for long, must make room, or fails.
    async fn converse(&mut self, Process { agent, job, origin, .. }: &mut Process) -> Result<()> {
        let service = self.service;
        loop {
            while let Some((id, prompt)) = self.queued()? {
                self.set_phase(Phase::Working);
                match self.await_picks(agent).await {
                    Ok(true) => {}
                    refused => return self.call_off(id, refused),
                }
                if !self.turn(agent, id, prompt).await? {
                    return Ok(());
                }
                origin.note_children(job).await;
                self.remember(|memory| memory.origin = origin.clone())?;
            }
            self.set_phase(Phase::Idle);
            let step = tokio::select! {
                biased;
                step = self.step(agent, Some(Instant::now() + IDLE_LIMIT)) => step,
                () = service.agents.crowded.notified() => Ok(Step::Deadline),
            };
            if matches!(step, Ok(Step::Deadline) | Err(_)) {
                return self.scribe.flush();
            }
        }
    }

    /// An error means that the agent must be closed.
    pub(super) async fn step(&mut self, agent: &mut Agent, deadline: Option<Instant>) -> Result<Step> {
        let at = |time: Option<Instant>| sleep_until(time.unwrap_or_else(Instant::now));
        loop {
            let had_written = self.scribe.has_written;
            tokio::select! {
                () = self.service.closing.cancelled() => {
                    return Err(Code::Unavailable.because("The server stopped while the agent was answering."));
                }
                () = at(deadline), if deadline.is_some() => return Ok(Step::Deadline),
                () = at(self.scribe.flush_at), if self.scribe.flush_at.is_some() => self.scribe.flush()?,
                order = self.inbox.recv() => match order {
                    Some(Order::Wake) => return Ok(Step::Wake),
                    Some(Order::Abort) => return Ok(Step::Abort),
                    Some(Order::Pick(picker, value)) => agent.pick(picker, value),
                    Some(Order::Dismiss) | None => return Err(Code::Unavailable.because("The agent was changed while it was answering.")),
                },
                event = agent.next() => if let Some(step) = self.hear(event)? {
                    return Ok(step);
                },
            }
            if self.scribe.has_written && !had_written {
                return Ok(Step::FirstWord);
            }
        }
    }

    fn hear(&mut self, event: Event) -> Result<Option<Step>> {
        match event {
            Event::Failed(cause) => return Err(Code::InvalidAgent.because(cause)),
            Event::TurnEnded(ending) => return Ok(Some(Step::TurnEnded(ending))),
            Event::Ready { session_id, forgot, .. } => {
                self.remember(|memory| memory.conversation = Some(session_id))?;
                if forgot {
                    self.service.forget_briefings(self.session_id)?;
                    self.notice(
                        "The agent could not continue the earlier conversation, so it starts anew from here."
                            .into(),
                        None,
                    )?;
                }
                return Ok(Some(Step::Ready));
            }
            Event::Text(text) => self.scribe.text(false, text)?,
            Event::Thought(text) => self.scribe.text(true, text)?,
            Event::Plan(steps) => self.scribe.plan(steps)?,
            Event::Tool(call) => self.scribe.tool_call(call)?,
            Event::Permission(request, reply) => {
                self.scribe.end_passage()?;
                self.service.ask(self.session_id, Presser::AttachedAgent, request, reply)?;
            }
            Event::Offer(offer) => self.note_offer(offer)?,
            Event::Picked(offer) => return self.note_offer(offer).map(|()| Some(Step::Picked)),
            Event::Refused { picker_id, cause } => {
                self.remember(|memory| {
                    match memory.offer.pickers.iter().find(|picker| picker.id == picker_id) {
                        Some(picker) => memory.picks.insert(picker_id, picker.current.clone()),
                        None => memory.picks.remove(&picker_id),
                    }
                })?;
                self.notice(cause, None)?;
                return Ok(Some(Step::Picked));
            }
        }
        Ok(None)
    }

    fn note_offer(&self, offer: Offer) -> Result<()> {
        self.remember(|memory| memory.offer = offer)?;
        self.service.announce(Change::Agent(self.session_id.into()));
        Ok(())
    }

    pub(super) fn notice(&self, text: String, retry: Option<MessageId>) -> Result<MessageId> {
        self.service.append(self.session_id, &Body::notice(text, retry), None)
    }

    pub(super) fn remember<R>(&self, change: impl FnOnce(&mut AgentMemory) -> R) -> Result<R> {
        let outcome = self.service.database.update_agent_memory(self.session_id, change)?;
        outcome.ok_or_else(|| Code::SessionNotFound.because("The session was deleted."))
    }

    pub(super) fn set_phase(&self, phase: Phase) {
        if let Some(desk) = self.service.agents.desks.lock().get_mut(self.session_id) {
            desk.phase = phase;
        }
        self.service.announce(Change::Agent(self.session_id.into()));
    }
}

/// The next order that calls off a start.
async fn next_stop(inbox: &mut UnboundedReceiver<Order>) -> Option<Order> {
    loop {
        match inbox.recv().await {
            Some(Order::Wake | Order::Pick(..)) => {}
            stop => return stop,
        }
    }
}
