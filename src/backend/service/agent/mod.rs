//! The attached agent.
//!
//! A session with prompts to deliver has one `Attendant` task. It starts the agent, hands it the queued
//! prompts one turn at a time, has a `Scribe` write what comes back into the transcript, and stops the
//! agent when it has been idle. The queue is the transcript itself, so a restart loses nothing.

mod attendant;
mod process;
mod scribe;
mod setting;
mod turn;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use subtle::ConstantTimeEq;
use tokio::sync::{Notify, Semaphore, SemaphorePermit, mpsc};

use super::{Caller, Change, Presser, Service, new_secret};
use crate::{
    backend::store::Database,
    model::{
        error::{Code, Result},
        limits,
        session::{AgentState, Phase},
    },
};

pub(super) struct Agents {
    /// `AGENT_COMMAND`, which wins over `chosen`.
    fixed: Option<String>,
    chosen: Mutex<Option<String>>,
    desks: Mutex<HashMap<String, Desk>>,
    slots: Semaphore,
    /// Asks an idle agent to give up its slot.
    crowded: Notify,
    /// Held while a prompt leaves the queue, so that it is delivered or withdrawn but never both.
    pub delivering: Mutex<()>,
}

/// How the rest of the service reaches a session's attendant.
struct Desk {
    orders: mpsc::UnboundedSender<Order>,
    phase: Phase,
    /// Lets this session's agent use the tools, and nothing else.
    token: String,
}

enum Order {
    /// A prompt has been queued.
    Wake,
    Abort,
    Pick(String, String),
    /// The session is gone, or another agent was chosen.
    Dismiss,
}

impl Agents {
    pub fn new(fixed: Option<String>, database: &Database) -> anyhow::Result<Self> {
        if let Some(Err(error)) = fixed.as_deref().map(process::words) {
            anyhow::bail!("AGENT_COMMAND cannot be used. {error}");
        }
        Ok(Self {
            fixed,
            chosen: Mutex::new(database.setting(setting::KEY)?),
            desks: Mutex::default(),
            slots: Semaphore::new(limits::AGENTS_AT_ONCE),
            crowded: Notify::new(),
            delivering: Mutex::new(()),
        })
    }

    /// Waits for room for one more agent, and asks idle ones to make it.
    async fn slot(&self) -> SemaphorePermit<'_> {
        let mut acquired = std::pin::pin!(self.slots.acquire());
        loop {
            if self.slots.available_permits() == 0 {
                self.crowded.notify_one();
            }
            if let Ok(Ok(slot)) = tokio::time::timeout(Duration::from_secs(4), &mut acquired).await {
                return slot;
            }
        }
    }

    fn order(&self, session_id: &str, order: Order) {
        self.desks.lock().get(session_id).map(|desk| desk.orders.send(order));
    }
}

impl Service {
    pub(super) fn wake_agent(self: &Arc<Self>, session_id: &str) {
        let mut desks = self.agents.desks.lock();
        let desk = desks.entry(session_id.to_owned()).or_insert_with(|| {
            let ((orders, inbox), token) = (mpsc::unbounded_channel(), new_secret());
            self.tasks.spawn(attendant::attend(
                Arc::clone(self),
                session_id.to_owned(),
                token.clone(),
                inbox,
            ));
            Desk { orders, phase: Phase::Idle, token }
        });
        let _ = desk.orders.send(Order::Wake);
    }

    pub(super) fn dismiss_agent(&self, session_id: &str) {
        self.agents.order(session_id, Order::Dismiss);
    }

    /// Ends the agent's turn, and the runs that it is waiting for.
    pub fn abort(&self, session_id: &str) -> Result<()> {
        self.session(session_id)?;
        self.agents.order(session_id, Order::Abort);
        self.stop_runs(|live| {
            live.began.session_id.as_deref() == Some(session_id)
                && live.pressed_by == Presser::AttachedAgent
                && !live.began.long_running
        });
        Ok(())
    }

    /// Under `MINIMAL_UI` only models can be picked: a mode can turn off permission requests.
    pub fn agent_state(&self, session_id: &str) -> Result<AgentState> {
        self.session(session_id)?;
        let memory = self.database.agent_memory(session_id)?;
        let mut offer =
            Some(memory.offer).filter(|_| self.agent_command() == Some(memory.command)).unwrap_or_default();
        offer.pickers.retain(|picker| picker.is_model || !self.minimal_ui);
        Ok(AgentState {
            phase: self.agents.desks.lock().get(session_id).map_or(Phase::Idle, |desk| desk.phase),
            offer,
        })
    }

    /// An agent that is not running is given the pick when it next starts.
    pub fn pick(&self, session_id: &str, picker_id: &str, value: &str) -> Result<()> {
        let offered =
            self.agent_state(session_id)?.offer.pickers.into_iter().find(|picker| picker.id == picker_id);
        if !offered.as_ref().is_some_and(|picker| picker.is_model) {
            self.unlocked()?;
        }
        if !offered.is_some_and(|picker| picker.choices.iter().any(|choice| choice.value == value)) {
            return Err(Code::InvalidBody.because("The agent does not offer that choice."));
        }
        self.database.update_agent_memory(session_id, |memory| {
            memory.picks.insert(picker_id.to_owned(), value.to_owned());
            // A running agent says itself what it has taken.
            let picked = memory.offer.pickers.iter_mut().find(|picker| picker.id == picker_id);
            if let Some(picker) = picked.filter(|_| memory.job.is_none()) {
                value.clone_into(&mut picker.current);
            }
        })?;
        self.agents.order(session_id, Order::Pick(picker_id.to_owned(), value.to_owned()));
        self.announce(Change::Agent(session_id.into()));
        Ok(())
    }

    /// The attached agent that this token was given to.
    pub fn caller_with(&self, token: &str) -> Option<Caller> {
        let is_theirs = |desk: &Desk| bool::from(desk.token.as_bytes().ct_eq(token.as_bytes()));
        let session_id =
            self.agents.desks.lock().iter().find(|(_, desk)| is_theirs(desk)).map(|(id, _)| id.clone())?;
        let project_id = self.session(&session_id).ok()?.project_id;
        Some(Caller { project_id, session_id: Some(session_id), ..Caller::default() })
    }
}
