//! The agents that are attached to sessions.
//!
//! A session with prompts to deliver, or with one to expect, has one `worker` task. It starts the
//! agent's `process`, opens a `conversation`, takes one `turn` for each prompt in the `queue`, and
//! stops the agent when it has been idle. What comes back is written into the transcript by
//! `reply`.

mod conversation;
mod known;
mod launch;
mod offers;
mod process;
mod prompt;
mod queue;
mod recovery;
mod reply;
mod session_agent;
mod setting;
mod slots;
mod start;
#[cfg(test)]
mod tests;
mod turn;
mod worker;

use std::{collections::HashMap, sync::Arc};

use futures::future::BoxFuture;
use parking_lot::Mutex;
pub use queue::Queue;
use session_agent::SessionAgent;
pub use setting::AgentChoice;
use slots::Slots;
use subtle::ConstantTimeEq;
use tokio::sync::mpsc;

use super::{
    access::Access,
    changes::Changes,
    projects::Projects,
    random::new_secret,
    storage::Storage,
    tasks::Tasks,
    toolbox::Toolbox,
    transcript::{Questions, Sessions, Transcript},
    turns::{Interruption, Turns},
};
use crate::{
    backend::runner::Shells,
    model::{
        error::Result,
        ids::{RunId, SessionId},
        message::MessageId,
        session::Phase,
    },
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
    pub turns: Arc<Turns>,
    pub questions: Arc<Questions>,
    pub transcript: Arc<Transcript>,
    pub sessions: Arc<Sessions>,
    pub toolbox: Arc<Toolbox>,
    pub projects: Arc<Projects>,
    pub shells: Arc<Shells>,
    pub storage: Arc<Storage>,
    pub changes: Changes,
    pub tasks: Tasks,
}

pub struct Agents {
    choice: AgentChoice,
    workers: Mutex<HashMap<SessionId, WorkerHandle>>,
    slots: Slots,
    changing_last_offer: Mutex<()>,
    uses: Dependencies,
}

struct WorkerHandle {
    orders: mpsc::UnboundedSender<Order>,
    phase: Phase,
    /// Lets this session's agent use the tools, and nothing else.
    token: String,
    has_used_token: bool,
}

enum Order {
    /// A prompt has been queued.
    Wake,
    /// One is likely to come.
    Expect,
    Abort,
    Restart,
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
            changing_last_offer: Mutex::default(),
            uses,
        })
    }

    pub fn is_attached(&self) -> bool {
        self.choice.command().is_some()
    }

    fn session<'a>(&'a self, id: &'a SessionId) -> SessionAgent<'a> {
        SessionAgent { agents: self, id }
    }

    fn phase(&self, session_id: &SessionId) -> Phase {
        self.workers
            .lock()
            .get(session_id)
            .map_or(Phase::Idle, |worker| worker.phase)
    }

    /// Has the session's queued prompts delivered.
    pub(super) fn wake(self: &Arc<Self>, session_id: &SessionId) {
        self.call_worker(session_id, Order::Wake);
    }

    /// Starts the session's agent ahead of a prompt, where that is safe and displaces nobody.
    pub(super) fn expect_prompt(self: &Arc<Self>, session_id: &SessionId) {
        if self.is_attached() {
            self.call_worker(session_id, Order::Expect);
        }
    }

    /// Ends the agent's process, so that it reads its sign-in and its settings anew.
    pub fn restart(self: &Arc<Self>, session_id: &SessionId) -> Result<()> {
        self.uses.sessions.get(session_id)?;
        self.uses.turns.interrupt(session_id, Interruption::Stop);
        self.order(session_id, Order::Restart);
        self.uses.listener.turn_aborted(session_id);
        self.expect_prompt(session_id);
        Ok(())
    }

    fn call_worker(self: &Arc<Self>, session_id: &SessionId, order: Order) {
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
                has_used_token: false,
            }
        });
        _ = worker.orders.send(order);
    }

    pub(super) fn dismiss(&self, session_id: &SessionId) {
        self.uses.turns.interrupt(session_id, Interruption::Stop);
        self.order(session_id, Order::Dismiss);
    }

    /// Ends the agent's turn. Before one has begun, it keeps every queued prompt from going.
    pub fn abort(&self, session_id: &SessionId) -> Result<()> {
        self.uses.sessions.get(session_id)?;
        let _undisturbed = self.uses.queue.lock();
        self.stop_work(session_id);
        if self.session(session_id).memory()?.turn.is_none() {
            self.uses.queue.set_aside(session_id, None)?;
        }
        Ok(())
    }

    pub(super) fn stop_work(&self, session_id: &SessionId) {
        self.uses.turns.interrupt(session_id, Interruption::Stop);
        self.order(session_id, Order::Abort);
        self.uses.listener.turn_aborted(session_id);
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

    /// The session whose agent was given this token.
    pub(super) fn session_with_token(&self, token: &str) -> Option<SessionId> {
        let is_theirs =
            |worker: &WorkerHandle| bool::from(worker.token.as_bytes().ct_eq(token.as_bytes()));
        let mut workers = self.workers.lock();
        let (id, worker) = workers.iter_mut().find(|(_, worker)| is_theirs(worker))?;
        worker.has_used_token = true;
        Some(id.clone())
    }
}
