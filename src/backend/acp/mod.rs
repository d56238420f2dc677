//! Drives one agent process, holding one session, over the Agent Client Protocol (v1, on stdio).
//!
//! This is the only module that knows the protocol. One task owns the process: an [`Agent`] sends
//! it orders and receives [`Event`]s in the order in which the agent spoke. While nobody takes the
//! events, the agent's output is not read, so a flood waits in its pipe and not in our memory.

mod client;
mod handshake;
mod offer;
mod process;
mod tool_calls;
mod updates;
mod wire;
mod wording;

use std::path::PathBuf;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::backend::logging::OrLog;
use crate::model::agent::{Offer, Permission, PlanStep, ToolCall};

const WAITING_EVENTS: usize = 16;

pub struct Launch {
    /// Ready to spawn, but for its standard streams.
    pub command: tokio::process::Command,
    pub folder: PathBuf,
    /// The agent's id for an earlier session, to carry on with.
    pub resume: Option<String>,
    pub tools: Option<ToolServer>,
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
    Ready {
        /// Its name and version.
        agent: String,
        session_id: String,
        /// It was asked to resume, but had to start anew.
        forgot: bool,
    },
    Text(String),
    Thought(String),
    Plan(Vec<PlanStep>),
    /// All that is known of the call so far.
    Tool(ToolCall),
    /// Send the chosen option's id. Dropping the sender answers "cancelled".
    Permission(Permission, oneshot::Sender<String>),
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
    TurnEnded(Result<Ending, String>),
    /// Why the process is of no more use. The last event.
    Failed(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    Cancelled,
    /// Why the agent gave up early.
    Stopped(String),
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
    Prompt(Vec<String>),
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
    /// Returns at once. Progress arrives as events.
    pub fn start(launch: Launch) -> Self {
        let Launch {
            command,
            folder,
            resume,
            tools,
        } = launch;
        let (orders, orders_rx) = mpsc::unbounded_channel();
        let (events_tx, events) = mpsc::channel(WAITING_EVENTS);
        let spawned = process::Process::spawn(command);
        let pid = spawned.as_ref().ok().and_then(process::Process::pid);
        let task = tokio::spawn(async move {
            match spawned {
                Ok(process) => {
                    process
                        .run(
                            handshake::Setup {
                                folder,
                                resume,
                                tools,
                            },
                            orders_rx,
                            events_tx,
                        )
                        .await;
                }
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
    pub fn prompt(&self, blocks: Vec<String>) {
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
