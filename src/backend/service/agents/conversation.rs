//! Listens to a running agent and to the orders for it, and deals with all that needs no decision.

use std::time::Duration;

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{Order, known::Quirks, reply::ReplyWriter, session_agent::SessionAgent};
use crate::{
    backend::{
        acp::{Agent, Ending, Event, Ready},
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
    pub quirks: Quirks,
    pub reply: ReplyWriter<'a>,
    /// What the agent said as it opened, until its first prompt.
    unprompted: Option<Ready>,
    can_resume: bool,
    pub says: SelfReport,
    pub last_heard: Instant,
    /// Its pickers are as it last gave them.
    offer: Offer,
    is_open: bool,
    inbox: &'a mut UnboundedReceiver<Order>,
}

/// What the agent last said of itself. Not every agent says anything.
#[derive(Default)]
pub(super) struct SelfReport {
    pub is_busy: bool,
    has_tasks: bool,
}

/// What ends a wait.
pub(super) enum Step {
    Ready,
    Picked,
    FirstWord,
    /// It has said whether it is at work.
    Signal,
    TurnEnded(Ending),
    Wake,
    Abort,
    Deadline,
}

/// Why the agent must be closed.
#[derive(Clone)]
pub(super) enum Halt {
    ServerStopping,
    Dismissed,
    /// The person pressed Stop, and nothing less would stop it.
    Aborted,
    Restarted,
    Failed(String),
}

impl Halt {
    /// For the log. The text of a failure may quote what the agent printed.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::ServerStopping => "server_stop",
            Self::Dismissed => "dismissed",
            Self::Aborted => "stopped",
            Self::Restarted => "restarted",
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
        quirks: Quirks,
        inbox: &'a mut UnboundedReceiver<Order>,
    ) -> Self {
        Self {
            session,
            agent,
            quirks,
            reply: ReplyWriter::new(&session.agents.uses.transcript, session.id),
            unprompted: None,
            can_resume: false,
            says: SelfReport::default(),
            last_heard: Instant::now(),
            offer: Offer::default(),
            is_open: false,
            inbox,
        }
    }

    /// Waits until the agent is ready, and has the model and mode that the session last had.
    pub async fn open(&mut self, has_tools: bool) -> Result<(), Halt> {
        let earlier_offer = self.session.memory()?.offer;
        while !matches!(self.step_of_opening(None).await?, Step::Ready) {}
        let has_tools_at = Instant::now()
            + if has_tools {
                TIME_TO_LIST_TOOLS
            } else {
                Duration::ZERO
            };
        let access = self.session.agents.uses.access;
        for picker in earlier_offer
            .pickers
            .into_iter()
            .filter(|picker| access.offers_picker(picker))
        {
            if let Some(value) = self.session.memory()?.picks.remove(&picker.id) {
                // One at a time, since a model decides which efforts there are.
                self.agent.pick(picker.id, value);
                self.await_picks().await?;
            }
        }
        while !matches!(
            self.step_of_opening(Some(has_tools_at)).await?,
            Step::Deadline
        ) {}
        self.is_open = true;
        Ok(self.note_offer(self.offer.clone())?)
    }

    async fn step_of_opening(&mut self, deadline: Option<Instant>) -> Result<Step, Halt> {
        let step = self.step(deadline).await?;
        match step {
            Step::Abort => return Err(Halt::Aborted),
            Step::Wake if !self.is_open => self.session.show_start_if_awaited(),
            _ => {}
        }
        Ok(step)
    }

    /// Goes on listening while other work is done ahead of a turn.
    pub async fn during<T>(
        &mut self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Halt> {
        let mut work = std::pin::pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return Ok(done?),
                step = self.step_of_opening(None) => drop(step?),
            }
        }
    }

    pub fn is_unprompted(&self) -> bool {
        self.unprompted.is_some()
    }

    pub fn has_background_work(&self) -> bool {
        self.says.has_tasks || self.reply.has_open_call(false)
    }

    /// Whether a new process would have all that this one has.
    pub fn can_be_replaced(&self) -> bool {
        self.is_unprompted() || (self.can_resume && !self.has_background_work())
    }

    pub fn can_resume(&self) -> bool {
        self.can_resume
    }

    /// A conversation is the session's from its first prompt on. Before that, agents do not keep
    /// it.
    pub fn commit(&mut self) -> Result<(), Error> {
        let Some(ready) = self.unprompted.take() else {
            return Ok(());
        };
        let session = self.session;
        let earlier = session.remember(|memory| {
            memory.follows_last_picks = false;
            memory.conversation.replace(ready.session_id)
        })?;
        if earlier.is_some() && !ready.is_resumed {
            session
                .agents
                .uses
                .listener
                .conversation_restarted(session.id)?;
            session.notice("The agent could not continue the earlier conversation, so it starts anew from here.", None)?;
        }
        Ok(())
    }

    /// No prompt may run on a model or in a mode that the person has switched away from.
    pub async fn await_picks(&mut self) -> Result<(), Halt> {
        let deadline = Instant::now() + PICK_LIMIT;
        while self.agent.is_picking() {
            if matches!(self.step_of_opening(Some(deadline)).await?, Step::Deadline) {
                return Err(Halt::Failed(
                    "The agent did not switch to the chosen model or mode.".into(),
                ));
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
                    Some(Order::Wake | Order::Expect) => return Ok(Step::Wake),
                    Some(Order::Abort) => return Ok(Step::Abort),
                    Some(Order::Restart) => return Err(Halt::Restarted),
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
        self.last_heard = Instant::now();
        match event {
            Event::Failed(cause) => return Err(Halt::Failed(cause)),
            Event::TurnEnded(ending) => return Ok(Some(Step::TurnEnded(ending))),
            Event::Ready(ready) => {
                self.note_ready(ready)?;
                return Ok(Some(Step::Ready));
            }
            Event::Text {
                text,
                is_thought,
                is_new,
            } => {
                if is_new {
                    self.reply.end_passage()?;
                }
                self.reply.text(is_thought, text)?;
            }
            Event::Plan(steps) => self.reply.plan(steps)?,
            Event::Tool(number, call) => self.reply.tool_call(number, call)?,
            Event::Question(request, answer) => {
                self.reply.end_passage()?;
                self.reply.has_written = true;
                session.agents.uses.questions.ask(
                    session.id,
                    Actor::AttachedAgent,
                    request,
                    answer,
                )?;
            }
            Event::Busy(is_busy) => {
                self.says.is_busy = is_busy;
                return Ok(Some(Step::Signal));
            }
            Event::HasTasks(has_tasks) => self.says.has_tasks = has_tasks,
            Event::Offer(offer) => self.note_offer(offer)?,
            Event::Picked(offer) => {
                session
                    .agents
                    .update_last_offer(|last| last.note_models(&offer));
                self.note_offer(offer)?;
                return Ok(Some(Step::Picked));
            }
            Event::Refused { picker_id, cause } => {
                if let Some(value) = session.remember(|memory| memory.picks.remove(&picker_id))? {
                    session
                        .agents
                        .update_last_offer(|last| last.drop_pick(&picker_id, &value));
                }
                session.remember(|memory| {
                    let kept = self
                        .offer
                        .picker(&picker_id)
                        .map(|picker| picker.current.clone());
                    memory.picks.extend(kept.map(|value| (picker_id, value)));
                })?;
                session.notice(cause, None)?;
                return Ok(Some(Step::Picked));
            }
        }
        Ok(None)
    }

    fn note_ready(&mut self, ready: Ready) -> Result<(), Error> {
        if !ready.is_resumed {
            let project_id = self.session.project_id()?;
            self.session.agents.update_last_offer(|last| {
                last.note_models(&ready.offer);
                last.note_modes(project_id, &ready.offer);
            });
        }
        self.can_resume = ready.can_resume;
        self.note_offer(ready.offer.clone())?;
        self.unprompted = Some(ready);
        Ok(())
    }

    /// A switch that the agent makes itself, as when a plan is approved, is kept as a pick is.
    fn note_offer(&mut self, offer: Offer) -> Result<(), Error> {
        let before = std::mem::replace(&mut self.offer, offer);
        let is_settled = self.is_open && !self.agent.is_picking();
        self.session.remember(|memory| {
            memory.offer = self.offer.clone();
            if is_settled {
                let switched = self.offer.pickers.iter().filter(|picker| {
                    before
                        .picker(&picker.id)
                        .is_some_and(|was| was.current != picker.current)
                });
                memory
                    .picks
                    .extend(switched.map(|picker| (picker.id.clone(), picker.current.clone())));
                memory.picks.retain(|id, _| {
                    self.offer.pickers.is_empty() || self.offer.picker(id).is_some()
                });
            } else {
                memory.offer.show_picks(&memory.picks);
            }
        })?;
        self.session.announce();
        Ok(())
    }
}
