//! Drives one agent process, holding one session, over the Agent Client Protocol (v1, on stdio).
//!
//! This is the only module that knows the protocol. One task owns the process: an [`Agent`] sends
//! it orders and receives [`Event`]s in the order in which the agent spoke. While nobody takes the
//! events, the agent's output is not read, so a flood waits in its pipe and not in our memory.

mod call_wording;
mod client;
mod diffs;
mod forms;
mod handshake;
mod offer;
mod process;
mod signals;
mod tool_calls;
mod updates;
mod wire;
mod wording;

use std::path::PathBuf;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::backend::logging::OrLog;
use crate::model::agent::{Answer, Offer, Permission, PlanStep, ToolCall};

const WAITING_EVENTS: usize = 16;

pub struct Setup {
    pub folder: PathBuf,
    /// The agent's id for an earlier session, to carry on with.
    pub resume: Option<String>,
    pub tools: Option<ToolServer>,
    /// The command that signs in to this agent, if that is known.
    pub sign_in: Option<&'static str>,
    /// Whether to ask it for its sign-in before a prompt needs that.
    pub checks_sign_in: bool,
}

/// The two ways to reach this app's MCP server. The agent gets HTTP if it can use it.
pub struct ToolServer {
    pub url: String,
    pub token: String,
    /// Program, arguments and environment.
    pub stdio: (PathBuf, Vec<String>, Vec<(String, String)>),
}

#[derive(Debug)]
pub enum Event {
    /// The first event, unless the agent fails to start.
    Ready(Ready),
    Text {
        text: String,
        is_thought: bool,
        /// It is no part of the message before.
        is_new: bool,
    },
    Plan(Vec<PlanStep>),
    /// All that is known of the call so far.
    Tool(CallNumber, ToolCall),
    /// Dropping the sender answers "cancelled".
    Question(Permission, oneshot::Sender<Answer>),
    /// It says whether it is at work, in a turn or outside one. Not every agent does.
    Busy(bool),
    /// Whether it has commands in the background. Not every agent says when they have ended.
    HasTasks(bool),
    /// All that is on offer now.
    Offer(Offer),
    /// A pick was taken, and this is on offer now.
    Picked(Offer),
    /// Why a pick failed.
    Refused {
        picker_id: String,
        cause: String,
    },
    /// Follows all of the turn's updates.
    TurnEnded(Ending),
    /// Why the process is of no more use. The last event.
    Failed(String),
}

#[derive(Debug)]
pub struct Ready {
    /// Its name and version.
    pub agent: String,
    pub session_id: String,
    pub offer: Offer,
    pub is_resumed: bool,
    /// It has a way to carry on with this session in another process.
    pub can_resume: bool,
    /// It was asked, and said that it is signed in.
    pub has_sign_in: bool,
}

/// Tells calls apart, which the agent's own ids do only within a turn.
pub type CallNumber = u64;

pub enum Block {
    Text(String),
    Image {
        media_type: &'static str,
        bytes: Vec<u8>,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Cancelled,
    /// Why the agent gave up early.
    Stopped(String),
    /// It answered the prompt with this error.
    Refused {
        cause: String,
        is_signed_out: bool,
    },
}

/// Why the process is of no more use.
enum Fault {
    /// It exited, or closed its output.
    Gone,
    /// It did not finish the handshake in time.
    Silent,
    /// A whole sentence for the person.
    Explained(String),
}

enum Order {
    Prompt(Vec<Block>),
    Cancel,
    Pick { picker_id: String, value: String },
}

/// A running agent. Dropping it closes it in the background.
pub struct Agent {
    pub pid: Option<u32>,
    unanswered_picks: usize,
    orders: mpsc::UnboundedSender<Order>,
    events: mpsc::Receiver<Event>,
    task: JoinHandle<()>,
}

impl Agent {
    /// Returns at once. Progress arrives as events. `command` is ready to spawn, but for its
    /// standard streams.
    pub fn start(command: tokio::process::Command, setup: Setup) -> Self {
        let (orders, orders_rx) = mpsc::unbounded_channel();
        let (events_tx, events) = mpsc::channel(WAITING_EVENTS);
        let spawned = process::Process::spawn(command);
        let pid = spawned.as_ref().ok().and_then(process::Process::pid);
        let task = tokio::spawn(async move {
            match spawned {
                Ok(process) => process.run(setup, orders_rx, events_tx).await,
                Err(cause) => _ = events_tx.send(Event::Failed(cause)).await,
            }
        });
        Self {
            pid,
            unanswered_picks: 0,
            orders,
            events,
            task,
        }
    }

    /// Cancel-safe. Pends for ever after [`Event::Failed`].
    pub async fn next(&mut self) -> Event {
        let Some(event) = self.events.recv().await else {
            return std::future::pending().await;
        };
        if matches!(event, Event::Picked(_) | Event::Refused { .. }) {
            self.unanswered_picks -= 1;
        }
        event
    }

    /// Starts a turn. Only after [`Event::Ready`], and one turn at a time.
    pub fn prompt(&self, blocks: Vec<Block>) {
        self.order(Order::Prompt(blocks));
    }

    /// Asks the agent to end the turn. It may wait until its permission requests are answered or
    /// dropped.
    pub fn cancel(&self) {
        self.order(Order::Cancel);
    }

    /// Answered by [`Event::Picked`] or [`Event::Refused`].
    pub fn pick(&mut self, picker_id: String, value: String) {
        self.unanswered_picks += 1;
        self.order(Order::Pick { picker_id, value });
    }

    pub fn is_picking(&self) -> bool {
        self.unanswered_picks > 0
    }

    /// Gives the turn a moment to cancel, closes the agent's input, and kills it if it has not left
    /// a second later.
    pub async fn close(self) {
        drop((self.orders, self.events));
        self.task.await.or_log("the task of an agent failed");
    }

    fn order(&self, order: Order) {
        // Only a failed agent takes no orders, and an event reports that.
        _ = self.orders.send(order);
    }
}
