//! The task that looks after one session's agent.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Order, process::Process, scribe::Scribe};
use crate::{
    backend::{
        acp::{Agent, Ending, Event, ToolServer},
        service::{Change, Service, digests::Briefing},
        store::AgentMemory,
    },
    model::{
        error::{Code, Error, Result},
        message::{Body, Content, Delivery, MessageId},
        session::Phase,
    },
};

const IDLE_LIMIT: Duration = Duration::from_mins(10);
/// After this long without a word, the person is told and offered a retry. The turn goes on.
const QUIET: Duration = Duration::from_secs(30);
/// How long an agent has to end its turn after Stop.
const STOP_GRACE: Duration = Duration::from_secs(4);

struct Attendant<'a> {
    service: &'a Service,
    session_id: &'a str,
    token: String,
    inbox: UnboundedReceiver<Order>,
    scribe: Scribe<'a>,
}

/// What ends a wait. Everything else that the agent says is dealt with on the way.
enum Step {
    Ready,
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
                tracing::warn!(%error, "the agent's transcript could not be kept");
                break;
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

fn trouble(cause: impl Into<String>) -> Error {
    Code::InvalidAgent.because(cause)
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
            Ok(true) => self.converse(&mut process.agent).await,
            // The prompt stays queued, for the next agent or the next start.
            Err(error) if error.code == Code::Unavailable => Ok(()),
            refused => self.set_aside(first, refused.err().map(|error| error.message)),
        };
        self.set_phase(Phase::Idle);
        process.close().await;
        self.remember(|memory| memory.job = None)?;
        outcome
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
        self.remember(|memory| memory.job = Some(process.job.clone()))?;
        Ok(process)
    }

    fn tool_server(&self) -> Option<ToolServer> {
        let url = self.service.url.get().filter(|_| !self.service.minimal_ui)?;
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
        let picks = self.service.database.agent_memory(self.session_id)?.picks;
        for picker in
            earlier.offer.pickers.into_iter().filter(|picker| picker.is_model || !self.service.minimal_ui)
        {
            if let Some(value) = picks.get(&picker.id) {
                agent.pick(picker.id, value.clone());
            }
        }
        Ok(true)
    }

    /// Takes turns until the agent has been idle for long, must make room, or fails.
    async fn converse(&mut self, agent: &mut Agent) -> Result<()> {
        let service = self.service;
        loop {
            while let Some((id, content)) = self.queued()? {
                if !self.turn(agent, id, content).await? {
                    return Ok(());
                }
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

    /// Delivers one prompt, and says whether the agent is fit for another.
    async fn turn(&mut self, agent: &mut Agent, queued: MessageId, content: Content) -> Result<bool> {
        let (service, session_id) = (self.service, self.session_id);
        self.set_phase(Phase::Working);
        // Text ahead of a slash command would turn it into prose.
        let is_command = content.text().starts_with('/');
        let briefing = if is_command { Briefing::default() } else { service.briefing(session_id).await? };
        let blocks = [briefing.text.clone(), content.text().to_owned()]
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect();
        let Some(id) = self.take_from_queue(queued, content)? else { return Ok(true) };
        self.remember(|memory| memory.turn = Some(id))?;
        service.mark_briefed(&briefing);
        self.scribe.flush()?;
        self.scribe = Scribe::new(service, session_id);
        agent.prompt(blocks);

        let (outcome, was_stopped) = self.await_reply(agent, id).await;
        let has_replied = self.scribe.has_written;
        self.scribe.end_passage()?;
        service.withdraw_questions(session_id)?;
        self.remember(|memory| memory.turn = None)?;
        let is_fit = outcome.is_ok();
        match outcome.unwrap_or_else(|error| Err(error.message)) {
            _ if was_stopped => self.notice("Stopped.".into(), None)?,
            Ok(Ending::Finished) if has_replied || is_command => return Ok(is_fit),
            Ok(Ending::Finished | Ending::Cancelled) => {
                self.notice("The agent ended its turn without a reply.".into(), Some(id))?
            }
            Ok(Ending::Stopped(reason)) => self.notice(reason, None)?,
            Err(cause) => {
                if !has_replied {
                    service.unmark_briefed(&briefing);
                }
                self.notice(cause, Some(id))?
            }
        };
        Ok(is_fit)
    }

    /// The outer error means that the agent is of no more use. Also says whether the person pressed Stop.
    async fn await_reply(
        &mut self,
        agent: &mut Agent,
        id: MessageId,
    ) -> (Result<Result<Ending, String>>, bool) {
        let (mut deadline, mut was_stopped, mut warning) = (Some(Instant::now() + QUIET), false, None);
        loop {
            let step = self.step(agent, deadline).await;
            if let Some(warning) = warning.take_if(|_| !matches!(step, Ok(Step::Wake))) {
                let _ = self.service.remove_message(self.session_id, warning);
            }
            match step {
                Ok(Step::TurnEnded(ending)) => return (Ok(ending), was_stopped),
                Err(error) => return (Err(error), was_stopped),
                Ok(Step::Deadline) if was_stopped => return (Err(trouble("The agent did not stop.")), true),
                Ok(Step::Deadline) => {
                    let text = format!(
                        "The agent has said nothing for {} s. Its model may be slow or unreachable.",
                        QUIET.as_secs()
                    );
                    (deadline, warning) = (None, self.notice(text, Some(id)).ok());
                }
                Ok(Step::FirstWord) if !was_stopped => deadline = None,
                Ok(Step::Abort) if !was_stopped => {
                    (deadline, was_stopped) = (Some(Instant::now() + STOP_GRACE), true);
                    self.set_phase(Phase::Stopping);
                    agent.cancel();
                    let _ = self.service.withdraw_questions(self.session_id);
                }
                Ok(_) => {}
            }
        }
    }

    /// An error means that the agent must be closed.
    async fn step(&mut self, agent: &mut Agent, deadline: Option<Instant>) -> Result<Step> {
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
            Event::Failed(cause) => return Err(trouble(cause)),
            Event::TurnEnded(ending) => return Ok(Some(Step::TurnEnded(ending))),
            Event::Ready { session_id, forgot, .. } => {
                self.remember(|memory| memory.conversation = Some(session_id))?;
                if forgot {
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
                self.service.ask(self.session_id, request, reply)?;
            }
            Event::Offer(offer) => {
                self.remember(|memory| memory.offer = offer)?;
                self.service.announce(Change::Agent(self.session_id.into()));
            }
            Event::Refused(cause) => {
                self.remember(|memory| memory.picks.clear())?;
                self.notice(cause, None)?;
            }
        }
        Ok(None)
    }

    fn queued(&self) -> Result<Option<(MessageId, Content)>> {
        Ok(self.service.database.waiting_messages(self.session_id)?.into_iter().find_map(|message| {
            match message.body {
                Body::User { content, delivery: Delivery::Queued } => Some((message.id, content)),
                _ => None,
            }
        }))
    }

    /// Marks the prompt as sent, at the end of the transcript, unless it has been withdrawn.
    fn take_from_queue(&self, id: MessageId, content: Content) -> Result<Option<MessageId>> {
        let (service, body) = (self.service, Body::User { content, delivery: Delivery::Sent });
        let _undisturbed = service.agents.delivering.lock();
        let newest =
            service.database.messages(self.session_id, None, 1, true)?.pop().map(|message| message.id);
        match self.queued()? {
            Some((first, _)) if first == id && newest == Some(id) => {
                service.rewrite(self.session_id, id, &body).map(|()| Some(id))
            }
            Some((first, _)) if first == id => service.append(self.session_id, &body, Some(id)).map(Some),
            _ => Ok(None),
        }
    }

    /// Keeps a prompt that could not be delivered, for the person to send again.
    fn set_aside(&self, id: MessageId, cause: Option<String>) -> Result<()> {
        let Some((_, content)) = self.queued()?.filter(|(first, _)| *first == id) else { return Ok(()) };
        self.service.rewrite(self.session_id, id, &Body::User { content, delivery: Delivery::Unsent })?;
        cause.map(|cause| self.notice(cause, Some(id))).transpose().map(drop)
    }

    fn notice(&self, text: String, retry: Option<MessageId>) -> Result<MessageId> {
        self.service.append(self.session_id, &Body::Notice { text, retry }, None)
    }

    fn remember<R>(&self, change: impl FnOnce(&mut AgentMemory) -> R) -> Result<R> {
        let outcome = self.service.database.update_agent_memory(self.session_id, change)?;
        outcome.ok_or_else(|| Code::SessionNotFound.because("The session was deleted."))
    }

    fn set_phase(&self, phase: Phase) {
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
