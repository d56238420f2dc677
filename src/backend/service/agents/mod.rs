//! The agents that are attached to sessions.
//!
//! A session with prompts to deliver has one `worker` task. It starts the agent's `process`, opens
//! a `conversation`, takes one `turn` for each prompt in the `queue`, and stops the agent when it
//! has been idle. What comes back is written into the transcript by `reply`.

mod conversation;
mod process;
mod queue;
mod recovery;
mod reply;
mod session_agent;
mod setting;
mod slots;
#[cfg(test)]
mod tests;
mod turn;
mod worker;

use std::{collections::HashMap, sync::Arc};

use futures::future::BoxFuture;
use parking_lot::Mutex;
pub use queue::Queue;
pub use setting::AgentChoice;
use slots::Slots;
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;

use super::{
    access::Access,
    changes::{Change, Changes},
    projects::Projects,
    random::new_secret,
    storage::Storage,
    tasks::Tasks,
    toolbox::Toolbox,
    transcript::{Questions, Sessions, Transcript},
};
use crate::model::{
    error::{Code, Result},
    ids::{RunId, SessionId},
    message::MessageId,
    session::{AgentState, Phase},
};

/// Text that goes ahead of a prompt.
pub struct Preface {
    pub text: String,
    /// Called unless the prompt is withdrawn first.
    pub on_sent: Box<dyn FnOnce() + Send>,
}

/// What has a part in turns, from above.
pub trait TurnListener: Send + Sync {
    /// `about` is the run that the prompt asks about.
    fn preface<'a>(
        &'a self,
        session_id: &'a SessionId,
        about: Option<&'a RunId>,
    ) -> BoxFuture<'a, Result<Option<Preface>>>;

    fn answer_began(&self, session_id: &SessionId) -> Result<()>;

    /// The person has pressed Stop. The turn ends a little later.
    fn turn_aborted(&self, session_id: &SessionId);

    /// However it ended, a crash of the server included.
    fn turn_ended(&self, session_id: &SessionId) -> Result<()>;

    /// The agent has lost its earlier turns.
    fn conversation_restarted(&self, session_id: &SessionId) -> Result<()>;
}

/// The parts that agents use.
pub struct Dependencies {
    pub access: Access,
    pub listener: Arc<dyn TurnListener>,
    pub queue: Arc<Queue>,
    pub questions: Arc<Questions>,
    pub transcript: Arc<Transcript>,
    pub sessions: Arc<Sessions>,
    pub toolbox: Arc<Toolbox>,
    pub projects: Arc<Projects>,
    pub storage: Arc<Storage>,
    pub changes: Changes,
    pub tasks: Tasks,
}

pub struct Agents {
    choice: AgentChoice,
    workers: Mutex<HashMap<SessionId, WorkerHandle>>,
    slots: Slots,
    uses: Dependencies,
}

struct WorkerHandle {
    orders: mpsc::UnboundedSender<Order>,
    phase: Phase,
    /// Lets this session's agent use the tools, and nothing else.
    token: String,
}

enum Order {
    /// A prompt has been queued.
    Wake,
    Abort,
    Pick {
        picker_id: String,
        value: String,
    },
    /// The session is gone, or another agent was chosen.
    Dismiss,
}

impl Agents {
    pub fn new(choice: AgentChoice, uses: Dependencies) -> Arc<Self> {
        Arc::new(Self {
            choice,
            workers: Mutex::default(),
            slots: Slots::new(),
            uses,
        })
    }

    pub fn is_attached(&self) -> bool {
        self.choice.command().is_some()
    }

    /// Has the session's queued prompts delivered.
    pub(super) fn wake(self: &Arc<Self>, session_id: &SessionId) {
        let mut workers = self.workers.lock();
        let worker = workers.entry(session_id.clone()).or_insert_with(|| {
            let (orders, inbox) = mpsc::unbounded_channel();
            let token = new_secret();
            self.uses.tasks.spawn(worker::run(
                Arc::clone(self),
                session_id.clone(),
                token.clone(),
                inbox,
            ));
            WorkerHandle {
                orders,
                phase: Phase::Idle,
                token,
            }
        });
        _ = worker.orders.send(Order::Wake);
    }

    pub(super) fn dismiss(&self, session_id: &SessionId) {
        self.order(session_id, Order::Dismiss);
    }

    /// Ends the agent's turn.
    pub fn abort(&self, session_id: &SessionId) -> Result<()> {
        self.uses.sessions.get(session_id)?;
        self.order(session_id, Order::Abort);
        self.uses.listener.turn_aborted(session_id);
        Ok(())
    }

    /// A session with no worker has nothing to act on.
    fn order(&self, session_id: &SessionId, order: Order) {
        self.workers
            .lock()
            .get(session_id)
            .map(|worker| worker.orders.send(order));
    }

    pub(super) fn is_answering(&self, session_id: &SessionId, prompt: MessageId) -> Result<bool> {
        Ok(self.uses.storage.database.agent_memory(session_id)?.turn == Some(prompt))
    }

    pub fn state(&self, session_id: &SessionId) -> Result<AgentState> {
        self.uses.sessions.get(session_id)?;
        let memory = self.uses.storage.database.agent_memory(session_id)?;
        let is_same_agent = self.is_attached() && self.choice.command() == memory.command;
        let mut offer = Some(memory.offer)
            .filter(|_| is_same_agent)
            .unwrap_or_default();
        offer
            .pickers
            .retain(|picker| self.uses.access.offers_picker(picker));
        let phase = self
            .workers
            .lock()
            .get(session_id)
            .map_or(Phase::Idle, |worker| worker.phase);
        Ok(AgentState { phase, offer })
    }

    /// An agent that is not running is given the pick when it next starts.
    pub fn pick(&self, session_id: &SessionId, picker_id: &str, value: &str) -> Result<()> {
        let offered = self
            .state(session_id)?
            .offer
            .pickers
            .into_iter()
            .find(|picker| picker.id == picker_id);
        if offered.is_none() {
            // One that is hidden is locked rather than missing.
            self.uses.access.require_full()?;
        }
        if !offered.is_some_and(|picker| picker.choices.iter().any(|choice| choice.value == value))
        {
            return Err(Code::InvalidBody.because("The agent does not offer that choice."));
        }
        self.uses
            .storage
            .database
            .update_agent_memory(session_id, |memory| {
                memory.picks.insert(picker_id.to_owned(), value.to_owned());
                // A running agent reports its new settings itself.
                let picked = memory
                    .offer
                    .pickers
                    .iter_mut()
                    .find(|picker| picker.id == picker_id);
                if let Some(picker) = picked.filter(|_| memory.job.is_none()) {
                    value.clone_into(&mut picker.current);
                }
            })?;
        self.order(
            session_id,
            Order::Pick {
                picker_id: picker_id.to_owned(),
                value: value.to_owned(),
            },
        );
        self.uses
            .changes
            .announce(Change::Agent(session_id.clone()));
        Ok(())
    }

    /// The session whose agent was given this token.
    pub(super) fn session_with_token(&self, token: &str) -> Option<SessionId> {
        let is_theirs =
            |worker: &WorkerHandle| bool::from(worker.token.as_bytes().ct_eq(token.as_bytes()));
        self.workers
            .lock()
            .iter()
            .find(|(_, worker)| is_theirs(worker))
            .map(|(id, _)| id.clone())
    }
}
