//! Listens to a running agent and to the orders for it, and deals with all that needs no decision.

use std::time::Duration;

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Order, reply::ReplyWriter, session_agent::SessionAgent};
use crate::{
    backend::{
        acp::{Agent, Ending, Event},
        service::actor::Actor,
    },
    model::{agent::Offer, error::Error},
};

const PICK_LIMIT: Duration = Duration::from_secs(30);
/// OpenCode offers its model the tools only a moment after it says that it is ready.
const TIME_TO_LIST_TOOLS: Duration = Duration::from_millis(400);

pub(super) struct Conversation<'a> {
    pub session: SessionAgent<'a>,
    pub agent: &'a mut Agent,
    pub reply: ReplyWriter<'a>,
    inbox: &'a mut UnboundedReceiver<Order>,
}

/// What ends a wait.
pub(super) enum Step {
    Ready,
    Picked,
    FirstWord,
    TurnEnded(Ending),
    /// The agent answered the prompt with this error.
    TurnRefused(String),
    Wake,
    Abort,
    Deadline,
}

/// Why the agent must be closed.
#[derive(Clone)]
pub(super) enum Halt {
    ServerStopping,
    Dismissed,
    /// The person pressed Stop before the prompt had gone.
    Aborted,
    Failed(String),
}

impl Halt {
    /// For the log. The text of a failure may quote what the agent printed.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::ServerStopping => "server_stop",
            Self::Dismissed => "dismissed",
            Self::Aborted => "stopped",
            Self::Failed(_) => "failed",
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error.message)
    }
}

impl<'a> Conversation<'a> {
    pub fn new(
        session: SessionAgent<'a>,
        agent: &'a mut Agent,
        inbox: &'a mut UnboundedReceiver<Order>,
    ) -> Self {
        Self {
            session,
            agent,
            reply: ReplyWriter::new(&session.agents.uses.transcript, session.id),
            inbox,
        }
    }

    /// Waits until the agent is ready, and has the model and mode that the person picked.
    pub async fn open(&mut self, has_tools: bool) -> Result<(), Halt> {
        let earlier_offer = self.session.memory()?.offer;
        loop {
            match self.step(None).await? {
                Step::Ready => break,
                Step::Abort => return Err(Halt::Aborted),
                _ => {}
            }
        }
        if has_tools {
            tokio::time::sleep(TIME_TO_LIST_TOOLS).await;
        }
        let picks = self.session.memory()?.picks;
        let access = self.session.agents.uses.access;
        for picker in earlier_offer
            .pickers
            .into_iter()
            .filter(|picker| access.offers_picker(picker))
        {
            if let Some(value) = picks.get(&picker.id) {
                // One at a time, since a model decides which efforts there are.
                self.agent.pick(picker.id, value.clone());
                self.await_picks().await?;
            }
        }
        Ok(())
    }

    /// No prompt may run on a model or in a mode that the person has switched away from.
    pub async fn await_picks(&mut self) -> Result<(), Halt> {
        let deadline = Instant::now() + PICK_LIMIT;
        while self.agent.is_picking() {
            match self.step(Some(deadline)).await? {
                Step::Abort => return Err(Halt::Aborted),
                Step::Deadline => {
                    return Err(Halt::Failed(
                        "The agent did not switch to the chosen model or mode.".into(),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub async fn step(&mut self, deadline: Option<Instant>) -> Result<Step, Halt> {
        let at = |time: Option<Instant>| sleep_until(time.unwrap_or_else(Instant::now));
        loop {
            let had_written = self.reply.has_written;
            tokio::select! {
                () = self.session.agents.uses.tasks.closing.cancelled() => return Err(Halt::ServerStopping),
                () = at(deadline), if deadline.is_some() => return Ok(Step::Deadline),
                () = at(self.reply.flush_at), if self.reply.flush_at.is_some() => self.reply.flush()?,
                order = self.inbox.recv() => match order {
                    Some(Order::Wake) => return Ok(Step::Wake),
                    Some(Order::Abort) => return Ok(Step::Abort),
                    Some(Order::Pick { picker_id, value }) => self.agent.pick(picker_id, value),
                    Some(Order::Dismiss) | None => return Err(Halt::Dismissed),
                },
                event = self.agent.next() => if let Some(step) = self.handle(event)? {
                    return Ok(step);
                },
            }
            if self.reply.has_written && !had_written {
                return Ok(Step::FirstWord);
            }
        }
    }

    fn handle(&mut self, event: Event) -> Result<Option<Step>, Halt> {
        let session = self.session;
        match event {
            Event::Failed(cause) => return Err(Halt::Failed(cause)),
            Event::TurnEnded(ending) => {
                return Ok(Some(ending.map_or_else(Step::TurnRefused, Step::TurnEnded)));
            }
            Event::Ready {
                session_id, forgot, ..
            } => {
                session.remember(|memory| memory.conversation = Some(session_id))?;
                if forgot {
                    session
                        .agents
                        .uses
                        .listener
                        .conversation_restarted(session.id)?;
                    session.notice(
                        "The agent could not continue the earlier conversation, so it starts anew from here.",
                        None,
                    )?;
                }
                return Ok(Some(Step::Ready));
            }
            Event::Text(text) => self.reply.text(false, text)?,
            Event::Thought(text) => self.reply.text(true, text)?,
            Event::Plan(steps) => self.reply.plan(steps)?,
            Event::Tool(call) => self.reply.tool_call(call)?,
            Event::Permission(request, answer) => {
                self.reply.end_passage()?;
                session.agents.uses.questions.ask(
                    session.id,
                    Actor::AttachedAgent,
                    request,
                    answer,
                )?;
            }
            Event::Offer(offer) => self.remember_offer(offer)?,
            Event::Picked(offer) => {
                self.remember_offer(offer)?;
                return Ok(Some(Step::Picked));
            }
            Event::Refused { picker_id, cause } => {
                session.remember(|memory| {
                    match memory
                        .offer
                        .pickers
                        .iter()
                        .find(|picker| picker.id == picker_id)
                    {
                        Some(picker) => memory.picks.insert(picker_id, picker.current.clone()),
                        None => memory.picks.remove(&picker_id),
                    }
                })?;
                session.notice(cause, None)?;
                return Ok(Some(Step::Picked));
            }
        }
        Ok(None)
    }

    fn remember_offer(&self, offer: Offer) -> Result<(), Error> {
        self.session.remember(|memory| memory.offer = offer)?;
        self.session.announce();
        Ok(())
    }
}
